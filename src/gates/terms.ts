// From options to the gates' terms.

import { type Gates, gateIds } from "../goal/state.ts";
import type { Given } from "../options/spec.ts";
import { optionTable } from "../options/table.ts";
import type { Gate, Setup } from "./gate.ts";
import { GATES } from "./list.ts";
import { gatesIn } from "./state.ts";

export const OPTIONS = optionTable(Object.assign({}, ...GATES.map((gate) => gate.options)));

/** Readers of format 1 expect the key of a gate that the goal lacks too. */
export const NO_GATES: Gates = Object.fromEntries(GATES.map(({ id, stored }) => [id, stored.none]));

export type SharedSetup = Omit<Setup, "current">;

const isNamed = (gate: Gate, given: Given): boolean => Object.keys(gate.options).some((name) => given.has(name));

const termsOf = (gate: Gate, gates: Gates): unknown => (gateIds(gates).includes(gate.id) ? gates[gate.id] : undefined);

/** The terms of the gates that the options name, and of no others. */
export async function prepareGates(given: Given, current: Gates, setup: SharedSetup): Promise<Gates> {
  const gates: Gates = {};
  for (const gate of GATES.filter((each) => isNamed(each, given))) {
    const { terms } = await gate.prepare(given, { ...setup, current: termsOf(gate, current) });
    gates[gate.id] = terms ?? gate.stored.none;
  }
  return gates;
}

export function mergeGates(own: Gates, added: Gates): Gates {
  const merged = gatesIn(added).map((gate) => {
    const terms = termsOf(gate, own);
    return [gate.id, terms === undefined ? added[gate.id] : gate.merge(terms, added[gate.id])];
  });
  return { ...own, ...Object.fromEntries(merged) };
}

export async function loadGates(gates: Gates, setup: SharedSetup): Promise<void> {
  for (const gate of gatesIn(gates)) await gate.load(gates[gate.id], { ...setup, current: gates[gate.id] });
}
