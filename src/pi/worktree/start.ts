// --worktree, in the session that has moved there: start the goal, or go on with it.
// A goal that the user named by its ID is taken further here too.

import { readTip } from "../../git/branches.ts";
import { readWorktree, saveWorktree, startBranch, type Worktree } from "../../git/worktrees.ts";
import { isRunning } from "../../goal/state.ts";
import { writeOpeningMessage } from "../../prompts/brief.ts";
import { thisProcess } from "../../util/processes.ts";
import { actOnListedGoal } from "../commands/listed-goal.ts";
import { resumeFromSameLine } from "../commands/start.ts";
import { requireGoal, sendUserCommand, type UserRequest } from "../commands/user-request.ts";
import { orRefuse, type SessionParts } from "../session/parts.ts";
import { buildWorktreeSpec, type WorktreeHandover, type WorktreeTask } from "./handover.ts";

/** pi takes the model from a session only if that has messages. */
async function keepModel({ pi, ctx }: SessionParts, { model, thinkingLevel }: WorktreeHandover): Promise<void> {
  const chosen = model && ctx.modelRegistry.find(model.provider, model.id);
  if (chosen && (chosen.provider !== ctx.model?.provider || chosen.id !== ctx.model.id)) await pi.setModel(chosen);
  if (thinkingLevel !== pi.getThinkingLevel()) pi.setThinkingLevel(thinkingLevel);
}

async function startNewGoal(request: UserRequest, handover: WorktreeHandover & WorktreeTask): Promise<void> {
  const { worktree, proposal, leftOver, isSaved } = handover;
  await keepModel(request, handover);
  const session = request.ctx.sessionManager.getSessionFile();
  const spec = await buildWorktreeSpec(request, worktree, proposal, isSaved ? session : undefined);
  if (handover.purpose === "start") await startBranch(worktree, leftOver);
  const head = await readTip(worktree.path, worktree.branch);
  await sendUserCommand(request, { type: "start", spec, replace: true, head }, writeOpeningMessage);
  saveWorktree({ ...worktree, session });
}

/** A new worktree has only the commits. What came after them is in the goal's last snapshot. */
async function bringBackWork(request: UserRequest, worktree: Worktree): Promise<void> {
  const { engine, warnings } = request;
  const { snapshots, commits, head, setup } = requireGoal(request);
  const last = snapshots.length - 1;
  const tip = await readTip(worktree.path, worktree.branch);
  const hasNewCommits = tip !== (commits.at(-1)?.sha ?? head) && tip !== snapshots[last]?.head;
  await engine.dispatch({ files: { event: { type: "setup", command: setup, isDone: false } } });
  const movedOn = hasNewCommits
    ? ` The branch has moved on since snapshot ${last}. /goal restore ${last} goes back to that.`
    : "";
  warnings.remark(`The worktree had been deleted, and is made again from ${worktree.branch}.${movedOn}`);
  if (last >= 0 && !hasNewCommits) await warnings.ifFails(() => engine.restore(last, "user"));
}

async function goOnWithGoal(request: UserRequest, handover: WorktreeHandover): Promise<void> {
  const { worktree, isRemade } = handover;
  request.journal.requireOwnership();
  if (worktree && isRemade) await bringBackWork(request, worktree);
  if (handover.purpose === "act") await actOnListedGoal(request, handover.command);
  else await resumeFromSameLine(request, handover.proposal);
  const latest = worktree && readWorktree(worktree.path);
  if (latest && isRunning(request.journal.goal)) saveWorktree({ ...latest, maker: thisProcess() });
}

export async function startInWorktree(parts: SessionParts, handover: WorktreeHandover): Promise<void> {
  const { attachment, typed } = handover;
  const request: UserRequest = { ...parts, attachment };
  const isDone = await orRefuse(
    request,
    async () => {
      for (const text of handover.warnings) parts.warnings.now(text);
      const isNewGoal = handover.purpose === "start" || handover.purpose === "followUp";
      await (isNewGoal ? startNewGoal(request, handover) : goOnWithGoal(request, handover));
    },
    typed,
  );
  if (isDone) await parts.frontend.finishCommand(typed);
}
