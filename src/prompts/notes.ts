// What the model is told between turns: notices of what has happened to the goal, and reminders.
import type { GoalEvent } from "../goal/events.ts";
import type { Topic } from "../goal/fold.ts";
import type { Reminder } from "../goal/loop-state.ts";
import { type Goal, measureUsage } from "../goal/state.ts";
import { describeStatus, formatWithUnit } from "../report/status.ts";
import { count, oneLine, sentence } from "../util/text.ts";
import { explainSpec, type PromptContext, quoteObjective, writeBrief, writeContinuation } from "./brief.ts";
import { describeChecklist } from "./checklist.ts";

function describeStop(goal: Goal, { isWrapUp, hasTools }: PromptContext): string {
  const reason = oneLine(goal.reason ?? "", 120).replace(/\.$/, "");
  if (isWrapUp) {
    const tools = hasTools ? "Only the goal tools will still run" : "No tool will run";
    return `Stop: ${reason}, and this is your last turn. ${tools}, so write your summary in this reply: what is done and what remains. Claim completion only if it is already proven.`;
  }
  const objective = quoteObjective(goal).replace(/\s+/g, " ");
  const afterStall = goal.cause === "stall" ? "No tool will run, so say what is in the way. " : "";
  return `The goal ${objective} is ${describeStatus(goal.status)} (${reason}). ${afterStall}Do no more work on it until the user resumes it.`;
}

function findLatestEvent<Type extends GoalEvent["type"]>(
  { log }: Goal,
  type: Type,
): Extract<GoalEvent, { type: Type }> | undefined {
  return log.findLast(({ event }) => event.type === type)?.event as Extract<GoalEvent, { type: Type }> | undefined;
}

function writeNotice(topic: Topic, context: PromptContext, hasBrief: boolean): string {
  const { goal, hasTools } = context;
  if (topic === "cleared" || !goal) return "The user cleared the goal that you had, so it no longer applies.";
  const restated = hasBrief ? "" : ` ${writeContinuation(goal, hasTools)}`;
  switch (topic) {
    case "brief":
      return writeBrief(goal, context);
    case "stopped":
      return describeStop(goal, context);
    case "resumed":
      return `The user resumed the goal, so try again whatever blocked you.${restated}`;
    case "woke":
      return `The wait is over, so check on what you were waiting for: ${sentence(oneLine(findLatestEvent(goal, "wait")?.reason ?? ""))}${restated}`;
    case "edited":
      return "The user edited the objective: the one above replaces the earlier wording.";
    case "restored": {
      const { to, by } = findLatestEvent(goal, "restore") ?? {};
      const why = by === "user" ? " by the user" : ", the best attempt";
      const checklist = goal.checklist.length ? ` ${describeChecklist(goal, 2)}` : "";
      return `The files were put back to snapshot ${to}${why}. Your changes since then are gone, so read a file again before you rely on it.${checklist}`;
    }
    case "approved":
      return goal.status === "complete"
        ? "The user approved the changed tests, and the goal is complete."
        : "The user approved the changed tests as they were shown, but something has changed since your claim. Check the files, and claim again. Editing those tests again needs a new approval.";
    case "replaced":
      return "This goal replaces the earlier one. Drop that work.";
    case "configured":
      if (hasBrief) return "The user changed the goal's gates or limits to those above.";
      return `The user changed the goal's gates or limits. ${explainSpec(goal).join("\n") || "It now has none."}`;
  }
}

function writeReminder(reminder: Reminder, goal: Goal, { hasTools, now }: PromptContext): string {
  switch (reminder.type) {
    case "continue":
      return writeContinuation(goal, hasTools);
    case "stallWarning": {
      const when = reminder.turnsLeft
        ? `after ${count(reminder.turnsLeft, "more turn")} without progress`
        : "if you end another reply without progress";
      const ways = hasTools
        ? 'call update_goal with status "waiting" if something is still running, or "blocked" if you are stuck'
        : "end with [GOAL BLOCKED: reason]";
      return `Warning: the goal stops as stalled ${when}. Progress is a change to the files, a checked item, a better gate result, or new output from a tool (other numbers alone do not count for long). If the goal is proven, claim it. If not, try another approach, or ${ways}.`;
    }
    case "mayResume":
      return hasTools
        ? 'The goal is blocked. If the user\'s new message removes the obstacle, call update_goal with status "active" and go on with it.'
        : "";
    case "markerRefused":
      return `Your claim was refused: ${reminder.reason}. The goal is still active.`;
    case "nearLimit": {
      const { limit } = reminder;
      const max = goal.limits[limit]?.max ?? 0;
      const left = Math.max(0, max - measureUsage(goal, now)[limit]);
      return `The goal has ${formatWithUnit(limit, left)} left of its ${formatWithUnit(limit, max)}${limit === "turns" ? ", this one included" : ""}. Then comes one turn to sum up, without work. Do what matters most first.`;
    }
  }
}

export const NOT_REWOUND =
  "The user moved to another point of the conversation, but the files were not rewound with it. They may hold changes that you do not remember, so look before you edit.";

function isWorthSending({ type }: Reminder, goal: Goal, topics: Topic[]): boolean {
  if (type === "mayResume") return goal.status === "blocked";
  if (goal.status !== "active") return false;
  // These notices already tell the model to continue.
  const isRestated = topics.some((topic) => topic === "brief" || topic === "resumed" || topic === "woke");
  return type !== "continue" || !isRestated;
}

export function writeNote(topics: Topic[], reminders: Reminder[], context: PromptContext): string {
  const { goal } = context;
  const lines = topics.map((topic) => writeNotice(topic, context, topics.includes("brief")));
  for (const reminder of reminders)
    if (goal && isWorthSending(reminder, goal, topics)) lines.push(writeReminder(reminder, goal, context));
  return lines.filter(Boolean).join("\n");
}
