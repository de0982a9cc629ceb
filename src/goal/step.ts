// The core's one entry: (context, input) → what to store, what to remember and what to do. It executes nothing.

import { onAgentAction } from "./agent-actions.ts";
import { type Effect, type Input, listEffects, listPreparations, type Preparation } from "./effects.ts";
import type { GoalEvent } from "./events.ts";
import { onFileEvent } from "./file-events.ts";
import type { Topic } from "./fold.ts";
import { onHostEvent } from "./host-events.ts";
import {
  type Decision,
  IDLE_RUN,
  inWrapUp,
  isWrapUpDue,
  type LoopState,
  type Policy,
  type StepContext,
  summaryIn,
} from "./loop-state.ts";
import { NO_STALL } from "./progress.ts";
import { isRunning } from "./state.ts";
import { onUserCommand } from "./user-commands.ts";

export interface Transition extends Decision {
  events: GoalEvent[];
  run: LoopState;
  preparations: Preparation[];
  effects: Effect[];
}

export function step(context: StepContext, input: Input): Transition {
  const decision = decide(context, input);
  const events = decision.events ?? [];
  const afterEvents = events.reduce((run, event) => updateLoop(run, event, context.policy), context.run);
  const run = { ...afterEvents, ...decision.run };
  const preparations = listPreparations(context, input, decision);
  const { effects, ending } = listEffects(context, input, decision, run);
  return { ...decision, events, run: { ...run, ending }, preparations, effects };
}

function decide(context: StepContext, input: Input): Decision {
  if ("user" in input) return onUserCommand(context, input.user);
  if ("files" in input) return onFileEvent(context, input.files);
  return "agent" in input ? onAgentAction(context, input.agent) : onHostEvent(context, input.pi);
}

/** What an event means for the run, whoever caused it. */
function updateLoop(run: LoopState, event: GoalEvent, { isHeadless }: Policy): LoopState {
  switch (event.type) {
    case "start":
    case "advance":
    case "resume":
      return {
        ...IDLE_RUN,
        phase: run.phase,
        giveUpAt: run.phase === "starting" ? run.giveUpAt : undefined,
        noted: event.type === "resume" ? run.noted : {},
      };
    case "edit":
      return { ...run, stall: NO_STALL };
    case "wake":
      return { ...run, closing: undefined, turnsSinceReminder: 0 };
    case "complete":
      return { ...run, asked: undefined, completed: true, hold: run.hold ?? (isHeadless ? "verdict" : undefined) };
    case "stop":
      return { ...run, asked: undefined, hold: event.cause === "limit" ? "limit" : undefined };
    case "clear":
      return { ...run, asked: undefined, hold: undefined, closing: run.closing && summaryIn(run.closing.requests) };
    default:
      return run;
  }
}

/** pi is idle and should not be. */
export const wantsRun = ({ branch, run }: StepContext): boolean =>
  run.phase === "idle" && (branch.goal?.status === "active" || isWrapUpDue(run));

/** When the one timer should next send `alarm`. */
export function nextAlarm({ branch: { goal }, run }: StepContext): number | undefined {
  const timeLimit =
    goal?.limits.time && isRunning(goal) ? goal.clockAt + goal.limits.time.max - goal.usage.time : undefined;
  const moments = [run.giveUpAt, goal?.until, timeLimit].filter((moment) => moment !== undefined);
  return moments.length ? Math.min(...moments) : undefined;
}

/** What the model must be told before its next request. */
export function dueTopics({ branch: { goal, notices: news }, run }: StepContext): Topic[] {
  if (!goal) return news;
  if (isRunning(goal) || inWrapUp(goal, run)) return goal.briefed ? news : ["brief", ...news];
  // New terms keep until the goal runs again.
  return news.filter((item) => item === "stopped" || item === "restored" || item === "approved");
}
