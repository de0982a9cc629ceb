// The core's record of a goal, as each gate sees it.

import { type GateConfigs, type Goal, type GoalSpec, gateIds, latestRun } from "../goal/state.ts";
import type { Gate, GateState } from "./gate.ts";
import { GATES } from "./list.ts";

export const listGates = (gates: GateConfigs): Gate[] => GATES.filter(({ id }) => gateIds(gates).includes(id));

/** Gates that a later release stored. */
export const unknownGates = (gates: GateConfigs): string[] =>
  gateIds(gates).filter((id) => !GATES.some((gate) => gate.id === id));

export const lacksBaseline = (goal: Goal): boolean =>
  listGates(goal.gates).some(({ id, baseline }) => baseline && !goal.baselines[id]);

/** A goal that has not started has only its terms. */
export function readGateState({ id, stored, baseline }: Gate, goal: GoalSpec | Goal): GateState {
  const config = goal.gates[id];
  if (!("runs" in goal)) return { config, history: [] };
  const opening = goal.baselines[id];
  // Results from before a baseline was retaken were measured against another one.
  if (baseline && !opening) return { config, history: [] };
  return {
    config,
    baseline: opening?.data,
    approvals: goal.approvals,
    result: latestRun(goal)?.proof[stored.proofKey],
    // The screen asks for a gate's state at every step, and seldom for this.
    get history() {
      const first = opening?.run ?? goal.runsBefore.edit;
      const others = listGates(goal.gates).filter((gate) => gate.id !== id && gate.kind !== "review");
      return goal.runs.slice(first).flatMap(({ proof, results, snapshot }, index) => {
        // A pass under terms that the user has since changed is no pass of today's gate.
        const hasPassed = (gate: Gate): boolean =>
          results[gate.id]?.passed === true && first + index >= (goal.runsBeforeTerms[gate.id] ?? 0);
        const own = proof[stored.proofKey];
        return own === undefined ? [] : [{ result: own, snapshot, othersPassed: others.every(hasPassed) }];
      });
    },
  };
}

/** What each of the goal's gates has to say, in their order. */
export const fromEachGate = <Item>(
  goal: GoalSpec | Goal,
  ask: (gate: Gate, state: GateState) => Item[] | undefined,
): Item[] => listGates(goal.gates).flatMap((gate) => ask(gate, readGateState(gate, goal)) ?? []);
