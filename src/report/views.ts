// The wording of all that a goal must meet.
import type { GateView } from "../gates/gate.ts";
import { listGates, readGateState } from "../gates/state.ts";
import { tests } from "../gates/tests/gate.ts";
import { describeTestsNotRun } from "../gates/tests/wording/report.ts";
import { type Goal, type GoalSpec, latestRun } from "../goal/state.ts";
import { describePlan } from "./plan.ts";

/** One view for each of the goal's gates, in their order, and then one for its plan. */
export function listViews(goal: GoalSpec | Goal): GateView[] {
  const views = listGates(goal.gates).map((gate) => gate.describe(readGateState(gate, goal)));
  const openTasks = "runs" in goal ? latestRun(goal)?.openTasks : undefined;
  if (goal.testsNotRun && goal.gates[tests.id] == null)
    views.unshift({ brief: [], status: [], ...describeTestsNotRun(goal.testsNotRun) });
  return goal.plan ? [...views, describePlan(goal.plan, openTasks)] : views;
}
