// What the loop keeps in memory. None of it is stored: a reopened goal is paused, and a resume starts it afresh.
import type { GoalEvent } from "./events.ts";
import type { ProcessFlags } from "./flags.ts";
import type { Amounts } from "./limits.ts";
import { NO_STALL, type StallCounters } from "./progress.ts";
import { type BranchState, type Cause, type Goal, isRunning, type LimitKind, type Stopped } from "./state.ts";

/**
 * Where pi is. `starting`: we asked for a run that has not begun. `settling`: we let the run end.
 * `aborting`: we cut it short. A run that ends in any other phase was interrupted by someone else.
 */
export type Phase = "idle" | "starting" | "working" | "settling" | "aborting";

/** The goal has stopped, but pi's run goes on so that the model can sum up. */
export interface Closing {
  /**
   * `finishing`: the response under way began before the stop, so its tools still run.
   * `summary`: the model may speak, and may not work.
   * `wrapUp`: a limit is spent. The model is asked once more even if it had stopped; it may claim, and may not work.
   */
  stage: "finishing" | "summary" | "wrapUp";
  /** Requests that may still be sent. */
  requests: number;
}

export const allowSummary = (requests: number): Closing => ({ stage: "summary", requests });

/** Room for a summary even if the model first tries another tool call or two. */
export const SUMMARY = { closing: allowSummary(3) };
export const LAST_WORD = { closing: allowSummary(1) };

export type Party = "worker" | "reviewer";

/**
 * Where a message is from. `drafting` is /make-goal. `oldSteering` and `oldFollowUp` are messages that the user queued
 * before the goal last started or stopped.
 */
export type Sender = "chat" | "drafting" | "oldSteering" | "oldFollowUp" | "extension";

/** The goal has stopped or completed. `finishGoal` in effects.ts does what remains, once the model has given its summary. */
export interface Ending {
  event: Extract<GoalEvent, { type: "stop" | "complete" }>;
  /** The user asked for something else after the stop, so the files are no longer the goal's alone. */
  isOvertaken: boolean;
}

export interface LoopState {
  phase: Phase;
  /** When to stop waiting for a run that has not begun, or for the model's last turn after the time limit. */
  giveUpAt?: number;
  closing?: Closing;
  /** A limit is spent, or a verdict will be the exit code. No work is done until the user writes again. */
  hold?: "limit" | "verdict" | undefined;
  /**
   * Esc, /compact and quitting all abort a run in the same way, so the pause is `unexplained` until what pi does next
   * tells them apart.
   */
  interruption: "none" | "unexplained";
  /** The model is answering the user, who spoke after the last start or stop. `drafting` is /make-goal. */
  asked?: "chat" | "drafting";
  /** A goal completed in this run, so the queue may move. */
  completed: boolean;
  stall: StallCounters;
  ending?: Ending | undefined;
  turnsSinceReminder: number;
  /** By limit, the ceiling that the model was told is 80% spent. A raised limit gets a new warning. */
  warnedLimits: Partial<Record<LimitKind, number>>;
  /** The provider errors that each model has had in a row. */
  outages: Partial<Record<Party, { waitedMs: number; attempts: number; malformed: number }>>;
}

export const IDLE_LOOP: LoopState = {
  phase: "idle",
  interruption: "none",
  completed: false,
  stall: NO_STALL,
  turnsSinceReminder: 0,
  warnedLimits: {},
  outages: {},
};

export interface Policy {
  /** There is no UI, so whoever started pi takes a complete goal for the end of the work. */
  isHeadless: boolean;
  /** The user must approve a goal that the agent creates or resumes. */
  confirm: boolean;
  /** Limits from the settings. They are given to new goals only. */
  defaults: Amounts;
  progressInterval: number;
  maxWaitMs: number;
  /** For a goal that does not say for itself. */
  freshAfter: number;
  flags: ProcessFlags;
  /** Whether to ring the terminal when a goal ends, and the command to run then. */
  notifies: boolean;
  onStop?: string | undefined;
  /** Whether a gate still needs its baseline before the agent may work. Only each gate knows. */
  lacksBaseline(goal: Goal): boolean;
}

export const DEFAULT_POLICY: Policy = {
  isHeadless: false,
  confirm: false,
  notifies: true,
  defaults: {},
  progressInterval: 20,
  freshAfter: 0,
  maxWaitMs: 6 * 3_600_000,
  flags: { process: 0, amounts: {}, addTo: (gates) => gates },
  lacksBaseline: () => false,
};

/** All that a decision may look at. */
export interface StepContext {
  branch: BranchState;
  loop: LoopState;
  policy: Policy;
  now: number;
}

/** Something to say at the next boundary that is not worth saying later. What must not be missed is a `Notice`. */
export type Reminder =
  | { type: "continue" }
  /** With no `turnsLeft`, the goal stalls when the model next stops without progress. */
  | { type: "stallWarning"; turnsLeft?: number }
  | { type: "mayResume" }
  | { type: "nearLimit"; limit: LimitKind }
  | { type: "markerRefused"; reason: string };

/** Why one of the agent's actions does nothing. The words are in prompts/replies.ts. */
export type Denial =
  | "noGoal"
  | "notActive"
  | "resumeFirst"
  | "stale"
  | "notAsked"
  | "needsReplace"
  | "needsApproval"
  | "userResumes"
  | "alreadyComplete"
  | "alreadyActive"
  | "unknownItem"
  | "badItems";

export interface Decision {
  events?: GoalEvent[];
  loop?: Partial<LoopState>;
  reminders?: Reminder[];
  /** What pi must do: send one more request, or cut the run short. */
  hostAction?: "continue" | "abort";
  /** This is a moment at which to record the files. */
  wantsSnapshot?: boolean;
  /** For the user: why their command does not apply. */
  refusal?: string;
  denial?: Denial;
}

export const stop = (status: Stopped, cause: Cause, reason: string): GoalEvent => ({
  type: "stop",
  status,
  cause,
  reason,
});

export const inWrapUp = (goal: Goal, loop: LoopState): boolean =>
  goal.status === "budgetLimited" && loop.closing?.stage === "wrapUp";

export const isWrapUpDue = ({ closing }: LoopState): boolean => closing?.stage === "wrapUp" && closing.requests > 0;

/** Nothing more will happen unless somebody acts. */
export const isAtRest = ({ branch, loop }: Pick<StepContext, "branch" | "loop">): boolean =>
  loop.phase === "idle" && !isRunning(branch.goal) && !isWrapUpDue(loop);

/** The size of the context, in tokens, past which the next item starts afresh. 0 is never. */
export const freshAfter = (goal: Goal | undefined, policy: Policy): number => goal?.freshAfter ?? policy.freshAfter;
