// The quick judgement before a checklist item is committed: one run, which must be no worse than the baseline run.
import { compareRun, type Problem } from "../../testing/compare/compare.ts";
import { summarizeProblems } from "../../testing/compare/problems.ts";
import { groupEntries, matchLocations, type TestRun } from "../../testing/results.ts";
import type { GateContext, GateOutcome } from "../gate.ts";
import { loadClaim, type TestsState } from "./claim.ts";
import { createScenarioContext, runScenario } from "./runs/scenario.ts";
import type { TestsResult } from "./stored.ts";
import { findTestChanges } from "./verdict/changed-tests.ts";
import { type ExistingTest, listExistingTests } from "./verdict/existing-tests.ts";
import { needsDeclaration } from "./verdict/rules.ts";

export async function judgeItem(state: TestsState, context: GateContext): Promise<GateOutcome<TestsResult>> {
  const claim = await loadClaim(state, context);
  const { results, exitCode } = claim.baseline;

  // The old tests are not run here. The baseline run takes that place, and their original versions are taken to pass.
  const baselineRun: TestRun = { status: "complete", ...results, exitCode, output: "", leftOut: [] };
  const atBaseline = compareRun(baselineRun, { expected: results, testFiles: "same", noWorse: true });
  const existingTests = listExistingTests(claim, atBaseline).map(
    (test): ExistingTest => ({ ...test, original: "passes" }),
  );

  const run = await runScenario({ testVersion: "edited" }, createScenarioContext(claim, context));
  const expected = groupEntries(existingTests.map((test) => test.expected));
  const comparison = compareRun(run, { expected, testFiles: "edited", noWorse: true });

  const testChanges = findTestChanges(claim, existingTests, comparison, () => "did not run");
  const lostTests = new Set(
    testChanges.filter(({ test, kind }) => needsDeclaration(test, kind)).map(({ test }) => test.expected),
  );
  const hadSuiteError = matchLocations(results.suiteErrors);
  function isWorse({ kind, test, before }: Problem): boolean {
    if (!test) return !atBaseline.problems.some((problem) => problem.kind === kind);
    if (!before) return !hadSuiteError(test);
    return kind === "failed" || lostTests.has(before);
  }
  const problems = comparison.problems.filter(isWorse);
  const refusal = problems.length ? `tests: ${summarizeProblems(problems, run)}` : undefined;
  return { summary: "", explanation: "", refusal };
}
