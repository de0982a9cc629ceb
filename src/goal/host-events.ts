// What the goal does at each event from pi: go on, warn, stop, or let the run end. This is the loop.
import type { GoalEvent } from "./events.ts";
import { advance, withFlags } from "./flags.ts";
import { limitName, nearlySpentLimits, spentLimits } from "./limits.ts";
import {
  allowSummary,
  type Closing,
  type Decision,
  IDLE_LOOP,
  isWrapUpDue,
  type LoopState,
  type Reminder,
  type Sender,
  type StepContext,
  stop,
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
  type StallCounters,
  WARN_AT_IDLE_TURNS,
} from "./progress.ts";
import { type GateRun, type Goal, isRunning } from "./state.ts";

export type HostEvent =
  | { type: "opened" }
  | { type: "closed" }
  | { type: "runRequested" }
  | { type: "runStarted" }
  | { type: "message"; from: Sender }
  | { type: "turnStarted"; messagePending: boolean }
  | { type: "progressed"; progress: Progress }
  /** `reply` is the text of a response that called no tool. */
  /** `skipped` has the passes of the gates that this session cannot run, and that a goal can do without. */
  | { type: "turnEnded"; progress: Progress; reply?: string; skipped?: GateRun | undefined }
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

export function onHostEvent(context: StepContext, event: HostEvent): Decision {
  const { loop, now } = context;
  const { goal } = context.branch;
  switch (event.type) {
    case "opened":
      return { events: isRunning(goal) ? [stop("paused", "restore", "the session was reopened")] : [], loop: IDLE };
    case "closed":
      // pi aborts a run before it says that the session is closing.
      if (isRunning(goal) || wasJustAborted(context))
        return { events: [stop("paused", "shutdown", "pi closed the session")], loop: IDLE };
      return { loop: { ...IDLE, hold: loop.hold } };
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
        reminders: goal?.status === "blocked" && event.from === "chat" ? [{ type: "mayResume" }] : [],
        loop: onMessage(context, event.from),
      };
    case "turnStarted":
      return turnStarted(context, event.messagePending);
    case "progressed":
      return { loop: { stall: afterProgress(loop.stall, event.progress) } };
    case "turnEnded":
      return turnEnded(context, event);
    case "turnFailed":
      // pi may retry it, and that is still the same request.
      if (!loop.closing || loop.phase === "aborting") return {};
      return { loop: { closing: { ...loop.closing, requests: Math.max(1, loop.closing.requests) } } };
    case "waitSettled":
      return goal?.awaited ? { events: [{ type: "wake", by: "command" }] } : {};
    case "runEnding":
      return runEnding(context, event);
    case "runEnded":
      return runEnded(context, event.head);
    case "compactionFailed":
      if (!isRunning(goal)) return {};
      return { events: [stop("paused", "error", event.message)], loop: { closing: allowSummary(1) } };
    case "compactionCancelled":
      if (!isRunning(goal)) return {};
      return { events: [INTERRUPTED], loop: { closing: allowSummary(0), interruption: "unexplained" } };
    case "compacted":
      return {
        events: wasJustAborted(context) ? [{ type: "wake", by: "compaction" }] : [],
        loop: { interruption: "none" },
      };
    case "escaped":
      return { loop: { interruption: "none" } };
    case "alarm":
      return alarm(context, event.isBusy);
  }
}

const wasJustAborted = ({ branch: { goal }, loop }: StepContext): boolean =>
  loop.interruption === "unexplained" && goal?.cause === "interrupt";

/** A new message from the user ends a closing and resets the stall counters. */
function onMessage({ branch: { goal }, loop }: StepContext, from: Sender): Partial<LoopState> {
  const isNew = from === "chat" || from === "drafting";
  if (from === "extension" || (loop.hold === "limit" && !isNew)) return {};
  // A message that was queued before the goal stopped was meant for that work, so it does not undo the stop.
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

/**
 * Once the time limit is spent, the model's last turn and the gates of its claim get some extra time: a tenth of the
 * limit, but at least 10 seconds and at most 10 minutes.
 */
function wrapUpDeadline({ branch: { goal }, loop, now }: StepContext): number | undefined {
  if (loop.closing?.stage !== "wrapUp" || !goal?.limits.time) return undefined;
  const { max, grant } = goal.limits.time;
  const timeLeft = Math.max(0, max - goal.usage.time);
  const extraTime = Math.min(Math.max(grant / 10, 10_000), 600_000);
  return now + timeLeft + extraTime;
}

/** Whether a run that goes on though the goal has stopped must now close. */
function closeWorkAfterStop({ branch: { goal }, loop, now }: StepContext): Closing | undefined {
  if (loop.hold) return allowSummary(0);
  // If the agent paused the goal to do something else for the user, the rest of that run is still under its guards.
  if (!goal?.billing || isRunning(goal)) return undefined;
  const isOver = spentLimits(goal, now).length > 0 || loop.stall.turns >= MAX_IDLE_TURNS;
  return isOver ? allowSummary(1) : undefined;
}

/** A request is about to be sent. Once the goal has stopped, only a few more are allowed, for the model's summary. */
function turnStarted(context: StepContext, messagePending: boolean): Decision {
  const { branch, loop, now } = context;
  if (loop.phase === "aborting") return {};
  // A compaction or a failed request may have spent the last of a limit since the turn ended.
  const limitStop = stopAtLimit(context);
  const events = limitStop?.events;
  const closing = limitStop?.loop?.closing ?? loop.closing ?? closeWorkAfterStop(context);
  if (!closing) return { events };
  if (closing.requests === 0 && !messagePending) return { hostAction: "abort", loop: { phase: "aborting" } };

  const isLimitSpent = branch.goal !== undefined && spentLimits(branch.goal, now).length > 0;
  const requests = isLimitSpent ? 0 : Math.max(0, closing.requests - 1);
  const stage = closing.stage === "wrapUp" ? "wrapUp" : "summary";
  const giveUpAt = loop.giveUpAt ?? wrapUpDeadline({ ...context, loop: { ...loop, closing } });
  return { events, loop: { closing: { stage, requests }, giveUpAt } };
}

/** A response and all of its tool calls are over. */
function turnEnded(
  context: StepContext,
  { progress, reply, skipped }: Extract<HostEvent, { type: "turnEnded" }>,
): Decision {
  const { branch, loop } = context;
  const { goal } = branch;
  const calledTools = reply === undefined;
  const marker = goal && !calledTools ? readMarker(context, goal, reply, skipped) : undefined;
  const markerEvents = marker?.events ?? [];
  const stall = afterTurn(loop.stall, progress);
  const next: Partial<LoopState> = {
    // The worker's provider has answered, so its outage is over.
    outages: { reviewer: loop.outages.reviewer },
    // A reply is the summary that a closing waits for. But after a limit, no other extension may ask for more either.
    closing: calledTools || loop.closing?.stage === "wrapUp" ? loop.closing : undefined,
  };
  const isEndedByMarker = markerEvents.some((event) => event.type !== "refuse");
  if (!goal || !isRunning(goal) || isEndedByMarker) return { events: markerEvents, loop: { ...next, stall } };

  const limitStop = stopAtLimit(context);
  if (limitStop)
    return { events: [...markerEvents, ...(limitStop.events ?? [])], loop: { ...next, ...limitStop.loop } };
  // Asking to wait is not repetition: waits have their own count.
  if (goal.status === "waiting") return { loop: next };
  if (stall.turns >= MAX_IDLE_TURNS)
    return {
      events: [...markerEvents, stop("stalled", "stall", `no progress in ${MAX_IDLE_TURNS} turns`)],
      loop: { ...next, closing: calledTools ? allowSummary(1) : undefined },
    };

  const reminded = remind(context, goal, stall, calledTools);
  return {
    ...reminded,
    events: markerEvents,
    reminders: [...(marker?.reminders ?? []), ...(reminded.reminders ?? [])],
    loop: { ...next, ...reminded.loop },
  };
}

/** What a goal that goes on tells the model after a turn: a limit is near, it is getting nowhere, or just its objective. */
function remind({ loop, policy, now }: StepContext, goal: Goal, stall: StallCounters, calledTools: boolean): Decision {
  const reminders: Reminder[] = [];
  const warnedLimits = { ...loop.warnedLimits };
  for (const limit of nearlySpentLimits(goal, now)) {
    if (warnedLimits[limit] !== goal.limits[limit]?.max) reminders.push({ type: "nearLimit", limit });
    warnedLimits[limit] = goal.limits[limit]?.max;
  }
  const warnsOfStall = stall.turns >= WARN_AT_IDLE_TURNS && !stall.warned;
  if (warnsOfStall) reminders.push({ type: "stallWarning", turnsLeft: MAX_IDLE_TURNS - stall.turns });
  const turnsSinceReminder = goal.briefed ? loop.turnsSinceReminder + 1 : 0;
  const restatesGoal = calledTools && policy.progressInterval > 0 && turnsSinceReminder >= policy.progressInterval;
  if (restatesGoal) reminders.push({ type: "continue" });
  return {
    reminders,
    wantsSnapshot: warnsOfStall || goal.usage.turns % TURNS_BETWEEN_SNAPSHOTS === 0,
    loop: {
      warnedLimits,
      stall: { ...stall, warned: stall.warned || warnsOfStall },
      turnsSinceReminder: restatesGoal ? 0 : turnsSinceReminder,
    },
  };
}

/** The events that start the next goal of the queue, if the goal before it has completed in this run. */
function startNextGoal({ branch: { goal, queue }, loop, policy }: StepContext, head: string | undefined): GoalEvent[] {
  const [next] = queue;
  if (!next || goal?.status !== "complete" || !loop.completed) return [];
  // The next goal's first commit would take in what this goal has left uncommitted.
  if (goal.commitFailure !== undefined || (next.branch && !goal.branch)) return [];
  return advance(next, withFlags(next, policy.flags), head);
}

/** The model has stopped, and pi will end the run unless asked for one more request. */
function runEnding(
  context: StepContext,
  { failure, hasFallenBack, head }: Extract<HostEvent, { type: "runEnding" }>,
): Decision {
  const { goal } = context.branch;
  const { stall } = context.loop;
  const end = (decision: Decision = {}): Decision => ({
    ...decision,
    loop: {
      ...decision.loop,
      phase: "settling",
      closing: context.loop.closing?.stage === "wrapUp" ? allowSummary(0) : undefined,
      asked: undefined,
    },
  });
  const goOn = (decision: Decision = {}): Decision => ({
    ...decision,
    hostAction: "continue",
    loop: { ...decision.loop, asked: undefined },
  });

  const next = startNextGoal(context, head);
  if (next.length) return goOn({ events: next });
  if (isWrapUpDue(context.loop) && !failure) return goOn();
  if (goal?.status !== "active") return end();
  const limitStop = stopAtLimit(context);
  if (limitStop) return failure ? end(limitStop) : goOn(limitStop);
  if (failure) return end(hasFallenBack ? { loop: { outages: {} } } : backOff(context, failure, "worker"));
  if (!goal.briefed) return goOn();
  if (stall.continuations >= MAX_IDLE_CONTINUATIONS)
    return end({ events: [stop("stalled", "stall", `no progress in ${MAX_IDLE_CONTINUATIONS} continuations`)] });

  const continuations = stall.continuations + 1;
  const warns = continuations === MAX_IDLE_CONTINUATIONS && !stall.warned;
  return goOn({
    wantsSnapshot: true,
    reminders: warns ? [{ type: "continue" }, { type: "stallWarning" }] : [{ type: "continue" }],
    loop: { stall: { ...stall, continuations, warned: stall.warned || warns }, turnsSinceReminder: 0 },
  });
}

/** pi is idle again. A run that we neither let end nor cut short was interrupted, which pauses the goal. */
function runEnded(context: StepContext, head: string | undefined): Decision {
  const { loop } = context;
  const { goal } = context.branch;
  // We cut the closing summary short, so the run never reached runEnding.
  const next = loop.phase === "aborting" ? startNextGoal(context, head) : [];
  const wasInterrupted = loop.phase !== "settling" && loop.phase !== "aborting";
  const closing = !wasInterrupted && isWrapUpDue(loop) ? loop.closing : undefined;
  const idle: Partial<LoopState> = { phase: "idle", closing, asked: undefined, completed: false, giveUpAt: undefined };
  if (wasInterrupted && isRunning(goal))
    return { events: [INTERRUPTED], loop: { ...idle, interruption: "unexplained" } };
  return { events: next, loop: idle };
}

/** The session's one timer has rung: a run did not start, a last turn took too long, or a wait or the time limit is over. */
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
  const limitStop = stopAtLimit(context);
  if (limitStop && (isDue || spentLimits(goal, now).includes("time")))
    return { ...cutShort, events: limitStop.events, loop: { ...cutShort.loop, ...limitStop.loop } };
  return isDue ? { events: [{ type: "wake", by: "deadline" }] } : {};
}
