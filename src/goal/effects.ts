// What must be done outside the core around each step, and above all when a goal ends. Nothing is executed here:
// engine/effects.ts does that.

import type { AgentAction } from "./agent-actions.ts";
import { type GoalEvent, isEnding, startsNewGoal } from "./events.ts";
import type { FileEvent } from "./file-events.ts";
import { apply } from "./fold.ts";
import type { HostEvent } from "./host-events.ts";
import { type Decision, type Ending, isAtRest, type LoopState, type Policy, type StepContext } from "./loop-state.ts";
import { type GateRun, type Goal, isRunning } from "./state.ts";
import type { UserCommand } from "./user-commands.ts";

/** Everything that can happen to a goal, by who causes it. */
export type Input = { user: UserCommand } | { agent: AgentAction } | { pi: HostEvent } | { files: FileEvent };

/** Work that must be finished before a step's events are stored. The step is then decided again. */
export type Preparation =
  /** Tick tasks in the plan's file, so that the snapshot has the ticks. */
  | { type: "markPlan"; done: string[]; reopened: string[] }
  /** Record the files. A new state of them is progress, which can change the decision. */
  | { type: "snapshot" }
  /** Commit the files that passed the gates. A kill before the completion is stored leaves a goal to resume. */
  | { type: "commit"; run: GateRun };

/** Work that follows once a step's events are stored. The engine does it in the order given. */
export type Effect =
  | { type: "snapshot" }
  /** A queued goal's turn has come, and the goals before it may have changed how the project is tested. */
  | { type: "detectTests" }
  /** Read who commits, while git's settings are still the user's and not the agent's. */
  | { type: "readCommitter" }
  /** Note the files and the hooks that a commit is later compared with, and mend what a killed hook left. */
  | { type: "prepareCommits" }
  /** Go back to the best attempt of a goal with a metric. */
  | { type: "restoreBest"; goal: Goal }
  /** Tell the user of open tasks in the plan's file that the goal does not cover. */
  | { type: "checkPlan"; goal: Goal }
  | { type: "writeReceipts" }
  | { type: "writePullRequest"; goal: Goal }
  /** Ring the terminal. */
  | { type: "notify"; goal: Goal }
  | { type: "runOnStop"; command: string; goal: Goal };

/** Whether the files are recorded at this event. */
function isMilestone(event: GoalEvent): boolean {
  // A goal that is found stopped was not stopped now, and the files may be those of another branch.
  if (event.type === "stop") return event.cause !== "restore" && event.cause !== "declined";
  // The two ends of a wait tell what the agent did from what was done meanwhile.
  return ["start", "advance", "resume", "wait", "wake", "tick", "complete"].includes(event.type);
}

const wantsSnapshot = ({ wantsSnapshot, events = [] }: Decision): boolean => wantsSnapshot || events.some(isMilestone);

/** Whether the snapshot comes before this input is stored. Any other input takes effect at once, as a pause must. */
function waitsForSnapshot(input: Input): boolean {
  if ("pi" in input) return ["turnEnded", "runEnding", "waitSettled"].includes(input.pi.type);
  // The gates have just recorded the files that they judged, and a new goal has none to record yet.
  if ("agent" in input) return !("verdict" in input.agent) && input.agent.type !== "create";
  return isApproval(input);
}

export const isApproval = (input: Input): boolean => "user" in input && input.user.type === "approve";

export function listPreparations({ branch: { goal } }: StepContext, input: Input, decision: Decision): Preparation[] {
  const { events = [] } = decision;
  const preparations: Preparation[] = [];
  const tick = events.find((event) => event.type === "tick");
  if (tick && goal?.plan)
    preparations.push({ type: "markPlan", done: Object.keys(tick.done), reopened: tick.reopened });
  // An approval completes the goal only if the files are still those that were judged.
  const comparesFiles = isApproval(input) && events.length > 0;
  if (comparesFiles || (waitsForSnapshot(input) && wantsSnapshot(decision))) preparations.push({ type: "snapshot" });
  const completion = events.find((event) => event.type === "complete");
  if (completion && goal?.branch) preparations.push({ type: "commit", run: completion });
  return preparations;
}

/** `loop` is the state after the step. The result has the ending that is still to be finished, if there is one. */
export function listEffects(
  context: StepContext,
  input: Input,
  decision: Decision,
  loop: LoopState,
): { effects: Effect[]; ending: Ending | undefined } {
  const { events = [] } = decision;
  const effects: Effect[] = [];
  let { branch } = context;
  let { ending } = context.loop;

  for (const event of events) {
    const before = branch.goal;
    branch = apply(branch, event, context.now);
    effects.push(...afterEvent(event, before, branch.goal));
    // The next goal may start in the same run, with no rest in between.
    if (startsNewGoal(event) && ending && before) effects.push(...callUser(ending, before, context.policy));
    if (event.type === "stop" || event.type === "complete") ending = { event, isOvertaken: false };
    else if (["start", "advance", "resume", "wake", "clear"].includes(event.type)) ending = undefined;
  }
  // After a move in the session's tree, the goal may be another one.
  if ("pi" in input && input.pi.type === "opened") effects.push({ type: "writeReceipts" });
  if (ending && loop.asked) ending = { ...ending, isOvertaken: true };
  if (ending && branch.goal && isAtRest({ branch, loop })) {
    effects.push(...finishGoal(ending, branch.goal, context.policy));
    ending = undefined;
  }
  if (events.some(startsNewGoal) || (wantsSnapshot(decision) && !waitsForSnapshot(input)))
    effects.push({ type: "snapshot" });
  if (events.some(({ type }) => type === "advance")) effects.push({ type: "detectTests" });
  const isResumedByUser = events.some((event) => event.type === "resume" && event.by === "user");
  if (branch.goal?.branch && (events.some(startsNewGoal) || isResumedByUser)) effects.push({ type: "prepareCommits" });
  return { effects, ending };
}

function afterEvent(event: GoalEvent, before: Goal | undefined, goal: Goal | undefined): Effect[] {
  const effects: Effect[] = [];
  if (startsNewGoal(event) || goal?.status !== before?.status) effects.push({ type: "writeReceipts" });
  const beginsWork = event.type === "start" || (event.type === "resume" && event.by === "user");
  if (goal?.branch && beginsWork && !isRunning(before)) effects.push({ type: "readCommitter" });
  if (event.type === "resume" && before?.plan) effects.push({ type: "checkPlan", goal: before });
  if (event.type === "complete" && goal?.pullRequest) effects.push({ type: "writePullRequest", goal });
  return effects;
}

/** The goal has stopped or completed, the model has had its last word, and its last tools have finished. */
function finishGoal(ending: Ending, goal: Goal, policy: Policy): Effect[] {
  const { event, isOvertaken } = ending;
  const effects: Effect[] = [];
  if (event.type === "stop") {
    if (isMilestone(event)) effects.push({ type: "snapshot" });
    const stoppedShort = goal.status === "stalled" || goal.status === "budgetLimited";
    if (stoppedShort && !isOvertaken) effects.push({ type: "restoreBest", goal });
    if (goal.plan && isEnding(event)) effects.push({ type: "checkPlan", goal });
  }
  // Both are written once more, to count the cost of the last word.
  effects.push({ type: "writeReceipts" });
  if (goal.status === "complete" && goal.pullRequest) effects.push({ type: "writePullRequest", goal });
  return [...effects, ...callUser(ending, goal, policy)];
}

function callUser({ event }: Ending, goal: Goal, { notifies, onStop }: Policy): Effect[] {
  if (!isEnding(event)) return [];
  const effects: Effect[] = [];
  if (notifies) effects.push({ type: "notify", goal });
  if (onStop) effects.push({ type: "runOnStop", command: onStop, goal });
  return effects;
}
