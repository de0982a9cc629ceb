// Comparing a run with the results that were expected of it. Everything here is pure.
import {
  collectLocations,
  hasFailures,
  listEntries,
  matchLocations,
  type ReportEntry,
  type SuiteError,
  type TestResult,
  type TestResults,
  type TestRun,
} from "../results.ts";
import { matchTests, type TestFilesState } from "./match.ts";

/** `before` is the result that was expected of the test. It is undefined for a new test. */
export interface TestProblem {
  kind: "failed" | "suiteError" | "skipped" | "missing" | "edited" | "notRun";
  test: ReportEntry;
  before?: ReportEntry | undefined;
}

/** No test ran, or the command failed although no test did. */
interface RunProblem {
  kind: "noTests" | "exitCode";
  test?: undefined;
  before?: undefined;
}

export type Problem = TestProblem | RunProblem;

export interface Expectation {
  /** The results of an earlier run. Every test of it must still be there. */
  expected: TestResults;
  testFiles: TestFilesState;
  /** What failed in the earlier run may still fail. */
  noWorse: boolean;
  /** A new test may be skipped, but not by a file for which this is true. */
  isSource?(path: string): boolean;
  /** The entry is left for a later run to judge. */
  isDeferred?(entry: ReportEntry, isNew: boolean): boolean;
}

export interface Comparison {
  run: TestRun;
  problems: Problem[];
  /** For each test of the run that was expected, its expected result. */
  earlier: Map<TestResult, TestResult>;
  /** The tests that were expected to run, and that the run lacks. */
  absent: TestResult[];
  /** The results of the run that were not deferred. */
  judged: TestResults;
  /** The tests that failed in only one of two runs, or that passed when their runner tried them again. */
  flaky: TestResult[];
}

export function compareRun(run: TestRun, expectation: Expectation): Comparison {
  const { expected, testFiles, noWorse, isSource, isDeferred } = expectation;
  const { earlier, missing } = matchTests(expected.tests, run.tests, testFiles);
  const judged: TestResults = {
    tests: run.tests.filter((test) => !isDeferred?.(test, !earlier.has(test))),
    suiteErrors: run.suiteErrors.filter((error) => !isDeferred?.(error, true)),
  };

  const hadSuiteError = matchLocations(expected.suiteErrors);
  function isAllowed(test: TestResult, before: TestResult | undefined): boolean {
    if (test.status === "passed") return true;
    if (test.status === "skipped") {
      if (before) return before.status === "skipped";
      return !(test.skippedBy && isSource?.(test.skippedBy));
    }
    if (!noWorse) return false;
    // A test that the earlier run could not reach counts as having failed there.
    return before ? before.status === "failed" : testFiles === "same" && hadSuiteError(test);
  }
  const isAllowedError = (error: SuiteError): boolean =>
    noWorse && expected.suiteErrors.some(({ file }) => file === error.file);

  const refusedErrors = judged.suiteErrors.filter((error) => !isAllowedError(error));
  const problems = refusedErrors.map((error): Problem => ({ kind: "suiteError", test: error }));
  for (const test of judged.tests) {
    const before = earlier.get(test);
    if (!isAllowed(test, before))
      problems.push({ kind: test.status === "failed" ? "failed" : "skipped", test, before });
  }

  // A file that did not load in the earlier run must have tests now.
  const absent = missing.filter(({ status }) => status !== "skipped");
  const reached = collectLocations(listEntries(run).filter(({ status }) => status !== "skipped"));
  const stillUnreached = expected.suiteErrors.filter(({ file }) => !reached.has(file));
  // A test is not also called missing when a suite error explains that.
  const isExplained = matchLocations(refusedErrors);
  for (const test of [...absent, ...stillUnreached]) {
    if (!isExplained(test) && !isDeferred?.(test, false)) problems.push({ kind: "missing", test, before: test });
  }

  const hasAnyTestRun = run.tests.some(({ status }) => status !== "skipped");
  if (!hasAnyTestRun && refusedErrors.length === 0) problems.push({ kind: "noTests" });
  else if (run.exitCode !== 0 && !hasFailures(run)) problems.push({ kind: "exitCode" });
  return { run, problems, earlier, absent, judged, flaky: run.tests.filter(({ isFlaky }) => isFlaky) };
}
