import type { Gates } from "../goal/state.ts";
import { REFUSALS } from "../prompts/replies.ts";
import { checksPass } from "./check.ts";
import { checklistDone } from "./checklist.ts";
import type { Claim, Gate, Ruling } from "./gate.ts";

/** Few goals use these two, so their code loads when such a goal starts. */
export async function loadGates({ protect, audit }: Gates): Promise<void> {
  if (protect.length) await import("./protect.ts");
  if (audit) await import("./audit.ts");
}

const filesUnchanged: Gate = async (claim) =>
  claim.goal.gates.protect.length ? (await import("./protect.ts")).filesUnchanged(claim) : {};
const reviewerAgrees: Gate = async (claim) =>
  claim.goal.gates.audit ? (await import("./audit.ts")).reviewerAgrees(claim) : {};

/** A check runs the agent's code, which could rewrite a protected file. */
const filesStillUnchanged: Gate = (claim) => (claim.proof.checks ? filesUnchanged(claim) : {});

const GATES: Gate[] = [checklistDone, filesUnchanged, checksPass, filesStillUnchanged, reviewerAgrees];

/** Run the gates in order, up to the first that does not pass. A gate that throws refuses. */
export async function judge(claim: Omit<Claim, "proof">): Promise<Ruling> {
  let proof = {};
  try {
    for (const gate of GATES) {
      const finding = await gate({ ...claim, proof });
      proof = { ...proof, ...finding.proof };
      if (finding.refusal || finding.failure) return { ...finding, proof };
    }
    return { proof };
  } catch (error) {
    const cause = (error as Error).message;
    return { proof, refusal: { reason: `a gate could not run: ${cause}`, explanation: REFUSALS.unverifiable(cause) } };
  }
}
