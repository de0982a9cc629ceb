// When a run is repeated, and which failures the repeat excuses. Everything here is pure.
import { hasFailures, type ReportEntry, type TestResult } from "../results.ts";
import type { Comparison, Problem } from "./compare.ts";

export interface RerunPolicy {
  /** Only a test that is known to have passed gets a second chance. This is asked of its expected result. */
  isKnownToPass(before: ReportEntry): boolean;
  /** A foreseen problem neither calls for a rerun nor prevents one. */
  isForeseen(problem: Problem): boolean;
}

function mayBeFlaky({ kind, before }: Problem, policy: RerunPolicy): boolean {
  return kind === "failed" && before !== undefined && policy.isKnownToPass(before);
}

function listSurprises({ problems }: Comparison, policy: RerunPolicy): Problem[] {
  return problems.filter((problem) => !policy.isForeseen(problem));
}

/** A run is repeated if its only surprises are failures of tests that are known to pass. */
export function needsRerun(first: Comparison, policy: RerunPolicy): boolean {
  const surprises = listSurprises(first, policy);
  return surprises.length > 0 && surprises.every((problem) => mayBeFlaky(problem, policy));
}

/** The comparison as it would be if the tests of these problems had passed. */
function excuseFailures(comparison: Comparison, excused: Problem[]): Comparison {
  if (excused.length === 0) return comparison;
  const { run, judged, earlier, problems } = comparison;
  const excusedTests = new Set(excused.map(({ test }) => test));
  const passes = new Map<TestResult, TestResult>();
  for (const test of run.tests) {
    if (excusedTests.has(test)) passes.set(test, { ...test, status: "passed" });
  }
  const excuse = (test: TestResult): TestResult => passes.get(test) ?? test;
  const excusedRun = { ...run, tests: run.tests.map(excuse) };
  return {
    ...comparison,
    run: hasFailures(excusedRun) ? excusedRun : { ...excusedRun, exitCode: 0 },
    judged: { ...judged, tests: judged.tests.map(excuse) },
    earlier: new Map([...earlier].map(([test, before]) => [excuse(test), before])),
    problems: problems.filter(({ test }) => !excusedTests.has(test)),
  };
}

/** The second comparison, in which a test that is known to pass has failed only if it failed both times. */
export function combineReruns(first: Comparison, second: Comparison, policy: RerunPolicy): Comparison {
  const kindsInFirst = new Map(first.problems.map(({ before, kind }) => [before, kind]));
  const newProblems = second.problems.filter(({ before, kind }) => !before || kindsInFirst.get(before) !== kind);
  // A second run that broke off has not cleared the tests of the first, and excuses none of its own.
  if (newProblems.some(({ kind }) => kind !== "failed")) return second;

  const troubledInSecond = new Set(second.problems.map(({ before }) => before));
  const onlyInFirst = listSurprises(first, policy).filter(({ before }) => !troubledInSecond.has(before));
  const onlyInSecond = newProblems.filter((problem) => mayBeFlaky(problem, policy));
  const flaky = [...onlyInFirst, ...onlyInSecond].flatMap(({ test }) => (test?.status === "failed" ? test : []));
  return { ...excuseFailures(second, onlyInSecond), flaky: [...second.flaky, ...flaky] };
}
