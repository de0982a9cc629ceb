// What would be lost with a goal's worktree. A file that git does not hold is lost unless a command can make it again.
import { appendFileSync, existsSync, realpathSync, type Stats } from "node:fs";
import { basename, join } from "node:path";
import { listNames, readTextIfExists, statIfExists } from "../util/files.ts";
import { foldersAbove } from "../util/paths.ts";
import { listSome, oneLine } from "../util/text.ts";
import { readCurrentBranch } from "./branches.ts";
import { askGit, findRepository, runGit, splitFields } from "./git.ts";
import { findLinkedWorktree, type LinkedWorktree, listSharedReferences } from "./shared-setup.ts";
import { listUncommittedPaths, listUnseenFiles } from "./status.ts";
import { haveSameBytes, listChangedCopies } from "./worktree-copies.ts";
import { findOwnGitDir } from "./worktree-pointer.ts";
import { listDeclaredSubmodules, readWorktree, type Worktree } from "./worktrees.ts";

/** In the worktree's own git folder, with one line for each run of a command. */
const RUNS_FILE = "goalpost-runs";
/** A file system's clock can lag the process's by one tick. */
const CLOCK_TICK_MS = 10;
/** Files that only tools write. */
const TOOL_FILE = /\.(pyc|tsbuildinfo)$|(^|\/)\.(coverage|eslintcache|DS_Store)$/;
/** Folders that installers and test tools keep for themselves. */
const CACHE_NAME = /^(node_modules|__pycache__|\.(tox|nox|hypothesis|gradle|turbo|nyc_output)|htmlcov|.+\.egg-info)$/;
/** A folder with one of these files is a cache, a Python environment or a coverage report. */
const CACHE_MARKERS = ["CACHEDIR.TAG", "pyvenv.cfg", "lcov.info", "coverage-final.json"];

/** Times in milliseconds. */
export interface CommandRun {
  start: number;
  end: number;
  /** When the goal was last started or resumed. A command of the agent's own has none, since it may write work. */
  goalRanFrom?: number | undefined;
}

/** Note when a command ran in the worktree with this root. The files' own times then tell which it may have written. */
export function recordCommandRun(repoRoot: string, { goalRanFrom = 0, start, end }: CommandRun): void {
  const gitDir = findOwnGitDir(repoRoot);
  if (gitDir) appendFileSync(join(gitDir, RUNS_FILE), `${goalRanFrom} ${start - CLOCK_TICK_MS} ${end + 1}\n`);
}

function readCommandRuns(repoRoot: string): CommandRun[] {
  const gitDir = findOwnGitDir(repoRoot);
  const text = gitDir && readTextIfExists(join(gitDir, RUNS_FILE));
  return (text ?? "").split("\n").flatMap((line) => {
    const [goalRanFrom, start, end] = line.split(" ").map(Number);
    return start && end ? [{ goalRanFrom: goalRanFrom || undefined, start, end }] : [];
  });
}

const isDuringRun = (time: number, runs: CommandRun[]): boolean =>
  runs.some(({ start, end }) => start <= time && time <= end);

/**
 * Whether the file was made and last written while the set-up or a gate ran. With `countsAgentRuns` it may have been made
 * earlier while the goal ran, since the agent often runs the tests itself before a gate does.
 */
function looksLikeOutput(stats: Stats, runs: CommandRun[], countsAgentRuns: boolean): boolean {
  const gateRuns = runs.filter(({ goalRanFrom }) => goalRanFrom);
  const goalRuns = gateRuns.map(({ goalRanFrom = 0, end }) => ({ start: goalRanFrom - CLOCK_TICK_MS, end }));
  const madeAt = stats.birthtimeMs || stats.ctimeMs;
  // A file that was unpacked or copied may have kept an older time.
  const writtenAt = Math.max(stats.mtimeMs, madeAt);
  return isDuringRun(madeAt, countsAgentRuns ? goalRuns : gateRuns) && isDuringRun(writtenAt, gateRuns);
}

/** The changes in the worktree that are somebody's work, and no copy or output of a command. Paths are from its root. */
export async function listUncommittedWork(worktree: Worktree): Promise<string[]> {
  const { path: repoRoot, checkout, copies } = worktree;
  const runs = readCommandRuns(repoRoot);
  const untracked = new Set(splitFields(await runGit(repoRoot, ["ls-files", "-z", "-o", "--exclude-standard"])));
  const changedCopies = await listChangedCopies(worktree, { ...copies?.included, ...copies?.carried });
  // A goal marks its plan's tasks, and the pull request's text has those marks too.
  const readUnmarked = (root: string, path: string): string | undefined =>
    readTextIfExists(join(root, path))
      ?.replace(/\[[xX]\]/g, "[ ]")
      .replace(/\btrue\b/g, "false");
  function canBeMadeAgain(path: string): boolean {
    const stats = statIfExists(join(repoRoot, path));
    if (!stats || !untracked.has(path)) return false;
    if (copies?.included[path]) return !changedCopies.includes(path);
    if (copies?.carried[path]) return readUnmarked(repoRoot, path) === readUnmarked(checkout, path);
    return looksLikeOutput(stats, runs, false);
  }
  return (await listUncommittedPaths(repoRoot)).filter((path) => !canBeMadeAgain(path));
}

/** The ignored files of the repository with this root and of its submodules. A folder that is ignored whole is one path. */
async function listIgnoredPaths(repoRoot: string): Promise<string[]> {
  const args = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
  const paths = splitFields(await runGit(repoRoot, args)).map((path) => path.replace(/\/$/, ""));
  for (const { path } of await listDeclaredSubmodules(repoRoot)) {
    if (!existsSync(join(repoRoot, path, ".git"))) continue;
    paths.push(...(await listIgnoredPaths(join(repoRoot, path))).map((inner) => `${path}/${inner}`));
  }
  return paths;
}

function isCacheFolder(folder: string): boolean {
  return CACHE_NAME.test(basename(folder)) || CACHE_MARKERS.some((marker) => existsSync(join(folder, marker)));
}

/** The ignored files that may be the only copy of something. */
interface IgnoredFiles {
  /** Neither the set-up nor a gate can have made these. */
  work: string[];
  /** These lie in a cache or were written while a command ran. Either alone does not prove that a tool wrote them. */
  doubtful: string[];
}

async function sortIgnoredFiles(repoRoot: string, worktree: Worktree | undefined): Promise<IgnoredFiles> {
  const runs = readCommandRuns(repoRoot);
  const copies = { ...worktree?.copies?.included, ...worktree?.copies?.carried };
  const work = new Set<string>();
  const doubtful = new Set<string>();
  async function visit(path: string, isInCache: boolean): Promise<void> {
    const file = join(repoRoot, path);
    const stats = statIfExists(file);
    if (!stats || path in copies) return;
    if (stats.isDirectory()) {
      const holdsCache = isInCache || isCacheFolder(file);
      for (const name of listNames(file)) await visit(`${path}/${name}`, holdsCache);
      return;
    }
    if (!stats.isFile() || TOOL_FILE.test(path)) return;
    // pnpm and uv install hard links to the files of their own stores.
    if (isInCache && (stats.nlink > 1 || isDuringRun(stats.ctimeMs, runs))) return;
    if (worktree && (await haveSameBytes(file, join(worktree.checkout, path)))) return;
    if (isInCache || looksLikeOutput(stats, runs, true)) doubtful.add(path);
    else work.add(path);
  }
  for (const path of await listIgnoredPaths(repoRoot)) {
    const isInCache = foldersAbove(path).some((folder) => folder !== "" && isCacheFolder(join(repoRoot, folder)));
    await visit(path, isInCache);
  }
  return { work: [...work], doubtful: [...doubtful] };
}

/**
 * The files that git does not hold and that are probably, but not certainly, nobody's work. Ask this of a worktree that
 * has no reason to stay.
 */
export async function listDoubtfulFiles(repoRoot: string): Promise<string[]> {
  const worktree = readWorktree(repoRoot);
  const copies = { ...worktree?.copies?.included, ...worktree?.copies?.carried };
  const { doubtful } = await sortIgnoredFiles(repoRoot, worktree);
  const unseen = await listUnseenFiles(repoRoot);
  return [...doubtful, ...unseen.filter((path) => !(path in copies) && statIfExists(join(repoRoot, path))?.isFile())];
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

/** By the reason that names them, the paths that would be lost or would break. */
async function listPathsAtStake(linked: LinkedWorktree): Promise<Record<string, string[]>> {
  const { repoRoot } = linked;
  const worktree = readWorktree(repoRoot);
  const copies = { ...worktree?.copies?.included, ...worktree?.copies?.carried };
  const visible = new Set(splitFields(await runGit(repoRoot, ["ls-files", "-z", "-co", "--exclude-standard"])));
  const changedCopies = worktree ? await listChangedCopies(worktree, copies) : [];
  const ignored = await sortIgnoredFiles(repoRoot, worktree);
  return {
    "it has uncommitted work": await (worktree ? listUncommittedWork(worktree) : listUncommittedPaths(repoRoot)),
    "a copy of an ignored file has changed": changedCopies.filter((copy) => !visible.has(copy)),
    "it has ignored files that neither the set-up nor the tests made": ignored.work,
    "a submodule has commits that are nowhere else": await listSubmodulesWithOwnCommits(repoRoot),
    "your checkout's hooks or git config point into it": await listSharedReferences(linked),
  };
}

/** Why removing the worktree could lose work. Each reason is a clause, such as "it has uncommitted work: a.txt". */
export async function listReasonsToKeepWorktree(path: string, branch: string): Promise<string[]> {
  if (!existsSync(path)) return [];
  const repository = await findRepository(path).catch(() => undefined);
  if (repository?.repoRoot !== realpathSync(path)) return ["git cannot read it, so nothing tells what is uncommitted"];
  const linked = await findLinkedWorktree(path);
  if (!linked) return ["it is now a repository of its own"];

  const reasons: string[] = [];
  for (const [reason, paths] of Object.entries(await listPathsAtStake(linked)))
    if (paths.length) reasons.push(`${reason}: ${oneLine(listSome(paths, 20), 2000)}`);
  const current = await readCurrentBranch(path);
  if (current !== branch)
    reasons.push(`its HEAD is ${current ? `on ${current}` : "detached"}, and not on its branch ${branch}`);
  if (existsSync(join(linked.gitDir, "locked"))) reasons.push("it is locked with git worktree lock");
  return reasons;
}
