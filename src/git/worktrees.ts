// Making and removing a goal's git worktree. Beside each lies a record of it, which is written first: whatever a killed
// process leaves can be told from somebody's work, and the next start clears it away.
import { createHash } from "node:crypto";
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { mkdir, readdir, readFile, rm, rmdir, writeFile } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { type Owner, thisProcess } from "../util/processes.ts";
import { listSome, oneLine } from "../util/text.ts";
import { writePrivately } from "../util/write.ts";
import { readCurrentBranch, toBranchRef } from "./branches.ts";
import {
  askGit,
  findHeadCommit,
  findRepository,
  type GitOptions,
  listSubmodules,
  type Repository,
  runGit,
  splitFields,
} from "./git.ts";
import { listUncommittedPaths } from "./status.ts";
import {
  type Copies,
  copyIntoWorktree,
  filterIgnored,
  listChangedCopies,
  listIncludedFiles,
  type WorktreeRoots,
} from "./worktree-copies.ts";

export interface Worktree {
  /** Its root. */
  path: string;
  branch: string;
  /** The commit that it was made from, and the branch that the checkout was on. */
  base: string;
  from?: string | undefined;
  /** The root of the checkout that it was made from. */
  checkout: string;
  commonDir: string;
  /** The process that made it. */
  maker: Owner;
  /** Set once all of its files are there. `included` are those of .worktreeinclude, which are never committed. */
  copies?: { included: Copies; carried: Copies } | undefined;
  /** What the agent's tools wrote, from the root. Only this tells its work from output among the ignored files. */
  written?: string[] | undefined;
  /** The file of the session whose goal last ran in it. */
  session?: string | undefined;
}

const shortHash = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 6);
const toFolderName = (text: string): string => text.replace(/[^\w-]+/g, "-").slice(0, 60);
const recordFile = (path: string): string => `${path}.json`;

/** Where the branch's worktree lies. `worktreesDir` is the folder of all worktrees, and must exist. */
export function chooseWorktreePath(worktreesDir: string, { commonDir }: Repository, branch: string): string {
  const real = realpathSync(commonDir);
  const project = basename(basename(real) === ".git" ? dirname(real) : real);
  // Some file systems do not tell upper case from lower.
  const name = toFolderName(branch).toLowerCase() === branch ? branch : `${toFolderName(branch)}-${shortHash(branch)}`;
  return join(realpathSync(worktreesDir), `${toFolderName(project)}-${shortHash(real)}`, name);
}

/** The record of the worktree with this root. Undefined if it is not one of ours. */
export function readWorktree(path: string): Worktree | undefined {
  try {
    const worktree: Worktree = JSON.parse(readFileSync(recordFile(path), "utf8"));
    return worktree.path === path && worktree.maker && worktree.commonDir ? worktree : undefined;
  } catch {
    return undefined;
  }
}

/** The worktree of ours that holds the folder. */
export function findEnclosingWorktree(folder: string): Worktree | undefined {
  const worktree = existsSync(join(folder, ".git")) ? readWorktree(folder) : undefined;
  if (worktree) return worktree;
  return dirname(folder) === folder ? undefined : findEnclosingWorktree(dirname(folder));
}

export const saveWorktree = (worktree: Worktree): void =>
  writePrivately(recordFile(worktree.path), JSON.stringify(worktree));

async function listDeclaredSubmodules(repoRoot: string): ReturnType<typeof listSubmodules> {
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

export async function deleteFolder(path: string, commonDir: string | undefined): Promise<void> {
  await rm(path, { recursive: true, force: true, maxRetries: 5 });
  for (const folder of commonDir ? await findRegistrations(commonDir, path) : [])
    await rm(folder, { recursive: true, force: true });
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
  const [included] = await Promise.all([
    listIncludedFiles(checkout),
    runGit(path, ["reset", "-q", "--hard"], { ...CHECKING_OUT, settings: { ...settings, ...CHECKING_OUT.settings } }),
  ]);
  await cloneSubmodules(checkout, path);
  return copyIntoWorktree(roots, included);
}

/** `carried` are files of the checkout that go along as they are now, whatever git has of them. */
async function fillWorktree(worktree: Worktree, start: string[], carried: string[]): Promise<Worktree> {
  const copies = {
    included: await checkOutWorktree(worktree, start),
    carried: await copyIntoWorktree(worktree, carried),
  };
  saveWorktree({ ...worktree, copies });
  return { ...worktree, copies };
}

/** Make a worktree with a detached HEAD, so that it can be taken away again without a trace until `startBranch`. */
export async function makeWorktree(plan: Omit<Worktree, "maker">, carried: string[]): Promise<Worktree> {
  const worktree: Worktree = { ...plan, maker: thisProcess() };
  const { path, base, branch } = worktree;
  if (existsSync(path)) throw new Error(`The worktree of ${branch} already exists, at ${path}.`);
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await writeFile(recordFile(path), JSON.stringify(worktree), { flag: "wx" }).catch((error: NodeJS.ErrnoException) => {
    throw error.code === "EEXIST" ? new Error(`Another pi is already making the worktree of ${branch}.`) : error;
  });
  try {
    await deleteFolder(path, worktree.commonDir);
    return await fillWorktree(worktree, ["--detach", path, base], carried);
  } catch (error) {
    await removeWorktree(path);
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

/** Check the branch out again where its worktree was. `checkout` is any checkout of the repository. */
export async function remakeWorktree(lost: Worktree, checkout: string): Promise<Worktree> {
  const worktree = { ...lost, checkout, maker: thisProcess(), copies: undefined };
  saveWorktree(worktree);
  await deleteFolder(worktree.path, worktree.commonDir);
  try {
    // No commit and no snapshot has a plan that git ignores.
    const carried = Object.keys(lost.copies?.carried ?? {}).filter((path) => existsSync(join(checkout, path)));
    return await fillWorktree(worktree, [worktree.path, worktree.branch], await filterIgnored(checkout, carried));
  } catch (error) {
    await deleteFolder(worktree.path, worktree.commonDir);
    throw new Error(`The worktree of ${lost.branch} is gone, and could not be made again: ${(error as Error).message}`);
  }
}

async function listSubmodulesWithOwnCommits(repoRoot: string): Promise<string[]> {
  const found: string[] = [];
  for (const { path } of await listDeclaredSubmodules(repoRoot)) {
    const folder = join(repoRoot, path);
    if (!existsSync(join(folder, ".git"))) continue;
    if (await askGit(folder, "rev-list", "-1", "HEAD", "--branches", "--not", "--remotes", "--tags")) found.push(path);
    found.push(...(await listSubmodulesWithOwnCommits(folder)).map((nested) => `${path}/${nested}`));
  }
  return found;
}

/** Why removing the worktree could lose work. Each reason is a clause, such as "it has uncommitted work: a.txt". */
export async function listReasonsToKeepWorktree(path: string, branch: string): Promise<string[]> {
  if (!existsSync(path)) return [];
  const repository = await findRepository(path).catch(() => undefined);
  if (repository?.repoRoot !== realpathSync(path)) return ["git cannot read it, so nothing tells what is uncommitted"];
  const worktree = readWorktree(path);
  const [uncommitted, current, submodules, [registration]] = await Promise.all([
    listUncommittedPaths(path),
    readCurrentBranch(path),
    listSubmodulesWithOwnCommits(path),
    findRegistrations(repository.commonDir, path),
  ]);
  const copies = { ...worktree?.copies?.included, ...worktree?.copies?.carried };
  const visible = new Set(splitFields(await runGit(path, ["ls-files", "-z", "-co", "--exclude-standard"])));
  const changed = worktree ? (await listChangedCopies(worktree, copies)).filter((copy) => !visible.has(copy)) : [];
  const isOnlyHere = (file: string): boolean => !visible.has(file) && !(file in copies) && existsSync(join(path, file));
  const ignored = worktree?.written?.filter(isOnlyHere) ?? [];
  const isLocked = registration !== undefined && existsSync(join(registration, "locked"));

  const reasons: string[] = [];
  const addReason = (reason: string, paths: string[]): void => {
    if (paths.length > 0) reasons.push(`${reason}: ${oneLine(listSome(paths, 5), 400)}`);
  };
  addReason("it has uncommitted work", uncommitted);
  if (current !== branch) {
    reasons.push(`its HEAD is ${current ? `on ${current}` : "detached"}, and not on its branch ${branch}`);
  }
  addReason("a copy of an ignored file has changed", changed);
  addReason("the agent wrote files that git ignores", ignored);
  addReason("a submodule has commits that are nowhere else", submodules);
  if (isLocked) reasons.push("it is locked with git worktree lock");
  return reasons;
}

/** Delete the worktree, whatever is in it, and keep its branch. It may be half made, or gone already. */
export async function removeWorktree(path: string): Promise<void> {
  let commonDir = readWorktree(path)?.commonDir;
  if (!commonDir && existsSync(path)) {
    commonDir = (await findRepository(path))?.commonDir;
    const isLinked = commonDir !== undefined && (await findRegistrations(commonDir, path)).length > 0;
    if (!isLinked) throw new Error(`${path} is not a goal's worktree, so it is left as it is.`);
  }
  await deleteFolder(path, commonDir);
  await rm(recordFile(path), { force: true });
  await rmdir(dirname(path)).catch(() => {});
}

/** The roots of the repository's other checkouts. */
export async function listOtherCheckouts(repoRoot: string): Promise<string[]> {
  const lines = String(await runGit(repoRoot, ["worktree", "list", "--porcelain"])).split("\n");
  const roots = lines
    .filter((line) => line.startsWith("worktree "))
    .map((line) => resolve(line.slice("worktree ".length)));
  return roots.filter((root) => root !== repoRoot);
}
