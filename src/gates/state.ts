// What the core has stored about a goal, as each gate sees it.
import { type GateConfigs, type Goal, type GoalSpec, latestRun } from "../goal/state.ts";
import type { Gate, GateState } from "./gate.ts";
import { GATES } from "./list.ts";

/** The gates that these configs turn on, in their order. */
export const listGates = (configs: GateConfigs): Gate[] => GATES.filter(({ id }) => configs[id] != null);

/** The ids of gates that a later release stored. */
export const listUnknownGates = (configs: GateConfigs): string[] =>
  Object.keys(configs).filter((id) => configs[id] != null && !GATES.some((gate) => gate.id === id));

/** The gates that somebody has asked for. The session must have all that they need. */
export const listRequiredGates = (configs: GateConfigs): Gate[] =>
  listGates(configs).filter(({ id, optional }) => !optional?.appliesTo(configs[id]));

export const hasRequiredGates = (configs: GateConfigs): boolean =>
  listRequiredGates(configs).length > 0 || listUnknownGates(configs).length > 0;

/** Whether the gate's baseline must be taken before the work, and has not been. */
export function isBaselineDue({ id, baseline }: Pick<Gate, "id" | "baseline">, goal: Goal): boolean {
  return baseline?.when(goal.gates[id]) === "beforeWork" && !goal.baselines[id];
}

export const lacksBaseline = (goal: Goal): boolean => listGates(goal.gates).some((gate) => isBaselineDue(gate, goal));

function readHistory<Result>(id: string, goal: Goal): GateState<unknown, Result>["history"] {
  const first = goal.baselines[id]?.run ?? goal.runsBefore.edit;
  const others = listGates(goal.gates).filter((gate) => gate.id !== id && gate.kind !== "review");
  return goal.runs.slice(first).flatMap(({ proof, results, snapshot }, index) => {
    if (proof[id] === undefined) return [];
    // A pass under a config that the user has since changed is no pass of today's gate.
    const hasPassed = (gate: Gate): boolean =>
      results[gate.id]?.passed === true && first + index >= (goal.runsBeforeConfig[gate.id] ?? 0);
    return [{ result: proof[id] as Result, snapshot, othersPassed: others.every(hasPassed) }];
  });
}

/** The casts are sound because migrate.ts has checked what was stored against the gate's schemas. */
export function readGateState<Config, Result, Baseline>(
  gate: Gate<Config, Result, Baseline>,
  goal: GoalSpec | Goal,
): GateState<Config, Result, Baseline> {
  const { id } = gate;
  const config = goal.gates[id] as Config;
  const hasStarted = "runs" in goal;
  // When a baseline is to be retaken, the results so far were measured against another one.
  if (!hasStarted || isBaselineDue(gate, goal)) return { config, history: [] };
  return {
    config,
    baseline: goal.baselines[id]?.data as Baseline | undefined,
    approvals: goal.approvals,
    result: latestRun(goal)?.proof[id] as Result | undefined,
    // The screen asks for a gate's state at every step, and few gates need this.
    get history() {
      return readHistory<Result>(id, goal);
    },
  };
}
