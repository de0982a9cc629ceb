// What we ask git. Outside a repository, or without git, every answer is undefined.
import { spawnSync } from "node:child_process";
import { devNull } from "node:os";
import { dirname } from "node:path";

const TIMEOUT_MS = 60_000;
const SETTINGS = { "core.fsmonitor": "false", "core.hooksPath": devNull, "core.quotePath": "false" };

function run(cwd: string, args: string[], settings: Record<string, string>): string | undefined {
  const pairs = Object.entries(settings);
  const config = pairs.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, value],
  ]);
  const { status, stdout } = spawnSync("git", ["-C", cwd, "--no-optional-locks", ...args], {
    // Windows looks for a program in the working directory first.
    cwd: dirname(process.execPath),
    env: {
      ...process.env,
      ...Object.fromEntries(config),
      GIT_CONFIG_COUNT: String(pairs.length),
      GIT_NO_LAZY_FETCH: "1",
    },
    encoding: "utf8",
    maxBuffer: 2 ** 28,
    timeout: TIMEOUT_MS,
  });
  return status === 0 ? stdout : undefined;
}

const split = (output: string | undefined): string[] | undefined => output?.split("\0").filter(Boolean);

/** The agent can write .git/config, and these calls run outside its sandbox, so git's hooks and filters are turned off. */
export function git(cwd: string, command: string, ...args: string[]): string | undefined {
  if (command !== "status" && command !== "diff") return run(cwd, [command, ...args], SETTINGS);
  const filters = split(run(cwd, ["config", "-z", "--name-only", "--get-regexp", "^filter\\."], SETTINGS)) ?? [];
  const blanked = Object.fromEntries(filters.map((key) => [key, ""]));
  return run(cwd, [command, "--ignore-submodules=dirty", ...args], { ...SETTINGS, ...blanked });
}

export const gitHead = (cwd: string): string | undefined => git(cwd, "rev-parse", "--verify", "-q", "HEAD")?.trim();

export const gitPaths = (cwd: string, command: string, ...args: string[]): string[] | undefined =>
  split(git(cwd, command, "-z", ...args));
