// How the working tree differs from a commit, as the user's own git sees it.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type { FileChange } from "../snapshots/snapshots.ts";
import { findRepository, type Repository, readHead, runGit, splitFields } from "./git.ts";

type Settings = Record<string, string>;

async function filtersOf(folder: string): Promise<Settings> {
  const entries = splitFields(await runGit(folder, ["config", "-z", "--get-regexp", "^filter\\."], { alsoOk: [1] }));
  return Object.fromEntries(entries.map((entry) => entry.split(/\n(.*)/s, 2)));
}

/** The filter settings that comparing this repository's files would use, its submodules' included. */
async function filterKeys(folder: string, depth = 0): Promise<string[]> {
  // A link can make a repository its own submodule.
  if (depth > 8) return [];
  const submodules = splitFields(await runGit(folder, ["ls-files", "-z", "--stage", ":/"]))
    .filter((line) => line.startsWith("160000 "))
    .map((line) => join(folder, line.slice(line.indexOf("\t") + 1)))
    .filter((path) => existsSync(join(path, ".git")));
  const nested = await Promise.all(submodules.map((path) => filterKeys(path, depth + 1)));
  return [...Object.keys(await filtersOf(folder)), ...nested.flat()];
}

const filtersAtFirst = new Map<string, Settings>();

/** The filters as they were when this was first asked, which must be before the agent works on a goal. */
export async function usersFilters({ repoRoot }: Pick<Repository, "repoRoot">): Promise<Settings> {
  const filters = filtersAtFirst.get(repoRoot) ?? (await filtersOf(repoRoot));
  filtersAtFirst.set(repoRoot, filters);
  return filters;
}

/** Comparing files runs git's filters, which the agent can configure. None runs here but the user's own. */
export async function onlyUsersFilters(repoRoot: string): Promise<Settings> {
  const trusted = await usersFilters({ repoRoot });
  return { ...Object.fromEntries((await filterKeys(repoRoot)).map((key) => [key, ""])), ...trusted };
}

const compare = async (repoRoot: string, args: string[]): Promise<Buffer> =>
  runGit(repoRoot, args, { settings: await onlyUsersFilters(repoRoot) });

/** All that differs from HEAD and is not ignored, from the repository's root. A nested repository is one path. */
export async function uncommittedPaths(repoRoot: string): Promise<string[]> {
  const everything = ["--untracked-files=all", "--ignore-submodules=none", "--no-renames"];
  const changes = splitFields(await compare(repoRoot, ["status", "-z", "--porcelain", ...everything]));
  return changes.map((change) => change.slice(3).replace(/\/$/, ""));
}

export interface GitState {
  head: string | null;
  dirty: boolean;
}

/** Undefined outside a repository. A change to one of `ownFiles` does not make it dirty. */
export async function gitState(cwd: string, ownFiles: string[]): Promise<GitState | undefined> {
  const repository = await findRepository(cwd);
  if (!repository) return undefined;
  const [changed, head] = await Promise.all([uncommittedPaths(repository.repoRoot), readHead(cwd)]);
  const dirty = changed.some((path) => !ownFiles.includes(resolve(repository.repoRoot, path)));
  return { head: head.commit ?? null, dirty };
}

export interface SinceCommit {
  files: FileChange[];
  /** Files that git does not track or is set to overlook, so that a change to them does not show. */
  unseen: string[];
  patch(path: string): Promise<Buffer>;
}

const STATUSES: Record<string, FileChange["status"]> = { A: "added", D: "deleted" };

/** `top` is the repository's root. */
export async function changesSinceCommit(repoRoot: string, commit: string): Promise<SinceCommit> {
  const PLAIN = ["--no-ext-diff", "--no-textconv", "--no-color", "--no-renames"];
  const diff = (options: string[], ...paths: string[]): Promise<Buffer> =>
    compare(repoRoot, [
      "--literal-pathspecs",
      "diff",
      ...PLAIN,
      ...options,
      "--end-of-options",
      commit,
      "--",
      ...paths,
    ]);
  const letters = splitFields(await diff(["-z", "--name-status"]));
  const statuses = new Map(
    letters.flatMap((letter, index) => (index % 2 ? [] : [[letters[index + 1], STATUSES[letter]]])),
  );
  const files = splitFields(await diff(["-z", "--numstat"])).map((line): FileChange => {
    const [added, removed, ...name] = line.split("\t");
    const path = name.join("\t");
    return {
      path,
      status: statuses.get(path) ?? "changed",
      insertions: Number(added) || 0,
      deletions: Number(removed) || 0,
    };
  });
  // These are the tags of untracked files, assume-unchanged and skip-worktree.
  const tagged = splitFields(
    await runGit(repoRoot, ["ls-files", "-z", "-v", "--cached", "--others", "--exclude-standard"]),
  );
  const unseen = tagged.filter((line) => /^[?a-zS] /.test(line)).map((line) => line.slice(2));
  return { files, unseen, patch: (path) => diff([], path) };
}
