// From options to the gates' terms.
import { isDeepStrictEqual } from "node:util";
import { type ChecklistItem, type GateConfigs, gateIds } from "../goal/state.ts";
import { isNone } from "../options/amounts.ts";
import type { OptionValues } from "../options/spec.ts";
import { optionTable } from "../options/table.ts";
import type { ConfigureContext, Gate } from "./gate.ts";
import { GATES } from "./list.ts";
import { listGates } from "./state.ts";

export const OPTIONS = optionTable(Object.assign({}, ...GATES.map((gate) => gate.options)));

/** Readers of format 1 expect the key of a gate that the goal lacks too. */
export const NO_GATES: GateConfigs = Object.fromEntries(GATES.map(({ id, stored }) => [id, stored.none]));

export type SharedSetup = Omit<ConfigureContext, "current"> & {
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

const termsOf = (gate: Gate, gates: GateConfigs): unknown =>
  gateIds(gates).includes(gate.id) ? gates[gate.id] : undefined;

export interface PreparedGates {
  /** Of the gates that the options name, and of no others. */
  gates: GateConfigs;
  retake: string[];
  checklist: ChecklistItem[];
}

export async function prepareGates(
  given: OptionValues,
  current: GateConfigs,
  setup: SharedSetup,
): Promise<PreparedGates> {
  const prepared: PreparedGates = { gates: {}, retake: [], checklist: [] };
  for (const gate of GATES.filter((each) => isNamed(each, given))) {
    if (gate.baseline && !isTurnedOff(gate, given)) await setup.requireSnapshots(gate);
    const prepare = () => gate.prepare(given, { ...setup, current: termsOf(gate, current) });
    const { config, retakesBaseline, checklist = [] } = await (setup.reading?.(prepare) ?? prepare());
    prepared.gates[gate.id] = config ?? gate.stored.none;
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

export function mergeGates(own: GateConfigs, added: GateConfigs): GateConfigs {
  const merged = listGates(added).map((gate) => {
    const config = termsOf(gate, own);
    return [gate.id, config === undefined ? added[gate.id] : gate.merge(config, added[gate.id])];
  });
  return { ...own, ...Object.fromEntries(merged) };
}

/** The first gate of the options that asks for something that the goal's gates do not already hold. */
export async function gateNotIn(
  gates: GateConfigs,
  given: OptionValues,
  setup: SharedSetup,
): Promise<Gate | undefined> {
  for (const gate of GATES.filter((each) => isNamed(each, given) && !isTurnedOff(each, given))) {
    const own = termsOf(gate, gates);
    if (own === undefined) return gate;
    // What could be prepared at the start may not be now: a plan may have no open task left.
    const prepared = await gate.prepare(given, { ...setup, current: undefined, warn() {} }).catch(() => undefined);
    if (prepared?.config && !isDeepStrictEqual(gate.merge(own, prepared.config), own)) return gate;
  }
  return undefined;
}

export async function loadGates(gates: GateConfigs, setup: SharedSetup): Promise<void> {
  for (const gate of listGates(gates)) {
    if (gate.baseline) await setup.requireSnapshots(gate);
    await gate.load(gates[gate.id], { ...setup, current: gates[gate.id] });
  }
}
