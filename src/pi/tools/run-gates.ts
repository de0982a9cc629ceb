// From a tool call to the engine's run of the gates, with a claim or without one, and back to words for the model.
import type { GateTools } from "../../engine/trials.ts";
import { firstRefusal } from "../../gates/judge.ts";
import { isRunning } from "../../goal/state.ts";
import { awaitsBaseline } from "../../goal/tool-use.ts";
import * as say from "../../prompts/replies.ts";
import { review } from "../reviewer/review.ts";
import { runInShell } from "./shell.ts";
import { type Call, type Reply, requireMove } from "./tool-call.ts";

export const gateToolsOf = (call: Call): GateTools => ({
  signal: call.signal,
  shell: (command) => runInShell(call, command),
  review: (assignment) => review(call, assignment),
});

export async function runWithoutClaim(call: Call): Promise<string> {
  const { journal, engine } = call;
  requireMove(call, "runGates");
  const isOpening = awaitsBaseline(journal.context);
  const { outcomes, goal } = await engine.runGates(gateToolsOf(call));
  const explanations = [...outcomes.values()].map(({ explanation }) => explanation).filter(Boolean);
  const kind = isOpening ? "opening" : firstRefusal(outcomes) ? "failing" : "passing";
  return say.gateResults(explanations, kind, goal, Date.now());
}

export async function claimCompletion(call: Call, evidence: string): Promise<Reply> {
  const { journal, engine } = call;
  const place = call.turn?.place ?? "early";
  if (journal.goal?.status === "complete") return { text: say.denied("alreadyComplete", journal.goal) };
  requireMove(call, "claim");
  if (awaitsBaseline(journal.context) && place !== "early") {
    const opening = await runWithoutClaim(call);
    if (!isRunning(journal.goal)) return { text: opening, isError: true };
  }
  const { goal, objection, outcomes, runOutcome } = await engine.claim({ evidence, place }, gateToolsOf(call));
  if (goal.status === "complete" || goal.pendingApproval || runOutcome.failure)
    return { text: say.outcome(goal, Date.now()), isError: runOutcome.failure !== undefined };
  const why = objection ? say.objected(objection, goal) : (firstRefusal(outcomes)?.explanation ?? "");
  return { text: say.refused(why, goal, Date.now()), isError: true, refused: true };
}
