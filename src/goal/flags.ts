// The gates and limits on pi's command line join every goal that the process runs, once. The user may change them after.
import { isDeepStrictEqual } from "node:util";
import type { GoalEvent } from "./events.ts";
import { type Amounts, withAmounts } from "./limits.ts";
import { type Gates, LIMIT_KINDS, protectedGlobs, type Terms } from "./state.ts";

export interface Flags {
  /** Tells this process from the others that have run the session. */
  process: number;
  gates: Gates;
  amounts: Amounts;
}

function joinGates(gates: Gates, flags: Gates): Gates {
  // A glob that the goal already protects keeps its digests, or a restart would bless a changed test.
  const known = protectedGlobs(gates);
  return {
    checks: [...new Set([...gates.checks, ...flags.checks])],
    protect: [...gates.protect, ...flags.protect.filter(({ globs }) => globs.some((glob) => !known.includes(glob)))],
    audit: gates.audit?.model ? gates.audit : (flags.audit ?? gates.audit),
  };
}

export function withFlags<Agreed extends Terms>(terms: Agreed, { process, gates, amounts }: Flags): Agreed {
  if (terms.process === process) return terms;
  // The same limit again is no new total: a rerun with the same flags is granted it afresh.
  const differing = LIMIT_KINDS.filter((kind) => amounts[kind] !== terms.limits[kind]?.grant);
  const limits = withAmounts(terms.limits, Object.fromEntries(differing.map((kind) => [kind, amounts[kind]])));
  return { ...terms, process, gates: joinGates(terms.gates, gates), limits };
}

/** Only the kinds that differ, so that digests are not stored a second time. */
export const changedGates = (before: Gates, after: Gates): Partial<Gates> =>
  Object.fromEntries(
    Object.entries(after).filter(([kind, gate]) => !isDeepStrictEqual(gate, before[kind as keyof Gates])),
  );

/** The event, if one is needed, that takes the terms from `before` to `after`. */
export function amendment(before: Terms, after: Terms): GoalEvent[] {
  const gates = changedGates(before.gates, after.gates);
  if (!Object.keys(gates).length && isDeepStrictEqual(after.limits, before.limits)) return [];
  return [{ type: "configure", gates, limits: after.limits, process: after.process }];
}

/** Start the next goal of the queue. */
export const advance = (next: Terms, flagged: Terms, head: string | undefined): GoalEvent[] => [
  { type: "advance", head, process: flagged.process },
  ...amendment(next, flagged),
];
