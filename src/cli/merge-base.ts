// Finding the commit that `goalpost verify` judges a change against, and swapping its files in for the baseline run.

import { lstatSync } from "node:fs";
import { basename } from "node:path";
import { runAndUndoOutputs } from "../gates/tests/runs/start-run.ts";
import { runGit } from "../git/git.ts";
import { MAY_FETCH, storeCheckedOutFiles } from "../snapshots/incoming.ts";
import { listIgnoredPaths } from "../snapshots/project.ts";
import type { Snapshots } from "../snapshots/snapshots.ts";
import { SUBMODULE_MODE } from "../snapshots/submodules.ts";
import { type Conflict, type Swap, withTree } from "../snapshots/swap.ts";
import { isLockfile } from "../testing/package-managers.ts";
import { covers, foldersAbove, onDisk, splitPaths } from "../util/paths.ts";
import { shellQuote } from "../util/text.ts";
import { UsageError } from "./terminal.ts";

/** It returns "" when git's answer is no. */
async function askGit(cwd: string, ...args: string[]): Promise<string> {
  return String(await runGit(cwd, args, { alsoOk: [1] })).trim();
}

function resolveCommit(cwd: string, name: string): Promise<string> {
  return askGit(cwd, "rev-parse", "--verify", "-q", "--end-of-options", `${name}^{commit}`);
}

function formatFetchCommand(ref: string, remote: string | undefined, remotes: string[], isShallow: boolean): string {
  const words = isShallow ? ["git", "fetch", "--unshallow"] : ["git", "fetch"];
  if (remote) {
    const branch = ref.slice(remote.length + 1).replace(/[~^].*/, "");
    words.push(remote, `${branch}:refs/remotes/${remote}/${branch}`);
  } else {
    words.push("--tags", remotes[0] ?? "origin");
  }
  return words.map(shellQuote).join(" ");
}

async function explainMissingMergeBase(cwd: string, ref: string, refExists: boolean): Promise<string> {
  const isShallow = (await askGit(cwd, "rev-parse", "--is-shallow-repository")) === "true";
  const remotes = (await askGit(cwd, "remote")).split("\n").filter(Boolean);
  const remote = remotes.find((name) => ref.startsWith(`${name}/`));
  const problem = refExists ? "shares no history with HEAD" : "names no commit";
  const lines = [`--base ${ref} ${problem}${isShallow ? " in this shallow clone" : ""}.`];
  if (isShallow || (remote && !refExists))
    lines.push("Fetch it with:", `  ${formatFetchCommand(ref, remote, remotes, isShallow)}`);
  if (isShallow) lines.push("With actions/checkout, set fetch-depth: 0.");
  // A CI job's clone has no local branch for the base, even after a fetch.
  if (!refExists && !remote && remotes[0]) lines.push(`A branch of the remote is named as in ${remotes[0]}/main.`);
  return lines.join("\n");
}

export async function findMergeBase(cwd: string, ref: string): Promise<string> {
  if (/^\^|\.\./.test(ref))
    throw new UsageError(
      `--base takes one branch or commit, and ${ref} is a range. Name only the target, as in --base origin/main.`,
    );
  const head = await resolveCommit(cwd, "HEAD");
  if (!head) throw new UsageError("This repository has no commit to compare with. Make one first.");
  const base = await resolveCommit(cwd, ref).catch(() => "");
  const mergeBase = base ? await askGit(cwd, "merge-base", base, head) : "";
  if (!mergeBase) throw new UsageError(await explainMissingMergeBase(cwd, ref, base !== ""));
  return mergeBase;
}

export async function requireFolderInCommit(commit: string, cwd: string): Promise<void> {
  if (!(await askGit(cwd, "rev-parse", "--verify", "-q", `${commit}:./`)))
    throw new UsageError("The merge base does not have this folder. Run goalpost verify from a folder above it.");
}

/** All that differs from the merge base, be it committed, staged, unstaged or untracked. Paths start at the root. */
export interface BranchChange {
  mergeBase: string;
  tracked: string[];
  untracked: string[];
  submodules: string[];
  /** For each of `submodules`, its commit in the merge base, if it has one. */
  baseSubmodules: Map<string, string | undefined>;
  /** Those of `tracked` that are regular files in the merge base. */
  baseFiles: string[];
}

export async function findBranchChange(
  mergeBase: string,
  repoRoot: string,
  signal: AbortSignal,
): Promise<BranchChange> {
  const listFields = async (...args: string[]): Promise<string[]> =>
    splitPaths(await runGit(repoRoot, args, { env: MAY_FETCH, signal }));
  const [diff, files] = await Promise.all([
    listFields(
      "diff",
      "--raw",
      "--no-abbrev",
      "-z",
      "--no-renames",
      "--no-relative",
      "--ignore-submodules=untracked",
      mergeBase,
      "--",
    ),
    listFields("ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard"),
  ]);
  const listTagged = (tag: string): string[] => files.filter((line) => line[0] === tag).map((line) => line.slice(2));
  // A skip-worktree file that is not on disk lies outside a sparse checkout, and has not been deleted.
  const isAbsent = (path: string): boolean => !lstatSync(onDisk(repoRoot, path), { throwIfNoEntry: false });
  const outsideSparseCheckout = new Set(listTagged("S").filter(isAbsent));
  // A nested repository is listed with "/" at its end.
  const untracked = listTagged("?").filter((path) => !path.endsWith("/"));

  const change: BranchChange = {
    mergeBase,
    tracked: [],
    untracked,
    submodules: [],
    baseSubmodules: new Map(),
    baseFiles: [],
  };
  // Each difference has two fields: ":OLD_MODE NEW_MODE OLD_ID …", and the path.
  for (let index = 0; index < diff.length; index += 2) {
    const [oldMode, newMode, oldId] = (diff[index] ?? "").slice(1).split(" ");
    const path = diff[index + 1] ?? "";
    if (outsideSparseCheckout.has(path)) continue;
    if (oldMode === SUBMODULE_MODE || newMode === SUBMODULE_MODE) {
      change.submodules.push(path);
      change.baseSubmodules.set(path, oldMode === SUBMODULE_MODE ? oldId : undefined);
    } else {
      change.tracked.push(path);
    }
    if (oldMode?.startsWith("100")) change.baseFiles.push(path);
  }
  return change;
}

async function prepareSwap(
  snapshots: Snapshots,
  { mergeBase, tracked, untracked, submodules, baseFiles }: BranchChange,
  signal: AbortSignal,
): Promise<{ swap: Swap; unswapped: string[] }> {
  // A file that the base tracks is in the way even if the change makes git ignore it, so it is captured too.
  const { tree, leftAlone } = await snapshots.capture({ alsoPaths: tracked, signal });
  const unswappable = new Set([...submodules, ...leftAlone.map(({ path }) => path)]);
  const canSwap = (path: string): boolean => !covers(unswappable, path);
  const changed = [...new Set([...submodules, ...tracked, ...untracked])];
  const contents = await storeCheckedOutFiles(snapshots, mergeBase, baseFiles.filter(canSwap), signal);
  return {
    swap: { present: tree, target: mergeBase, paths: changed.filter(canSwap), contents },
    unswapped: changed.filter((path) => !canSwap(path)),
  };
}

/** How the files on disk still differ from a fresh checkout of the merge base. */
export interface MergeBaseDifferences {
  /** Changed submodules, and changed files too large to swap. Every run has them as they are now. */
  unswapped: string[];
  /** Changed files of the base that git ignores during the swap, because the index no longer tracks them. */
  hidden: string[];
  /** What only the change makes git ignore, such as a new build folder. These are not files of the base. */
  foreign: string[];
}

/** Runs with the merge base's files in place. It throws unless every tracked file is back afterwards. */
export async function withMergeBase<Result>(
  snapshots: Snapshots,
  change: BranchChange,
  signal: AbortSignal,
  run: (differences: MergeBaseDifferences) => Promise<Result>,
): Promise<{ result: Result; conflict: Conflict | undefined }> {
  const { swap, unswapped } = await prepareSwap(snapshots, change, signal);
  const { project } = snapshots.store;
  const changesIgnoreRules = swap.paths.some((path) => basename(path) === ".gitignore");
  const ignoredByChange = changesIgnoreRules ? await listIgnoredPaths(project) : [];

  snapshots.store.swappedSubmodules = change.baseSubmodules;
  const { result, conflict } = await withTree(snapshots, swap, async () => {
    const ignoredByBase = new Set(await listIgnoredPaths(project));
    const swapped = new Set(swap.paths.flatMap((path) => [path, ...foldersAbove(path)]));
    const foreign = ignoredByChange.filter((path) => !covers(ignoredByBase, path) && !swapped.has(path));
    const hidden = change.baseFiles.filter((path) => covers(ignoredByBase, path));
    return runAndUndoOutputs(snapshots, swap.paths.filter(isLockfile), () => run({ unswapped, hidden, foreign }));
  }).finally(() => {
    snapshots.store.swappedSubmodules = undefined;
  });
  // An untracked file that the baseline run writes again is only output, such as the report of an earlier run.
  if (conflict?.hasHeadMoved || conflict?.paths.some((path) => change.tracked.includes(path)))
    throw new Error(`Nothing was judged. ${conflict.text}`);
  return { result, conflict };
}
