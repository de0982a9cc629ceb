// Which of the commits that HEAD has gained are other people's, brought in by a merge, a pull or a rebase.
import { askGit, runGit } from "./git.ts";

/** The reflog's words for moving HEAD to a commit that existed already. Any other entry has made its commit. */
const MOVES_HEAD = /^(checkout|reset|branch|clone):|^[^:]*(: fast-forward| \((start|finish|abort)\):)/i;

export interface HeadRange {
  /** HEAD when the goal began, and the time of that. */
  from: string;
  startedAt: number;
  /** HEAD now, and the ref that it names. */
  to: string;
  branch: string | undefined;
  /** What an earlier call has found. Its branch may have been deleted since. */
  known: string[];
}

const splitLines = (text: string): string[] => text.split("\n").filter(Boolean);

/** Each checkout has its own reflog of HEAD, so what the user commits in another checkout is not among these. */
async function listCommitsMadeHere(repoRoot: string, { from, startedAt }: HeadRange): Promise<Set<string>> {
  const format = ["--no-show-signature", "--date=unix", "--format=%H %gd %gs"];
  const startSecond = Math.floor(startedAt / 1000);
  const made = new Set<string>();
  for (const line of splitLines(await askGit(repoRoot, "log", "--walk-reflogs", ...format, "HEAD", "--"))) {
    const [, commit = "", time, subject = ""] = /^(\w+) \S*\{(\d+)\} ?(.*)/.exec(line) ?? [];
    if (commit === from && Number(time) <= startSecond) break;
    if (!MOVES_HEAD.test(subject)) made.add(commit);
  }
  return made;
}

/** The commits of the range that no other branch, no tag and no fetch has. */
async function listUnshared(repoRoot: string, { from, to, branch, known }: HeadRange): Promise<Set<string>> {
  const ownBranch = branch ? [`--exclude=${branch.replace("refs/heads/", "")}`] : [];
  const others = [...ownBranch, "--branches", "--remotes", "--tags", "FETCH_HEAD", ...known];
  const listed = await runGit(repoRoot, ["rev-list", "--ignore-missing", to, "--not", from, ...others, "--"]);
  return new Set(splitLines(String(listed)));
}

/**
 * The newest commits that came in, each of which stands for its whole history. A commit is the goal's own if it was
 * made in this checkout since the start, if it exists nowhere else, or if it builds on one of the goal's own.
 */
export async function findIncomingCommits(repoRoot: string, range: HeadRange): Promise<string[]> {
  const unshared = await listUnshared(repoRoot, range);
  const listed = await runGit(repoRoot, [
    "rev-list",
    "--parents",
    "--topo-order",
    "--reverse",
    range.to,
    `^${range.from}`,
    "--",
  ]);
  const gained = splitLines(String(listed));
  if (gained.length === unshared.size) return [];

  const own = new Set([...unshared, ...(await listCommitsMadeHere(repoRoot, range))]);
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
