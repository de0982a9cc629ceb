// What the engine does when it is asked to run the gates: take the checkout, run them, and tell the core what came of it.

import type { GateOutcomes } from "../../gates/judge.ts";
import type { AgentAction } from "../../goal/agent-actions.ts";
import { type Claim, findObjection, type Objection } from "../../goal/claim.ts";
import type { ProviderFailure } from "../../goal/outage.ts";
import type { Goal } from "../../goal/state.ts";
import { awaitsBaseline } from "../../goal/tool-use.ts";
import type { ItemsCommit } from "../commits/commits.ts";
import type { Workers } from "../effects.ts";
import { requireAllowed } from "../journal.ts";
import type { GateTools } from "./gate-runner.ts";

interface CheckedItems {
  ids: string[];
  /** What the agent wrote for their commit. */
  message?: string | undefined;
}

/** Why the gates are to run: to see where things stand, to commit the items just checked, or to judge a claim. */
export type GateRequest = { purpose: "check" } | ({ purpose: "item" } & CheckedItems) | ({ purpose: "claim" } & Claim);

export interface GateResults extends ItemsCommit {
  outcomes: GateOutcomes;
  /** A claim was refused for this before any gate ran. */
  objection?: Objection | undefined;
  /** The reviewer's provider failed, so a claim was neither passed nor refused. */
  failure?: ProviderFailure | undefined;
}

/** Hands an action of the agent's to the core. It throws `Denied` if the goal does not allow that. */
type Act = (action: AgentAction) => Promise<void>;

export function answerGateRequest(
  workers: Workers,
  request: GateRequest,
  tools: GateTools,
  act: Act,
): Promise<GateResults> {
  switch (request.purpose) {
    case "check":
      return check(workers, tools, act);
    case "item":
      return commitItems(workers, request, tools, act);
    case "claim":
      return judgeClaim(workers, { evidence: request.evidence, place: request.place }, tools, act);
  }
}

async function check(workers: Workers, tools: GateTools, act: Act): Promise<GateResults> {
  const { options, checkout, gates } = workers;
  requireAllowed(options.journal, "runGates");
  const { revision } = options.journal.context.branch;
  const { outcomes, verdict } = await checkout.use(() => gates.check(tools, revision), tools.signal);
  await act({ type: "runGates", revision, verdict });
  return { outcomes };
}

async function commitItems(
  workers: Workers,
  { ids, message }: CheckedItems,
  tools: GateTools,
  act: Act,
): Promise<GateResults> {
  const { options, checkout, commits } = workers;
  const { context, goal } = options.journal;
  const outcomes: GateOutcomes = new Map();
  if (!ids.length || !goal?.branch || goal.status !== "active") return { outcomes };
  if (awaitsBaseline(context)) return { outcomes, notCommitted: "the baseline has not been taken" };
  const result = await checkout.use(() => commits.commitItems(ids, message, tools), tools.signal);
  // A hook that hangs would do so for every item.
  const stop = result.refusal?.stop;
  if (stop) await act({ type: "block", reason: stop.reason });
  return { outcomes, ...result };
}

async function judgeClaim(workers: Workers, claim: Claim, tools: GateTools, act: Act): Promise<GateResults> {
  const { options, checkout, commits } = workers;
  requireAllowed(options.journal, "claim");
  const { context } = options.journal;
  const { revision } = context.branch;
  const objection = findObjection(context, context.branch.goal as Goal, claim);
  if (objection) {
    await act({ type: "claim", ...claim, revision, verdict: { proof: {}, results: {} } });
    return { outcomes: new Map(), objection };
  }
  const judge = () => commits.judgeClaim(tools, revision, claim.evidence);
  const { outcomes, verdict } = await checkout.use(judge, tools.signal);
  await act({ type: "claim", ...claim, revision, verdict });
  return { outcomes, failure: verdict.failure };
}
