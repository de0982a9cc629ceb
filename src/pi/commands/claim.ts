// A claim, from the update_goal call through the gates to the core.
import { firstRefusal, judgementOf, type Rulings, runGates, type SharedTrial } from "../../gates/judge.ts";
import { type Claim, objectionTo } from "../../goal/claim.ts";
import { hasBudget } from "../../goal/limits.ts";
import type { Goal } from "../../goal/state.ts";
import * as say from "../../prompts/replies.ts";
import { runInShell } from "./shell.ts";
import { reviewerCode } from "./terms.ts";
import { allow, type Call, make, type Reply } from "./tool-call.ts";

function trialFor(call: Call, goal: Goal, evidence: string): SharedTrial {
  const { driver, signal } = call;
  const mayStillSpend = (): boolean => hasBudget(driver.goal ?? goal, Date.now());
  return {
    goal,
    evidence,
    cwd: driver.cwd,
    ownFiles: driver.receipts.paths,
    files: undefined,
    signal,
    shell: (command) => runInShell(call, command),
    review: async (model, findings, earlier) =>
      (await reviewerCode()).review(call, { goal, evidence, model, findings, earlier, hasBudget: mayStillSpend }),
    hasBudget: mayStillSpend,
  };
}

export async function claimCompletion(call: Call, evidence: string): Promise<Reply> {
  const { driver, signal, turn } = call;
  if (driver.goal?.status === "complete") return { text: say.denied("alreadyComplete", driver.goal) };
  allow(driver, "claim");
  const { context } = driver;
  const goal = driver.goal as Goal;
  const claim: Claim = { evidence, place: turn?.place ?? "early" };
  const objection = objectionTo(context, goal, claim);
  const rulings: Rulings = objection ? new Map() : await runGates(trialFor(call, goal, evidence));
  if (signal?.aborted) throw new Error(say.CANCELLED);
  const judgement = judgementOf(rulings);
  const judged = make(driver, { type: "claim", ...claim, revision: context.branch.revision, judgement });
  if (judged.status === "complete" || judgement.failure)
    return { text: say.outcome(judged, Date.now()), isError: judged.status !== "complete" };
  const why = objection ? say.objected(objection, goal) : (firstRefusal(rulings)?.explanation ?? "");
  return { text: say.refused(why, judged, Date.now()), isError: true, refused: true };
}
