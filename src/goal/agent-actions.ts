// What the agent can do to a goal. No action here removes a gate, rewords the objective or raises a limit.
import { type Claim, settleClaim, settleRun, type Verdict } from "./claim.ts";
import { amendSpec, withFlags } from "./flags.ts";
import { spentLimits } from "./limits.ts";
import { type Decision, type Denial, inWrapUp, LAST_WORD, type StepContext, SUMMARY, stop } from "./loop-state.ts";
import { NO_STALL } from "./progress.ts";
import {
  type Cause,
  type ChangeDescription,
  type ChangedTest,
  type Goal,
  type GoalSpec,
  isUnfinished,
  openItems,
} from "./state.ts";

export type AgentAction =
  | { type: "create"; spec: GoalSpec; replace: boolean; isApproved: boolean; head?: string | undefined }
  | { type: "tick"; done: Record<string, string>; reopened: string[] }
  | ({ type: "claim"; revision: number; verdict: Verdict } & Claim)
  | { type: "runGates"; revision: number; verdict: Verdict }
  | { type: "declare"; tests: ChangedTest[] }
  | ({ type: "describe" } & ChangeDescription)
  | { type: "block"; reason: string }
  | { type: "wait"; reason: string; ms: number; command?: string }
  | { type: "agentPause"; reason: string }
  | { type: "agentResume"; isApproved: boolean };

const MAX_IDLE_WAITS = 8;
const SHORTEST_WAIT_MS = 5_000;
const LONGEST_WAIT_MS = 6 * 3_600_000;

const LEFT_BY_THE_USER: (Cause | undefined)[] = ["restore", "shutdown", "declined", "damage", "limit"];

function denyResume({ loop, policy, now }: StepContext, goal: Goal): Denial | undefined {
  if (LEFT_BY_THE_USER.includes(goal.cause) || spentLimits(withFlags(goal, policy.flags), now).length)
    return "userResumes";
  return loop.asked ? undefined : "notAsked";
}

/** Why the agent may not take an action of this type now. Asked before any dialog or gate, and again after. */
export function deny(context: StepContext, type: AgentAction["type"], replace = false): Denial | undefined {
  const { loop } = context;
  const { goal } = context.branch;
  if (type === "create") {
    if (!loop.asked) return "notAsked";
    return isUnfinished(goal) && !replace && loop.asked !== "drafting" ? "needsReplace" : undefined;
  }
  if (!goal) return "noGoal";
  if (goal.status === "complete") return "alreadyComplete";
  if (type === "agentResume") return goal.status === "active" ? "alreadyActive" : denyResume(context, goal);
  const countsInWrapUp = ["claim", "tick", "declare", "describe"].includes(type) && inWrapUp(goal, loop);
  if (goal.status !== "active" && !countsInWrapUp) return denyResume(context, goal) ? "notActive" : "resumeFirst";
  // The brief goes out before the next request, so a response without it began under another goal.
  return goal.briefed ? undefined : "stale";
}

/** Whether the user has to say yes before the agent creates or resumes a goal. */
export function needsApproval({ branch, loop, policy }: StepContext, type: "create" | "agentResume"): boolean {
  return policy.confirm || (type === "create" && isUnfinished(branch.goal) && loop.asked !== "drafting");
}

/** The agent may give its own goal a token budget, but none above the user's. */
export function capTokenBudget({ policy }: StepContext, asked: number): number {
  return Math.min(asked, { ...policy.defaults, ...policy.flags.amounts }.tokens ?? asked);
}

export function onAgentAction(context: StepContext, action: AgentAction): Decision {
  const { branch, loop } = context;
  const denial = deny(context, action.type, action.type === "create" && action.replace);
  if (denial) return { denial };
  if ("isApproved" in action && !action.isApproved && needsApproval(context, action.type))
    return { denial: "needsApproval" };
  if (action.type === "create")
    return { events: [{ type: "start", terms: action.spec, by: "agent", head: action.head }] };
  const goal = branch.goal as Goal;
  switch (action.type) {
    case "tick": {
      const known = new Set(goal.checklist.map((item) => item.id));
      if ([...Object.keys(action.done), ...action.reopened].some((id) => !known.has(id)))
        return { denial: "unknownItem" };
      const isSound =
        action.reopened.every((id) => !(id in action.done)) &&
        Object.values(action.done).every((evidence) => evidence.trim());
      if (!isSound) return { denial: "badItems" };
      const isNew = openItems(goal).some(({ id, wasReopened }) => id in action.done && !wasReopened);
      return {
        events: [{ type: "tick", done: action.done, reopened: action.reopened }],
        loop: isNew ? { stall: NO_STALL } : {},
      };
    }
    case "declare": {
      const isKnown = (test: ChangedTest): boolean =>
        goal.declared.some(({ name, reason, now }) => name === test.name && reason === test.reason && now === test.now);
      const tests = action.tests.filter((test) => !isKnown(test));
      return tests.length ? { events: [{ type: "declare", tests }] } : {};
    }
    case "describe": {
      const { commitMessage = goal.commitMessage, prDescription = goal.prDescription } = action;
      const isKnown = commitMessage === goal.commitMessage && prDescription === goal.prDescription;
      return isKnown ? {} : { events: [action] };
    }
    case "runGates":
      return action.revision === branch.revision ? settleRun(context, goal, action.verdict) : { denial: "stale" };
    case "claim":
      return action.revision === branch.revision
        ? settleClaim(context, goal, action, action.verdict)
        : { denial: "stale" };
    case "block":
      return { events: [stop("blocked", "agent", action.reason)], loop: SUMMARY };
    case "wait":
      return wait(context, action);
    case "agentPause":
      // "Pause the goal and look at this instead" needs its tools.
      return { events: [stop("paused", "agent", action.reason)], loop: loop.asked ? {} : SUMMARY };
    case "agentResume": {
      // The user gave the flags, so they join the goal even when it is the agent that resumes it.
      const flagged = withFlags(goal, context.policy.flags);
      const { limits, process } = flagged;
      return { events: [...amendSpec(goal, flagged), { type: "resume", by: "agent", limits, process }] };
    }
  }
}

function wait(
  { loop: { stall }, now }: StepContext,
  { reason, ms: asked, command }: Extract<AgentAction, { type: "wait" }>,
): Decision {
  const waits = stall.waits + 1;
  if (waits >= MAX_IDLE_WAITS)
    return { events: [stop("stalled", "stall", `${waits} waits with no progress between them`)], loop: LAST_WORD };
  // A timer that is set again and again is polling, so it backs off. A command's deadline is only how long it may take.
  const ms = Math.min(Math.max(asked, SHORTEST_WAIT_MS, command ? 0 : 2 * stall.lastWaitMs), LONGEST_WAIT_MS);
  return {
    events: [{ type: "wait", cause: "agent", reason, until: now + ms, command }],
    loop: { ...LAST_WORD, stall: { ...stall, waits, lastWaitMs: command ? stall.lastWaitMs : ms } },
  };
}
