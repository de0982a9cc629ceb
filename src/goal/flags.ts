// The gates and limits on pi's command line join every goal that the process runs, once. The user may change them after.
import { isDeepStrictEqual } from "node:util";
import type { GoalEvent } from "./events.ts";
import { type Amounts, withAmounts } from "./limits.ts";
import { type GateConfigs, type GoalSpec, LIMIT_KINDS } from "./state.ts";

export interface Flags {
  /** Tells this process from the others that have run the session. */
  process: number;
  amounts: Amounts;
  /** The gates with those of the flags added. Only each gate knows how its terms join. */
  addTo(gates: GateConfigs): GateConfigs;
}

export function withFlags<Agreed extends GoalSpec>(terms: Agreed, { process, addTo, amounts }: Flags): Agreed {
  if (terms.process === process) return terms;
  // A flag that repeats the goal's limit leaves it alone, so that the resume can grant that amount once more.
  const differing = LIMIT_KINDS.filter((kind) => amounts[kind] !== terms.limits[kind]?.grant);
  const limits = withAmounts(terms.limits, Object.fromEntries(differing.map((kind) => [kind, amounts[kind]])));
  return { ...terms, process, gates: addTo(terms.gates), limits };
}

/** Only the gates that differ, so that long terms are not stored a second time. */
export const changedGates = (before: GateConfigs, after: GateConfigs): GateConfigs =>
  Object.fromEntries(
    Object.entries(after).filter(([id, terms]) => !isDeepStrictEqual(terms ?? null, before[id] ?? null)),
  );

/** The event, if one is needed, that takes the terms from `before` to `after`. */
export function amendment(before: GoalSpec, after: GoalSpec, retake?: string[]): GoalEvent[] {
  const retaken = Object.fromEntries((retake ?? []).map((id) => [id, after.gates[id]]));
  const gates = { ...changedGates(before.gates, after.gates), ...retaken };
  if (!Object.keys(gates).length && isDeepStrictEqual(after.limits, before.limits)) return [];
  return [{ type: "configure", gates, limits: after.limits, process: after.process, retake }];
}

/** Start the next goal of the queue. */
export const advance = (next: GoalSpec, flagged: GoalSpec, head: string | undefined): GoalEvent[] => [
  { type: "advance", head, process: flagged.process },
  ...amendment(next, flagged),
];
