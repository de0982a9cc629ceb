// Staging a snapshot in git's own index, as `git add -A` would have when the snapshot was taken. No file is written.
import { setTimeout as sleep } from "node:timers/promises";
import { askGit, type GitOptions, listSubmodules, readHead, runGit } from "../git/git.ts";
import { listUncommittedPaths, rememberUsersFilters } from "../git/status.ts";
import { listNames, statIfExists } from "../util/files.ts";
import { encodePath, onDisk } from "../util/paths.ts";
import { type CommitRules, type LeftOut, readIndexTags, UNRECORDED_ID } from "./commit-baseline.ts";
import type { Snapshots, TreeEntry } from "./snapshots.ts";

const LOCK_TRIES = 8;
const LOCK_PAUSE_MS = 250;

export interface StageRequest {
  /** The snapshot to stage, and the goal's first. */
  tree: string;
  firstTree: string;
  /** The branch's commit when the goal began. */
  base: string | undefined;
  /** Whether a path is one of pi's own, such as a receipt. Those stay as they are in `base`. */
  isOwnFile(path: string): boolean;
  rules: CommitRules;
  settings: GitOptions["settings"];
}

interface StagePlan {
  /** Files for git to read, through the user's filters, and submodules. */
  added: string[];
  removed: string[];
  leftOut: LeftOut[];
}

/** An editor's `git status` holds the index for a moment now and then. */
export async function runWithIndex(repoRoot: string, args: string[], options: GitOptions = {}): Promise<string> {
  for (let tries = 1; ; tries++) {
    try {
      return String(await runGit(repoRoot, args, options)).trim();
    } catch (error) {
      const lock = /'(.*index\.lock)'/.exec((error as Error).message)?.[1];
      if (!lock) throw error;
      if (tries === LOCK_TRIES) throw new Error(`git's index is locked. If no git is running, delete ${lock}`);
      await sleep(LOCK_PAUSE_MS);
    }
  }
}

const joinLines = (lines: string[]): Buffer => Buffer.concat(lines.map((line) => encodePath(`${line}\0`)));

/** A sparse clone lacks the contents of the files that are not checked out. */
export const writeIndexTree = (repoRoot: string, settings: GitOptions["settings"]): Promise<string> =>
  runWithIndex(repoRoot, ["write-tree", "--missing-ok"], { settings });

/** Make the index hold this tree. Entries that do not differ keep their flags, such as skip-worktree. */
export async function resetIndex(repoRoot: string, tree: string, settings: GitOptions["settings"]): Promise<void> {
  await runWithIndex(repoRoot, ["reset", "-q", "--no-recurse-submodules", tree, "--", "."], { settings });
}

/** A submodule's commit, if others can get it too. One that was made here would be a pointer to nothing. */
export async function findPublishedCommit(folder: string): Promise<string | undefined> {
  const head = await askGit(folder, "rev-parse", "--verify", "-q", "HEAD");
  if (!head) return undefined;
  const unpublished = await askGit(folder, "rev-list", "-1", head, "--not", "--remotes", "--tags");
  return unpublished ? undefined : head;
}

async function isStoredByLfs(repoRoot: string, path: string): Promise<boolean> {
  const filters = await rememberUsersFilters({ repoRoot });
  if (!filters["filter.lfs.process"] && !filters["filter.lfs.clean"]) return false;
  return (await askGit(repoRoot, "check-attr", "filter", "--", `./${path}`)).endsWith(": filter: lfs");
}

async function planStage(
  snapshots: Snapshots,
  { tree, firstTree, isOwnFile, rules }: StageRequest,
  judged: Map<string, TreeEntry>,
  tags: Map<string, string>,
): Promise<StagePlan> {
  const { repoRoot } = snapshots;
  const [present, uncommitted, sinceStart, submodules] = await Promise.all([
    snapshots.capture(),
    listUncommittedPaths(repoRoot),
    snapshots.changes(firstTree, tree),
    listSubmodules(repoRoot),
  ]);
  // Git does not report a change that it is told to overlook, or one that was undone after the snapshot.
  const hidden = sinceStart.filter(({ path }) => tags.get(path) !== "H");
  const unreported = [...hidden, ...(await snapshots.changes(tree, present.tree))].map(({ path }) => path);
  const unrecorded = new Map(present.leftAlone.map(({ path, why }) => [path, why]));
  const plan: StagePlan = { added: [], removed: [], leftOut: [] };
  const leaveOutRepository = (path: string): unknown =>
    plan.leftOut.push({ path, why: "another repository", isWork: true });

  for (const path of new Set([...uncommitted, ...unreported])) {
    const file = judged.get(path);
    const isSubmodule = submodules.some((each) => each.path === path);
    const isOutsideSparseCheckout = !file && tags.get(path) === "S" && !statIfExists(onDisk(repoRoot, path));
    if (isOwnFile(path) || isOutsideSparseCheckout) continue;
    // The rules need only know that a file which no snapshot holds is there.
    const leftOut = await rules.check(path, unrecorded.has(path) ? { mode: "100644", id: UNRECORDED_ID } : file);
    if (leftOut) {
      plan.leftOut.push(leftOut);
    } else if (file) {
      plan.added.push(path);
    } else if (unrecorded.get(path) === "large") {
      if (await isStoredByLfs(repoRoot, path)) plan.added.push(path);
      else plan.leftOut.push({ path, why: "over 10 MB", isWork: true });
    } else if (unrecorded.get(path) === "repository") {
      const folder = `${repoRoot}/${path}`;
      const canMove = isSubmodule && (await findPublishedCommit(folder));
      if (canMove) plan.added.push(path);
      if (!canMove || (await listUncommittedPaths(folder)).length) leaveOutRepository(path);
    } else if (!isSubmodule || !statIfExists(onDisk(repoRoot, path))) {
      plan.removed.push(path);
    }
  }
  // Git does not look into the folder of a submodule that is not checked out.
  for (const { path } of submodules)
    if (!unrecorded.has(path) && !judged.has(path) && listNames(onDisk(repoRoot, path)).length)
      leaveOutRepository(path);
  return plan;
}

/** Stage the snapshot's files, and return the changes that are left out. */
export async function stageSnapshot(snapshots: Snapshots, request: StageRequest): Promise<LeftOut[]> {
  const { repoRoot } = snapshots;
  const { settings, base, isOwnFile } = request;
  async function runOnPaths(args: string[], lines: string[]): Promise<void> {
    if (lines.length) await runWithIndex(repoRoot, args, { settings, input: joinLines(lines) });
  }
  // Unlike `git add`, this takes any number of exact names, also outside a sparse checkout.
  const updateIndex = (flags: string[], paths: string[]): Promise<void> =>
    runOnPaths(["update-index", ...flags, "-z", "--stdin"], paths);
  async function resetPaths(commit: string | undefined, paths: string[]): Promise<void> {
    if (!commit) return updateIndex(["--force-remove"], paths);
    const fromInput = ["--pathspec-from-file=-", "--pathspec-file-nul"];
    return runOnPaths(["--literal-pathspecs", "reset", "-q", "--no-recurse-submodules", ...fromInput, commit], paths);
  }

  const [judged, tags, head] = await Promise.all([
    snapshots.list(request.tree),
    readIndexTags(repoRoot),
    readHead(repoRoot),
  ]);
  const { added, removed, leftOut } = await planStage(snapshots, request, judged, tags);
  // The agent may have staged or committed these itself.
  const stagedLeftOut = leftOut.map(({ path }) => path).filter((path) => tags.has(path));
  await resetPaths(head.commit, stagedLeftOut);
  await resetPaths(base, [...tags.keys()].filter(isOwnFile));

  const flagged = added.filter((path) => tags.has(path) && tags.get(path) !== "H");
  await updateIndex(["--no-assume-unchanged"], flagged);
  await updateIndex(["--no-skip-worktree"], flagged);
  await updateIndex(["--force-remove"], removed);
  await updateIndex(["--add", "--remove", "--replace"], added);

  // Git has read the disk, where a test run or an editor may have written since the snapshot.
  const wasAdded = new Set(added);
  const outdated: string[] = [];
  for (const { path } of await snapshots.changes(request.tree, (await snapshots.capture()).tree)) {
    const file = judged.get(path);
    if (!file || !wasAdded.has(path)) continue;
    const filtering = file.mode === "120000" ? "--no-filters" : `--path=${path}`;
    const input = await snapshots.get(file.id);
    const id = await runGit(repoRoot, ["hash-object", "-w", "--stdin", filtering], { settings, input });
    outdated.push(`${file.mode} ${String(id).trim()}\t${path}`);
  }
  await runOnPaths(["update-index", "-z", "--index-info"], outdated);
  return leftOut;
}

/** Whether a commit of the index would change anything. */
export async function hasStagedChanges(repoRoot: string): Promise<boolean> {
  const args = ["diff", "--cached", "--name-only", "--no-renames", "--ignore-submodules=none"];
  return (await runGit(repoRoot, args)).length > 0;
}
