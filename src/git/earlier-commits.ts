// Looking at commits that exist already, and putting HEAD where it was just before one of them was made.
import type { FileMode } from "../util/files.ts";
import { splitPaths } from "../util/paths.ts";
import { toBranchRef } from "./branches.ts";
import { askGit, type GitOptions, readHead, runGit } from "./git.ts";

export interface EarlierCommit {
  sha: string;
  parents: string[];
  tree: string;
  message: string;
}

/** A branch that does not exist stands for the time before the first commit. */
const UNBORN = toBranchRef("goalpost-before-first-commit");
/** With these words, the reflog's entry does not read as a commit that was made here. */
const REFLOG_MESSAGE = ["-m", "checkout: running the hooks on an earlier commit"];

export async function readCommit(repoRoot: string, sha: string): Promise<EarlierCommit> {
  const format = ["--no-show-signature", "--encoding=UTF-8", "--format=%P%n%T%n%B"];
  const [parents = "", tree = "", ...message] = (await askGit(repoRoot, "log", "-1", ...format, sha, "--")).split("\n");
  return { sha, parents: parents.split(" ").filter(Boolean), tree, message: message.join("\n") };
}

/** Each version of a file that one of the commits added or changed. */
export async function listWrittenFiles(
  repoRoot: string,
  commits: string[],
): Promise<{ path: string; mode: FileMode; id: string }[]> {
  if (!commits.length) return [];
  const args = ["diff-tree", "--stdin", "--no-commit-id", "--root", "-r", "-c", "-z", "--no-renames"];
  // The fields alternate between a path and ":MODE MODE ID ID STATUS", which has a colon, mode and ID for each parent.
  const fields = splitPaths(await runGit(repoRoot, args, { input: `${commits.join("\n")}\n` })).values();
  const files = [];
  for (const summary of fields) {
    const path = fields.next().value ?? "";
    const words = summary.split(" ");
    const mode = words[summary.lastIndexOf(":") + 1] ?? "";
    if (/^1[02]0/.test(mode)) files.push({ path, mode: mode as FileMode, id: words.at(-2) ?? "" });
  }
  return files;
}

/** Only HEAD moves. The branch, the index and the files stay as they are. */
export async function detachHead(repoRoot: string, commit: string | undefined): Promise<void> {
  if (commit) await runGit(repoRoot, ["update-ref", ...REFLOG_MESSAGE, "--no-deref", "HEAD", commit]);
  else await runGit(repoRoot, ["symbolic-ref", ...REFLOG_MESSAGE, "HEAD", UNBORN]);
}

export async function isDetachedAt(repoRoot: string, commit: string | undefined): Promise<boolean> {
  const head = await readHead(repoRoot);
  return head.commit === commit && (head.branch ?? UNBORN) === UNBORN;
}

export async function attachHead(repoRoot: string, branch: string): Promise<void> {
  await runGit(repoRoot, ["symbolic-ref", ...REFLOG_MESSAGE, "HEAD", toBranchRef(branch)]);
}

/** The files on the disk that differ from the index, or that it lacks or has a conflict in. */
export async function listUnstagedPaths(repoRoot: string, settings: GitOptions["settings"]): Promise<string[]> {
  const args = ["ls-files", "-z", "--modified", "--others", "--exclude-standard"];
  return splitPaths(await runGit(repoRoot, args, { settings }));
}

/** The files that the index holds otherwise than the commit does. */
export async function listRestagedPaths(repoRoot: string, commit: string): Promise<string[]> {
  return splitPaths(await runGit(repoRoot, ["diff-index", "--cached", "--name-only", "-z", commit, "--"]));
}

/**
 * The command that takes the branch back to the commit, or to before its first one, and keeps the files. If other
 * people's commits build on that one and have come in, it goes back only to them, or their work would become the goal's.
 */
export async function findUndoCommand(
  repoRoot: string,
  commit: string | undefined,
  incoming: string[],
): Promise<string> {
  if (!commit) return "git update-ref -d HEAD";
  for (const tip of incoming)
    if ((await askGit(repoRoot, "merge-base", commit, tip)) === commit) return `git reset ${tip}`;
  return `git reset ${commit}`;
}
