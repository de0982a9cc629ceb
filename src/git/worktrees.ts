// Making and removing a goal's git worktree. Each has a record in our data folder, which is written first: whatever a
// killed process leaves can be told from somebody's work, and the next start clears it away.

import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { cp, mkdir, readdir, readFile, rm, rmdir, writeFile } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import type { EarlierWork } from "../goal/state.ts";
import { listNames, realPathIfExists, statIfExists } from "../util/files.ts";
import { isWithin } from "../util/paths.ts";
import { type Owner, thisProcess } from "../util/processes.ts";
import { writePrivately } from "../util/write.ts";
import { toBranchRef } from "./branches.ts";
import { askGit, findHeadCommit, type GitOptions, listSubmodules, runGit } from "./git.ts";
import { listUncommittedPaths } from "./status.ts";
import {
  type Copies,
  copyIntoWorktree,
  filterIgnored,
  listChangedCopies,
  listIncludedFiles,
  type WorktreeRoots,
} from "./worktree-copies.ts";
import { findOwnGitDir, findWorktreeRecordFile, POINTER_FILE } from "./worktree-pointer.ts";

/** What the latest goal that completed on a worktree's branch hands to a follow-up. */
export interface CompletedWork {
  tip: string;
  /** The title of the branch's pull request, and the file with its text. */
  title: string;
  pullRequest?: string | undefined;
  setup?: string | undefined;
  tests?: EarlierWork["tests"];
  /** The worktree has been made again since, so it lacks what the set-up made. */
  isSetUpLost?: boolean | undefined;
}

export interface Worktree {
  /** Its root. */
  path: string;
  recordFile: string;
  branch: string;
  /** The commit that it was made from, and the branch that its pull request goes into. */
  base: string;
  from?: string | undefined;
  /** The root of the checkout that it was made from. */
  checkout: string;
  commonDir: string;
  /** The process that made it. */
  maker: Owner;
  /** Set once all of its files are there. `included` are those of .worktreeinclude, which are never committed. */
  copies?: { included: Copies; carried: Copies } | undefined;
  /** The file of the session whose goal last ran in it. */
  session?: string | undefined;
  completed?: CompletedWork | undefined;
}

const shortHash = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 6);
const toFolderName = (text: string): string => text.replace(/[^\w-]+/g, "-").slice(0, 60);
const OTHER_PLACE = `To keep worktrees elsewhere, add "goal": { "worktreeDir": "~/worktrees" } to pi's settings.json.`;

/** The file of the record of the branch's worktree. */
export function locateWorktreeRecord(dataDir: string, commonDir: string, branch: string): string {
  const real = realPathIfExists(commonDir);
  const project = basename(basename(real) === ".git" ? dirname(real) : real);
  // Some file systems do not tell upper case from lower.
  const name = toFolderName(branch).toLowerCase() === branch ? branch : `${toFolderName(branch)}-${shortHash(branch)}`;
  return join(realPathIfExists(dataDir), "worktrees", `${toFolderName(project)}-${shortHash(real)}`, `${name}.json`);
}

/** Where a new worktree of the branch goes: beside the checkout, or else in `worktreeDir`, which is absolute. */
export function chooseWorktreePath(checkout: string, branch: string, worktreeDir = dirname(checkout)): string {
  const folder = realPathIfExists(worktreeDir);
  if (isWithin(checkout, folder))
    throw new Error(
      `A worktree in ${folder} would lie inside this checkout, where its tests would find the checkout's files. ${OTHER_PLACE}`,
    );
  const name = branch.replace(/[^\p{L}\p{N}_.-]+/gu, "-").slice(0, 60);
  const path = join(folder, `${basename(checkout)}.${name}`);
  // Two branches can have one folder name, as fix/a and fix-a do.
  const isOtherWorktree = existsSync(path) && findWorktreeRecordFile(path) && readWorktree(path)?.branch !== branch;
  return isOtherWorktree ? `${path}-${shortHash(branch)}` : path;
}

/** Undefined if the record is missing or damaged. */
export function readWorktreeRecord(recordFile: string): Worktree | undefined {
  try {
    const worktree: Worktree = JSON.parse(readFileSync(recordFile, "utf8"));
    return worktree.path && worktree.maker && worktree.commonDir ? { ...worktree, recordFile } : undefined;
  } catch {
    return undefined;
  }
}

/** The record of the worktree with this root. Undefined if it is not one of ours. */
export function readWorktree(path: string): Worktree | undefined {
  const recordFile = findWorktreeRecordFile(path);
  const worktree = recordFile ? readWorktreeRecord(recordFile) : undefined;
  return worktree?.path === path ? worktree : undefined;
}

/** The worktree of ours that holds the folder. */
export function findEnclosingWorktree(folder: string): Worktree | undefined {
  const worktree = existsSync(join(folder, ".git")) ? readWorktree(folder) : undefined;
  if (worktree) return worktree;
  return dirname(folder) === folder ? undefined : findEnclosingWorktree(dirname(folder));
}

export const saveWorktree = (worktree: Worktree): void => writePrivately(worktree.recordFile, JSON.stringify(worktree));

export async function listDeclaredSubmodules(repoRoot: string): ReturnType<typeof listSubmodules> {
  return existsSync(join(repoRoot, ".gitmodules")) ? listSubmodules(repoRoot) : [];
}

/** A pi that a git hook started has these, and they name the user's checkout. */
const CHECKING_OUT = {
  env: { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined, GIT_TERMINAL_PROMPT: "0" },
  settings: { "submodule.recurse": "false" },
};

/** The submodules that the checkout has are cloned from it, which needs no network and changes nothing there. */
async function cloneSubmodules(checkout: string, repoRoot: string): Promise<void> {
  for (const { path, commit } of await listDeclaredSubmodules(repoRoot)) {
    const from = join(checkout, path);
    const to = join(repoRoot, path);
    if (!existsSync(join(from, ".git"))) continue;
    try {
      await runGit(repoRoot, ["clone", "-q", "--no-checkout", "--origin=origin", "--", from, to], CHECKING_OUT);
      await runGit(to, ["checkout", "-q", "--detach", commit], CHECKING_OUT);
      await runGit(to, ["update-ref", "refs/remotes/checkout/start", commit], CHECKING_OUT);
      const origin = await askGit(from, "config", "--get", "remote.origin.url");
      if (origin) await runGit(to, ["config", "--", "remote.origin.url", origin], CHECKING_OUT);
    } catch (error) {
      throw new Error(
        `The submodule ${path} cannot be checked out (${(error as Error).message}). Run git submodule update.`,
      );
    }
    await cloneSubmodules(from, to);
  }
}

/** git's own folders for the worktree. `git worktree prune` would also drop those of the user's, on a disk that is not mounted. */
async function findRegistrations(commonDir: string, path: string): Promise<string[]> {
  const found: string[] = [];
  for (const name of await readdir(join(commonDir, "worktrees")).catch(() => [])) {
    const folder = join(commonDir, "worktrees", name);
    const gitFile = await readFile(join(folder, "gitdir"), "utf8").catch(() => "");
    if (resolve(folder, gitFile.replace(/\n$/, "")) === join(path, ".git")) found.push(folder);
  }
  return found;
}

export async function deleteRegistrations(commonDir: string, path: string): Promise<void> {
  for (const folder of await findRegistrations(commonDir, path)) await rm(folder, { recursive: true, force: true });
}

/** Delete a linked worktree, whatever is in it, and what git knows of it. */
export async function deleteWorktreeFolder(path: string, commonDir: string | undefined): Promise<void> {
  await rm(path, { recursive: true, force: true, maxRetries: 5 });
  if (commonDir) await deleteRegistrations(commonDir, path);
}

/** git-crypt keeps its keys in each checkout's own git folder, and its filter fails without them. */
async function copyGitCryptKeys(checkout: string, path: string): Promise<void> {
  const from = join(findOwnGitDir(checkout) ?? join(checkout, ".git"), "git-crypt");
  const gitDir = findOwnGitDir(path);
  if (gitDir && existsSync(from)) await cp(from, join(gitDir, "git-crypt"), { recursive: true });
}

/** Add a worktree with its submodules, and return the copies that .worktreeinclude asks for. */
export async function checkOutWorktree(
  roots: WorktreeRoots,
  start: string[],
  settings: GitOptions["settings"] = {},
): Promise<Copies> {
  const { checkout, path } = roots;
  // git outlives a killed pi, and a `worktree add` that fails late deletes the folder, which the next start has by then.
  await runGit(checkout, ["worktree", "add", "-q", "--no-checkout", ...start], CHECKING_OUT);
  await copyGitCryptKeys(checkout, path);
  const [included] = await Promise.all([
    listIncludedFiles(checkout),
    runGit(path, ["reset", "-q", "--hard"], { ...CHECKING_OUT, settings: { ...settings, ...CHECKING_OUT.settings } }),
  ]);
  await cloneSubmodules(checkout, path);
  return copyIntoWorktree(roots, included);
}

/** Whether the worktree's place now holds something that is not that worktree, and so may be the user's. */
export async function isPlaceTaken({ path, commonDir }: Pick<Worktree, "path" | "commonDir">): Promise<boolean> {
  const stats = statIfExists(path);
  if (!stats || (stats.isDirectory() && !listNames(path).length)) return false;
  return !findOwnGitDir(path) || !(await findRegistrations(commonDir, path)).length;
}

function describeTakenPlace({ path, branch }: Worktree): string {
  return `The worktree of ${branch} would go to ${path}, and something else is there. Move that away, and give the same line again. ${OTHER_PLACE}`;
}

/** Make the worktree's empty folder, which fails if anything is in the way. */
async function claimFolder(worktree: Worktree): Promise<void> {
  const { path, branch } = worktree;
  try {
    await mkdir(dirname(path), { recursive: true });
    await mkdir(path);
  } catch (error) {
    if (existsSync(path)) throw new Error(describeTakenPlace(worktree));
    const { code } = error as NodeJS.ErrnoException;
    throw new Error(`The worktree of ${branch} cannot be made at ${path} (${code}). ${OTHER_PLACE}`);
  }
}

/** `carried` are files of the checkout that go along as they are now, whatever git has of them. */
async function fillWorktree(worktree: Worktree, start: string[], carried: string[]): Promise<Worktree> {
  const { path, recordFile, commonDir } = worktree;
  await deleteRegistrations(commonDir, path);
  const included = await checkOutWorktree(worktree, start);
  await writeFile(join(findOwnGitDir(path) as string, POINTER_FILE), `${recordFile}\n`);
  const copies = {
    included,
    carried: await copyIntoWorktree(worktree, carried),
  };
  saveWorktree({ ...worktree, copies });
  return { ...worktree, copies };
}

/** Make a worktree with a detached HEAD, so that it can be taken away again without a trace until `startBranch`. */
export async function makeWorktree(plan: Omit<Worktree, "maker">, carried: string[]): Promise<Worktree> {
  const worktree: Worktree = { ...plan, maker: thisProcess() };
  const { path, base, branch, recordFile } = worktree;
  if (statIfExists(path)) throw new Error(describeTakenPlace(worktree));
  await mkdir(dirname(recordFile), { recursive: true, mode: 0o700 });
  await writeFile(recordFile, JSON.stringify(worktree), { flag: "wx" }).catch((error: NodeJS.ErrnoException) => {
    throw error.code === "EEXIST" ? new Error(`Another pi is already making the worktree of ${branch}.`) : error;
  });
  await claimFolder(worktree).catch(async (error) => {
    await deleteWorktreeRecord(worktree);
    throw error;
  });
  try {
    return await fillWorktree(worktree, ["--detach", path, base], carried);
  } catch (error) {
    await removeWorktree(worktree);
    throw new Error(`The worktree could not be made: ${(error as Error).message}`, { cause: error });
  }
}

/** Put the worktree on a new branch. `leftOver` is the commit of that branch, if an interrupted start has made it. */
export async function startBranch({ path, branch, base }: Worktree, leftOver = ""): Promise<void> {
  await runGit(path, ["update-ref", "-m", "branch: Created from HEAD", toBranchRef(branch), base, leftOver]);
  await runGit(path, ["symbolic-ref", "HEAD", toBranchRef(branch)]);
}

/** Whether the worktree is half made, or still as it was made. */
export async function isUnused(worktree: Worktree): Promise<boolean> {
  const { path, base, copies } = worktree;
  if (!copies || !existsSync(path)) return true;
  const [uncommitted, changed, head] = await Promise.all([
    listUncommittedPaths(path),
    listChangedCopies(worktree, { ...copies.included, ...copies.carried }),
    findHeadCommit(path),
  ]);
  const isCopy = (file: string): boolean => file in copies.carried || file in copies.included;
  return head === base && changed.length === 0 && uncommitted.every(isCopy);
}

/** Check the branch out again. `checkout` is any checkout of the repository, and `path` is where the worktree goes now. */
export async function remakeWorktree(lost: Worktree, checkout: string, path = lost.path): Promise<Worktree> {
  const completed = lost.completed && { ...lost.completed, isSetUpLost: true };
  const worktree = { ...lost, path, checkout, completed, maker: thisProcess(), copies: undefined };
  const isTaken = path === lost.path ? await isPlaceTaken(lost) : statIfExists(path) !== undefined;
  if (isTaken) throw new Error(describeTakenPlace(worktree));
  saveWorktree(worktree);
  await deleteRegistrations(lost.commonDir, lost.path);
  await deleteWorktreeFolder(path, worktree.commonDir);
  await claimFolder(worktree);
  try {
    // No commit and no snapshot has a plan that git ignores.
    const carried = Object.keys(lost.copies?.carried ?? {}).filter((path) => existsSync(join(checkout, path)));
    return await fillWorktree(worktree, [worktree.path, worktree.branch], await filterIgnored(checkout, carried));
  } catch (error) {
    await deleteWorktreeFolder(worktree.path, worktree.commonDir);
    throw new Error(`The worktree of ${lost.branch} is gone, and could not be made again: ${(error as Error).message}`);
  }
}

export async function deleteWorktreeRecord({ recordFile }: Worktree): Promise<void> {
  await rm(recordFile, { force: true });
  await rmdir(dirname(recordFile)).catch(() => {});
}

/** Delete the worktree and its record, and keep its branch. It may be half made, or gone already. */
export async function removeWorktree(worktree: Worktree): Promise<void> {
  if (!(await isPlaceTaken(worktree))) await deleteWorktreeFolder(worktree.path, worktree.commonDir);
  await deleteWorktreeRecord(worktree);
}

/** The roots of the repository's other checkouts. */
export async function listOtherCheckouts(repoRoot: string): Promise<string[]> {
  const lines = String(await runGit(repoRoot, ["worktree", "list", "--porcelain"])).split("\n");
  const roots = lines
    .filter((line) => line.startsWith("worktree "))
    .map((line) => resolve(line.slice("worktree ".length)));
  return roots.filter((root) => root !== repoRoot);
}
