import { REFUSALS } from "../prompts/replies.ts";
import { checksPass } from "./check.ts";
import { checklistDone } from "./checklist.ts";
import type { Claim, Gate, Ruling } from "./gate.ts";
import { auditCode, protectCode } from "./on-demand.ts";

const filesUnchanged: Gate = async (claim) =>
  claim.goal.gates.protect.length ? (await protectCode()).filesUnchanged(claim) : {};
const reviewerAgrees: Gate = async (claim) => (claim.goal.gates.audit ? (await auditCode()).reviewerAgrees(claim) : {});
/** A check runs the agent's code, which could rewrite a protected file. */
const filesStillUnchanged: Gate = (claim) => (claim.proof.checks ? filesUnchanged(claim) : {});

const GATES: Gate[] = [checklistDone, filesUnchanged, checksPass, filesStillUnchanged, reviewerAgrees];

/** Run the gates in order, up to the first that does not pass. A gate that throws refuses. */
export async function judge(claim: Omit<Claim, "proof">): Promise<Ruling> {
  let proof = {};
  try {
    for (const gate of GATES) {
      const ruling = await gate({ ...claim, proof });
      proof = { ...proof, ...ruling.proof };
      if (ruling.refusal || ruling.failure) return { ...ruling, proof };
    }
    return { proof };
  } catch (error) {
    const cause = (error as Error).message;
    return { proof, refusal: { reason: `a gate could not run: ${cause}`, explanation: REFUSALS.unverifiable(cause) } };
  }
}
