// A follow-up: a new goal on a branch that an earlier goal completed, which goes on from that branch's tip.
import { existsSync } from "node:fs";
import { SessionManager } from "@earendil-works/pi-coding-agent";
import { findPushRemote, listReflog, readCurrentBranch, readTip } from "../../git/branches.ts";
import { askGit, runGit, splitFields } from "../../git/git.ts";
import { type CompletedWork, readWorktree, saveWorktree, type Worktree } from "../../git/worktrees.ts";
import { type EarlierWork, type GitBranch, type Goal, isUnfinished } from "../../goal/state.ts";
import { buildTitle } from "../../report/branch.ts";
import { isLockfile } from "../../testing/package-managers.ts";
import { thisProcess } from "../../util/processes.ts";
import { createBranchReader } from "../session/journal.ts";

/** The present goal of the session in this file. */
export function readSessionGoal(file: string | null | undefined): Goal | undefined {
  if (!file || !existsSync(file)) return undefined;
  const readBranch = createBranchReader(SessionManager.open(file));
  return readBranch().goal;
}

/** What the latest goal to complete on the worktree's branch has left. */
export function readCompletedWork({ completed, session, branch, base }: Worktree): CompletedWork | undefined {
  if (completed) return completed;
  // Release 1.2 kept this in the session alone.
  const goal = readSessionGoal(session);
  if (goal?.branch?.name !== branch || goal.status !== "complete") return undefined;
  const { commits, head, pullRequest, setup } = goal;
  return { tip: commits.at(-1)?.sha ?? head ?? base, title: buildTitle(goal), pullRequest, setup };
}

/** Whether a goal completed on this very branch, and not on one that was deleted before another took its name. */
export async function canFollowUp(repoRoot: string, worktree: Worktree): Promise<boolean> {
  const { path, branch } = worktree;
  const completed = readCompletedWork(worktree);
  if (!completed) return false;
  const isCheckedOut = existsSync(`${path}/.git`) && (await readCurrentBranch(path).catch(() => "")) === branch;
  // A rebase keeps the old tip in the branch's reflog, and deleting the branch deletes that.
  const tips = [await readTip(repoRoot, branch), ...(await listReflog(repoRoot, branch))];
  return isCheckedOut || tips.includes(completed.tip);
}

async function hasLockfileChanged(repoRoot: string, since: string): Promise<boolean> {
  if (!(await askGit(repoRoot, "rev-parse", "--verify", "-q", `${since}^{commit}`))) return true;
  const changed = await runGit(repoRoot, ["diff-tree", "-r", "-z", "--name-only", since, "HEAD"]);
  return splitFields(changed).some(isLockfile);
}

async function readEarlierWork(worktree: Worktree): Promise<EarlierWork | undefined> {
  const completed = readCompletedWork(worktree);
  if (!completed) return undefined;
  const { tip, title, pullRequest, setup, tests, isSetUpLost } = completed;
  // A set-up that ran again for no reason could overwrite what the user has since put there, such as their .env.
  const isSetUp = !isSetUpLost && !(await hasLockfileChanged(worktree.path, tip));
  return { title, pullRequest, setup, isSetUp, tests };
}

/** The branch of a new goal in this worktree. */
export async function readWorktreeBranch(worktree: Worktree, session: string | undefined): Promise<GitBranch> {
  const { branch: name, from, path, checkout } = worktree;
  const remote = await findPushRemote(path, name);
  return { name, from, remote, worktree: { path, checkout, session }, earlier: await readEarlierWork(worktree) };
}

/** A goal has started in a session that was in the worktree already. The same line from the checkout will now resume it. */
export function noteSessionInWorktree({ path, session }: NonNullable<GitBranch["worktree"]>): void {
  const worktree = readWorktree(path);
  if (!worktree || !session) return;
  const hasOtherGoal = worktree.session !== session && isUnfinished(readSessionGoal(worktree.session));
  if (!hasOtherGoal)
    saveWorktree({ ...worktree, completed: readCompletedWork(worktree), session, maker: thisProcess() });
}
