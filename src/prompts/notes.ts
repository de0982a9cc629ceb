// What the model is told between turns.
import type { GoalEvent } from "../goal/events.ts";
import type { Topic } from "../goal/fold.ts";
import type { Reminder } from "../goal/loop-state.ts";
import { type Goal, usageAt } from "../goal/state.ts";
import { statusWord, withUnit } from "../report/status.ts";
import { count, oneLine, sentence } from "../util/text.ts";
import { type Audience, brief, continuation, excerpt, termsText } from "./brief.ts";
import { checklistState } from "./checklist.ts";

function stopped(goal: Goal, { isWrapUp, hasTools }: Audience): string {
  const reason = oneLine(goal.reason ?? "", 120).replace(/\.$/, "");
  if (isWrapUp)
    return `Stop: ${reason}, and this is your last turn. ${hasTools ? "Only the goal tools will still run" : "No tool will run"}, so write your summary in this reply: what is done and what remains. Claim completion only if it is already proven.`;
  const then = goal.cause === "stall" ? "No tool will run, so say what is in the way. Do" : "Do";
  return `The goal ${excerpt(goal).replace(/\s+/g, " ")} is ${statusWord(goal.status)} (${reason}). ${then} no more work on it until the user resumes it.`;
}

function latest<Type extends GoalEvent["type"]>(
  { log }: Goal,
  type: Type,
): Extract<GoalEvent, { type: Type }> | undefined {
  return log.findLast(({ event }) => event.type === type)?.event as Extract<GoalEvent, { type: Type }> | undefined;
}

function topicText(topic: Topic, audience: Audience, hasBrief: boolean): string {
  const { goal, hasTools } = audience;
  if (topic === "cleared" || !goal) return "The user cleared the goal that you had, so it no longer applies.";
  const restated = hasBrief ? "" : ` ${continuation(goal, hasTools)}`;
  switch (topic) {
    case "brief":
      return brief(goal, audience);
    case "stopped":
      return stopped(goal, audience);
    case "resumed":
      return `The user resumed the goal, and your count of blocked turns starts again.${restated}`;
    case "woke":
      return `The wait is over, so check on what you were waiting for: ${sentence(oneLine(latest(goal, "wait")?.reason ?? ""))}${restated}`;
    case "edited":
      return "The user edited the objective: the one above replaces the earlier wording.";
    case "restored": {
      const { to, by } = latest(goal, "restore") ?? {};
      return `The files were put back to snapshot ${to}${by === "user" ? " by the user" : ", the best attempt"}. Your changes since then are gone, so read a file again before you rely on it.${goal.checklist.length ? ` ${checklistState(goal, 2)}` : ""}`;
    }
    case "approved":
      return goal.status === "complete"
        ? "The user approved the changed tests, and the goal is complete."
        : "The user approved the changed tests as they were shown, but something has changed since your claim. Check the files, and claim again. Editing those tests again needs a new approval.";
    case "replaced":
      return "This goal replaces the earlier one. Drop that work.";
    case "configured":
      if (hasBrief) return "The user changed the goal's gates or limits to those above.";
      return `The user changed the goal's gates or limits. ${termsText(goal).join("\n") || "It now has none."}`;
  }
}

function nudgeText(nudge: Reminder, goal: Goal, { hasTools, now }: Audience): string {
  switch (nudge.type) {
    case "continue":
      return continuation(goal, hasTools);
    case "stallWarning": {
      const when = nudge.turnsLeft
        ? `after ${count(nudge.turnsLeft, "more turn")} without progress`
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
      return `Your claim was refused: ${nudge.reason}. The goal is still active.`;
    case "nearLimit": {
      const { limit } = nudge;
      const max = goal.limits[limit]?.max ?? 0;
      const left = Math.max(0, max - usageAt(goal, now)[limit]);
      return `The goal has ${withUnit(limit, left)} left of its ${withUnit(limit, max)}${limit === "turns" ? ", this one included" : ""}. Then comes one turn to sum up, without work. Do what matters most first.`;
    }
  }
}

export const NOT_REWOUND =
  "The user moved to another point of the conversation, but the files were not rewound with it. They may hold changes that you do not remember, so look before you edit.";

export function note(topics: Topic[], reminders: Reminder[], audience: Audience): string {
  const { goal } = audience;
  const isRestated = topics.some((topic) => topic === "brief" || topic === "resumed" || topic === "woke");
  const isWorthSaying = ({ type }: Reminder): boolean =>
    type === "mayResume"
      ? goal?.status === "blocked"
      : goal?.status === "active" && (type !== "continue" || !isRestated);
  return [
    ...topics.map((topic) => topicText(topic, audience, topics.includes("brief"))),
    ...reminders.filter(isWorthSaying).map((nudge) => nudgeText(nudge, goal as Goal, audience)),
  ]
    .filter(Boolean)
    .join("\n");
}
