// The decision at each boundary of a run.
import type { GoalEvent } from "./events.ts";
import { advance, withFlags } from "./flags.ts";
import { limitName, nearlySpentLimits, spentLimits } from "./limits.ts";
import { readMarker } from "./marker.ts";
import { type Failure, sitOut } from "./outage.ts";
import {
  type Closing,
  type Decision,
  IDLE_RUN,
  NOT_QUIET,
  type Nudge,
  type Run,
  type Scene,
  type Sender,
  stop,
} from "./run.ts";
import { isRunning } from "./state.ts";

export type Signal =
  | { type: "opened" }
  /** pi aborts a run before it says that the session is closing. */
  | { type: "closed"; hasJustAborted: boolean }
  | { type: "runRequested" }
  | { type: "runStarted" }
  | { type: "message"; from: Sender }
  | { type: "turnStarted"; messagePending: boolean }
  | { type: "progressed" }
  /** `reply` is the text of a response that called no tool. */
  | { type: "turnEnded"; progress: boolean; reply?: string }
  | { type: "turnFailed" }
  | { type: "runEnding"; failure?: Failure; head?: string }
  | { type: "runEnded"; head?: string }
  | { type: "compactionFailed"; message: string }
  | { type: "compactionCancelled" }
  | { type: "compactedByHand" }
  /** `isBusy`: pi is running or compacting. */
  | { type: "alarm"; isBusy: boolean };

const MAX_QUIET_TURNS = 12;
const WARN_AT_QUIET_TURNS = 9;
const MAX_QUIET_CONTINUATIONS = 3;
/** pi does not say when it drops a prompt, for want of a key or because an extension swallowed it. */
const START_TIMEOUT_MS = 60_000;
const INTERRUPTED = stop("paused", "interrupt", "interrupted");
const IDLE: Run = { ...IDLE_RUN, closing: undefined, asked: undefined, giveUpAt: undefined };

export function onSignal(scene: Scene, signal: Signal): Decision {
  const { run, now } = scene;
  const { goal } = scene.ledger;
  switch (signal.type) {
    case "opened":
    case "closed": {
      const wasRunning =
        isRunning(goal) || (signal.type === "closed" && signal.hasJustAborted && goal?.cause === "interrupt");
      if (!wasRunning) return { run: IDLE };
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
      return { run: { phase: "working", giveUpAt: run.phase === "starting" ? wrapUpDeadline(scene) : run.giveUpAt } };
    case "message":
      return {
        events: goal?.status === "waiting" ? [{ type: "wake", by: "message" }] : [],
        run: onMessage(scene, signal.from),
      };
    case "turnStarted":
      return turnStarted(scene, signal.messagePending);
    case "progressed":
      return { run: { quiet: NOT_QUIET } };
    case "turnEnded":
      return turnEnded(scene, signal);
    case "turnFailed":
      // pi may retry it, and that is still the same request.
      if (!run.closing || run.phase === "aborting") return {};
      return { run: { closing: { ...run.closing, requests: Math.max(1, run.closing.requests) } } };
    case "runEnding":
      return runEnding(scene, signal);
    case "runEnded":
      return runEnded(scene, signal.head);
    case "compactionFailed":
      if (!isRunning(goal)) return {};
      return { events: [stop("paused", "error", signal.message)], run: { closing: { requests: 1 } } };
    case "compactionCancelled":
      return isRunning(goal) ? { events: [INTERRUPTED], run: { closing: { requests: 0 } } } : {};
    case "compactedByHand":
      return goal?.cause === "interrupt" ? { events: [{ type: "wake", by: "compaction" }] } : {};
    case "alarm":
      return alarm(scene, signal.isBusy);
  }
}

function onMessage({ ledger: { goal } }: Scene, from: Sender): Partial<Run> {
  if (from === "extension") return {};
  // It was meant for the work that the user or a guard has since stopped, and does not undo the stop.
  if (from === "oldSteering" && goal?.status !== "complete" && goal?.status !== "blocked") return { quiet: NOT_QUIET };
  return { asked: from === "chat" || from === "drafting" ? from : undefined, closing: undefined, quiet: NOT_QUIET };
}

function stopAtLimit({ ledger: { goal }, now }: Scene): Decision | undefined {
  const [spent] = goal && isRunning(goal) ? spentLimits(goal, now) : [];
  if (!spent) return undefined;
  // A provider that is down cannot wrap up.
  const closing = goal?.cause === "error" ? undefined : { requests: 1, wrapUp: true };
  return { events: [stop("budgetLimited", "limit", `the ${limitName(spent)} is spent`)], run: { closing } };
}

/** After the time limit, the wrap-up and its claim's gates get a tenth of it more, from 10 seconds to 10 minutes. */
function wrapUpDeadline({ ledger: { goal }, run, now }: Scene): number | undefined {
  if (!run.closing?.wrapUp || !goal?.limits.time) return undefined;
  const { max, grant } = goal.limits.time;
  return now + Math.max(0, max - goal.usage.time) + Math.min(Math.max(grant / 10, 10_000), 600_000);
}

/** The agent paused the goal to do something else for the user. The rest of that run is still under the goal's guards. */
function endOfErrand({ ledger: { goal }, run, now }: Scene): Closing | undefined {
  if (!goal?.billing || isRunning(goal)) return undefined;
  return spentLimits(goal, now).length || run.quiet.turns >= MAX_QUIET_TURNS ? { requests: 1 } : undefined;
}

function turnStarted(scene: Scene, messagePending: boolean): Decision {
  const { ledger, run, now } = scene;
  if (run.phase === "aborting") return {};
  // A compaction or a failed request may have spent the last of a limit since the turn ended.
  const limited = stopAtLimit(scene);
  const closing = limited?.run?.closing ?? run.closing ?? endOfErrand(scene);
  if (!closing) return { events: limited?.events };
  if (closing.requests === 0 && !messagePending) return { effect: "abort", run: { phase: "aborting" } };
  const isLast = ledger.goal !== undefined && spentLimits(ledger.goal, now).length > 0;
  return {
    events: limited?.events,
    run: {
      closing: { wrapUp: closing.wrapUp, requests: isLast ? 0 : Math.max(0, closing.requests - 1) },
      giveUpAt: run.giveUpAt ?? wrapUpDeadline({ ...scene, run: { ...run, closing } }),
    },
  };
}

function turnEnded(scene: Scene, { progress, reply }: Extract<Signal, { type: "turnEnded" }>): Decision {
  const { run, policy, now } = scene;
  const { goal } = scene.ledger;
  const marker = goal && reply !== undefined ? readMarker(scene, goal, reply) : undefined;
  const next: Partial<Run> = {
    outages: { reviewer: run.outages.reviewer },
    // After a limit, another extension that asks for more is refused too.
    closing: reply === undefined || run.closing?.wrapUp ? run.closing : undefined,
  };
  const quiet = progress ? run.quiet : { ...run.quiet, turns: run.quiet.turns + 1 };
  const isEndedByMarker = marker?.events?.some((event) => event.type !== "refuse");
  if (!goal || !isRunning(goal) || isEndedByMarker) return { events: marker?.events, run: { ...next, quiet } };

  const refusal = marker?.events ?? [];
  const limited = stopAtLimit(scene);
  if (limited) return { events: [...refusal, ...(limited.events ?? [])], run: { ...next, ...limited.run } };
  // Asking to wait is not repetition: waits have their own count.
  if (goal.status === "waiting") return { run: next };

  if (quiet.turns >= MAX_QUIET_TURNS) {
    const stall = stop("stalled", "stall", `no progress in ${MAX_QUIET_TURNS} turns`);
    return {
      events: [...refusal, stall],
      run: { ...next, closing: reply === undefined ? { requests: 1 } : undefined },
    };
  }

  const nudges: Nudge[] = [...(marker?.nudges ?? [])];
  const noted = { ...run.noted };
  for (const limit of nearlySpentLimits(goal, now)) {
    if (noted[limit] !== goal.limits[limit]?.max) nudges.push({ type: "nearLimit", limit });
    noted[limit] = goal.limits[limit]?.max;
  }
  const warns = quiet.turns >= WARN_AT_QUIET_TURNS && !quiet.warned;
  if (warns) nudges.push({ type: "stallWarning" });
  const sinceReminder = goal.briefed ? run.turnsSinceReminder + 1 : 0;
  const restates = reply === undefined && policy.progressInterval > 0 && sinceReminder >= policy.progressInterval;
  if (restates) nudges.push({ type: "continue" });
  return {
    events: refusal,
    nudges,
    run: {
      ...next,
      noted,
      quiet: { ...quiet, warned: quiet.warned || warns },
      turnsSinceReminder: restates ? 0 : sinceReminder,
    },
  };
}

export const isWrapUpDue = ({ closing }: Run): boolean => closing?.wrapUp === true && closing.requests > 0;

function nextGoal({ ledger: { goal, queue }, run, policy }: Scene, head: string | undefined): GoalEvent[] {
  const [next] = goal?.status === "complete" && run.completed ? queue : [];
  return next ? advance(next, withFlags(next, policy.flags), head) : [];
}

/** The model has stopped, and pi will end the run unless asked for one more request. */
function runEnding(scene: Scene, { failure, head }: Extract<Signal, { type: "runEnding" }>): Decision {
  const { goal } = scene.ledger;
  const { quiet } = scene.run;
  const end = (decision: Decision = {}): Decision => ({
    ...decision,
    run: {
      ...decision.run,
      phase: "settling",
      closing: scene.run.closing?.wrapUp ? { requests: 0 } : undefined,
      asked: undefined,
    },
  });
  const goOn = (decision: Decision = {}): Decision => ({
    ...decision,
    effect: "continue",
    run: { ...decision.run, asked: undefined },
  });

  const next = nextGoal(scene, head);
  if (next.length) return goOn({ events: next });
  if (isWrapUpDue(scene.run) && !failure) return goOn();
  if (goal?.status !== "active") return end();
  const limited = stopAtLimit(scene);
  if (limited) return failure ? end(limited) : goOn(limited);
  if (failure) return end(sitOut(scene, failure, "worker"));
  if (!goal.briefed) return goOn();
  if (quiet.continuations >= MAX_QUIET_CONTINUATIONS)
    return end({ events: [stop("stalled", "stall", `no progress in ${MAX_QUIET_CONTINUATIONS} continuations`)] });

  const continuations = quiet.continuations + 1;
  const warns = continuations === MAX_QUIET_CONTINUATIONS && !quiet.warned;
  return goOn({
    nudges: warns ? [{ type: "continue" }, { type: "stallWarning" }] : [{ type: "continue" }],
    run: { quiet: { ...quiet, continuations, warned: quiet.warned || warns }, turnsSinceReminder: 0 },
  });
}

function runEnded(scene: Scene, head: string | undefined): Decision {
  const { run } = scene;
  const { goal } = scene.ledger;
  // We cut the closing summary short, so the run never reached runEnding.
  const next = run.phase === "aborting" ? nextGoal(scene, head) : [];
  const wasInterrupted = run.phase !== "settling" && run.phase !== "aborting";
  const closing = !wasInterrupted && isWrapUpDue(run) ? run.closing : undefined;
  return {
    events: wasInterrupted && isRunning(goal) ? [INTERRUPTED] : next,
    run: { phase: "idle", closing, asked: undefined, completed: false, giveUpAt: undefined },
  };
}

function alarm(scene: Scene, isBusy: boolean): Decision {
  const { run, now } = scene;
  const { goal } = scene.ledger;
  const cutShort: Decision = run.phase === "working" ? { effect: "abort", run: { phase: "aborting" } } : {};
  if (run.giveUpAt !== undefined && now >= run.giveUpAt) {
    const givenUp = { giveUpAt: undefined, closing: undefined };
    if (run.phase !== "starting") return { ...cutShort, run: { ...cutShort.run, ...givenUp } };
    if (isBusy) return { run: { giveUpAt: now + START_TIMEOUT_MS } };
    const events = isRunning(goal) ? [stop("paused", "error", "pi did not start the run")] : [];
    return { events, run: { ...givenUp, phase: "idle" } };
  }
  if (!goal || !isRunning(goal)) return {};
  const isDue = goal.status === "waiting" && now >= (goal.until ?? 0);
  const limited = stopAtLimit(scene);
  if (limited && (isDue || spentLimits(goal, now).includes("time")))
    return { ...cutShort, events: limited.events, run: { ...cutShort.run, ...limited.run } };
  return isDue ? { events: [{ type: "wake", by: "deadline" }] } : {};
}
