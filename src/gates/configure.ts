// From options to the gates' configs.
import { isDeepStrictEqual } from "node:util";
import type { GateConfigs, GoalSpec } from "../goal/state.ts";
import { isNone } from "../options/amounts.ts";
import type { OptionValues } from "../options/spec.ts";
import { optionTable } from "../options/table.ts";
import { PLAN_OPTIONS } from "../plan/checklist.ts";
import { audit } from "./audit.ts";
import type { ConfigureContext, Gate } from "./gate.ts";
import { GATES } from "./list.ts";
import { listGates, readGateState } from "./state.ts";

export const OPTIONS = optionTable(Object.assign({}, ...GATES.map((gate) => gate.options), PLAN_OPTIONS));

export type GateEnvironment = Omit<ConfigureContext, "current"> & {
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

export interface PreparedGates {
  /** Of the gates that the options name, and of no others. */
  gates: GateConfigs;
  retake: string[];
}

export async function configureGates(
  given: OptionValues,
  current: GateConfigs,
  setup: GateEnvironment,
): Promise<PreparedGates> {
  const prepared: PreparedGates = { gates: {}, retake: [] };
  for (const gate of GATES.filter((each) => isNamed(each, given))) {
    if (gate.baseline && !isTurnedOff(gate, given)) await setup.requireSnapshots(gate);
    const prepare = () => gate.configure(given, { ...setup, current: current[gate.id] ?? undefined });
    const { config, retakesBaseline } = await (setup.reading?.(prepare) ?? prepare());
    prepared.gates[gate.id] = config;
    if (retakesBaseline) prepared.retake.push(gate.id);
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
    const config = own[gate.id] ?? undefined;
    return [gate.id, config === undefined ? added[gate.id] : gate.merge(config, added[gate.id])];
  });
  return { ...own, ...Object.fromEntries(merged) };
}

/** The first gate of the options that asks for something that the goal's gates do not already hold. */
export async function gateNotIn(
  gates: GateConfigs,
  given: OptionValues,
  setup: GateEnvironment,
): Promise<Gate | undefined> {
  for (const gate of GATES.filter((each) => isNamed(each, given) && !isTurnedOff(each, given))) {
    const own = gates[gate.id] ?? undefined;
    if (own === undefined) return gate;
    // What could be configured at the start may not be now, as when a protected file is gone.
    const prepared = await gate.configure(given, { ...setup, current: undefined, warn() {} }).catch(() => undefined);
    if (prepared?.config && !isDeepStrictEqual(gate.merge(own, prepared.config), own)) return gate;
  }
  return undefined;
}

/** Throw unless each of these gates has what it needs to run. */
export async function requireGatesReady(gates: GateConfigs, environment: GateEnvironment): Promise<void> {
  for (const gate of listGates(gates)) if (gate.baseline) await environment.requireSnapshots(gate);
  if (gates[audit.id]) await environment.requireReviewer(readGateState(audit, { gates } as GoalSpec).config.model);
}
