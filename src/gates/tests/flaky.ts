// The one second chance that a run gets.

import type { TestResult } from "../../suites/results.ts";
import type { Comparison, Problem } from "./rules.ts";
import type { Finding } from "./wording.ts";

/** If all that is wrong is that tests fail which passed at the start, run again. A test must then fail twice to count. */
export async function allowingFlakes(
  attempt: () => Promise<Comparison>,
  passedAtStart: (before: TestResult) => boolean,
): Promise<Finding> {
  const mayBeFlaky = ({ kind, before }: Problem): boolean =>
    kind === "failed" && before !== undefined && passedAtStart(before);
  const first = await attempt();
  if (!first.problems.length || !first.problems.every(mayBeFlaky)) return { ...first, flaky: [] };

  const second = await attempt();
  const [inFirst, inSecond] = [first, second].map(({ problems }) => new Set(problems.map(({ before }) => before)));
  const onlyInFirst = first.problems.filter(({ before }) => !inSecond?.has(before));
  const onlyInSecond = new Set(
    second.problems.filter((problem) => mayBeFlaky(problem) && !inFirst?.has(problem.before)).map(({ test }) => test),
  );
  const asPassed = (test: TestResult): TestResult => (onlyInSecond.has(test) ? { ...test, status: "passed" } : test);
  const hasRunThrough = second.problems.every(({ kind }) => kind === "failed");
  return {
    ...second,
    run: { ...second.run, results: second.run.results.map(asPassed) },
    judged: second.judged.map(asPassed),
    problems: second.problems.filter(({ test }) => !onlyInSecond.has(test) || !hasRunThrough),
    flaky: hasRunThrough
      ? [...onlyInFirst.map(({ test }) => test), ...onlyInSecond].filter((test) => test !== undefined)
      : [],
  };
}
