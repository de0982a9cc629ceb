// What the model is told between turns.
import type { Topic } from "../goal/fold.ts";
import { limitName } from "../goal/limits.ts";
import type { Nudge } from "../goal/run.ts";
import { type Goal, usageAt } from "../goal/state.ts";
import { withUnit } from "../report/status.ts";
import { oneLine } from "../text/format.ts";
import { brief, continuation, excerpt, type Skill, termsText } from "./brief.ts";

export interface Audience {
  goal: Goal | undefined;
  hasTools: boolean;
  isWrapUp: boolean;
  skills: Skill[];
  now: number;
}

function stopped(goal: Goal, isWrapUp: boolean): string {
  const reason = oneLine(goal.reason ?? "", 120);
  if (isWrapUp)
    return `Stop: ${reason}, and this is your last turn on the goal. Do no more work. Say what is done and what remains, and claim completion only if it is already proven.`;
  const then = goal.cause === "stall" ? "Say what is in the way, and do" : "Do";
  return `The goal ${excerpt(goal).replace(/\s+/g, " ")} is ${goal.status} (${reason}). ${then} no more work on it until the user resumes it.`;
}

function topicText(topic: Topic, { goal, hasTools, isWrapUp, skills }: Audience, hasBrief: boolean): string {
  if (topic === "cleared" || !goal) return "The user cleared the goal that you had, so it no longer applies.";
  const restated = hasBrief ? "" : ` ${continuation(goal, hasTools)}`;
  switch (topic) {
    case "brief":
      return brief(goal, hasTools, skills);
    case "stopped":
      return stopped(goal, isWrapUp);
    case "resumed":
      return `The user resumed the goal, and your count of blocked turns starts again.${restated}`;
    case "woke":
      return `The wait is over, so check on what you were waiting for.${restated}`;
    case "edited":
      return "The user edited the objective: the one above replaces the earlier wording.";
    case "restored": {
      const { to, by } = goal.log.map(({ event }) => event).findLast((event) => event.type === "restore") ?? {};
      return `The files were put back to snapshot ${to}${by === "user" ? " by the user" : ", the best attempt"}. Your changes since then are gone, so read a file again before you rely on it.`;
    }
    case "replaced":
      return "This goal replaces the earlier one. Drop that work.";
    case "configured":
      if (hasBrief) return "The user changed the goal's gates or limits to those above.";
      return `The user changed the goal's gates or limits. ${termsText(goal).join("\n") || "It now has none."}`;
  }
}

function nudgeText(nudge: Nudge, goal: Goal, { hasTools, now }: Audience): string {
  switch (nudge.type) {
    case "continue":
      return continuation(goal, hasTools);
    case "stallWarning":
      return `Warning: your recent turns did nothing new, and the goal is about to stop as stalled. If it is proven, claim it. If not, try another approach, or ${hasTools ? 'call update_goal with status "blocked"' : "end with [GOAL BLOCKED: reason]"}.${hasTools ? ' If you are waiting for something, use status "waiting".' : ""}`;
    case "markerRefused":
      return `Your claim was refused: ${nudge.reason}. The goal is still active.`;
    case "nearLimit": {
      const left = (goal.limits[nudge.limit]?.max ?? 0) - usageAt(goal, now)[nudge.limit];
      return `80% of the goal's ${limitName(nudge.limit)} is used, with ${withUnit(nudge.limit, left)} left. Do what matters most first.`;
    }
  }
}

export const NOT_REWOUND =
  "The user moved to another point of the conversation, but the files were not rewound with it. They may hold changes that you do not remember, so look before you edit.";

export function note(topics: Topic[], nudges: Nudge[], audience: Audience): string {
  const { goal } = audience;
  const isRestated = topics.some((topic) => topic === "brief" || topic === "resumed" || topic === "woke");
  const worthSaying = goal?.status === "active" ? nudges.filter(({ type }) => type !== "continue" || !isRestated) : [];
  return [
    ...topics.map((topic) => topicText(topic, audience, topics.includes("brief"))),
    ...worthSaying.map((nudge) => nudgeText(nudge, goal as Goal, audience)),
  ].join("\n");
}
