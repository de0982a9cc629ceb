// What the agent can do to a goal. No move here removes a gate, rewords the objective or raises a limit.
import type { GoalEvent } from "./events.ts";
import { amendment, withFlags } from "./flags.ts";
import { spentLimits } from "./limits.ts";
import { type Failure, sitOut } from "./outage.ts";
import { type Decision, type Denial, inWrapUp, type Scene, stop } from "./run.ts";
import { type Cause, type Goal, isRunning, isUnfinished, openItems, type Proof, type Terms } from "./state.ts";

/** What came of a claim at the gates. */
export interface Judgement {
  proof: Proof;
  /** In a few words, the gate that refused. */
  refusal?: string;
  /** The reviewer's provider failed, which is no verdict. */
  failure?: Failure;
}

export type Move =
  | { type: "create"; terms: Terms; replace: boolean; head?: string }
  | { type: "tick"; done: Record<string, string>; reopened: string[] }
  | { type: "claim"; evidence: string; revision: number; judgement: Judgement }
  | { type: "block"; reason: string }
  | { type: "wait"; reason: string; ms: number }
  | { type: "agentPause"; reason: string }
  | { type: "agentResume" };

const MAX_REFUSALS = 8;
const MAX_AUDIT_REFUSALS = 5;
const MAX_QUIET_WAITS = 8;
const SHORTEST_WAIT_MS = 5_000;
const LONGEST_WAIT_MS = 6 * 3_600_000;
/** Room for a summary even if the model first tries another tool call or two. */
const SUMMARY = { closing: { requests: 3 } };
const LAST_WORD = { closing: { requests: 1 } };

const LEFT_BY_THE_USER: (Cause | undefined)[] = ["restore", "shutdown", "declined", "damage", "limit"];

function denyResume({ run, policy, now }: Scene, goal: Goal): Denial | undefined {
  if (LEFT_BY_THE_USER.includes(goal.cause) || spentLimits(withFlags(goal, policy.flags), now).length)
    return "userResumes";
  return run.asked ? undefined : "notAsked";
}

/** Why the agent may not make a move of this type now. Asked before any dialog or gate, and again after. */
export function deny(scene: Scene, type: Move["type"], replace = false): Denial | undefined {
  const { run } = scene;
  const { goal } = scene.ledger;
  if (type === "create") {
    if (!run.asked) return "notAsked";
    return isUnfinished(goal) && !replace && run.asked !== "drafting" ? "needsReplace" : undefined;
  }
  if (!goal) return "noGoal";
  if (goal.status === "complete") return "alreadyComplete";
  if (type === "agentResume") return goal.status === "active" ? "alreadyActive" : denyResume(scene, goal);
  const countsInWrapUp = (type === "claim" || type === "tick") && inWrapUp(goal, run);
  if (goal.status !== "active" && !countsInWrapUp) return denyResume(scene, goal) ? "notActive" : "resumeFirst";
  // The brief goes out before the next request, so a response without it began under another goal.
  return goal.briefed ? undefined : "stale";
}

export function move(scene: Scene, made: Move): Decision {
  const { ledger, run } = scene;
  const denial = deny(scene, made.type, made.type === "create" && made.replace);
  if (denial) return { denial };
  if (made.type === "create") return { events: [{ type: "start", terms: made.terms, by: "agent", head: made.head }] };
  const goal = ledger.goal as Goal;
  switch (made.type) {
    case "tick": {
      const known = new Set(goal.checklist.map((item) => item.id));
      const isSound =
        made.reopened.every((id) => known.has(id) && !(id in made.done)) &&
        Object.entries(made.done).every(([id, evidence]) => known.has(id) && evidence.trim());
      return isSound
        ? { events: [{ type: "tick", done: made.done, reopened: made.reopened }] }
        : { denial: "badItems" };
    }
    case "claim":
      return made.revision === ledger.revision ? settleClaim(scene, goal, made) : { denial: "stale" };
    case "block":
      return { events: [stop("blocked", "agent", made.reason)], run: SUMMARY };
    case "wait":
      return wait(scene, made.reason, made.ms);
    case "agentPause":
      // "Pause the goal and look at this instead" needs its tools.
      return { events: [stop("paused", "agent", made.reason)], run: run.asked ? {} : SUMMARY };
    case "agentResume": {
      // The flags are the user's word, whoever resumes.
      const flagged = withFlags(goal, scene.policy.flags);
      const { limits, process } = flagged;
      return { events: [...amendment(goal, flagged), { type: "resume", by: "agent", limits, process }] };
    }
  }
}

/** The last word on a claim: every gate of the goal has a pass in the proof. */
function isProven(goal: Goal, evidence: string, proof: Proof): boolean {
  const { checks, protect, audit } = goal.gates;
  return (
    evidence.trim() !== "" &&
    openItems(goal).length === 0 &&
    (protect.length === 0 || proof.changed?.length === 0) &&
    checks.every((check) => proof.checks?.some(({ command, exitCode }) => command === check && exitCode === 0)) &&
    (audit === null || proof.audit?.approved === true)
  );
}

function settleClaim(scene: Scene, goal: Goal, { evidence, judgement }: Extract<Move, { type: "claim" }>): Decision {
  const { proof, refusal, failure } = judgement;
  if (failure) {
    if (!isRunning(goal)) return {};
    const outage = sitOut(scene, failure, "reviewer");
    return { ...outage, run: { ...outage.run, ...LAST_WORD } };
  }
  if (refusal === undefined && isProven(goal, evidence, proof))
    return { events: [{ type: "complete", evidence, proof }], run: isRunning(goal) ? SUMMARY : {} };

  const refuse: GoalEvent = { type: "refuse", reason: refusal ?? "a gate gave no result", proof };
  if (!isRunning(goal)) return { events: [refuse] };
  if (proof.audit?.approved === false && goal.auditRefusals + 1 >= MAX_AUDIT_REFUSALS) {
    const reason = `the reviewer refused ${MAX_AUDIT_REFUSALS} claims, the last because ${refuse.reason}`;
    return { events: [refuse, stop("blocked", "gate", reason)], run: LAST_WORD };
  }
  if (goal.refusals + 1 >= MAX_REFUSALS) {
    const reason = `${MAX_REFUSALS} claims in a row were refused, the last because ${refuse.reason}`;
    return { events: [refuse, stop("stalled", "gate", reason)], run: LAST_WORD };
  }
  return { events: [refuse], run: proof.audit ? { outages: {} } : {} };
}

function wait({ run: { quiet }, now }: Scene, reason: string, asked: number): Decision {
  const waits = quiet.waits + 1;
  if (waits >= MAX_QUIET_WAITS)
    return { events: [stop("stalled", "stall", `${waits} waits with no progress between them`)], run: LAST_WORD };
  const ms = Math.min(Math.max(asked, SHORTEST_WAIT_MS, 2 * quiet.lastWaitMs), LONGEST_WAIT_MS);
  return {
    events: [{ type: "wait", cause: "agent", reason, until: now + ms }],
    run: { ...LAST_WORD, quiet: { ...quiet, waits, lastWaitMs: ms } },
  };
}
