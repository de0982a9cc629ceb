// The limits on turns, tokens, cost and time.
import { type Goal, LIMIT_KINDS, type LimitKind, type Limits, measureUsage, type Usage } from "./state.ts";

/** Amounts as the user gave them. Null removes a limit. */
export type Amounts = Partial<Record<LimitKind, number | null>>;

const WARNING_SHARE = 0.8;
// Prices are summed as floats, so ten charges of $0.10 fall just short of $1.
const ROUNDING = 1e-9;

function reached(goal: Goal, now: number, share: number): LimitKind[] {
  const usage = measureUsage(goal, now);
  return LIMIT_KINDS.filter((kind) => {
    const limit = goal.limits[kind];
    return limit !== undefined && usage[kind] + ROUNDING >= limit.max - limit.grant * (1 - share);
  });
}

export const spentLimits = (goal: Goal, now: number): LimitKind[] => reached(goal, now, 1);

export const nearlySpentLimits = (goal: Goal, now: number): LimitKind[] => reached(goal, now, WARNING_SHARE);

export const limitName = (kind: LimitKind): string => `${kind.replace(/s$/, "")} limit`;

export function withAmounts(limits: Limits, amounts: Amounts): Limits {
  const next = { ...limits };
  for (const kind of LIMIT_KINDS) {
    const amount = amounts[kind];
    if (amount === null) delete next[kind];
    else if (amount !== undefined) next[kind] = { max: amount, grant: amount };
  }
  return next;
}

/** Give each spent limit's grant again, on top of what is used. */
export function regrant(goal: Goal, now: number): Limits {
  const usage: Usage = measureUsage(goal, now);
  const next = { ...goal.limits };
  for (const kind of spentLimits(goal, now)) {
    const grant = goal.limits[kind]?.grant ?? 0;
    next[kind] = { max: usage[kind] + grant, grant };
  }
  return next;
}

/** Whether a gate may still spend tokens and money. The limits on turns and time allow a last claim its gates. */
export const hasBudget = (goal: Goal, now: number): boolean =>
  !spentLimits(goal, now).some((kind) => kind === "tokens" || kind === "cost");
