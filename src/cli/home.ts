import { join } from "node:path";
import { userPath } from "../workspace/paths.ts";

/** Our folder in pi's agent folder. */
export const home = (): string =>
  join(userPath(process.cwd(), process.env.PI_CODING_AGENT_DIR || "~/.pi/agent"), "goalpost");
