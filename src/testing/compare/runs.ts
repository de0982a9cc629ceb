// One run beside the results that were expected of it. Nothing here has effects.

import { foldersAbove } from "../../util/paths.ts";
import { isFailure, isTest, type Run, type TestResult } from "../results.ts";
import { pair } from "./pairing.ts";

export type Problem =
  | {
      kind: "failed" | "broken" | "skipped" | "missing" | "edited" | "not run";
      test: TestResult;
      before?: TestResult | undefined;
    }
  | { kind: "no tests" | "exit code"; test?: undefined; before?: undefined };

export interface Expectation {
  results: TestResult[];
  /** Whether the test files are the same as in the run that gave those results, or as the agent has edited them. */
  files: "same" | "edited";
  noWorse: boolean;
  isSource?(path: string): boolean;
  /** This test is judged in a later run, because what it needs may have been set aside. */
  isDeferred?(test: TestResult, isNew: boolean): boolean;
}

export interface Comparison {
  run: Run;
  problems: Problem[];
  /** For each test that was expected, its expected result. */
  earlier: Map<TestResult, TestResult>;
  /** The tests that were expected to run and are not in the results. */
  absent: TestResult[];
  /** The results that were not deferred. */
  judged: TestResult[];
  /** Tests that failed in one of two runs. */
  flaky: TestResult[];
}

/** Tells whether a test is in the file or folder of one of these results. */
export function coveredBy(results: TestResult[]): (test: TestResult) => boolean {
  const places = new Set(results.map(({ file }) => file));
  return ({ file }) => places.size > 0 && [file, ...foldersAbove(file)].some((place) => places.has(place));
}

/** The files and folders that these results are in. */
export const placesOf = (results: TestResult[]): Set<string> =>
  new Set([...new Set(results.map(({ file }) => file))].flatMap((file) => [file, ...foldersAbove(file)]));

export function compare(run: Run, { results, files, noWorse, isSource, isDeferred }: Expectation): Comparison {
  const tests = run.results.filter(isTest);
  const brokenBefore = results.filter((result) => !isTest(result));
  const wasBroken = coveredBy(brokenBefore);
  const { earlier, missing } = pair(results.filter(isTest), tests, files);
  const judged = run.results.filter((test) => !isDeferred?.(test, !earlier.has(test)));

  const problems = judged.flatMap((test): Problem[] => {
    const before = earlier.get(test);
    if (test.status === "passed") return [];
    const isAllowed = {
      broken: () => noWorse && brokenBefore.some(({ file }) => file === test.file),
      failed: () => noWorse && (before ? before.status === "failed" : files === "same" && wasBroken(test)),
      // A test that is new, or that the opening run did not reach, may skip itself. The source may not skip it.
      skipped: () => (before ? before.status === "skipped" : !(test.skippedBy && isSource?.(test.skippedBy))),
    }[test.status]();
    return isAllowed ? [] : [{ kind: test.status, test, before }];
  });

  // What did not load at the start must have tests now. A test is not also called missing when its file is broken.
  const breakages = problems.flatMap(({ kind, test }) => (kind === "broken" ? test : []));
  const isExplained = coveredBy(breakages);
  const reached = placesOf(run.results.filter(({ status }) => status !== "skipped"));
  const absent = missing.filter(({ status }) => status !== "skipped");
  for (const test of [...absent, ...brokenBefore.filter(({ file }) => !reached.has(file))])
    if (!isExplained(test) && !isDeferred?.(test, false)) problems.push({ kind: "missing", test, before: test });

  if (!breakages.length && !tests.some(({ status }) => status !== "skipped")) problems.push({ kind: "no tests" });
  else if (run.exitCode !== 0 && !run.results.some(isFailure)) problems.push({ kind: "exit code" });
  return { run, problems, earlier, absent, judged, flaky: [] };
}

/**
 * If all that is wrong, beside what `isForeseen`, is that tests fail which passed at the start, run again. A test must
 * then fail twice to count.
 */
export async function allowingFlakes(
  attempt: () => Promise<Comparison>,
  passedAtStart: (before: TestResult) => boolean,
  isForeseen: (problem: Problem) => boolean,
): Promise<Comparison> {
  const mayBeFlaky = ({ kind, before }: Problem): boolean =>
    kind === "failed" && before !== undefined && passedAtStart(before);
  const first = await attempt();
  const surprises = first.problems.filter((problem) => !isForeseen(problem));
  if (!surprises.length || !surprises.every(mayBeFlaky)) return first;

  const second = await attempt();
  const [inFirst, inSecond] = [first, second].map(
    ({ problems }) => new Map(problems.map(({ before, kind }) => [before, kind])),
  );
  const isNews = ({ before, kind }: Problem): boolean => !before || inFirst?.get(before) !== kind;
  // A second run that broke off did not clear the tests of the first, and excuses none of its own.
  if (second.problems.some((problem) => problem.kind !== "failed" && isNews(problem))) return second;
  const onlyInFirst = surprises.filter(({ before }) => !inSecond?.has(before));
  const onlyInSecond = new Set(second.problems.filter((problem) => mayBeFlaky(problem) && isNews(problem)));
  for (const { test } of onlyInSecond) if (test) test.status = "passed";
  const isExcused = onlyInSecond.size > 0 && !second.run.results.some(isFailure);
  return {
    ...second,
    run: isExcused ? { ...second.run, exitCode: 0 } : second.run,
    problems: second.problems.filter((problem) => !onlyInSecond.has(problem)),
    flaky: [...onlyInFirst, ...onlyInSecond].flatMap(({ test }) => test ?? []),
  };
}
