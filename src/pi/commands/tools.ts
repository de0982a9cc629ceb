// What the four goal tools do.
import type { AgentToolResult } from "@earendil-works/pi-coding-agent";
import { withFlags } from "../../goal/flags.ts";
import { needsApproval } from "../../goal/moves.ts";
import type { Goal } from "../../goal/state.ts";
import { endsRun } from "../../goal/tool-use.ts";
import * as say from "../../prompts/replies.ts";
import type { ToolName } from "../../prompts/tools.ts";
import { cut, oneLine } from "../../text/format.ts";
import { checkGoal } from "./check-goal.ts";
import { createGoal } from "./create-goal.ts";
import { requireRunnable } from "./preflight.ts";
import { claimCompletion } from "./run-gates.ts";
import { type Args, askUser, type Call, commitMove, type Reply, requireAllowed } from "./tool-call.ts";

async function resume(call: Call): Promise<Goal> {
  const { driver } = call;
  requireAllowed(driver, "agentResume");
  const goal = driver.goal as Goal;
  await requireRunnable(driver, withFlags(goal, driver.config.flags));
  const asks = needsApproval(driver.context, "agentResume");
  if (asks) await askUser(call, "Let the agent resume the goal?", oneLine(goal.objective, 500));
  return commitMove(driver, { type: "agentResume", isApproved: asks });
}

async function update(call: Call, { status, evidence = "", reason, seconds }: Args<"update_goal">): Promise<Reply> {
  const { driver } = call;
  const reply = (goal: Goal): Reply => ({ text: say.outcome(goal, Date.now()) });
  if (status === "complete") return claimCompletion(call, evidence.trim());
  if (status === "active") return reply(await resume(call));
  const why = reason && cut(reason.trim(), 2000);
  if (status === "paused")
    return reply(await commitMove(driver, { type: "agentPause", reason: why ?? say.PAUSED_BY_AGENT }));
  if (!why) throw new Error(say.NEEDS_REASON);
  if (status === "blocked") return reply(await commitMove(driver, { type: "block", reason: why }));
  if (!seconds || seconds < 0) throw new Error(say.NEEDS_SECONDS);
  return reply(await commitMove(driver, { type: "wait", reason: why, ms: Math.round(seconds * 1000) }));
}

const HANDLERS: { [Name in ToolName]: (call: Call, args: Args<Name>) => Reply | Promise<Reply> } = {
  get_goal: ({ driver: { goal } }) => ({ text: goal ? say.goalStatus(goal, Date.now()) : say.NO_GOAL }),
  create_goal: createGoal,
  check_goal: checkGoal,
  update_goal: update,
};

export async function runTool<Name extends ToolName>(
  name: Name,
  args: Args<Name>,
  call: Call,
): Promise<AgentToolResult<unknown>> {
  let reply: Reply;
  try {
    reply = await HANDLERS[name](call, args);
  } catch (error) {
    reply = { text: (error as Error).message, isError: true };
  }
  const terminate = endsRun(call.driver.context);
  const details = reply.refused ? { refused: true } : undefined;
  return { content: [{ type: "text", text: reply.text }], details, isError: reply.isError, terminate };
}
