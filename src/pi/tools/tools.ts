// What the four goal tools do.

import type { AgentToolResult } from "@earendil-works/pi-coding-agent";
import { Denied } from "../../engine/journal.ts";
import { UsersWorkAtStake } from "../../engine/restore.ts";
import { needsApproval } from "../../goal/agent-actions.ts";
import { withFlags } from "../../goal/flags.ts";
import { type ChangedTest, type Goal, isUnfinished } from "../../goal/state.ts";
import { endsRun } from "../../goal/tool-use.ts";
import * as say from "../../prompts/replies.ts";
import type { ToolName } from "../../prompts/tools.ts";
import { oneLine, truncate } from "../../util/text.ts";
import { requireRunnable } from "../commands/preflight.ts";
import { checkGoal } from "./check-goal.ts";
import { createGoal } from "./create-goal.ts";
import { describeChange } from "./describe-change.ts";
import { claimCompletion } from "./run-gates.ts";
import { type Args, act, askUser, type GoalToolCall, type Reply, requireAction } from "./tool-call.ts";
import { DEFAULT_DEADLINE_SECONDS, waitUntil } from "./wait-until.ts";

async function resume(call: GoalToolCall): Promise<Goal> {
  const { config, journal } = call;
  requireAction(call, "agentResume");
  const goal = journal.goal as Goal;
  await requireRunnable(call, withFlags(goal, config.current.flags));
  const asks = needsApproval(journal.context, "agentResume");
  if (asks) await askUser(call, "Let the agent resume the goal?", oneLine(goal.objective, 500));
  return act(call, { type: "agentResume", isApproved: asks });
}

/** A declaration lasts for the goal, whatever comes of the call that carries it. */
async function declare(call: GoalToolCall, declared: ChangedTest[]): Promise<void> {
  const tests = declared.map(({ name, reason, now }) => ({
    name: oneLine(name, 1000),
    reason: oneLine(reason, 500),
    now: oneLine(now ?? "", 1000) || undefined,
  }));
  if (tests.some(({ name, reason }) => !name || !reason)) throw new Error(say.BAD_DECLARATION);
  await act(call, { type: "declare", tests });
}

async function update(call: GoalToolCall, args: Args<"update_goal">): Promise<Reply> {
  const { status, evidence = "", reason, seconds, until, changed_tests: declared } = args;
  const reply = (goal: Goal): Reply => ({ text: say.reportOutcome(goal, Date.now()) });
  if (declared && isUnfinished(call.journal.goal) && status !== "active") await declare(call, declared);
  if (isUnfinished(call.journal.goal) && status !== "active") await describeChange(call, args);
  if (status === "complete") return claimCompletion(call, evidence.trim());
  if (status === "active") return reply(await resume(call));
  const why = reason && truncate(reason.trim(), 2000);
  if (status === "paused") return reply(await act(call, { type: "agentPause", reason: why ?? say.PAUSED_BY_AGENT }));
  if (!why) throw new Error(say.NEEDS_REASON);
  if (status === "blocked") return reply(await act(call, { type: "block", reason: why }));
  const longest = seconds ?? (until ? DEFAULT_DEADLINE_SECONDS : 0);
  if (longest <= 0) throw new Error(say.NEEDS_SECONDS);
  const wait = { reason: why, ms: Math.round(longest * 1000) };
  return until
    ? waitUntil(call, { ...wait, command: until.trim() })
    : reply(await act(call, { type: "wait", ...wait }));
}

const HANDLERS: { [Name in ToolName]: (call: GoalToolCall, args: Args<Name>) => Reply | Promise<Reply> } = {
  get_goal: ({ journal: { goal } }) => ({ text: goal ? say.reportStatus(goal, Date.now()) : say.NO_GOAL }),
  create_goal: createGoal,
  check_goal: checkGoal,
  update_goal: update,
};

function explain(error: Error, { journal, signal }: Pick<GoalToolCall, "journal" | "signal">): string {
  if (signal?.aborted) return say.CANCELLED;
  if (error instanceof UsersWorkAtStake) return say.explainNotRestored(error.message);
  return error instanceof Denied
    ? say.explainDenial(error.denial, journal.isClosed ? undefined : journal.goal)
    : error.message;
}

export async function runTool<Name extends ToolName>(
  name: Name,
  args: Args<Name>,
  call: GoalToolCall,
): Promise<AgentToolResult<unknown>> {
  let reply: Reply;
  try {
    reply = await HANDLERS[name](call, args);
  } catch (error) {
    reply = { text: explain(error as Error, call), isError: true };
  }
  const terminate = endsRun(call.journal.context);
  const details = reply.refused ? { refused: true } : undefined;
  return { content: [{ type: "text", text: reply.text }], details, isError: reply.isError, terminate };
}
