// What we ask git. Outside a repository, or without git, every answer is undefined.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { devNull } from "node:os";
import { dirname, join } from "node:path";

const TIMEOUT_MS = 60_000;
const SETTINGS = { "core.fsmonitor": "false", "core.hooksPath": devNull, "core.quotePath": "false" };

function run(cwd: string, args: string[], settings: Record<string, string>): string | undefined {
  // The user may have settings of their own there, such as safe.directory in CI.
  const first = Number(process.env.GIT_CONFIG_COUNT) || 0;
  const pairs = Object.entries(settings);
  const config = pairs.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${first + index}`, key],
    [`GIT_CONFIG_VALUE_${first + index}`, value],
  ]);
  const { status, stdout } = spawnSync("git", ["-C", cwd, "--no-optional-locks", ...args], {
    // Windows looks for a program in the working directory first.
    cwd: dirname(process.execPath),
    env: {
      ...process.env,
      ...Object.fromEntries(config),
      GIT_CONFIG_COUNT: String(first + pairs.length),
      GIT_NO_LAZY_FETCH: "1",
    },
    encoding: "utf8",
    maxBuffer: 2 ** 28,
    timeout: TIMEOUT_MS,
  });
  return status === 0 ? stdout : undefined;
}

const split = (output: string | undefined): string[] | undefined => output?.split("\0").filter(Boolean);

function filtersOf(folder: string): Record<string, string> {
  const entries = split(run(folder, ["config", "-z", "--get-regexp", "^filter\\."], SETTINGS)) ?? [];
  return Object.fromEntries(entries.map((entry) => entry.split(/\n(.*)/s, 2)));
}

/** The filter settings that comparing this repository's files would use, its submodules' included. */
function filterKeys(folder: string, depth = 0): string[] {
  // A link can make a repository its own submodule.
  if (depth > 8) return [];
  const staged = split(run(folder, ["ls-files", "-z", "--stage", ":/"], SETTINGS)) ?? [];
  const submodules = staged
    .filter((line) => line.startsWith("160000 "))
    .map((line) => join(folder, line.slice(line.indexOf("\t") + 1)));
  return [
    ...Object.keys(filtersOf(folder)),
    ...submodules.filter((path) => existsSync(join(path, ".git"))).flatMap((path) => filterKeys(path, depth + 1)),
  ];
}

const filtersAtFirst = new Map<string, Record<string, string>>();

/** The filters as they were when this was first asked, which must be before the agent works on a goal. */
export function usersFilters(cwd: string): Record<string, string> {
  const filters = filtersAtFirst.get(cwd) ?? filtersOf(cwd);
  filtersAtFirst.set(cwd, filters);
  return filters;
}

/** The agent can write .git/config, and these calls run outside its sandbox: no hook runs, and no filter but the user's. */
export function git(cwd: string, command: string, ...args: string[]): string | undefined {
  const keys = command === "status" || command === "diff" ? filterKeys(cwd) : [];
  return run(cwd, [command, ...args], {
    ...SETTINGS,
    ...Object.fromEntries(keys.map((key) => [key, usersFilters(cwd)[key] ?? ""])),
  });
}

export const gitHead = (cwd: string): string | undefined => git(cwd, "rev-parse", "--verify", "-q", "HEAD")?.trim();

export const gitPaths = (cwd: string, command: string, ...args: string[]): string[] | undefined =>
  split(git(cwd, command, "-z", ...args));
