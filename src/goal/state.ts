// What a branch says about its goal. Everything here is rebuilt by folding the branch (fold.ts).

export const MAX_OBJECTIVE_CHARS = 50_000;

export type Stopped = "paused" | "blocked" | "stalled" | "budgetLimited";
export type Status = "active" | "waiting" | "complete" | Stopped;

export const CAUSES = [
  "user",
  "interrupt",
  "restore",
  "shutdown",
  "declined",
  "agent",
  "gate",
  "stall",
  "limit",
  "error",
  "damage",
] as const;
/**
 * Who or what made the goal wait or stop. It decides who may resume it, and the exit code. `restore`: it was found running
 * when the session opened. `shutdown`: the session closed on it. `declined`: the offer to resume after either was declined.
 */
export type Cause = (typeof CAUSES)[number];

export const LIMIT_KINDS = ["turns", "tokens", "cost", "time"] as const;
export type LimitKind = (typeof LIMIT_KINDS)[number];
/** Cost is in US dollars, time in milliseconds. */
export type Usage = Record<LimitKind, number>;
/** `max` is a ceiling on the goal's total. `grant` is the amount that the user named, which a resume gives again. */
export type Limits = Partial<Record<LimitKind, { max: number; grant: number }>>;

export interface Item {
  id: string;
  description: string;
  criteria: string;
  /** Present once the item is checked. */
  evidence?: string;
}

/** The files that some globs matched, at the moment that the user named them. */
export interface Snapshot {
  globs: string[];
  digests: Record<string, string>;
  /** Git's ignore rules by folder, frozen so that a new rule cannot hide a new file. */
  ignores: Record<string, string>;
}

export interface Gates {
  checks: string[];
  protect: Snapshot[];
  /** With no model, the reviewer uses the session's. */
  audit: { model?: string } | null;
}

/** What the gates found at the latest claim. A gate that was not reached has no field. */
export interface Proof {
  changed?: string[];
  checks?: { command: string; exitCode: number | null }[];
  audit?: { model: string; approved: boolean; findings: string };
}

/** Everything that is agreed before work starts. */
export interface Terms {
  objective: string;
  checklist: Item[];
  gates: Gates;
  limits: Limits;
  /** The process whose flags these terms have taken in (flags.ts). */
  process?: number;
}

export interface Goal extends Terms {
  status: Status;
  cause?: Cause;
  reason?: string;
  /** When a wait ends. */
  until?: number;
  /** The git commit at the start. */
  head?: string;
  usage: Usage;
  /** The moment up to which `usage.time` is counted. */
  clockAt: number;
  /** Replies are charged to the goal. This outlasts a stop, so that the closing summary is counted too. */
  billing: boolean;
  /** The full brief is in the model's context. */
  briefed: boolean;
  refusals: number;
  auditRefusals: number;
  /** The reviewer's latest objections. */
  findings?: string;
  proof: Proof;
  evidence?: string;
  checkpoint?: string;
}

/** A change that the model has yet to be told of. */
export type News = "stopped" | "resumed" | "woke" | "cleared" | "edited" | "replaced" | "configured";

export interface Ledger {
  goal?: Goal;
  queue: Terms[];
  news: News[];
  /** Counts changes of objective or gates, so that slow work can tell that the goal moved under it. */
  revision: number;
  /** The branch has one of our entries, so other goal extensions' entries no longer count. */
  own: boolean;
}

export const EMPTY_LEDGER: Ledger = { queue: [], news: [], revision: 0, own: false };
export const NO_GATES: Gates = { checks: [], protect: [], audit: null };

export const isRunning = (goal?: Goal): boolean => goal?.status === "active" || goal?.status === "waiting";

export const isUnfinished = (goal?: Goal): boolean => goal !== undefined && goal.status !== "complete";

export const hasGates = ({ checks, protect, audit }: Gates): boolean =>
  checks.length > 0 || protect.length > 0 || audit !== null;

export const openItems = (goal: Terms): Item[] => goal.checklist.filter((item) => !item.evidence);

export const protectedGlobs = (gates: Gates): string[] => gates.protect.flatMap((snapshot) => snapshot.globs);

export function newGoal(terms: Terms, at: number, head?: string): Goal {
  return {
    ...terms,
    status: "active",
    head,
    usage: { turns: 0, tokens: 0, cost: 0, time: 0 },
    clockAt: at,
    billing: true,
    briefed: false,
    refusals: 0,
    auditRefusals: 0,
    proof: {},
  };
}

/** Usage as of `now`. A clock that is set back takes no time off. */
export function usageAt(goal: Goal, now: number): Usage {
  const running = isRunning(goal) ? Math.max(0, now - goal.clockAt) : 0;
  return { ...goal.usage, time: goal.usage.time + running };
}
