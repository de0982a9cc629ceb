// The decision at each boundary of a run.
import type { GoalEvent } from "./events.ts";
import { advance, withFlags } from "./flags.ts";
import { limitName, nearlySpentLimits, spentLimits } from "./limits.ts";
import {
  type Closing,
  type Decision,
  IDLE_RUN,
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
const IDLE: LoopState = { ...IDLE_RUN, closing: undefined, asked: undefined, giveUpAt: undefined };

export function onHostEvent(context: StepContext, signal: HostEvent): Decision {
  const { run, now } = context;
  const { goal } = context.branch;
  switch (signal.type) {
    case "opened":
    case "closed": {
      // pi aborts a run before it says that the session is closing.
      const wasRunning = isRunning(goal) || (signal.type === "closed" && wasJustAborted(context));
      if (!wasRunning) return { run: { ...IDLE, hold: signal.type === "closed" ? run.hold : undefined } };
      const [cause, reason] =
        signal.type === "opened"
          ? (["restore", "the session was reopened"] as const)
          : (["shutdown", "pi closed the session"] as const);
      return { events: [stop("paused", cause, reason)], run: IDLE };
    }
    case "runRequested":
      return run.phase === "idle" ? { run: { phase: "starting", giveUpAt: now + START_TIMEOUT_MS } } : {};
    case "runStarted":
      if (run.phase === "aborting") return {};
      return {
        run: {
          phase: "working",
          interruption: "none",
          giveUpAt: run.phase === "starting" ? wrapUpDeadline(context) : run.giveUpAt,
        },
      };
    case "message":
      return {
        events: goal?.status === "waiting" ? [{ type: "wake", by: "message" }] : [],
        reminders: goal?.status === "blocked" && signal.from === "chat" ? [{ type: "mayResume" }] : [],
        run: onMessage(context, signal.from),
      };
    case "turnStarted":
      return turnStarted(context, signal.messagePending);
    case "progressed":
      return { run: { stall: afterProgress(run.stall, signal.progress) } };
    case "turnEnded":
      return turnEnded(context, signal);
    case "turnFailed":
      // pi may retry it, and that is still the same request.
      if (!run.closing || run.phase === "aborting") return {};
      return { run: { closing: { ...run.closing, requests: Math.max(1, run.closing.requests) } } };
    case "waitSettled":
      return goal?.awaited ? { events: [{ type: "wake", by: "command" }] } : {};
    case "runEnding":
      return runEnding(context, signal);
    case "runEnded":
      return runEnded(context, signal.head);
    case "compactionFailed":
      if (!isRunning(goal)) return {};
      return { events: [stop("paused", "error", signal.message)], run: { closing: summaryIn(1) } };
    case "compactionCancelled":
      if (!isRunning(goal)) return {};
      return { events: [INTERRUPTED], run: { closing: summaryIn(0), interruption: "unexplained" } };
    case "compacted":
      return {
        events: wasJustAborted(context) ? [{ type: "wake", by: "compaction" }] : [],
        run: { interruption: "none" },
      };
    case "escaped":
      return { run: { interruption: "none" } };
    case "alarm":
      return alarm(context, signal.isBusy);
  }
}

const wasJustAborted = ({ branch: { goal }, run }: StepContext): boolean =>
  run.interruption === "unexplained" && goal?.cause === "interrupt";

function onMessage({ branch: { goal }, run }: StepContext, from: Sender): Partial<LoopState> {
  const isNew = from === "chat" || from === "drafting";
  if (from === "extension" || (run.hold === "limit" && !isNew)) return {};
  // It was meant for the work that the user or a guard has since stopped, and does not undo the stop.
  if (from === "oldSteering" && goal?.status !== "complete" && goal?.status !== "blocked") return { stall: NO_STALL };
  return { asked: isNew ? from : undefined, closing: undefined, hold: undefined, stall: NO_STALL };
}

function stopAtLimit({ branch: { goal }, now }: StepContext): Decision | undefined {
  const [spent] = goal && isRunning(goal) ? spentLimits(goal, now) : [];
  if (!spent) return undefined;
  // A provider that is down cannot wrap up.
  const closing: Closing | undefined = goal?.cause === "error" ? undefined : { stage: "wrapUp", requests: 1 };
  return { events: [stop("budgetLimited", "limit", `the ${limitName(spent)} is spent`)], run: { closing } };
}

/** After the time limit, the wrap-up and its claim's gates get a tenth of it more, from 10 seconds to 10 minutes. */
function wrapUpDeadline({ branch: { goal }, run, now }: StepContext): number | undefined {
  if (run.closing?.stage !== "wrapUp" || !goal?.limits.time) return undefined;
  const { max, grant } = goal.limits.time;
  return now + Math.max(0, max - goal.usage.time) + Math.min(Math.max(grant / 10, 10_000), 600_000);
}

/** The agent paused the goal to do something else for the user. The rest of that run is still under the goal's guards. */
function endOfSideTask({ branch: { goal }, run, now }: StepContext): Closing | undefined {
  if (!goal?.billing || isRunning(goal)) return undefined;
  return spentLimits(goal, now).length || run.stall.turns >= MAX_IDLE_TURNS ? summaryIn(1) : undefined;
}

function turnStarted(context: StepContext, messagePending: boolean): Decision {
  const { branch, run, now } = context;
  if (run.phase === "aborting") return {};
  // A compaction or a failed request may have spent the last of a limit since the turn ended.
  const limited = stopAtLimit(context);
  const closing = limited?.run?.closing ?? run.closing ?? (run.hold ? summaryIn(0) : endOfSideTask(context));
  if (!closing) return { events: limited?.events };
  if (closing.requests === 0 && !messagePending) return { hostAction: "abort", run: { phase: "aborting" } };
  const isLast = branch.goal !== undefined && spentLimits(branch.goal, now).length > 0;
  return {
    events: limited?.events,
    run: {
      closing: {
        stage: closing.stage === "wrapUp" ? "wrapUp" : "summary",
        requests: isLast ? 0 : Math.max(0, closing.requests - 1),
      },
      giveUpAt: run.giveUpAt ?? wrapUpDeadline({ ...context, run: { ...run, closing } }),
    },
  };
}

function turnEnded(context: StepContext, { progress, reply }: Extract<HostEvent, { type: "turnEnded" }>): Decision {
  const { run, policy, now } = context;
  const { goal } = context.branch;
  const marker = goal && reply !== undefined ? readMarker(context, goal, reply) : undefined;
  const next: Partial<LoopState> = {
    outages: { reviewer: run.outages.reviewer },
    // After a limit, another extension that asks for more is refused too.
    closing: reply === undefined || run.closing?.stage === "wrapUp" ? run.closing : undefined,
  };
  const quiet = afterTurn(run.stall, progress);
  const isEndedByMarker = marker?.events?.some((event) => event.type !== "refuse");
  if (!goal || !isRunning(goal) || isEndedByMarker) return { events: marker?.events, run: { ...next, stall: quiet } };

  const refusal = marker?.events ?? [];
  const limited = stopAtLimit(context);
  if (limited) return { events: [...refusal, ...(limited.events ?? [])], run: { ...next, ...limited.run } };
  // Asking to wait is not repetition: waits have their own count.
  if (goal.status === "waiting") return { run: next };

  if (quiet.turns >= MAX_IDLE_TURNS) {
    const stall = stop("stalled", "stall", `no progress in ${MAX_IDLE_TURNS} turns`);
    return {
      events: [...refusal, stall],
      run: { ...next, closing: reply === undefined ? summaryIn(1) : undefined },
    };
  }

  const reminders: Reminder[] = [...(marker?.reminders ?? [])];
  const noted = { ...run.noted };
  for (const limit of nearlySpentLimits(goal, now)) {
    if (noted[limit] !== goal.limits[limit]?.max) reminders.push({ type: "nearLimit", limit });
    noted[limit] = goal.limits[limit]?.max;
  }
  const warns = quiet.turns >= WARN_AT_IDLE_TURNS && !quiet.warned;
  if (warns) reminders.push({ type: "stallWarning", turnsLeft: MAX_IDLE_TURNS - quiet.turns });
  const sinceReminder = goal.briefed ? run.turnsSinceReminder + 1 : 0;
  const restates = reply === undefined && policy.progressInterval > 0 && sinceReminder >= policy.progressInterval;
  if (restates) reminders.push({ type: "continue" });
  return {
    events: refusal,
    reminders,
    wantsSnapshot: warns || goal.usage.turns % TURNS_BETWEEN_SNAPSHOTS === 0,
    run: {
      ...next,
      noted,
      stall: { ...quiet, warned: quiet.warned || warns },
      turnsSinceReminder: restates ? 0 : sinceReminder,
    },
  };
}

function nextGoal({ branch: { goal, queue }, run, policy }: StepContext, head: string | undefined): GoalEvent[] {
  const [next] = goal?.status === "complete" && run.completed ? queue : [];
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
  const { stall: quiet } = context.run;
  const end = (decision: Decision = {}): Decision => ({
    ...decision,
    run: {
      ...decision.run,
      phase: "settling",
      closing: context.run.closing?.stage === "wrapUp" ? summaryIn(0) : undefined,
      asked: undefined,
    },
  });
  const goOn = (decision: Decision = {}): Decision => ({
    ...decision,
    hostAction: "continue",
    run: { ...decision.run, asked: undefined },
  });

  const next = nextGoal(context, head);
  if (next.length) return goOn({ events: next });
  if (isWrapUpDue(context.run) && !failure) return goOn();
  if (goal?.status !== "active") return end();
  const limited = stopAtLimit(context);
  if (limited) return failure ? end(limited) : goOn(limited);
  if (failure) return end(hasFallenBack ? { run: { outages: {} } } : backOff(context, failure, "worker"));
  if (!goal.briefed) return goOn();
  if (quiet.continuations >= MAX_IDLE_CONTINUATIONS)
    return end({ events: [stop("stalled", "stall", `no progress in ${MAX_IDLE_CONTINUATIONS} continuations`)] });

  const continuations = quiet.continuations + 1;
  const warns = continuations === MAX_IDLE_CONTINUATIONS && !quiet.warned;
  return goOn({
    wantsSnapshot: true,
    reminders: warns ? [{ type: "continue" }, { type: "stallWarning" }] : [{ type: "continue" }],
    run: { stall: { ...quiet, continuations, warned: quiet.warned || warns }, turnsSinceReminder: 0 },
  });
}

function runEnded(context: StepContext, head: string | undefined): Decision {
  const { run } = context;
  const { goal } = context.branch;
  // We cut the closing summary short, so the run never reached runEnding.
  const next = run.phase === "aborting" ? nextGoal(context, head) : [];
  const wasInterrupted = run.phase !== "settling" && run.phase !== "aborting";
  const closing = !wasInterrupted && isWrapUpDue(run) ? run.closing : undefined;
  const idle: Partial<LoopState> = { phase: "idle", closing, asked: undefined, completed: false, giveUpAt: undefined };
  if (wasInterrupted && isRunning(goal))
    return { events: [INTERRUPTED], run: { ...idle, interruption: "unexplained" } };
  return { events: next, run: idle };
}

function alarm(context: StepContext, isBusy: boolean): Decision {
  const { run, now } = context;
  const { goal } = context.branch;
  const cutShort: Decision = run.phase === "working" ? { hostAction: "abort", run: { phase: "aborting" } } : {};
  if (run.giveUpAt !== undefined && now >= run.giveUpAt) {
    const givenUp = { giveUpAt: undefined, closing: undefined };
    if (run.phase !== "starting") return { ...cutShort, run: { ...cutShort.run, ...givenUp } };
    if (isBusy) return { run: { giveUpAt: now + START_TIMEOUT_MS } };
    const events = isRunning(goal) ? [stop("paused", "error", "pi did not start the run")] : [];
    return { events, run: { ...givenUp, phase: "idle" } };
  }
  if (!goal || !isRunning(goal)) return {};
  const isDue = goal.status === "waiting" && now >= (goal.until ?? 0);
  const limited = stopAtLimit(context);
  if (limited && (isDue || spentLimits(goal, now).includes("time")))
    return { ...cutShort, events: limited.events, run: { ...cutShort.run, ...limited.run } };
  return isDue ? { events: [{ type: "wake", by: "deadline" }] } : {};
}
