// Which of the commits that HEAD has gained are other people's, brought in by a merge, a pull or a rebase.
import { join } from "node:path";
import { readTextIfExists } from "../util/files.ts";
import { askGit, type Repository, runGit } from "./git.ts";

/** The reflog's words for moving HEAD to a commit that existed already. Any other entry has made its commit. */
const MOVES_HEAD = /^(checkout|reset|branch|clone):|^(?!commit)[^:]*(: fast-forward| \((start|finish|abort)\):)/i;

/** Where the repository stood when the goal began. Times cannot say that, as git's are whole seconds. */
export interface StartingPoint {
  /** The local branches, by their full names. */
  branches: string[];
  /** The newest entry in the reflog of HEAD. Undefined if the checkout keeps none. */
  reflogEntry: string | undefined;
}

export interface HeadRange extends StartingPoint {
  /** HEAD when the goal began. */
  from: string;
  /** HEAD now, and then the commits of a merge that is not committed yet. */
  to: string[];
  /** The ref that HEAD names. */
  branch: string | undefined;
  /** What an earlier call has found. Its branch may have been deleted since. */
  known: string[];
}

const splitLines = (text: string): string[] => text.split("\n").filter(Boolean);

/** What an uncommitted merge is bringing in. Git keeps this in a file, whatever the format of its refs. */
export function readMergeHeads({ gitDir }: Repository): string[] {
  return splitLines(readTextIfExists(join(gitDir, "MERGE_HEAD")) ?? "").filter((line) => /^[0-9a-f]+$/.test(line));
}

/** Newest first. An entry is a commit, a time and what was done. */
async function readReflog(repoRoot: string, ...flags: string[]): Promise<string[]> {
  const format = ["--no-show-signature", "--date=unix", "--format=%H %gd %gs"];
  return splitLines(await askGit(repoRoot, "log", "--walk-reflogs", ...format, ...flags, "HEAD", "--"));
}

export async function readStartingPoint(repoRoot: string): Promise<StartingPoint> {
  const [branches, [reflogEntry]] = await Promise.all([
    askGit(repoRoot, "for-each-ref", "--format=%(refname)", "refs/heads"),
    readReflog(repoRoot, "-1"),
  ]);
  return { branches: splitLines(branches), reflogEntry };
}

/** Each checkout has its own reflog of HEAD, so what the user commits in another checkout is not among these. */
async function listCommitsMadeHere(repoRoot: string, entryAtStart: string): Promise<string[]> {
  const entries = await readReflog(repoRoot);
  // If git has expired that entry, all that are left came after it.
  const sinceStart = entries.includes(entryAtStart) ? entries.slice(0, entries.lastIndexOf(entryAtStart)) : entries;
  return sinceStart.flatMap((entry) => {
    const [commit = "", , ...words] = entry.split(" ");
    return MOVES_HEAD.test(words.join(" ")) ? [] : [commit];
  });
}

/**
 * The commits of the range that no tag, no fetch and no other branch has. A local branch that is newer than the goal
 * does not count, since the agent may have made it in a worktree of its own.
 */
async function listUnshared(repoRoot: string, { from, to, branch, branches, known }: HeadRange): Promise<Set<string>> {
  const others = [from, "FETCH_HEAD", ...known, ...branches.filter((name) => name !== branch)];
  const args = ["rev-list", "--ignore-missing", ...to, "--stdin", "--not", "--remotes", "--tags", "--"];
  const listed = await runGit(repoRoot, args, { input: others.map((name) => `^${name}\n`).join("") });
  return new Set(splitLines(String(listed)));
}

/**
 * The newest commits that came in, each of which stands for its whole history. A commit is the goal's own if it was
 * made in this checkout since the start, if it exists nowhere else, or if it builds on one of the goal's own.
 */
export async function findIncomingCommits(repoRoot: string, range: HeadRange): Promise<string[]> {
  // Without a reflog, the agent's commits cannot be told from other people's.
  if (!range.reflogEntry) return [];
  const unshared = await listUnshared(repoRoot, range);
  const listed = await runGit(repoRoot, [
    "rev-list",
    "--parents",
    "--topo-order",
    "--reverse",
    ...range.to,
    `^${range.from}`,
    "--",
  ]);
  const gained = splitLines(String(listed));
  if (gained.length === unshared.size) return [];

  const own = new Set([...unshared, ...(await listCommitsMadeHere(repoRoot, range.reflogEntry))]);
  const newest = new Set<string>();
  for (const line of gained) {
    const [commit = "", ...parents] = line.split(" ");
    if (own.has(commit) || parents.some((parent) => parent !== range.from && own.has(parent))) {
      own.add(commit);
      continue;
    }
    for (const parent of parents) newest.delete(parent);
    newest.add(commit);
  }
  return [...newest];
}
