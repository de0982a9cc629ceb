// What became of each existing test that the final run does not have as it was. Everything here is pure.
import type { Comparison, Problem } from "../../../testing/compare/compare.ts";
import type { TestOutcome } from "../../../testing/compare/outcomes.ts";
import {
  extractTitle,
  formatName,
  isTest,
  listPassed,
  matchLocations,
  type ReportEntry,
  type TestResult,
} from "../../../testing/results.ts";
import type { TestsClaim } from "../claim.ts";
import type { TestChangeKind } from "../stored.ts";
import { type ExistingTest, isOriginalUnbroken } from "./existing-tests.ts";
import { classifyChange } from "./rules.ts";
import { indexByLines, indexSuccessors } from "./successors.ts";

export interface TestChange {
  test: ExistingTest;
  kind: TestChangeKind;
  /** The test that passes in its place, which may be its own edited version. */
  successor: TestResult | undefined;
  /** The outcome of the successor without the change. */
  onOldSource: TestOutcome | undefined;
  isSkipped: boolean;
  /** The agent's reason. It is undefined if the change is not declared. */
  reason: string | undefined;
}

/** Returns a lookup of the test that has taken the place of one whose name is gone from the final run. */
function createSuccessorFinder(
  { edits, declarations }: TestsClaim,
  final: Comparison,
): (test: ExistingTest) => TestResult | undefined {
  const passed = listPassed(final.run);
  const newTests = passed.filter((test) => !final.earlier.has(test));
  const findByEvidence = indexSuccessors(newTests, edits.text);
  return ({ expected, original }) => {
    const findDeclared = (): TestResult | undefined => declarations.findSuccessor(expected, passed, newTests);
    // A file that has never loaded is succeeded by any test that passes in it.
    if (!isTest(expected)) return passed.find(matchLocations([expected])) ?? findDeclared();
    return findDeclared() ?? (original === "passes" ? findByEvidence(expected) : undefined);
  };
}

/** Whether a test that the final run has, and passes, counts as the same test that it was. */
function isUnchanged({ edits }: TestsClaim, test: ExistingTest, current: TestResult): boolean {
  const { expected, atBaseline } = test;
  if (test.isExcluded) return true;
  if (!isOriginalUnbroken(test)) return test.mayFail && edits.listEditsAffecting(expected).length === 0;
  // A name that differed between the baseline run and the run of the old tests is computed, so it may differ again.
  const hasFixedName = atBaseline?.name === expected.name;
  return current.file === expected.file && (current.name === expected.name || !hasFixedName);
}

/** Names that differ only in their numbers are matched, but "case 7" need not be what has become of "case 1". */
function isOtherTest({ edits }: TestsClaim, test: ExistingTest, current: TestResult): boolean {
  const { expected, atBaseline, original } = test;
  const hasFixedName = atBaseline?.name === expected.name;
  if (original !== "passes" || !hasFixedName || extractTitle(expected) === extractTitle(current)) return false;
  const ownFiles = edits.findOwnFiles(expected);
  const hasLostLines = edits.text.lostLines.some(({ file }) => ownFiles.includes(file));
  return hasLostLines && !indexByLines([current], edits.text)(expected);
}

/** A lost line of a source file's test section that is in no one test. The file stands for the tests that it may affect. */
function listEditedSections({ edits, declarations }: TestsClaim): TestChange[] {
  return [...edits.inline.sections].map(([file, tests]) => {
    const expected: TestResult = { file, name: "", status: "passed", isInline: true };
    const isExcluded = edits.isExcluded(expected);
    const reasons = [expected, ...tests].map((test) => declarations.findReason(test, false));
    return {
      test: { expected, atBaseline: expected, original: "fails", mayFail: false, isExcluded },
      kind: "weakened",
      successor: expected,
      onOldSource: undefined,
      isSkipped: false,
      reason: reasons.find((reason) => reason !== undefined),
    };
  });
}

export function findTestChanges(
  claim: TestsClaim,
  existingTests: ExistingTest[],
  final: Comparison,
  getOutcomeOnOldSource: (test: TestResult) => TestOutcome,
): TestChange[] {
  const matches = new Map<ReportEntry, TestResult>(
    [...final.earlier].map(([current, expected]) => [expected, current]),
  );
  const findSuccessor = createSuccessorFinder(claim, final);
  const isUnderSuiteError = matchLocations(final.run.suiteErrors);
  const isUnderRefusedError = matchLocations(
    final.problems.flatMap(({ kind, test }) => (kind === "suiteError" ? test : [])),
  );

  const changes: TestChange[] = [];
  for (const test of existingTests) {
    const { expected } = test;
    let match = matches.get(expected);
    if (match?.status === "passed" && isOtherTest(claim, test, match)) match = undefined;
    // A test that was skipped may go. A failure is not a change, and nor is a suite error that hides the test.
    if (expected.status === "skipped" || match?.status === "failed") continue;
    const isHidden = test.mayFail ? isUnderSuiteError : isUnderRefusedError;
    if (!match && isHidden(expected)) continue;

    const isSkipped = match?.status === "skipped";
    const successor = isSkipped ? undefined : (match ?? findSuccessor(test));
    const isSameTest = match !== undefined || !isTest(expected);
    if (successor && isSameTest && isUnchanged(claim, test, successor)) continue;

    // A test whose name is gone, and whose original version never ran, is not known to have merely moved.
    const isUnverified = test.original === "blockedByOtherFile" && !match;
    const onOldSource = successor ? getOutcomeOnOldSource(successor) : undefined;
    const kind = classifyChange(isUnverified ? { ...test, original: "did not run" } : test, onOldSource);
    const reason = claim.declarations.findReason(expected, successor !== undefined);
    changes.push({ test, kind, successor, onOldSource, isSkipped, reason });
  }
  return [...changes, ...listEditedSections(claim)];
}

/** For a test whose name is gone, the names that may be its new one: those in its file, or in new files if that is gone. */
export function listNewNamesBeside(
  { changes, edits }: TestsClaim,
  change: TestChange,
  newTests: TestResult[],
): string[] {
  if (change.kind !== "removed" || change.isSkipped) return [];
  const { file } = change.test.expected;
  const isFileGone = changes.edited.includes(file) && !changes.files.has(file);
  const beside = newTests.filter((test) => test.name && (isFileGone ? edits.isNewFile(test.file) : test.file === file));
  return beside.map((test) => (isFileGone ? formatName(test) : test.name));
}

function toProblem({ test: { expected, original }, successor, isSkipped }: TestChange): Problem {
  const hasFailedInRun = original === "fails" && expected.message !== undefined;
  if (hasFailedInRun) return { kind: isTest(expected) ? "failed" : "suiteError", test: expected };
  if (successor) return { kind: original === "fails" ? "edited" : "notRun", test: expected };
  return { kind: isSkipped ? "skipped" : "missing", test: expected };
}

/** The changes as a refusal lists them. Any errors that kept their original versions from running come first. */
export function listChangesAsProblems(changes: TestChange[], oldTests: Comparison | undefined): Problem[] {
  const problems = changes.map(toProblem);
  if (!oldTests || !changes.some(({ test }) => test.original === "did not run")) return problems;
  const causes = oldTests.problems
    .filter(({ kind }) => kind === "suiteError" || kind === "noTests")
    .map(({ test }): Problem => {
      const message = test?.message || oldTests.run.output;
      return { kind: "suiteError", test: { file: "", name: "", ...test, status: "suiteError", message } };
    });
  return [...causes, ...problems];
}
