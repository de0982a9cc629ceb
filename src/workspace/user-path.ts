import { homedir } from "node:os";
import { resolve } from "node:path";

/** No shell has expanded a path that was typed into pi, so "~" is still in it. */
export const userPath = (cwd: string, typed: string): string => resolve(cwd, typed.replace(/^~(?=[/\\]|$)/, homedir()));
