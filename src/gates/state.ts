// The core's record of a goal, as each gate sees it.

import { type Gates, type Goal, gateIds, latestRun, type Terms } from "../goal/state.ts";
import type { Gate, GateState } from "./gate.ts";
import { GATES } from "./list.ts";

export const gatesIn = (gates: Gates): Gate[] => GATES.filter(({ id }) => gateIds(gates).includes(id));

/** Gates that a later release stored. */
export const unknownGates = (gates: Gates): string[] =>
  gateIds(gates).filter((id) => !GATES.some((gate) => gate.id === id));

export const lacksBaseline = (goal: Goal): boolean =>
  gatesIn(goal.gates).some(({ id, baseline }) => baseline && !goal.baselines[id]);

/** A goal that has not started has only its terms. */
export function stateOf({ id, stored, baseline }: Gate, goal: Terms | Goal): GateState {
  const terms = goal.gates[id];
  if (!("runs" in goal)) return { terms, history: [] };
  const opening = goal.baselines[id];
  // Results from before a baseline was retaken were measured against another one.
  if (baseline && !opening) return { terms, history: [] };
  return {
    terms,
    baseline: opening?.data,
    approvals: goal.approvals,
    proof: latestRun(goal)?.proof[stored.proofKey],
    // The screen asks for a gate's state at every step, and seldom for this.
    get history() {
      const first = opening?.run ?? goal.runsBefore.edit;
      const others = gatesIn(goal.gates).filter((gate) => gate.id !== id && gate.kind !== "review");
      return goal.runs.slice(first).flatMap(({ proof, results, snapshot }, index) => {
        // A pass under terms that the user has since changed is no pass of today's gate.
        const hasPassed = (gate: Gate): boolean =>
          results[gate.id]?.passed === true && first + index >= (goal.runsBeforeTerms[gate.id] ?? 0);
        const own = proof[stored.proofKey];
        return own === undefined ? [] : [{ proof: own, snapshot, othersPassed: others.every(hasPassed) }];
      });
    },
  };
}

/** What each of the goal's gates has to say, in their order. */
export const fromEachGate = <Item>(
  goal: Terms | Goal,
  ask: (gate: Gate, state: GateState) => Item[] | undefined,
): Item[] => gatesIn(goal.gates).flatMap((gate) => ask(gate, stateOf(gate, goal)) ?? []);
