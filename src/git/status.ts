// How the working tree differs from a commit, as the user's own git sees it.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { findRepository, listSubmodules, type Repository, readHead, readSettings, runGit, splitFields } from "./git.ts";

/** A link can make a repository its own submodule. */
const MOST_SUBMODULE_DEPTH = 8;

const readFilters = (folder: string): Promise<Record<string, string>> => readSettings(folder, "^filter\\.");

/** The names of the filter settings that comparing this repository's files would use, its submodules' included. */
async function listFilterKeys(repoRoot: string, depth = 0): Promise<string[]> {
  if (depth > MOST_SUBMODULE_DEPTH) return [];
  const keys = Object.keys(await readFilters(repoRoot));
  for (const { path } of await listSubmodules(repoRoot)) {
    const folder = join(repoRoot, path);
    if (existsSync(join(folder, ".git"))) keys.push(...(await listFilterKeys(folder, depth + 1)));
  }
  return keys;
}

const trustedFilters = new Map<string, Record<string, string>>();

/** The filters as they were when this was first called, which must be before the agent works on a goal. */
export async function rememberUsersFilters({
  repoRoot,
}: Pick<Repository, "repoRoot">): Promise<Record<string, string>> {
  const filters = trustedFilters.get(repoRoot) ?? (await readFilters(repoRoot));
  trustedFilters.set(repoRoot, filters);
  return filters;
}

/** Comparing files runs git's filters, which the agent can configure. With these settings only the user's own run. */
export async function disableAgentFilters(repoRoot: string): Promise<Record<string, string>> {
  const trusted = await rememberUsersFilters({ repoRoot });
  const emptied = Object.fromEntries((await listFilterKeys(repoRoot)).map((key) => [key, ""]));
  return { ...emptied, ...trusted };
}

async function compareFiles(repoRoot: string, args: string[]): Promise<Buffer> {
  return runGit(repoRoot, args, { settings: await disableAgentFilters(repoRoot) });
}

/** All that differs from HEAD and is not ignored, from the repository's root. A nested repository is one path. */
export async function listUncommittedPaths(repoRoot: string): Promise<string[]> {
  const everything = ["--untracked-files=all", "--ignore-submodules=none", "--no-renames"];
  const changes = splitFields(await compareFiles(repoRoot, ["status", "-z", "--porcelain", ...everything]));
  return changes.map((change) => change.slice(3).replace(/\/$/, ""));
}

export interface GitState {
  head: string | null;
  dirty: boolean;
}

/** Undefined outside a repository. A change to one of `ownFiles` does not make it dirty. */
export async function readGitState(cwd: string, ownFiles: string[]): Promise<GitState | undefined> {
  const repository = await findRepository(cwd);
  if (!repository) return undefined;
  const [changed, head] = await Promise.all([listUncommittedPaths(repository.repoRoot), readHead(cwd)]);
  const dirty = changed.some((path) => !ownFiles.includes(resolve(repository.repoRoot, path)));
  return { head: head.commit ?? null, dirty };
}

export interface FileChange {
  path: string;
  status: "added" | "changed" | "deleted";
  /** Both are 0 for a binary file. */
  insertions: number;
  deletions: number;
}

export interface ChangesSinceCommit {
  files: FileChange[];
  /** Files that git does not track or is set to overlook, so that a change to them does not show. */
  unseen: string[];
  patch(path: string): Promise<Buffer>;
}

const PLAIN_DIFF = ["--literal-pathspecs", "diff", "--no-ext-diff", "--no-textconv", "--no-color", "--no-renames"];
const STATUS_BY_LETTER: Record<string, FileChange["status"]> = { A: "added", D: "deleted" };

/** The files that git does not track or ignore, or is set to overlook. */
export async function listUnseenFiles(repoRoot: string): Promise<string[]> {
  const args = ["ls-files", "-z", "-v", "--cached", "--others", "--exclude-standard"];
  const lines = splitFields(await runGit(repoRoot, args));
  // The tag is "?" for an untracked file, in lower case for assume-unchanged, and "S" for skip-worktree.
  return lines.filter((line) => /^[?a-zS] /.test(line)).map((line) => line.slice(2));
}

export async function diffSinceCommit(repoRoot: string, commit: string): Promise<ChangesSinceCommit> {
  const diff = (flags: string[], ...paths: string[]): Promise<Buffer> =>
    compareFiles(repoRoot, [...PLAIN_DIFF, ...flags, "--end-of-options", commit, "--", ...paths]);

  // The fields alternate between a letter and a path.
  const fields = splitFields(await diff(["-z", "--name-status"])).values();
  const letters = new Map<string | undefined, string>();
  for (const letter of fields) letters.set(fields.next().value, letter);

  const files = splitFields(await diff(["-z", "--numstat"])).map((line): FileChange => {
    const [insertions, deletions, ...pathParts] = line.split("\t");
    const path = pathParts.join("\t");
    const status = STATUS_BY_LETTER[letters.get(path) ?? ""] ?? "changed";
    return { path, status, insertions: Number(insertions) || 0, deletions: Number(deletions) || 0 };
  });
  return { files, unseen: await listUnseenFiles(repoRoot), patch: (path) => diff([], path) };
}
