// The rules of the gate. A claim is judged by up to three runs, beside the opening run:
//
//   original   the test side of the start, on the agent's source
//   without    the agent's test side, on the starting source
//   last       all as the agent left it, in which every test must pass
import type { Fate } from "../../testing/compare/cut-short.ts";
import type { Problem } from "../../testing/compare/runs.ts";
import type { TestResult } from "../../testing/results.ts";
import type { Kind, Terms, Without } from "./stored.ts";

export interface OldTest {
  /** What the last run is expected to give for it. A `broken` one stands for the tests of a file that did not load. */
  test: TestResult;
  /** Undefined if the opening run did not reach it. */
  atStart: TestResult | undefined;
  /** Its original form, on the agent's source. One that was `hindered` was only kept from running by another file. */
  original: "passes" | "fails" | "did not run" | "hindered";
  /** It failed at the start, and --tests-no-worse lets it go on failing. */
  mayFail: boolean;
  isFreed: boolean;
}

/** Any other problem of the last run refuses the claim. These make a changed test. */
export const isGone = (problem: Problem): problem is Problem & { test: TestResult } =>
  problem.kind === "missing" || (problem.kind === "skipped" && problem.before !== undefined);

/** `newForm` is what the run without the change says of the test that passes in its place, if one does. */
export function kindOf({ original, atStart, isFreed, test }: OldTest, newForm: Fate | undefined): Kind {
  if (!newForm || isFreed) return "removed";
  if (original === "passes" || original === "hindered") return "moved";
  const isKnownToFail = original === "fails" || !test.isInline;
  return atStart?.status === "passed" && isKnownToFail && newForm === "failed" ? "rewritten" : "weakened";
}

export const needsDeclaration = ({ isFreed }: OldTest, kind: Kind): boolean => kind !== "moved" && !isFreed;

export const needsApproval = (old: OldTest, kind: Kind, { mayChange }: Terms): boolean =>
  needsDeclaration(old, kind) && !(kind === "rewritten" && mayChange);

/**
 * How a test that passes now shows the change, if it does. `edits` are the edits to its file, fixtures and helpers:
 * `undone` if the original run was without them.
 */
export function howShown(
  test: TestResult,
  old: OldTest | undefined,
  edits: "none" | "undone" | "kept",
  without: Fate,
): Without | undefined {
  const isChanged = old?.original === "fails" || (old?.original === "did not run" && !old.isFreed);
  if (old?.atStart?.status === "failed") {
    const mayBeHollow = without === "passed" || without === "skipped" || old.original !== "passes";
    if (!isChanged && (edits === "none" || (edits === "undone" && !mayBeHollow))) return "failed";
    // The starting source has the old text of a test that is inside it.
    if (test.isInline) return undefined;
  }
  if (without === "failed") return "failed";
  // An old test that merely stands beside a new import shows nothing.
  return without === "did not load" && (!old?.atStart || isChanged) ? "did not load" : undefined;
}
