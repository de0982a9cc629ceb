// Turns resolved options into the gates' configs.
import { join, relative } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { findEnclosingWorktree } from "../git/worktrees.ts";
import type { GateConfigs, GoalSpec } from "../goal/state.ts";
import { namesGate, turnsGateOff } from "../options/resolve.ts";
import type { OptionValues, ValuesByOption } from "../options/spec.ts";
import { buildOptionTable } from "../options/table.ts";
import { PLAN_OPTIONS } from "../plan/checklist.ts";
import { realPathIfExists } from "../util/files.ts";
import { isException, isWithin, projectPath, resolveUserPath } from "../util/paths.ts";
import { audit } from "./audit.ts";
import type { ConfigureContext, Gate } from "./gate.ts";
import { GATES } from "./list.ts";
import { listGates, listRequiredGates, readGateState } from "./state.ts";

/** Every option there is. */
export const OPTIONS = buildOptionTable(Object.assign({}, ...GATES.map((gate) => gate.options), PLAN_OPTIONS));

export type GateEnvironment = Omit<ConfigureContext, "current"> & {
  /** Throw unless the files can be recorded, as a gate with a baseline needs. */
  requireSnapshots(gate: Gate): Promise<void>;
  /** Run a job that reads the files, once no other tree is swapped in. */
  readCheckout?<Result>(job: () => Promise<Result>): Promise<Result>;
};

export interface ConfiguredGates {
  /** The configs of the gates that the options name, and of no others. */
  gates: GateConfigs;
  /** The ids of the gates whose baseline is to be taken afresh. */
  retake: string[];
}

/** In a goal's worktree, a glob that leads into the user's checkout, as an absolute one may, means the worktree's files. */
function redirectGlob(cwd: string, typed: string): string {
  const worktree = findEnclosingWorktree(cwd);
  if (!worktree) return typed;
  const mark = isException(typed) ? "!" : "";
  const path = resolveUserPath(cwd, typed.slice(mark.length));
  // A link in the worktree may lead to the checkout, and is followed as it is.
  if (isWithin(worktree.path, path)) return typed;
  const realPath = realPathIfExists(path);
  if (!isWithin(worktree.checkout, realPath)) return typed;
  const inWorktree = join(worktree.path, relative(worktree.checkout, realPath));
  return `${mark}${projectPath(cwd, inWorktree)}${typed.endsWith("/") ? "/" : ""}`;
}

function redirectGlobs(options: OptionValues, cwd: string): OptionValues {
  const globs: ValuesByOption = {};
  for (const [name, values] of Object.entries(options.values))
    if (OPTIONS[name]?.value === "GLOB") globs[name] = values?.map((glob) => redirectGlob(realPathIfExists(cwd), glob));
  return options.with(globs);
}

/** `current` holds the configs so far, when a goal is being changed. It throws for bad usage. */
export async function configureGates(
  typed: OptionValues,
  current: GateConfigs,
  environment: GateEnvironment,
): Promise<ConfiguredGates> {
  const options = redirectGlobs(typed, environment.cwd);
  const configured: ConfiguredGates = { gates: {}, retake: [] };
  for (const gate of GATES) {
    if (!namesGate(gate, options)) continue;
    if (gate.baseline && !turnsGateOff(gate, options)) await environment.requireSnapshots(gate);
    const configure = () => gate.configure(options, { ...environment, current: current[gate.id] ?? undefined });
    const { config, retakesBaseline } = await (environment.readCheckout?.(configure) ?? configure());
    // An option such as --prove none asks for no gate, but leaves a goal the one that it has by default.
    if (config === null && gate.optional && !turnsGateOff(gate, options)) continue;
    configured.gates[gate.id] = config;
    if (retakesBaseline) configured.retake.push(gate.id);
  }
  return configured;
}

export function mergeGates(own: GateConfigs, added: GateConfigs): GateConfigs {
  const merged = { ...own };
  // A flag that turns a gate off removes it only from a goal that has it unasked.
  for (const { id, optional } of listGates(own))
    if (added[id] === null && optional?.appliesTo(own[id])) merged[id] = null;
  for (const { id, merge } of listGates(added)) merged[id] = own[id] == null ? added[id] : merge(own[id], added[id]);
  return merged;
}

/** The first gate for which the options ask more than these configs hold. */
export async function findMissingGate(
  gates: GateConfigs,
  typed: OptionValues,
  environment: GateEnvironment,
): Promise<Gate | undefined> {
  const options = redirectGlobs(typed, environment.cwd);
  const silent = { ...environment, current: undefined, warn() {} };
  for (const gate of GATES) {
    if (!namesGate(gate, options) || turnsGateOff(gate, options)) continue;
    const own = gates[gate.id];
    if (own == null) return gate;
    // What could be configured at the start may not be now, as when a protected file is gone.
    const asked = await gate.configure(options, silent).catch(() => undefined);
    if (asked?.config && !isDeepStrictEqual(gate.merge(own, asked.config), own)) return gate;
  }
  return undefined;
}

/** Throw unless each of these gates has what it needs to run. */
export async function requireGatesReady(gates: GateConfigs, environment: GateEnvironment): Promise<void> {
  for (const gate of listRequiredGates(gates)) if (gate.baseline) await environment.requireSnapshots(gate);
  if (gates[audit.id]) await environment.requireReviewer(readGateState(audit, { gates } as GoalSpec).config.model);
}
