// What the loop keeps in memory. None of it is stored: a reopened goal is paused, and a resume starts it afresh.
import type { GoalEvent } from "./events.ts";
import type { Flags } from "./flags.ts";
import type { Cause, Goal, Ledger, LimitKind, Stopped } from "./state.ts";

/**
 * Where pi is. `starting`: we asked for a run that has not begun. `settling`: we let the run end.
 * `aborting`: we cut it short. A run that ends in any other phase was interrupted by someone else.
 */
export type Phase = "idle" | "starting" | "working" | "settling" | "aborting";

/** The goal has stopped but the run has not: the model may speak, and may not work. */
export interface Closing {
  /** Requests that may still be sent. */
  requests: number;
  /** The response now under way began before the stop, so its tools still run. */
  inFlight?: boolean;
  /** A limit is spent: the one request is sent even if the model had stopped, and its claim counts. */
  wrapUp?: boolean;
}

/** Counts of repetition. Progress sets them back. */
export interface Quiet {
  turns: number;
  continuations: number;
  waits: number;
  lastWaitMs: number;
  warned: boolean;
}

export type Party = "worker" | "reviewer";

/** Where a message is from. `drafting` is /make-goal. The old ones are the user's, typed before the last start or stop. */
export type Sender = "chat" | "drafting" | "oldSteering" | "oldFollowUp" | "extension";

export interface Run {
  phase: Phase;
  /** When `starting`, or a wrap-up after the time limit, is given up. */
  giveUpAt?: number;
  closing?: Closing;
  /** The model is answering the user, who spoke after the last start or stop. `drafting` is /make-goal. */
  asked?: "chat" | "drafting";
  /** A goal completed in this run, so the queue may move. */
  completed: boolean;
  quiet: Quiet;
  turnsSinceReminder: number;
  /** The ceiling at which each limit's 80% note was sent. */
  noted: Partial<Record<LimitKind, number>>;
  /** The provider errors that each model has had in a row. */
  outages: Partial<Record<Party, { waitedMs: number; attempts: number }>>;
}

export const NOT_QUIET: Quiet = { turns: 0, continuations: 0, waits: 0, lastWaitMs: 0, warned: false };
export const IDLE_RUN: Run = {
  phase: "idle",
  completed: false,
  quiet: NOT_QUIET,
  turnsSinceReminder: 0,
  noted: {},
  outages: {},
};

export interface Policy {
  progressInterval: number;
  maxWaitMs: number;
  flags: Flags;
}

/** All that a decision may look at. */
export interface Scene {
  ledger: Ledger;
  run: Run;
  policy: Policy;
  now: number;
}

/** Something to say at the next boundary that is not worth saying later. Lasting news is in the ledger. */
export type Nudge =
  | { type: "continue" }
  | { type: "stallWarning" }
  | { type: "nearLimit"; limit: LimitKind }
  | { type: "markerRefused"; reason: string };

/** Why one of the agent's moves does nothing. The words are in prompts/replies.ts. */
export type Denial =
  | "noGoal"
  | "notActive"
  | "resumeFirst"
  | "stale"
  | "notAsked"
  | "needsReplace"
  | "userResumes"
  | "alreadyComplete"
  | "alreadyActive"
  | "badItems";

export interface Decision {
  events?: GoalEvent[];
  run?: Partial<Run>;
  nudges?: Nudge[];
  effect?: "continue" | "abort";
  /** For the user: why the control does not apply. */
  refusal?: string;
  denial?: Denial;
}

export const stop = (status: Stopped, cause: Cause, reason: string): GoalEvent => ({
  type: "stop",
  status,
  cause,
  reason,
});

export const inWrapUp = (goal: Goal, run: Run): boolean =>
  goal.status === "budgetLimited" && run.closing?.wrapUp === true;
