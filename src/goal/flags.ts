// The gates and limits on pi's command line join every goal that the process runs, once. The user may change them after.
import { isDeepStrictEqual } from "node:util";
import type { GoalEvent } from "./events.ts";
import { type Amounts, withAmounts } from "./limits.ts";
import { type GateConfigs, type GoalSpec, LIMIT_KINDS } from "./state.ts";

export interface ProcessFlags {
  /** Tells this process from the others that have run the session. */
  process: number;
  amounts: Amounts;
  /** The gates with those of the flags added. Only each gate knows how two configs join. */
  addTo(gates: GateConfigs): GateConfigs;
}

export function withFlags<Spec extends GoalSpec>(spec: Spec, { process, addTo, amounts }: ProcessFlags): Spec {
  if (spec.process === process) return spec;
  // A flag that repeats the goal's limit leaves it alone, so that the resume can grant that amount once more.
  const differing = LIMIT_KINDS.filter((kind) => amounts[kind] !== spec.limits[kind]?.grant);
  const limits = withAmounts(spec.limits, Object.fromEntries(differing.map((kind) => [kind, amounts[kind]])));
  return { ...spec, process, gates: addTo(spec.gates), limits };
}

/** Only the gates that differ, so that a long config is not stored a second time. */
export const changedGates = (before: GateConfigs, after: GateConfigs): GateConfigs =>
  Object.fromEntries(
    Object.entries(after).filter(([id, config]) => !isDeepStrictEqual(config ?? null, before[id] ?? null)),
  );

/** The event, if one is needed, that takes the spec from `before` to `after`. */
export function amendSpec(before: GoalSpec, after: GoalSpec, retake?: string[]): GoalEvent[] {
  const retaken = Object.fromEntries((retake ?? []).map((id) => [id, after.gates[id]]));
  const gates = { ...changedGates(before.gates, after.gates), ...retaken };
  if (!Object.keys(gates).length && isDeepStrictEqual(after.limits, before.limits)) return [];
  return [{ type: "configure", gates, limits: after.limits, process: after.process, retake }];
}

/** Start the next goal of the queue. */
export const advance = (next: GoalSpec, flagged: GoalSpec, head: string | undefined): GoalEvent[] => [
  { type: "advance", head, process: flagged.process },
  ...amendSpec(next, flagged),
];
