// The decision at each boundary of a run.
import type { GoalEvent } from "./events.ts";
import { advance, withFlags } from "./flags.ts";
import { limitName, nearlySpentLimits, spentLimits } from "./limits.ts";
import {
  type Closing,
  type Decision,
  IDLE_LOOP,
  isWrapUpDue,
  type LoopState,
  type Reminder,
  type Sender,
  type StepContext,
  stop,
  summaryIn,
} from "./loop-state.ts";
import { readMarker } from "./marker.ts";
import { backOff, type ProviderFailure } from "./outage.ts";
import {
  afterProgress,
  afterTurn,
  MAX_IDLE_CONTINUATIONS,
  MAX_IDLE_TURNS,
  NO_STALL,
  type Progress,
  WARN_AT_IDLE_TURNS,
} from "./progress.ts";
import { isRunning } from "./state.ts";

export type HostEvent =
  | { type: "opened" }
  | { type: "closed" }
  | { type: "runRequested" }
  | { type: "runStarted" }
  | { type: "message"; from: Sender }
  | { type: "turnStarted"; messagePending: boolean }
  | { type: "progressed"; progress: Progress }
  /** `reply` is the text of a response that called no tool. */
  | { type: "turnEnded"; progress: Progress; reply?: string }
  | { type: "turnFailed" }
  /** The command that the goal waits on has succeeded, or cannot. */
  | { type: "waitSettled" }
  /** `hasFallenBack`: another model has just taken over from the one that failed. */
  | { type: "runEnding"; failure?: ProviderFailure; hasFallenBack?: boolean; head?: string }
  | { type: "runEnded"; head?: string }
  | { type: "compactionFailed"; message: string }
  | { type: "compactionCancelled" }
  | { type: "compacted" }
  /** pi went neither into a compaction nor into a shutdown after the abort, so the user had pressed Esc. */
  | { type: "escaped" }
  /** `isBusy`: pi is running or compacting. */
  | { type: "alarm"; isBusy: boolean };

const TURNS_BETWEEN_SNAPSHOTS = 10;
/** pi does not say when it drops a prompt, for want of a key or because an extension swallowed it. */
const START_TIMEOUT_MS = 60_000;
const INTERRUPTED = stop("paused", "interrupt", "interrupted");
const IDLE: LoopState = { ...IDLE_LOOP, closing: undefined, asked: undefined, giveUpAt: undefined };

export function onHostEvent(context: StepContext, signal: HostEvent): Decision {
  const { loop, now } = context;
  const { goal } = context.branch;
  switch (signal.type) {
    case "opened":
    case "closed": {
      // pi aborts a run before it says that the session is closing.
      const wasRunning = isRunning(goal) || (signal.type === "closed" && wasJustAborted(context));
      if (!wasRunning) return { loop: { ...IDLE, hold: signal.type === "closed" ? loop.hold : undefined } };
      const [cause, reason] =
        signal.type === "opened"
          ? (["restore", "the session was reopened"] as const)
          : (["shutdown", "pi closed the session"] as const);
      return { events: [stop("paused", cause, reason)], loop: IDLE };
    }
    case "runRequested":
      return loop.phase === "idle" ? { loop: { phase: "starting", giveUpAt: now + START_TIMEOUT_MS } } : {};
    case "runStarted":
      if (loop.phase === "aborting") return {};
      return {
        loop: {
          phase: "working",
          interruption: "none",
          giveUpAt: loop.phase === "starting" ? wrapUpDeadline(context) : loop.giveUpAt,
        },
      };
    case "message":
      return {
        events: goal?.status === "waiting" ? [{ type: "wake", by: "message" }] : [],
        reminders: goal?.status === "blocked" && signal.from === "chat" ? [{ type: "mayResume" }] : [],
        loop: onMessage(context, signal.from),
      };
    case "turnStarted":
      return turnStarted(context, signal.messagePending);
    case "progressed":
      return { loop: { stall: afterProgress(loop.stall, signal.progress) } };
    case "turnEnded":
      return turnEnded(context, signal);
    case "turnFailed":
      // pi may retry it, and that is still the same request.
      if (!loop.closing || loop.phase === "aborting") return {};
      return { loop: { closing: { ...loop.closing, requests: Math.max(1, loop.closing.requests) } } };
    case "waitSettled":
      return goal?.awaited ? { events: [{ type: "wake", by: "command" }] } : {};
    case "runEnding":
      return runEnding(context, signal);
    case "runEnded":
      return runEnded(context, signal.head);
    case "compactionFailed":
      if (!isRunning(goal)) return {};
      return { events: [stop("paused", "error", signal.message)], loop: { closing: summaryIn(1) } };
    case "compactionCancelled":
      if (!isRunning(goal)) return {};
      return { events: [INTERRUPTED], loop: { closing: summaryIn(0), interruption: "unexplained" } };
    case "compacted":
      return {
        events: wasJustAborted(context) ? [{ type: "wake", by: "compaction" }] : [],
        loop: { interruption: "none" },
      };
    case "escaped":
      return { loop: { interruption: "none" } };
    case "alarm":
      return alarm(context, signal.isBusy);
  }
}

const wasJustAborted = ({ branch: { goal }, loop }: StepContext): boolean =>
  loop.interruption === "unexplained" && goal?.cause === "interrupt";

function onMessage({ branch: { goal }, loop }: StepContext, from: Sender): Partial<LoopState> {
  const isNew = from === "chat" || from === "drafting";
  if (from === "extension" || (loop.hold === "limit" && !isNew)) return {};
  // It was meant for the work that the user or a guard has since stopped, and does not undo the stop.
  if (from === "oldSteering" && goal?.status !== "complete" && goal?.status !== "blocked") return { stall: NO_STALL };
  return { asked: isNew ? from : undefined, closing: undefined, hold: undefined, stall: NO_STALL };
}

function stopAtLimit({ branch: { goal }, now }: StepContext): Decision | undefined {
  const [spent] = goal && isRunning(goal) ? spentLimits(goal, now) : [];
  if (!spent) return undefined;
  // A provider that is down cannot wrap up.
  const closing: Closing | undefined = goal?.cause === "error" ? undefined : { stage: "wrapUp", requests: 1 };
  return { events: [stop("budgetLimited", "limit", `the ${limitName(spent)} is spent`)], loop: { closing } };
}

/** After the time limit, the wrap-up and its claim's gates get a tenth of it more, from 10 seconds to 10 minutes. */
function wrapUpDeadline({ branch: { goal }, loop, now }: StepContext): number | undefined {
  if (loop.closing?.stage !== "wrapUp" || !goal?.limits.time) return undefined;
  const { max, grant } = goal.limits.time;
  return now + Math.max(0, max - goal.usage.time) + Math.min(Math.max(grant / 10, 10_000), 600_000);
}

/** The agent paused the goal to do something else for the user. The rest of that run is still under the goal's guards. */
function endOfSideTask({ branch: { goal }, loop, now }: StepContext): Closing | undefined {
  if (!goal?.billing || isRunning(goal)) return undefined;
  return spentLimits(goal, now).length || loop.stall.turns >= MAX_IDLE_TURNS ? summaryIn(1) : undefined;
}

function turnStarted(context: StepContext, messagePending: boolean): Decision {
  const { branch, loop, now } = context;
  if (loop.phase === "aborting") return {};
  // A compaction or a failed request may have spent the last of a limit since the turn ended.
  const limited = stopAtLimit(context);
  const closing = limited?.loop?.closing ?? loop.closing ?? (loop.hold ? summaryIn(0) : endOfSideTask(context));
  if (!closing) return { events: limited?.events };
  if (closing.requests === 0 && !messagePending) return { hostAction: "abort", loop: { phase: "aborting" } };
  const isLast = branch.goal !== undefined && spentLimits(branch.goal, now).length > 0;
  return {
    events: limited?.events,
    loop: {
      closing: {
        stage: closing.stage === "wrapUp" ? "wrapUp" : "summary",
        requests: isLast ? 0 : Math.max(0, closing.requests - 1),
      },
      giveUpAt: loop.giveUpAt ?? wrapUpDeadline({ ...context, loop: { ...loop, closing } }),
    },
  };
}

function turnEnded(context: StepContext, { progress, reply }: Extract<HostEvent, { type: "turnEnded" }>): Decision {
  const { loop, policy, now } = context;
  const { goal } = context.branch;
  const marker = goal && reply !== undefined ? readMarker(context, goal, reply) : undefined;
  const next: Partial<LoopState> = {
    outages: { reviewer: loop.outages.reviewer },
    // After a limit, another extension that asks for more is refused too.
    closing: reply === undefined || loop.closing?.stage === "wrapUp" ? loop.closing : undefined,
  };
  const quiet = afterTurn(loop.stall, progress);
  const isEndedByMarker = marker?.events?.some((event) => event.type !== "refuse");
  if (!goal || !isRunning(goal) || isEndedByMarker) return { events: marker?.events, loop: { ...next, stall: quiet } };

  const refusal = marker?.events ?? [];
  const limited = stopAtLimit(context);
  if (limited) return { events: [...refusal, ...(limited.events ?? [])], loop: { ...next, ...limited.loop } };
  // Asking to wait is not repetition: waits have their own count.
  if (goal.status === "waiting") return { loop: next };

  if (quiet.turns >= MAX_IDLE_TURNS) {
    const stall = stop("stalled", "stall", `no progress in ${MAX_IDLE_TURNS} turns`);
    return {
      events: [...refusal, stall],
      loop: { ...next, closing: reply === undefined ? summaryIn(1) : undefined },
    };
  }

  const reminders: Reminder[] = [...(marker?.reminders ?? [])];
  const noted = { ...loop.noted };
  for (const limit of nearlySpentLimits(goal, now)) {
    if (noted[limit] !== goal.limits[limit]?.max) reminders.push({ type: "nearLimit", limit });
    noted[limit] = goal.limits[limit]?.max;
  }
  const warns = quiet.turns >= WARN_AT_IDLE_TURNS && !quiet.warned;
  if (warns) reminders.push({ type: "stallWarning", turnsLeft: MAX_IDLE_TURNS - quiet.turns });
  const sinceReminder = goal.briefed ? loop.turnsSinceReminder + 1 : 0;
  const restates = reply === undefined && policy.progressInterval > 0 && sinceReminder >= policy.progressInterval;
  if (restates) reminders.push({ type: "continue" });
  return {
    events: refusal,
    reminders,
    wantsSnapshot: warns || goal.usage.turns % TURNS_BETWEEN_SNAPSHOTS === 0,
    loop: {
      ...next,
      noted,
      stall: { ...quiet, warned: quiet.warned || warns },
      turnsSinceReminder: restates ? 0 : sinceReminder,
    },
  };
}

function nextGoal({ branch: { goal, queue }, loop, policy }: StepContext, head: string | undefined): GoalEvent[] {
  const [next] = goal?.status === "complete" && loop.completed ? queue : [];
  // Its first commit would take in what the goal before it has left uncommitted.
  const isHeldUp = goal?.commitFailure !== undefined || (next?.branch && !goal?.branch);
  return next && !isHeldUp ? advance(next, withFlags(next, policy.flags), head) : [];
}

/** The model has stopped, and pi will end the run unless asked for one more request. */
function runEnding(
  context: StepContext,
  { failure, hasFallenBack, head }: Extract<HostEvent, { type: "runEnding" }>,
): Decision {
  const { goal } = context.branch;
  const { stall: quiet } = context.loop;
  const end = (decision: Decision = {}): Decision => ({
    ...decision,
    loop: {
      ...decision.loop,
      phase: "settling",
      closing: context.loop.closing?.stage === "wrapUp" ? summaryIn(0) : undefined,
      asked: undefined,
    },
  });
  const goOn = (decision: Decision = {}): Decision => ({
    ...decision,
    hostAction: "continue",
    loop: { ...decision.loop, asked: undefined },
  });

  const next = nextGoal(context, head);
  if (next.length) return goOn({ events: next });
  if (isWrapUpDue(context.loop) && !failure) return goOn();
  if (goal?.status !== "active") return end();
  const limited = stopAtLimit(context);
  if (limited) return failure ? end(limited) : goOn(limited);
  if (failure) return end(hasFallenBack ? { loop: { outages: {} } } : backOff(context, failure, "worker"));
  if (!goal.briefed) return goOn();
  if (quiet.continuations >= MAX_IDLE_CONTINUATIONS)
    return end({ events: [stop("stalled", "stall", `no progress in ${MAX_IDLE_CONTINUATIONS} continuations`)] });

  const continuations = quiet.continuations + 1;
  const warns = continuations === MAX_IDLE_CONTINUATIONS && !quiet.warned;
  return goOn({
    wantsSnapshot: true,
    reminders: warns ? [{ type: "continue" }, { type: "stallWarning" }] : [{ type: "continue" }],
    loop: { stall: { ...quiet, continuations, warned: quiet.warned || warns }, turnsSinceReminder: 0 },
  });
}

function runEnded(context: StepContext, head: string | undefined): Decision {
  const { loop } = context;
  const { goal } = context.branch;
  // We cut the closing summary short, so the run never reached runEnding.
  const next = loop.phase === "aborting" ? nextGoal(context, head) : [];
  const wasInterrupted = loop.phase !== "settling" && loop.phase !== "aborting";
  const closing = !wasInterrupted && isWrapUpDue(loop) ? loop.closing : undefined;
  const idle: Partial<LoopState> = { phase: "idle", closing, asked: undefined, completed: false, giveUpAt: undefined };
  if (wasInterrupted && isRunning(goal))
    return { events: [INTERRUPTED], loop: { ...idle, interruption: "unexplained" } };
  return { events: next, loop: idle };
}

function alarm(context: StepContext, isBusy: boolean): Decision {
  const { loop, now } = context;
  const { goal } = context.branch;
  const cutShort: Decision = loop.phase === "working" ? { hostAction: "abort", loop: { phase: "aborting" } } : {};
  if (loop.giveUpAt !== undefined && now >= loop.giveUpAt) {
    const givenUp = { giveUpAt: undefined, closing: undefined };
    if (loop.phase !== "starting") return { ...cutShort, loop: { ...cutShort.loop, ...givenUp } };
    if (isBusy) return { loop: { giveUpAt: now + START_TIMEOUT_MS } };
    const events = isRunning(goal) ? [stop("paused", "error", "pi did not start the run")] : [];
    return { events, loop: { ...givenUp, phase: "idle" } };
  }
  if (!goal || !isRunning(goal)) return {};
  const isDue = goal.status === "waiting" && now >= (goal.until ?? 0);
  const limited = stopAtLimit(context);
  if (limited && (isDue || spentLimits(goal, now).includes("time")))
    return { ...cutShort, events: limited.events, loop: { ...cutShort.loop, ...limited.loop } };
  return isDue ? { events: [{ type: "wake", by: "deadline" }] } : {};
}
