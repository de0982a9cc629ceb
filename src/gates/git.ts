// What we ask git. Outside a repository, or without git, every answer is undefined.
import { spawnSync } from "node:child_process";

export function git(cwd: string, ...args: string[]): string | undefined {
  // The agent can write .git/config, and these calls run outside its sandbox: no hook of its choosing may run.
  const safely = ["--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false"];
  const { status, stdout } = spawnSync("git", [...safely, ...args], { cwd, encoding: "utf8", maxBuffer: 2 ** 28 });
  return status === 0 ? stdout : undefined;
}

export const gitHead = (cwd: string): string | undefined => git(cwd, "rev-parse", "--verify", "-q", "HEAD")?.trim();

export const gitPaths = (cwd: string, command: string, ...args: string[]): string[] | undefined =>
  git(cwd, command, "-z", ...args)
    ?.split("\0")
    .filter(Boolean);
