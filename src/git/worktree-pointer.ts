// Telling a goal's worktree from any other checkout. Every start of pi loads this file, so it only reads a file or two.
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";

/** In the worktree's own git folder, this file holds the path of the worktree's record. */
export const POINTER_FILE = "goalpost-record";
/** Release 1.2 kept its worktrees in this folder, each beside its record. */
const RELEASED_FOLDER = /goalpost[\\/]worktrees/;

function readLine(file: string): string | undefined {
  try {
    return readFileSync(file, "utf8").replace(/\r?\n$/, "");
  } catch {
    return undefined;
  }
}

/** The git folder of the linked worktree or submodule with this root. Undefined where `.git` is no file. */
export function findOwnGitDir(repoRoot: string): string | undefined {
  const line = readLine(join(repoRoot, ".git"));
  return line?.startsWith("gitdir: ") ? resolve(repoRoot, line.slice("gitdir: ".length)) : undefined;
}

/** Where the record is, if the checkout with this root is a goal's worktree. */
export function findWorktreeRecordFile(repoRoot: string): string | undefined {
  if (RELEASED_FOLDER.test(repoRoot) && readLine(`${repoRoot}.json`)) return `${repoRoot}.json`;
  const gitDir = findOwnGitDir(repoRoot);
  return gitDir && readLine(join(gitDir, POINTER_FILE));
}

/** Whether the folder lies in a goal's worktree, or in a submodule of one. */
export function mayBeInWorktree(folder: string): boolean {
  const parent = resolve(folder, "..");
  return findWorktreeRecordFile(folder) !== undefined || (parent !== folder && mayBeInWorktree(parent));
}
