// From a tool call to the engine's run of the gates, with a claim or without one, and back to words for the model.
import type { GateTools } from "../../engine/gate-runs/gate-runner.ts";
import { findRefusal } from "../../gates/judge.ts";
import { type Goal, isRunning, latestRun } from "../../goal/state.ts";
import { awaitsBaseline } from "../../goal/tool-use.ts";
import * as say from "../../prompts/replies.ts";
import { logLongRun, tickDuring } from "../../util/elapsed.ts";
import { runReview } from "../reviewer/review.ts";
import { runGateCommand } from "./shell.ts";
import { type GoalToolCall, type Reply, requireAction } from "./tool-call.ts";

export const createGateTools = (call: GoalToolCall): GateTools => ({
  signal: call.signal,
  shell: (command, options) => runGateCommand(call, command, options),
  review(request) {
    const onTick = logLongRun("the audit", (text) => call.frontend.progress(text));
    return tickDuring(() => runReview(call, request), onTick);
  },
});

export async function runWithoutClaim(call: GoalToolCall): Promise<string> {
  const { journal, engine } = call;
  requireAction(call, "runGates");
  const isBaseline = awaitsBaseline(journal.context);
  const { outcomes } = await engine.runGates({ purpose: "check" }, createGateTools(call));
  const goal = journal.goal as Goal;
  const explanations = [...outcomes.values()].map(({ explanation }) => explanation).filter(Boolean);
  const openTasks = latestRun(goal)?.openTasks;
  if (goal.plan && openTasks?.count) explanations.push(say.reportUncoveredTasks(goal.plan, openTasks));
  const standing = findRefusal(outcomes) ? "failing" : "passing";
  const kind = isBaseline ? "baseline" : standing;
  return say.reportGateResults(explanations, kind, goal, Date.now());
}

export async function claimCompletion(call: GoalToolCall, evidence: string): Promise<Reply> {
  const { journal, engine } = call;
  const place = call.turn?.place ?? "early";
  if (journal.goal?.status === "complete") return { text: say.explainDenial("alreadyComplete", journal.goal) };
  requireAction(call, "claim");
  if (awaitsBaseline(journal.context) && place !== "early") {
    const baseline = await runWithoutClaim(call);
    if (!isRunning(journal.goal)) return { text: baseline, isError: true };
  }
  const { objection, outcomes, failure } = await engine.runGates(
    { purpose: "claim", evidence, place },
    createGateTools(call),
  );
  const goal = journal.goal as Goal;
  if (goal.status === "complete" || goal.pendingApproval || failure)
    return { text: say.reportOutcome(goal, Date.now()), isError: failure !== undefined };
  const why = objection ? say.explainObjection(objection, goal) : (findRefusal(outcomes)?.explanation ?? "");
  return { text: say.explainRefusedClaim(why, goal, Date.now()), isError: true, refused: true };
}
