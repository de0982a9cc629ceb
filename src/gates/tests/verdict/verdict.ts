// From the results of a claim's runs to its verdict. Everything here is pure. judge.ts says what each run is.
import type { ApprovalRequest } from "../../../goal/state.ts";
import type { Comparison, Problem } from "../../../testing/compare/compare.ts";
import { matchTests } from "../../../testing/compare/match.ts";
import { findMentionedFiles } from "../../../testing/compare/outcomes.ts";
import { makeRelative } from "../../../testing/project.ts";
import {
  isTest,
  listPassed,
  matchLocations,
  reportsNothing,
  type TestResult,
  type TestRun,
} from "../../../testing/results.ts";
import { findChangeKind } from "../changes/change-kind.ts";
import type { SortedChanges } from "../changes/changes.ts";
import type { LostLines } from "../changes/lost-lines.ts";
import { listSwapped, type TestsClaim } from "../claim.ts";
import { lacksCoverage } from "../runs/plan.ts";
import type { ChangedEntry, ChangeKind, NeverRanEntry } from "../stored.ts";
import { listForApproval, type PendingChange } from "../wording/approval.ts";
import { findTestChanges, listChangesAsProblems, listNewNamesBeside } from "./changed-tests.ts";
import type { ExistingTest } from "./existing-tests.ts";
import { findNeverRan } from "./never-ran.ts";
import { hasFinalRunFailed, isGone, isOldCommandFailure, needsDeclaration } from "./rules.ts";
import {
  explainNotShown,
  findShowingTests,
  type NotShown,
  readOldSourceRun,
  type ShowingTest,
  type TracedTest,
} from "./shown.ts";

/** The deciding run, and what was found. Each of `problems`, `undeclared` and `notShown` refuses the claim. */
export interface TestsVerdict extends Comparison {
  /** The changed tests that lack a declaration. Any errors that kept them from running come first. */
  undeclared?: Problem[];
  /** The edited files that may have changed those tests. */
  editedFiles?: string[];
  /** If an undeclared test's name is gone, the new tests in its file. */
  newNames?: string[];
  notShown?: NotShown | undefined;
  /** The declared names that fit no existing test. */
  unknownNames?: string[];
  /** If a run on swapped files refused the claim, the files to blame, by their paths from the working directory. */
  swappedFiles?: string[];

  changed?: ChangedEntry[];
  awaitingApproval?: PendingChange[];
  approval?: ApprovalRequest | undefined;
  fixed?: TestResult[];
  added?: TestResult[];
  shownBy?: ShowingTest[];
  touched?: ChangeKind;
  lostLines?: LostLines[];
  /** The new tests that never ran. One that is neither declared nor excused refuses the claim. */
  neverRan?: NeverRanEntry[];
  widerCommand?: string | undefined;
  /** What the model is told besides the results. */
  notes?: string[];
  /** No work has been done yet, so it is nobody's fault that no test shows a change. */
  isBaseline?: boolean;
}

export interface ClaimRuns {
  oldTests: Comparison | undefined;
  oldSource: TestRun | undefined;
  final: Comparison;
}

/** How many undeclared changes are traced to their files. */
const MAX_TRACED_CHANGES = 100;

function refuseSwappedRun(claim: TestsClaim, comparison: Comparison, problems: Problem[]): TestsVerdict | undefined {
  if (problems.length === 0) return undefined;
  const config = listSwapped(claim, "config");
  const suspects = config.length ? config : claim.changes.toSwap;
  return {
    ...comparison,
    problems,
    swappedFiles: suspects.map((path) => makeRelative(claim.baseline.project.cwd, path)),
  };
}

/** Refuses at once if the run fails for a reason that lies in no test, since no declaration could cover that. */
export function judgeOldTestsRun(claim: TestsClaim, oldTests: Comparison): TestsVerdict | undefined {
  if (claim.changes.toSwap.length === 0) return undefined;
  const { run, problems } = oldTests;
  if (reportsNothing(run)) {
    // If the errors name a file, the old tests no longer build, and the agent may declare them.
    const isBuildFailure = run.exitCode !== 0 && findMentionedFiles(run, claim.baseline.project.files).length > 0;
    return isBuildFailure ? undefined : refuseSwappedRun(claim, oldTests, problems);
  }
  // The old tests need not cover new code. The final run, or the run under the old config, judges the coverage.
  if (lacksCoverage(run)) return undefined;
  const unexplained = problems.filter((problem) => problem.kind === "exitCode" && !isOldCommandFailure(problem, claim));
  return refuseSwappedRun(claim, oldTests, unexplained);
}

/** Refuses if the old config shows a lack of coverage, or a failing new test that the agent's config does not run. */
export function judgeOldConfigRun(
  claim: TestsClaim,
  oldConfig: Comparison,
  oldTestsRun: TestRun,
  finalRun: TestRun,
): TestsVerdict | undefined {
  const { earlier: inFinalRun } = matchTests(finalRun.tests, oldConfig.run.tests, "same");
  function isHiddenFailure({ test, before }: Problem): boolean {
    if (test?.status !== "failed" || before) return false;
    const finalResult = inFinalRun.get(test);
    return !finalResult || finalResult.status === "skipped";
  }
  const judgesCoverage = lacksCoverage(oldTestsRun);
  const problems = oldConfig.problems.filter((problem) =>
    judgesCoverage ? !isGone(problem) : isHiddenFailure(problem),
  );
  return refuseSwappedRun(claim, oldConfig, problems);
}

/** Sorts out the passing tests that failed or did not load at the baseline, and those that are new. */
function findFixedAndAdded(claim: TestsClaim, passed: TracedTest[]): { fixed: TracedTest[]; added: TracedTest[] } {
  const hadSuiteError = matchLocations(claim.baseline.results.suiteErrors);
  function isFixed({ test, existing }: TracedTest): boolean {
    if (!existing || existing.original === "fails") return false;
    if (existing.atBaseline) return existing.atBaseline.status === "failed";
    return !test.isInline && hadSuiteError(test);
  }
  return {
    fixed: passed.filter(isFixed),
    added: passed.filter((traced) => !traced.existing?.atBaseline && !isFixed(traced)),
  };
}

export function judgeRuns(
  claim: TestsClaim,
  sorted: SortedChanges,
  existingTests: ExistingTest[],
  { oldTests, oldSource, final }: ClaimRuns,
): TestsVerdict {
  const { config, baseline, edits, declarations } = claim;
  const existingByExpected = new Map(existingTests.map((test) => [test.expected, test]));
  function findExisting(test: TestResult): ExistingTest | undefined {
    const expected = final.earlier.get(test);
    return expected ? existingByExpected.get(expected) : undefined;
  }
  const getOutcomeOnOldSource = readOldSourceRun(claim, sorted, { oldSource, final: final.run }, findExisting);

  // Does the final run pass?
  const hasFailed = hasFinalRunFailed(final);
  const isExcludedAndGone = (problem: Problem): boolean => isGone(problem) && edits.isExcluded(problem.test);
  const problems = hasFailed ? final.problems.filter((problem) => !isExcludedAndGone(problem)) : [];

  // Is every change to an existing test declared?
  let testChanges = findTestChanges(claim, existingTests, final, getOutcomeOnOldSource);
  // Beside a failure, a test that is missing may only have been kept from running.
  if (hasFailed) testChanges = testChanges.filter(({ test, successor }) => successor || test.original === "fails");
  const undeclared = testChanges.filter(
    ({ test, kind, reason }) => needsDeclaration(test, kind) && reason === undefined,
  );
  const editedFiles = undeclared
    .slice(0, MAX_TRACED_CHANGES)
    .flatMap(({ test }) => edits.listFilesToReview(test.expected));

  // Has every new test run? After a failure, that cannot be told.
  const facts = { baseline, changes: claim.changes, text: edits.text };
  const neverRan = hasFailed ? [] : findNeverRan(facts, final.run, (test) => !final.earlier.has(test), claim.declared);

  // Does a test show the change?
  const flaky = [...(oldTests?.flaky ?? []), ...final.flaky];
  const passed = listPassed(final.run).map(
    (test): TracedTest => ({ test, existing: findExisting(test), onOldSource: getOutcomeOnOldSource(test) }),
  );
  const shownBy = findShowingTests(claim, sorted, passed, flaky);
  const lacksProof = config.prove === true && shownBy.length === 0 && !hasFailed && undeclared.length === 0;

  const { fixed, added } = findFixedAndAdded(claim, passed);
  const successors = new Set(testChanges.filter(({ test }) => isTest(test.expected)).map(({ successor }) => successor));
  const newTests = added.map(({ test }) => test).filter((test) => !successors.has(test));
  const surroundings = { oldTestsRun: oldTests?.run, newTests };
  const newNames = undeclared
    .slice(0, MAX_TRACED_CHANGES)
    .flatMap((change) => listNewNamesBeside(claim, change, newTests));
  const declarable = [...existingByExpected.keys(), ...testChanges.map(({ test }) => test.expected)];
  const mayBeMisspelled = (undeclared.length > 0 || lacksProof) && !neverRan.some(({ reason }) => reason);
  return {
    ...final,
    problems,
    undeclared: listChangesAsProblems(undeclared, oldTests),
    editedFiles: [...new Set(editedFiles)],
    newNames: [...new Set(newNames)],
    notShown: lacksProof ? explainNotShown(claim, sorted, { passed, added }, oldSource) : undefined,
    unknownNames: mayBeMisspelled ? declarations.listUnknownNames(declarable) : [],
    ...listForApproval(claim, testChanges, surroundings),
    flaky,
    fixed: fixed.map(({ test }) => test),
    added: newTests,
    shownBy,
    touched: findChangeKind(sorted),
    lostLines: edits.text.lostLines,
    neverRan,
    widerCommand: claim.widerCommand,
  };
}
