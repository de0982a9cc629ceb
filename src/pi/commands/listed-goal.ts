// /goal approve ID and /goal resume ID: finding a listed goal, and moving to its session to act on it there.
import { existsSync } from "node:fs";
import { relative, resolve } from "node:path";
import { type GoalRecord, isRunningNow, isUnfinishedRecord, locateRepository } from "../../engine/goal-index.ts";
import { findGoalById } from "../../engine/goal-list.ts";
import { locateWorktreeRecord, readWorktreeRecord } from "../../git/worktrees.ts";
import { isRunning } from "../../goal/state.ts";
import type { ListedGoalCommand } from "../../options/command-line.ts";
import { shellQuote } from "../../util/text.ts";
import { buildGoalId } from "../session/indexer.ts";
import { prepareWorktree } from "../worktree/enter.ts";
import { moveToSession } from "../worktree/handover.ts";
import { approveGoal, resumeGoal } from "./start.ts";
import { requireGoal, type UserRequest } from "./user-request.ts";

/** Throw unless this process can take the goal over. Returns the file of its session. */
function requireReachable({ cwd, journal }: UserRequest, record: GoalRecord, verb: string): string {
  const { id, session, status } = record;
  if (record.repository !== locateRepository(cwd).repository)
    throw new Error(
      `Goal ${id} belongs to another project. Run: cd ${shellQuote(record.cwd)} && pi -p '/goal ${verb} ${id}'`,
    );
  if (isRunningNow(record))
    throw new Error(`Goal ${id} is already running, in process ${record.owner?.pid}. Type /goal pause there first.`);
  if (!isUnfinishedRecord(record))
    throw new Error(`Goal ${id} is ${status}, so there is nothing to ${verb}. /goal list shows what each goal needs.`);
  if (!session || !existsSync(session))
    throw new Error(`The session of goal ${id} was not saved or has been deleted. Start the goal again with /goal.`);
  if (isRunning(journal.goal))
    throw new Error(`This session's own goal is running. Use /goal pause first, or ${verb} goal ${id} in another pi.`);
  return session;
}

/** Act on the goal of this session, which must be the one that the user named. */
export async function actOnListedGoal(request: UserRequest, command: ListedGoalCommand): Promise<void> {
  const { ctx, cwd } = request;
  const { id, action, values } = command;
  if (buildGoalId(ctx.sessionManager, cwd, requireGoal(request)) !== id)
    throw new Error(`The session of goal ${id} is now at another goal. Go back to it with /tree, and try again.`);
  await (action === "approve" ? approveGoal(request) : resumeGoal(request, values));
}

export async function goToListedGoal(request: UserRequest, typed: ListedGoalCommand): Promise<void> {
  const { ctx, cwd, dataDir } = request;
  const record = findGoalById(dataDir, typed.id, "/goal list");
  const command = { ...typed, id: record.id };
  const ownSession = ctx.sessionManager.getSessionFile();
  const isOwnSession = ownSession !== undefined && resolve(ownSession) === record.session;
  if (isOwnSession && existsSync(record.cwd)) return actOnListedGoal(request, command);

  const session = requireReachable(request, record, command.action);
  const { checkout } = locateRepository(cwd);
  // What the user has decided about this folder says nothing of the project's other folders.
  const sharesTrust = relative(checkout, cwd) === relative(record.checkout, record.cwd);
  const known = readWorktreeRecord(locateWorktreeRecord(dataDir, record.repository, record.branch ?? ""));
  if (known && known.path === record.worktree) {
    const { worktree, isRemade } = await prepareWorktree(known, checkout, record.cwd);
    return moveToSession(
      request,
      { purpose: "act", command, worktree, isRemade, warnings: [] },
      () => session,
      sharesTrust,
    );
  }
  if (!existsSync(record.cwd))
    throw new Error(
      `Goal ${record.id} ran in ${record.cwd}, which is gone. goalpost diff ${record.id} shows its work.`,
    );
  return moveToSession(request, { purpose: "act", command, warnings: [] }, () => session, sharesTrust);
}
