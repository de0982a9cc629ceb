// The check_goal tool.

import { metric } from "../../gates/metric/gate.ts";
import { type Goal, isUnfinished } from "../../goal/state.ts";
import { awaitsBaseline } from "../../goal/tool-use.ts";
import * as say from "../../prompts/replies.ts";
import type { Using } from "../session/parts.ts";
import { cleanCommitMessage, describeChange } from "./describe-change.ts";
import { createGateTools, runWithoutClaim } from "./run-gates.ts";
import { type Args, act, type GoalToolCall, type Reply, requireAction } from "./tool-call.ts";

/** An item may also be named by its number, or by the id that its plan gives it, such as T001. */
function resolveItemId({ checklist }: Goal, typed: string): string {
  const name = typed.trim().toLowerCase();
  const [match, rival] = checklist.filter(({ description }) => description.toLowerCase().split(/:?\s/, 1)[0] === name);
  if (match && !rival && /\d/.test(name) && !/^(item-)?\d+$/.test(name)) return match.id;
  return name.replace(/^(?=\d+$)/, "item-");
}

async function tick(call: GoalToolCall, goal: Goal, args: Args<"check_goal">): Promise<string> {
  const done = Object.fromEntries(
    (args.completed_items ?? []).map(({ id, evidence }) => [resolveItemId(goal, id), evidence.trim()]),
  );
  const reopened = (args.reopened_item_ids ?? []).map((id) => resolveItemId(goal, id));
  const unknown = [...Object.keys(done), ...reopened].filter((id) => !goal.checklist.some((item) => item.id === id));
  if (unknown.length) throw new Error(say.explainUnknownItems(unknown, goal));
  requireAction(call, "tick");
  const checklist = say.reportChecklist(await act(call, { type: "tick", done, reopened }));
  const { notCommitted, refusal, leftOut } = await call.engine.runGates(
    { purpose: "item", ids: Object.keys(done), message: cleanCommitMessage(args.commit_message) },
    createGateTools(call),
  );
  const lines = [checklist];
  if (refusal) lines.push(say.explainRefusedItem(refusal.explanation));
  else if (notCommitted !== undefined) lines.push(say.explainNotCommitted(notCommitted));
  if (leftOut) lines.push(say.reportLeftOut(leftOut));
  if (refusal?.stop) lines.push(say.reportOutcome(call.journal.goal ?? goal, Date.now()));
  return lines.join("\n");
}

async function restore({ journal, engine }: Using<"journal" | "engine">, goal: Goal, number: number): Promise<string> {
  requireAction({ journal }, "runGates");
  if (!goal.gates[metric.id]) throw new Error(say.NO_ATTEMPTS);
  if (awaitsBaseline(journal.context)) throw new Error(say.BASELINE_FIRST);
  const undo = await engine.restore(number, "agent");
  return say.reportRestore(number, undo, journal.goal ?? goal);
}

export async function checkGoal(call: GoalToolCall, args: Args<"check_goal">): Promise<Reply> {
  const { goal } = call.journal;
  if (!goal) throw new Error(say.NO_GOAL);
  const replies: string[] = [];
  if (args.restore !== undefined) replies.push(await restore(call, goal, args.restore));
  if (args.completed_items || args.reopened_item_ids) replies.push(await tick(call, goal, args));
  // With no item to commit, the message is for the claim.
  if (!args.completed_items && isUnfinished(goal)) await describeChange(call, args);
  if (args.run) replies.push(await runWithoutClaim(call));
  return { text: replies.join("\n\n") || say.reportChecklist(goal) };
}
