// The latest run of the gates in this process, and what has happened since.
import type { GateOutcomes } from "../../gates/judge.ts";
import { type Goal, hasGates } from "../../goal/state.ts";
import type { ToolUse } from "../../goal/tool-use.ts";
import type { Driver } from "./driver.ts";

export interface LastGateRun {
  goal: Goal;
  outcomes: GateOutcomes;
  revision: number;
  /** The files that the gates ran on, and as the gates left them. */
  tree: string | undefined;
  treeAfter: string | undefined;
  /** The most that a tool call has done since. */
  since: "nothing" | "looking" | "work";
}

export function afterToolCall(last: LastGateRun | undefined, { kind }: ToolUse): LastGateRun | undefined {
  return last && { ...last, since: kind === "work" || last.since === "work" ? "work" : "looking" };
}

/** The outcomes that still stand for these files. */
export function reusableOutcomes(
  { lastGateRun: last, context }: Driver,
  tree: string | undefined,
): GateOutcomes | undefined {
  const stands =
    last?.since === "nothing" && last.revision === context.branch.revision && tree !== undefined && tree === last.tree;
  return stands ? last.outcomes : undefined;
}

/** Whether the agent worked on after the goal's gates had passed. Without snapshots, any work may have changed the files. */
export async function isVerdictOutdated({ lastGateRun: last, recorder }: Driver): Promise<boolean> {
  if (last?.since !== "work" || !hasGates(last.goal.gates)) return false;
  if (last.treeAfter === undefined) return true;
  const present = await recorder
    .storeOf(last.goal)
    .then((snapshots) => snapshots?.capture())
    .catch(() => undefined);
  return present?.tree !== last.treeAfter;
}
