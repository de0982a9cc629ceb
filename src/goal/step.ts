// The core's one entry: (context, input) → what to store, what to remember and what to do. It executes nothing.

import { onAgentAction } from "./agent-actions.ts";
import { type Effect, type Input, listEffects, listPreparations, type Preparation } from "./effects.ts";
import type { GoalEvent } from "./events.ts";
import { onFileEvent } from "./file-events.ts";
import type { Topic } from "./fold.ts";
import { onHostEvent } from "./host-events.ts";
import {
  allowSummary,
  type Decision,
  IDLE_LOOP,
  inWrapUp,
  isWrapUpDue,
  type LoopState,
  type Policy,
  type StepContext,
} from "./loop-state.ts";
import { NO_STALL } from "./progress.ts";
import { isRunning } from "./state.ts";
import { onUserCommand } from "./user-commands.ts";

export interface Transition extends Decision {
  events: GoalEvent[];
  loop: LoopState;
  preparations: Preparation[];
  effects: Effect[];
}

export function step(context: StepContext, input: Input): Transition {
  const decision = decide(context, input);
  const events = decision.events ?? [];
  const afterEvents = events.reduce((loop, event) => updateLoop(loop, event, context.policy), context.loop);
  const loop = { ...afterEvents, ...decision.loop };
  const preparations = listPreparations(context, input, decision);
  const { effects, ending } = listEffects(context, input, decision, loop);
  return { ...decision, events, loop: { ...loop, ending }, preparations, effects };
}

function decide(context: StepContext, input: Input): Decision {
  if ("user" in input) return onUserCommand(context, input.user);
  if ("files" in input) return onFileEvent(context, input.files);
  return "agent" in input ? onAgentAction(context, input.agent) : onHostEvent(context, input.pi);
}

/** What an event means for the loop, whoever caused it. */
function updateLoop(loop: LoopState, event: GoalEvent, { isHeadless }: Policy): LoopState {
  switch (event.type) {
    case "start":
    case "advance":
    case "resume":
      return {
        ...IDLE_LOOP,
        phase: loop.phase,
        giveUpAt: loop.phase === "starting" ? loop.giveUpAt : undefined,
        warnedLimits: event.type === "resume" ? loop.warnedLimits : {},
      };
    case "edit":
      return { ...loop, stall: NO_STALL };
    case "wake":
      return { ...loop, closing: undefined, turnsSinceReminder: 0 };
    case "complete":
      return { ...loop, asked: undefined, completed: true, hold: loop.hold ?? (isHeadless ? "verdict" : undefined) };
    case "stop":
      return { ...loop, asked: undefined, hold: event.cause === "limit" ? "limit" : undefined };
    case "clear":
      return {
        ...loop,
        asked: undefined,
        hold: undefined,
        closing: loop.closing && allowSummary(loop.closing.requests),
      };
    default:
      return loop;
  }
}

/** pi is idle and should not be. */
export const wantsRun = ({ branch, loop }: StepContext): boolean =>
  loop.phase === "idle" && (branch.goal?.status === "active" || isWrapUpDue(loop));

/** When the one timer should next send `alarm`. */
export function findNextAlarm({ branch: { goal }, loop }: StepContext): number | undefined {
  const timeLimit =
    goal?.limits.time && isRunning(goal) ? goal.clockAt + goal.limits.time.max - goal.usage.time : undefined;
  const moments = [loop.giveUpAt, goal?.until, timeLimit].filter((moment) => moment !== undefined);
  return moments.length ? Math.min(...moments) : undefined;
}

/** What the model must be told before its next request. */
export function listDueTopics({ branch: { goal, notices }, loop }: StepContext): Topic[] {
  if (!goal) return notices;
  if (isRunning(goal) || inWrapUp(goal, loop)) return goal.briefed ? notices : ["brief", ...notices];
  // Notice of other changes keeps until the goal runs again.
  return notices.filter((item) => item === "stopped" || item === "restored" || item === "approved");
}
