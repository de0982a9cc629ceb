// How the working tree differs from a commit, as the user's own git sees it.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { fieldsOf, headCommit, repositoryAt, runGit } from "./git.ts";

type Settings = Record<string, string>;

async function filtersOf(folder: string): Promise<Settings> {
  const entries = fieldsOf(await runGit(folder, ["config", "-z", "--get-regexp", "^filter\\."], { alsoOk: [1] }));
  return Object.fromEntries(entries.map((entry) => entry.split(/\n(.*)/s, 2)));
}

/** The filter settings that comparing this repository's files would use, its submodules' included. */
async function filterKeys(folder: string, depth = 0): Promise<string[]> {
  // A link can make a repository its own submodule.
  if (depth > 8) return [];
  const submodules = fieldsOf(await runGit(folder, ["ls-files", "-z", "--stage", ":/"]))
    .filter((line) => line.startsWith("160000 "))
    .map((line) => join(folder, line.slice(line.indexOf("\t") + 1)))
    .filter((path) => existsSync(join(path, ".git")));
  const nested = await Promise.all(submodules.map((path) => filterKeys(path, depth + 1)));
  return [...Object.keys(await filtersOf(folder)), ...nested.flat()];
}

const filtersAtFirst = new Map<string, Settings>();

/** The filters as they were when this was first asked, which must be before the agent works on a goal. */
export async function usersFilters(cwd: string): Promise<Settings> {
  const filters = filtersAtFirst.get(cwd) ?? (await filtersOf(cwd));
  filtersAtFirst.set(cwd, filters);
  return filters;
}

/** Comparing files runs git's filters, which the agent can configure. None runs here but the user's own. */
async function compare(cwd: string, args: string[]): Promise<Buffer> {
  const trusted = await usersFilters(cwd);
  const settings = Object.fromEntries((await filterKeys(cwd)).map((key) => [key, trusted[key] ?? ""]));
  return runGit(cwd, args, { settings });
}

export interface GitState {
  head: string | null;
  dirty: boolean;
}

/** Undefined outside a repository. A change to one of `ownFiles` does not make it dirty. */
export async function gitState(cwd: string, ownFiles: string[]): Promise<GitState | undefined> {
  const repository = await repositoryAt(cwd);
  if (!repository) return undefined;
  const [status, head] = await Promise.all([
    compare(cwd, ["status", "-z", "--porcelain", "--untracked-files=all"]),
    headCommit(cwd),
  ]);
  const dirty = fieldsOf(status).some((change) => !ownFiles.includes(resolve(repository.top, change.slice(3))));
  return { head: head ?? null, dirty };
}

export interface SinceCommit {
  /** A line for each file, with git's letter for its change. */
  names: string[];
  /** Files that git is set to overlook, so that a change to them does not show. */
  overlooked: string[];
  patch: string;
}

export async function changesSinceCommit(cwd: string, commit: string): Promise<SinceCommit> {
  const diff = async (...options: string[]): Promise<string> =>
    String(
      await compare(cwd, [
        "diff",
        "--no-ext-diff",
        "--no-textconv",
        "--no-color",
        "--relative",
        ...options,
        "--end-of-options",
        commit,
        "--",
      ]),
    );
  const untracked = fieldsOf(await runGit(cwd, ["ls-files", "-z", "--others", "--exclude-standard"]));
  // These are the tags of assume-unchanged and skip-worktree.
  const overlooked = fieldsOf(await runGit(cwd, ["ls-files", "-z", "-v"])).filter((line) => /^[a-zS] /.test(line));
  return {
    names: [...(await diff("--name-status")).split("\n").filter(Boolean), ...untracked.map((path) => `A\t${path}`)],
    overlooked: overlooked.map((line) => line.slice(2)),
    patch: await diff(),
  };
}
