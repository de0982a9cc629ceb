// The gate's rules for a single test: what kind of change it has had, what that needs, and whether it shows the change.
import type { Comparison, Problem, TestProblem } from "../../../testing/compare/compare.ts";
import type { TestOutcome } from "../../../testing/compare/outcomes.ts";
import type { TestResult } from "../../../testing/results.ts";
import type { TestsClaim } from "../claim.ts";
import type { OldSourceFailure, TestChangeKind, TestsConfig } from "../stored.ts";
import { type ExistingTest, isOriginalUnbroken, passedAtBaseline } from "./existing-tests.ts";

/** An existing test is missing from the final run, or skipped in it. That makes it a changed test, and no failure. */
export function isGone(problem: Problem): problem is TestProblem {
  return problem.kind === "missing" || (problem.kind === "skipped" && problem.before !== undefined);
}

/**
 * The command fails although no test does, as with a linter after the tests. The light policy holds that against the
 * change only if the command succeeded at the start, or if `noWorse` is off because that run had the agent's packages.
 */
export function isOldCommandFailure({ kind }: Problem, { config, baseline }: TestsClaim): boolean {
  return kind === "exitCode" && config.isLight === true && config.noWorse && baseline.exitCode !== 0;
}

/** Any problem of the final run but a test that is gone refuses the claim, whatever is declared. */
export const hasFinalRunFailed = ({ problems }: Comparison): boolean => !problems.every(isGone);

/**
 * `onOldSource` is the outcome, without the change, of the test that passes in this one's place. It is undefined if
 * no test does.
 *
 *   removed    nothing passes in its place
 *   moved      its original version still passes, and only its name or file is new
 *   rewritten  its original version no longer passes, and its new version fails without the change
 *   weakened   its original version no longer passes, and its new version may check less
 */
export function classifyChange(test: ExistingTest, onOldSource: TestOutcome | undefined): TestChangeKind {
  if (!onOldSource || test.isExcluded) return "removed";
  if (isOriginalUnbroken(test)) return "moved";
  // An inline test cannot be swapped, so that its original version did not run says nothing.
  const isKnownToBeBroken = test.original === "fails" || !test.expected.isInline;
  return passedAtBaseline(test) && isKnownToBeBroken && onOldSource === "failed" ? "rewritten" : "weakened";
}

export function needsDeclaration(test: ExistingTest, kind: TestChangeKind): boolean {
  return kind !== "moved" && !test.isExcluded;
}

export function needsApproval(test: ExistingTest, kind: TestChangeKind, config: TestsConfig): boolean {
  if (config.isLight) return false;
  if (kind === "rewritten" && config.mayChange) return false;
  return needsDeclaration(test, kind);
}

/**
 * What became of the edits to a test's file, fixtures and helpers when the old tests ran. They were `undone` by the
 * swap, or `kept` because their file is excluded.
 */
export type EditsInOldRun = "none" | "undone" | "kept";

/** A test that failed at the baseline shows the change by passing now, unless an edit may have made it pass. */
function isFixedBySource(test: ExistingTest, edits: EditsInOldRun, onOldSource: TestOutcome): boolean {
  if (edits !== "undone") return edits === "none";
  // Its original version must pass, and its edited version must not have been emptied.
  return test.original === "passes" && onOldSource !== "passed" && onOldSource !== "skipped";
}

/** How a test that passes now did without the change, if that shows the change. A new test has no `existing`. */
export function findHowShown(
  test: TestResult,
  existing: ExistingTest | undefined,
  edits: EditsInOldRun,
  onOldSource: TestOutcome,
): OldSourceFailure | undefined {
  const isOriginalBroken =
    existing?.original === "fails" || (existing?.original === "did not run" && !existing.isExcluded);
  if (existing?.atBaseline?.status === "failed") {
    if (!isOriginalBroken && isFixedBySource(existing, edits, onOldSource)) return "failed";
    // The old source has the old text of an inline test, so its failure there says nothing about the new text.
    if (test.isInline) return undefined;
  }
  if (onOldSource === "failed") return "failed";
  // An unchanged test that merely shares its file with a new import shows nothing.
  const isNewOrChanged = !existing?.atBaseline || isOriginalBroken;
  return onOldSource === "did not load" && isNewOrChanged ? "did not load" : undefined;
}
