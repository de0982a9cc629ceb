// The rules of the gate: what in a run refuses a claim, given what was expected of it. Nothing here has effects.

import { isFailure, isTest, type Run, type TestResult } from "../../suites/results.ts";
import { foldersAbove } from "../../workspace/paths.ts";
import { pair, pairRenamed } from "./pairing.ts";

export type Problem =
  | { kind: "failed" | "broken" | "skipped" | "missing" | "edited"; test: TestResult; before?: TestResult | undefined }
  | { kind: "no tests" | "exit code"; test?: undefined; before?: undefined };

export interface Rules {
  /** Whether the test files are the same as in the expected run, or as the agent has edited them. */
  files: "same" | "edited";
  noWorse: boolean;
  /** The user has said that this test may change or go. */
  isFreed(test: TestResult): boolean;
  isSource(path: string): boolean;
  /** The agent has written something else in this test's place. */
  isReplaced(test: TestResult): boolean;
  /** This test is judged in the next run, because what it needs may have been set aside. */
  isDeferred(test: TestResult, isNew: boolean): boolean;
}

export interface Comparison {
  run: Run;
  problems: Problem[];
  /** How many tests were expected to run and are not in the results. */
  absent: number;
  /** The results that were not deferred. */
  judged: TestResult[];
  fixed: TestResult[];
  added: TestResult[];
  replaced: TestResult[];
}

/** Tells whether a test is in the file or folder of one of these results. */
function coveredBy(results: TestResult[]): (test: TestResult) => boolean {
  const places = new Set(results.map(({ file }) => file));
  return ({ file }) => places.size > 0 && [file, ...foldersAbove(file)].some((place) => places.has(place));
}

export function compare(expected: TestResult[], run: Run, rules: Rules): Comparison {
  const tests = run.results.filter(isTest);
  const broken = run.results.filter((result) => !isTest(result));
  const brokenBefore = expected.filter((result) => !isTest(result));
  const wasBroken = coveredBy(brokenBefore);
  const isSame = rules.files === "same";

  const pairing = pair(expected.filter(isTest), tests, rules.files);
  const held = pairing.missing.filter((test) => !rules.isFreed(test));
  const renamed = isSame ? undefined : pairRenamed({ ...pairing, missing: held });
  const earlier = (test: TestResult): TestResult | undefined => pairing.earlier.get(test) ?? renamed?.earlier.get(test);
  const isJudged = (test: TestResult): boolean => !rules.isDeferred(test, !earlier(test));

  function mayFail(test: TestResult): boolean {
    return rules.noWorse && (earlier(test) ? earlier(test)?.status === "failed" : isSame && wasBroken(test));
  }
  function maySkip(test: TestResult): boolean {
    const before = earlier(test);
    if (before?.status === "skipped" || rules.isFreed(test)) return true;
    // A test that is new, or that the opening run did not reach, may skip itself. The source may not skip it.
    return !before && !(test.skippedBy && rules.isSource(test.skippedBy));
  }

  const problems: Problem[] = [];
  const stillBroken = new Set(brokenBefore.map(({ file }) => file));
  const breakages = broken.filter((test) => isJudged(test) && !(rules.noWorse && stillBroken.has(test.file)));
  for (const test of breakages) problems.push({ kind: "broken", test });
  for (const test of tests.filter(isJudged)) {
    const isWrong = test.status === "failed" ? !mayFail(test) : test.status === "skipped" && !maySkip(test);
    if (isWrong) problems.push({ kind: test.status === "failed" ? "failed" : "skipped", test, before: earlier(test) });
  }

  // What did not load at the start must have tests now. A test is not also called missing when its file is broken.
  const reached = new Set(
    run.results.filter(({ status }) => status !== "skipped").flatMap(({ file }) => [file, ...foldersAbove(file)]),
  );
  const unreached = brokenBefore.filter((test) => !reached.has(test.file) && !rules.isFreed(test));
  const isExplained = coveredBy(breakages);
  const gone = (renamed?.missing ?? held).filter(({ status }) => status !== "skipped");
  const merged = new Set(gone.filter(rules.isReplaced));
  const missing = gone.filter((test) => !merged.has(test));
  for (const test of [...missing, ...unreached]) {
    if (!isExplained(test)) problems.push({ kind: "missing", test, before: test });
  }

  if (!breakages.length && !tests.some(({ status }) => status !== "skipped")) problems.push({ kind: "no tests" });
  else if (run.exitCode !== 0 && !run.results.some(isFailure)) problems.push({ kind: "exit code" });

  const passed = tests.filter((test) => test.status === "passed" && isJudged(test));
  const isFixed = (test: TestResult): boolean =>
    pairing.earlier.has(test)
      ? pairing.earlier.get(test)?.status === "failed"
      : isSame && !test.isInline && wasBroken(test);
  return {
    run,
    problems,
    absent: missing.length,
    judged: run.results.filter(isJudged),
    fixed: passed.filter(isFixed),
    added: passed.filter((test) => !pairing.earlier.has(test) && !isFixed(test)),
    replaced: [...(renamed?.earlier.values() ?? []), ...merged],
  };
}

/** The failures of new tests, under the original settings, that the agent's settings keep from running. */
export function hiddenFailures(underOriginal: Comparison, underEdited: Run): Problem[] {
  const { earlier } = pair(underEdited.results, underOriginal.run.results, "same");
  return underOriginal.problems.filter(
    ({ kind, test, before }) => kind === "failed" && !before && (earlier.get(test)?.status ?? "skipped") === "skipped",
  );
}
