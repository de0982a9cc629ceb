// From options to the gates' terms.
import { isDeepStrictEqual } from "node:util";
import { type Gates, gateIds, type Item } from "../goal/state.ts";
import { isNone } from "../options/amounts.ts";
import type { OptionValues } from "../options/spec.ts";
import { optionTable } from "../options/table.ts";
import type { Gate, Setup } from "./gate.ts";
import { GATES } from "./list.ts";
import { gatesIn } from "./state.ts";

export const OPTIONS = optionTable(Object.assign({}, ...GATES.map((gate) => gate.options)));

/** Readers of format 1 expect the key of a gate that the goal lacks too. */
export const NO_GATES: Gates = Object.fromEntries(GATES.map(({ id, stored }) => [id, stored.none]));

export type SharedSetup = Omit<Setup, "current"> & {
  /** Throw unless the files can be recorded, as a gate with a baseline needs. */
  requireSnapshots(gate: Gate): Promise<void>;
  /** Run a job that reads the files, once no run has others in their place. */
  reading?<Result>(job: () => Promise<Result>): Promise<Result>;
};

export const isNamed = (gate: Gate, given: OptionValues): boolean =>
  Object.keys(gate.options).some((name) => given.has(name));

function isTurnedOff({ options }: Gate, given: OptionValues): boolean {
  const [name = "", spec] = Object.entries(options)[0] ?? [];
  const isRemoved = Object.keys(options).some(
    (option) => options[option]?.value === "CMD" && given.values[option]?.some(isNone),
  );
  return isRemoved || (spec?.value ? given.values[name]?.some(isNone) === true : given.isOn(name) === false);
}

const termsOf = (gate: Gate, gates: Gates): unknown => (gateIds(gates).includes(gate.id) ? gates[gate.id] : undefined);

export interface PreparedGates {
  /** Of the gates that the options name, and of no others. */
  gates: Gates;
  retake: string[];
  checklist: Item[];
}

export async function prepareGates(given: OptionValues, current: Gates, setup: SharedSetup): Promise<PreparedGates> {
  const prepared: PreparedGates = { gates: {}, retake: [], checklist: [] };
  for (const gate of GATES.filter((each) => isNamed(each, given))) {
    if (gate.baseline && !isTurnedOff(gate, given)) await setup.requireSnapshots(gate);
    const prepare = () => gate.prepare(given, { ...setup, current: termsOf(gate, current) });
    const { terms, retakesBaseline, checklist = [] } = await (setup.reading?.(prepare) ?? prepare());
    prepared.gates[gate.id] = terms ?? gate.stored.none;
    if (retakesBaseline) prepared.retake.push(gate.id);
    prepared.checklist.push(...checklist);
  }
  return prepared;
}

/** The defaults of each gate that is `wanted`, under the options given. A gate that is turned off gets none. */
export function withDefaults(
  given: OptionValues,
  defaults: OptionValues,
  wanted: (gate: Gate) => boolean,
): OptionValues {
  const names = GATES.filter((gate) => wanted(gate) && !isTurnedOff(gate, given)).flatMap((gate) =>
    Object.keys(gate.options),
  );
  return given.over(defaults.only((name) => names.includes(name)));
}

export function mergeGates(own: Gates, added: Gates): Gates {
  const merged = gatesIn(added).map((gate) => {
    const terms = termsOf(gate, own);
    return [gate.id, terms === undefined ? added[gate.id] : gate.merge(terms, added[gate.id])];
  });
  return { ...own, ...Object.fromEntries(merged) };
}

/** The first gate of the options that asks for something that the goal's gates do not already hold. */
export async function gateNotIn(gates: Gates, given: OptionValues, setup: SharedSetup): Promise<Gate | undefined> {
  for (const gate of GATES.filter((each) => isNamed(each, given) && !isTurnedOff(each, given))) {
    const own = termsOf(gate, gates);
    if (own === undefined) return gate;
    // What could be prepared at the start may not be now: a plan may have no open task left.
    const prepared = await gate.prepare(given, { ...setup, current: undefined, warn() {} }).catch(() => undefined);
    if (prepared?.terms && !isDeepStrictEqual(gate.merge(own, prepared.terms), own)) return gate;
  }
  return undefined;
}

export async function loadGates(gates: Gates, setup: SharedSetup): Promise<void> {
  for (const gate of gatesIn(gates)) {
    if (gate.baseline) await setup.requireSnapshots(gate);
    await gate.load(gates[gate.id], { ...setup, current: gates[gate.id] });
  }
}
