import { join } from "node:path";
import { userPath } from "../util/paths.ts";

/** Our folder in pi's agent folder. */
export const findDataDir = (): string =>
  join(userPath(process.cwd(), process.env.PI_CODING_AGENT_DIR || "~/.pi/agent"), "goalpost");
