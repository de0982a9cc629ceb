// Under the light policy the agent may hand over a test that newly fails, if it says so and the user approves.
import type { Comparison } from "../../../testing/compare/compare.ts";
import { formatName } from "../../../testing/results.ts";
import { oneLine } from "../../../util/text.ts";
import type { TestsClaim } from "../claim.ts";
import { digestJson, type PendingChange } from "../wording/approval.ts";
import { isOldCommandFailure } from "./rules.ts";
import type { TestsVerdict } from "./verdict.ts";

/**
 * Takes the declared failures out of the final run's problems, and a failure of the command that is not new. Only a test
 * can be declared so, and no suite error.
 */
export function setAsideDeclaredFailures(
  claim: TestsClaim,
  final: Comparison,
): { final: Comparison; failing: PendingChange[] } {
  const { config, baseline, changes, edits, declarations } = claim;
  if (!config.isLight) return { final, failing: [] };
  const failing: PendingChange[] = [];
  const problems: Comparison["problems"] = [];
  for (const problem of final.problems) {
    if (isOldCommandFailure(problem, claim)) continue;
    const { test } = problem;
    const reason = test?.status === "failed" ? declarations.findReason(test, false) : undefined;
    if (!test || reason === undefined) {
      problems.push(problem);
      continue;
    }
    const files = edits.listFilesToReview(test);
    if (files.length === 0 && changes.added.includes(test.file)) files.push(test.file);
    const contents = files.map((path) => [path, changes.files.get(path)]);
    const key = digestJson([baseline.tree, test.file, test.name, "failing", contents]);
    let note = problem.before ? "it did not fail at the start" : "it is new";
    if (problem.before?.status === "failed") note = "a changed dependency or submodule may be the cause";
    failing.push({
      entry: { name: formatName(test), kind: "failing", reason: oneLine(reason, 500), note, key },
      files,
    });
  }
  return { final: { ...final, problems }, failing };
}

/** The failing tests come first among the changed ones. */
export function addDeclaredFailures(
  verdict: TestsVerdict,
  failing: PendingChange[],
  approvals: string[] = [],
): TestsVerdict {
  const awaiting = failing.filter(({ entry }) => !approvals.includes(entry.key ?? ""));
  return {
    ...verdict,
    changed: [...failing.map(({ entry }) => entry), ...(verdict.changed ?? [])],
    awaitingApproval: [...awaiting, ...(verdict.awaitingApproval ?? [])],
  };
}
