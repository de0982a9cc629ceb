// The two text markers, which let a goal end when the goal tools are hidden.
import { type AgentAction, onAgentAction } from "./agent-actions.ts";
import type { Decision, StepContext } from "./loop-state.ts";
import { type GateRun, type Goal, gateIds } from "./state.ts";

const MARKER = /^\[GOAL (?:COMPLETE|BLOCKED:(.*\S.*))\]$/;

function splitLastLine(text: string): [before: string, last: string] {
  const trimmed = text.trimEnd();
  const at = trimmed.lastIndexOf("\n") + 1;
  return [trimmed.slice(0, at).trim(), trimmed.slice(at).trim()];
}

/** The last line of a reply that is not a marker. */
export function readCheckpoint(reply: string): string | undefined {
  const [before, last] = splitLastLine(reply);
  return (MARKER.test(last) ? splitLastLine(before)[1] : last) || undefined;
}

function objection(goal: Goal, evidence: string, needsGateRun: boolean): string | undefined {
  if (needsGateRun || goal.plan) return "a goal with gates is completed only through update_goal";
  if (goal.runsHooks && goal.commitBaseline?.hasHooks)
    return "git's hooks must run before a commit, which only update_goal does, unless the user types /goal --no-verify";
  if (!evidence) return "the reply has no evidence above the marker";
  return undefined;
}

/**
 * What a reply without tool calls does to the goal, if it ends in a marker that applies. A marker runs no gate, so it
 * can complete only a goal whose gates are all `skipped`.
 */
export function readMarker(
  context: StepContext,
  goal: Goal,
  reply: string,
  skipped: GateRun = { proof: {}, results: {} },
): Decision | undefined {
  const [evidence, last] = splitLastLine(reply);
  const marker = MARKER.exec(last);
  if (!marker) return undefined;
  const blocker = marker[1]?.trim();
  const snapshot = goal.snapshots.length ? goal.snapshots.length - 1 : undefined;
  const needsGateRun = gateIds(goal.gates).some((id) => !skipped.results[id]);
  const verdict = {
    proof: skipped.proof,
    results: skipped.results,
    snapshot: needsGateRun ? undefined : snapshot,
    refusal: objection(goal, evidence, needsGateRun),
  };
  const action: AgentAction = blocker
    ? { type: "block", reason: blocker }
    : { type: "claim", evidence, place: "last", revision: context.branch.revision, verdict };
  const { events = [], denial } = onAgentAction(context, action);
  if (denial) return undefined;
  const refusal = events.find((event) => event.type === "refuse");
  // The reply is its own summary, so nothing more is asked for.
  return { events, reminders: refusal ? [{ type: "markerRefused", reason: refusal.reason }] : [] };
}
