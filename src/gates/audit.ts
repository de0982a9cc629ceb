// An independent reviewer agrees. An error or a missing verdict never approves.
import { truncateHead } from "@earendil-works/pi-coding-agent";
import * as words from "../prompts/audit.ts";
import { REFUSALS } from "../prompts/replies.ts";
import { cut, oneLine } from "../text.ts";
import type { Gate } from "./gate.ts";
import { git } from "./git.ts";

const MAX_FINDINGS_CHARS = 4000;

function bounded(text: string, maxLines: number): string {
  const { content, truncated } = truncateHead(text, { maxLines, maxBytes: 20_000 });
  return truncated ? `${content}\n${words.CUT_SHORT}` : content;
}

/** The reviewer cannot run git, and a weakened test shows only in the diff. */
function diffSince(head: string | undefined, cwd: string): string | undefined {
  if (!head || !/^[0-9a-f]+$/.test(head)) return undefined;
  const diff = (...options: string[]): string | undefined =>
    git(cwd, "diff", "--no-ext-diff", "--no-textconv", "--no-color", "--relative", ...options, head, "--");
  const tracked = diff("--name-status");
  if (tracked === undefined) return undefined;
  const untracked = git(cwd, "ls-files", "--others", "--exclude-standard")?.replace(/^(?=.)/gm, "A\t") ?? "";
  // These are the tags of assume-unchanged and skip-worktree, either of which keeps a change out of the diff.
  const unwatched = git(cwd, "ls-files", "-v")?.match(/(?<=^[a-zS] ).*/gm) ?? [];
  const names = tracked + untracked + unwatched.map(words.unwatched).join("\n");
  return `${bounded(names, 300)}\n${bounded(diff() ?? "", 500)}`.trim();
}

export const reviewerAgrees: Gate = async (claim) => {
  const { goal, evidence, ctx } = claim;
  const review = await claim.review(
    claim,
    words.reviewRequest(goal, evidence, claim.proof, diffSince(goal.head, ctx.cwd)),
  );
  if ("failure" in review)
    return { failure: { ...review.failure, message: `the reviewer failed: ${review.failure.message}` } };
  const { model, verdict } = review;
  if (!verdict && !claim.hasBudget())
    return { refusal: { reason: "the limits left no room for the audit", explanation: REFUSALS.noRoomForAudit } };
  const findings = cut(verdict?.findings?.trim() ?? "", MAX_FINDINGS_CHARS);
  const proof = { audit: { model, approved: verdict?.approved === true, findings } };
  if (verdict?.approved) return { proof };
  if (!verdict) return { proof, refusal: { reason: "the reviewer gave no verdict", explanation: REFUSALS.noVerdict } };
  const reason = `the reviewer disagreed${findings && `: ${oneLine(findings, 400)}`}`;
  return { proof, refusal: { reason, explanation: REFUSALS.audit(findings) } };
};
