// The core's one entry: (context, input) → what to store, what to remember and what to do. It executes nothing.

import { type AgentAction, onAgentAction } from "./agent-actions.ts";
import type { GoalEvent } from "./events.ts";
import { type FileEvent, onFileEvent } from "./file-events.ts";
import type { Topic } from "./fold.ts";
import { type HostEvent, isWrapUpDue, onHostEvent } from "./host-events.ts";
import {
  type Decision,
  IDLE_RUN,
  inWrapUp,
  type LoopState,
  type Policy,
  type StepContext,
  summaryIn,
} from "./loop-state.ts";
import { NO_STALL } from "./progress.ts";
import { isRunning } from "./state.ts";
import { onUserCommand, type UserCommand } from "./user-commands.ts";

export type Input = { user: UserCommand } | { agent: AgentAction } | { pi: HostEvent } | { files: FileEvent };

export interface Transition extends Decision {
  events: GoalEvent[];
  run: LoopState;
}

export function step(context: StepContext, input: Input): Transition {
  const decision = decide(context, input);
  const events = decision.events ?? [];
  return {
    ...decision,
    events,
    wantsSnapshot: decision.wantsSnapshot || events.some(isMilestone),
    run: { ...events.reduce((run, event) => react(run, event, context.policy), context.run), ...decision.run },
  };
}

function decide(context: StepContext, input: Input): Decision {
  if ("user" in input) return onUserCommand(context, input.user);
  if ("files" in input) return onFileEvent(context, input.files);
  return "agent" in input ? onAgentAction(context, input.agent) : onHostEvent(context, input.pi);
}

export function isMilestone(event: GoalEvent): boolean {
  // A goal that is found stopped was not stopped now, and the files may be those of another branch.
  if (event.type === "stop") return event.cause !== "restore" && event.cause !== "declined";
  // The two ends of a wait tell what the agent did from what was done meanwhile.
  return ["start", "advance", "resume", "wait", "wake", "tick", "complete"].includes(event.type);
}

/** What an event means for the run, whoever caused it. */
function react(run: LoopState, event: GoalEvent, { isHeadless }: Policy): LoopState {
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

/** Nothing more will happen unless somebody acts. */
export const isAtRest = ({ branch, run }: StepContext): boolean =>
  run.phase === "idle" && !isRunning(branch.goal) && !isWrapUpDue(run);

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
