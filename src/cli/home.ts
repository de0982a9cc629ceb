// Where the command keeps its files.
import { accessSync, constants, existsSync, lstatSync, mkdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { userPath } from "../workspace/paths.ts";

/** Our folder in pi's agent folder. */
export const home = (): string =>
  join(userPath(process.cwd(), process.env.PI_CODING_AGENT_DIR || "~/.pi/agent"), "goalpost");

const nearestExisting = (path: string): string => (existsSync(path) ? path : nearestExisting(dirname(path)));

/**
 * Where verify sets files aside. A container may have no home that can be written to. The spare folder has a fixed name,
 * so that the next start finds the files of a run that was killed.
 */
export function workHome(): string {
  try {
    accessSync(`${nearestExisting(home())}/`, constants.W_OK);
    return home();
  } catch {
    const uid = process.getuid?.() ?? 0;
    const spare = join(tmpdir(), `goalpost-${uid}`);
    try {
      mkdirSync(spare, { recursive: true, mode: 0o700 });
      const stats = lstatSync(spare);
      if (stats.isDirectory() && stats.uid === uid && !(stats.mode & 0o077)) return spare;
    } catch {}
    throw new Error(
      `pi's agent folder cannot be written, and ${spare} is not yours alone. Set PI_CODING_AGENT_DIR to a folder that is.`,
    );
  }
}
