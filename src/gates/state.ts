// The core's record of a goal, as each gate sees it.

import { type Gates, type Goal, gateIds, latestRun, type Terms } from "../goal/state.ts";
import type { Gate, GateState } from "./gate.ts";
import { GATES } from "./list.ts";

export const gatesIn = (gates: Gates): Gate[] => GATES.filter(({ id }) => gateIds(gates).includes(id));

/** Gates that a later release stored. */
export const unknownGates = (gates: Gates): string[] =>
  gateIds(gates).filter((id) => !GATES.some((gate) => gate.id === id));

/** A goal that has not started has only its terms. */
export function stateOf({ id, stored }: Gate, goal: Terms | Goal): GateState {
  if (!("runs" in goal)) return { terms: goal.gates[id], history: [] };
  return {
    terms: goal.gates[id],
    proof: latestRun(goal)?.proof[stored.proofKey],
    // The screen asks for a gate's state at every step, and seldom for this.
    get history() {
      return goal.runs
        .slice(goal.runsBefore.edit)
        .filter(({ proof }) => proof[stored.proofKey] !== undefined)
        .map(({ proof, results, snapshot }) => ({
          proof: proof[stored.proofKey],
          snapshot,
          othersPassed: Object.entries(results).every(([other, { passed }]) => other === id || passed),
        }));
    },
  };
}

/** What each of the goal's gates has to say, in their order. */
export const fromEachGate = <Item>(
  goal: Terms | Goal,
  ask: (gate: Gate, state: GateState) => Item[] | undefined,
): Item[] => gatesIn(goal.gates).flatMap((gate) => ask(gate, stateOf(gate, goal)) ?? []);
