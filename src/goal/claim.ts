// What becomes of a claim that the goal is complete. This is the only place that completes a goal.

import { listSome } from "../util/text.ts";
import type { GoalEvent } from "./events.ts";
import { changedGates, withFlags } from "./flags.ts";
import { type Decision, inWrapUp, LAST_WORD, type StepContext, SUMMARY, stop } from "./loop-state.ts";
import { backOff, type ProviderFailure } from "./outage.ts";
import { improves, NO_STALL, type StallCounters } from "./progress.ts";
import { type ApprovalRequest, type GateRun, type Goal, gateIds, isRunning, openItems } from "./state.ts";

/** What came of a run of the gates. */
export interface Verdict extends GateRun {
  /** In a few words, why a gate did not pass. */
  refusal?: string | undefined;
  /** The refusal only tells the agent something, and the same claim would pass next time. */
  isReminder?: boolean | undefined;
  /** A gate says that the goal cannot go on. */
  stop?: { status: "blocked" | "stalled"; reason: string } | undefined;
  /** The passes hold only once the user agrees to this. */
  approval?: ApprovalRequest | undefined;
  /** The files as the gates left them. */
  treeAfter?: string | undefined;
  /** By gate id, those that this run took. */
  baselines?: Record<string, unknown> | undefined;
  /** The reviewer's provider failed, which is no verdict. */
  failure?: ProviderFailure | undefined;
}

export interface Claim {
  evidence: string;
  /**
   * Where the claim stands among the tool calls of the model's response. `early`: more calls follow it.
   * `afterWork`: it is last, and an earlier call may have changed files. `last`: it is last, and no such call came before it.
   */
  place: "early" | "afterWork" | "last";
}

export type Objection = "notLast" | "workSkipped" | "noEvidence" | "openItems";

/** The user is asked once, for all that the gates want approved. */
export function joinApprovals(requests: ApprovalRequest[]): ApprovalRequest | undefined {
  if (!requests.length) return undefined;
  return {
    reason: requests.map(({ reason }) => reason).join("; "),
    details: requests.map(({ details }) => details).join("\n"),
    keys: requests.flatMap(({ keys }) => keys),
  };
}

const MAX_REFUSALS = 8;

/** Why a claim is refused before any gate runs. */
export function findObjection({ loop }: StepContext, goal: Goal, { evidence, place }: Claim): Objection | undefined {
  if (place === "early") return "notLast";
  if (place === "afterWork" && inWrapUp(goal, loop)) return "workSkipped";
  if (!evidence.trim()) return "noEvidence";
  return openItems(goal).length ? "openItems" : undefined;
}

function explainObjection(objection: Objection, goal: Goal): string {
  const open = openItems(goal).map((item) => item.id);
  return {
    notLast: "it was not the last tool call",
    workSkipped: "the work beside it was not run",
    noEvidence: "it gave no evidence",
    openItems: `the checklist is open at ${listSome(open, 5)}`,
  }[objection];
}

/** A gate with no result has not passed, so a gate that nothing ran, or that this release does not know, refuses. */
function findRefusalReason(context: StepContext, goal: Goal, claim: Claim, verdict: Verdict): string | undefined {
  const objection = findObjection(context, goal, claim);
  const unpassed = gateIds(goal.gates).find((id) => verdict.results[id]?.passed !== true);
  if (verdict.refusal !== undefined) return verdict.refusal;
  if (objection) return explainObjection(objection, goal);
  return unpassed === undefined ? undefined : `the gate "${unpassed}" gave no pass`;
}

const toGateRun = ({ proof, results, openTasks, snapshot, head }: Verdict): GateRun => ({
  proof,
  results,
  openTasks,
  snapshot,
  head,
});

const countProgress = ({ loop }: StepContext, goal: Goal, verdict: Verdict): StallCounters =>
  improves(goal, verdict) ? NO_STALL : loop.stall;

/** The gates were run without a claim. Whatever they found, that neither completes the goal nor counts as a refusal. */
export function settleRun(context: StepContext, goal: Goal, verdict: Verdict): Decision {
  const ran: GoalEvent = { type: "run", ...toGateRun(verdict), baselines: verdict.baselines };
  if (verdict.stop) return { events: [ran, stop(verdict.stop.status, "gate", verdict.stop.reason)], loop: LAST_WORD };
  return { events: [ran], loop: { stall: countProgress(context, goal, verdict) } };
}

/** A claim completes the goal, stops it for approval, or is refused. Too many refusals in a row stall the goal. */
export function settleClaim(context: StepContext, goal: Goal, claim: Claim, verdict: Verdict): Decision {
  if (verdict.failure) {
    if (!isRunning(goal)) return {};
    const outage = backOff(context, verdict.failure, "reviewer");
    return { ...outage, loop: { ...outage.loop, ...LAST_WORD } };
  }
  const reason = findRefusalReason(context, goal, claim, verdict);
  const { approval: request, treeAfter } = verdict;
  if (reason === undefined && request)
    return {
      events: [
        { type: "askApproval", evidence: claim.evidence, request, treeAfter, ...toGateRun(verdict) },
        stop("blocked", "gate", request.reason),
      ],
      loop: isRunning(goal) ? SUMMARY : {},
    };
  if (reason === undefined)
    return {
      events: [{ type: "complete", evidence: claim.evidence, ...toGateRun(verdict) }],
      loop: isRunning(goal) ? SUMMARY : {},
    };

  const refuse: GoalEvent = { type: "refuse", reason, ...toGateRun(verdict) };
  if (!isRunning(goal)) return { events: [refuse] };
  if (verdict.stop)
    return { events: [refuse, stop(verdict.stop.status, "gate", verdict.stop.reason)], loop: LAST_WORD };
  const stall = countProgress(context, goal, verdict);
  const refusals = verdict.isReminder ? stall.refusals : stall.refusals + 1;
  if (refusals >= MAX_REFUSALS) {
    const why = `${MAX_REFUSALS} claims were refused with no progress between them, the last because ${reason}`;
    return { events: [refuse, stop("stalled", "gate", why)], loop: LAST_WORD };
  }
  // If every gate gave its answer, the reviewer's provider is up again.
  const outages = gateIds(goal.gates).every((id) => id in verdict.results) ? {} : context.loop.outages;
  return { events: [refuse], loop: { stall: { ...stall, refusals }, outages } };
}

/** The user agrees. That completes the goal only if all else is as it was judged. `tree` holds the present files. */
export function settleApproval({ policy }: StepContext, goal: Goal, tree: string | undefined): Decision {
  if (!goal.pendingApproval) return { refusal: "Nothing is waiting for approval." };
  const { evidence, request, run, treeAfter, isOutdated } = goal.pendingApproval;
  const approve: GoalEvent = { type: "approve", keys: request.keys };
  const judgedTree = goal.snapshots[run.snapshot ?? -1]?.tree;
  const isSameFiles = tree !== undefined && (tree === judgedTree || tree === treeAfter);
  const hasNewGates = Object.keys(changedGates(goal.gates, withFlags(goal, policy.flags).gates)).length > 0;
  const stands = isSameFiles && !isOutdated && !hasNewGates && !openItems(goal).length;
  return { events: stands ? [approve, { type: "complete", evidence, ...run }] : [approve] };
}
