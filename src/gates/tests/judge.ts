// How one claim is judged. There are up to four runs, each on its own mix of the baseline's files and the agent's:
//
//   run          test files   test config   source     what it shows
//   old tests    baseline     baseline      agent      no existing test was made to pass by editing it
//   old source   agent        agent         baseline   which tests fail without the change
//   final        agent        agent         agent      every test passes
//   old config   agent        baseline      agent      new config hides no failure
//
// The claim is refused if a test fails in the final run, if an existing test has changed and is not declared, if a
// new test never ran and is not declared, or if --prove finds no test that shows the change. A declared
// change to an existing test waits for the user's approval.
//
// runs/plan.ts chooses the runs, runs/scenario.ts carries one out, and verdict/verdict.ts reads their results.

import { type Comparison, compareRun } from "../../testing/compare/compare.ts";
import { combineReruns, needsRerun } from "../../testing/compare/flaky.ts";
import { groupEntries, hasFailures, type TestRun } from "../../testing/results.ts";
import { listPaths } from "../../util/text.ts";
import type { GateContext, GateOutcome } from "../gate.ts";
import { ASK_FOR_NO_TESTS, explainChangedDependencies } from "./changes/changed-dependencies.ts";
import { sortChanges } from "./changes/changes.ts";
import {
  findMissedTestFiles,
  findNewSnapshot,
  loadClaim,
  mayConfigHideTest,
  type TestsClaim,
  type TestsState,
} from "./claim.ts";
import { type PlannedRun, planFinalRun, planOldConfigRun, planOldSourceRun, planOldTestsRun } from "./runs/plan.ts";
import {
  createScenarioContext,
  runScenario,
  type Scenario,
  type ScenarioContext,
  TestCommandError,
} from "./runs/scenario.ts";
import type { TestsResult } from "./stored.ts";
import { addUntested } from "./untested/untested.ts";
import { addDeclaredFailures, setAsideDeclaredFailures } from "./verdict/declared-failures.ts";
import { listExistingTests } from "./verdict/existing-tests.ts";
import { hasFinalRunFailed } from "./verdict/rules.ts";
import { judgeOldConfigRun, judgeOldTestsRun, judgeRuns, type TestsVerdict } from "./verdict/verdict.ts";
import { requestApproval } from "./wording/approval.ts";
import { digestBasis, explainVerdict } from "./wording/explain.ts";

/** The runs were planned on a wrong assumption, and must start over. */
type Restart = { restart: "withMoreTestFiles"; paths: string[] } | { restart: "withLongerTimeout" };

/** `earlierRun` is a run of the agent's files that was made already. It counts as the first try of a flaky test. */
export async function judgeClaim(
  state: TestsState,
  context: GateContext<TestsResult>,
  earlierRun?: TestRun,
): Promise<GateOutcome<TestsResult>> {
  const missedTestFiles: string[] = [];
  let claim = await loadClaim(state, context);
  let scenarios: ScenarioContext = { ...createScenarioContext(claim, context), earlierRun };
  let verdict = await runAndJudge(claim, scenarios);
  while ("restart" in verdict) {
    if (verdict.restart === "withMoreTestFiles") {
      missedTestFiles.push(...verdict.paths);
      claim = await loadClaim(state, context, missedTestFiles);
      scenarios = createScenarioContext(claim, context);
    }
    verdict = await runAndJudge(claim, scenarios);
  }
  const approval = await requestApproval(claim, verdict.awaitingApproval ?? [], verdict.added ?? []);
  const { submodules } = claim.history;
  const outcome = explainVerdict({ ...verdict, approval, notes: scenarios.notes }, claim);
  if (outcome.refusal && state.config.noWorse && submodules.length > 0) {
    outcome.notice = `The submodule ${listPaths(submodules)} has changed and cannot be swapped, so every failing test counts against the change.`;
    outcome.explanation += `\n${outcome.notice}`;
  }
  if (outcome.refusal && claim.dependencies.length > 0 && (hasFailures(verdict.run) || verdict.run.exitCode !== 0)) {
    const hasFailedTest = verdict.run.tests.some(({ status }) => status === "failed");
    const advice = hasFailedTest
      ? "If a test must go on failing, declare it in changed_tests for the user to approve."
      : ASK_FOR_NO_TESTS;
    outcome.explanation += `\n${explainChangedDependencies(claim.dependencies)} ${advice}`;
  }
  if (!claim.config.untested) return outcome;
  const passed = { claim, run: verdict.run, seconds: scenarios.durations.at(-1) ?? 0 };
  return { ...outcome, afterAllPass: (pass, latest) => addUntested(pass, passed, latest) };
}

async function runAndJudge(claim: TestsClaim, scenarios: ScenarioContext): Promise<TestsVerdict | Restart> {
  const { config, baseline, changes } = claim;

  // 1. Old tests. If the agent changed no test file or test config, this run swaps nothing.
  const oldTestsPlan = planOldTestsRun(claim);
  const oldTests = oldTestsPlan ? await runAndCompare(oldTestsPlan, scenarios) : undefined;
  if (oldTests) {
    const paths = await findMissedTestFiles(claim, oldTests.run);
    if (paths.length) return { restart: "withMoreTestFiles", paths };
    const refusal = judgeOldTestsRun(claim, oldTests);
    if (refusal) return refusal;
  }
  const existingTests = listExistingTests(claim, oldTests);
  const sortedChanges = sortChanges(baseline, changes, config.command, oldTests?.run ?? groupEntries([]));
  sortedChanges.source.push(...claim.history.submodules);

  // 2. Old source. If the command cannot run there, that is reported only after the final run has rebuilt its output.
  const oldSourcePlan = planOldSourceRun(claim, existingTests, sortedChanges, scenarios.durations);
  const oldSourceTry = oldSourcePlan ? await tryScenario(oldSourcePlan.scenario, scenarios) : undefined;

  // 3. Final. If no files were swapped, the run of the old tests was already a run of the agent's files.
  const finalPlan = planFinalRun(claim, existingTests);
  const canReuseRun = oldTests && changes.toSwap.length === 0 && !oldSourceTry && !claim.widerCommand;
  const final = canReuseRun
    ? compareRun(oldTests.run, finalPlan.expectation)
    : await runAndCompare(finalPlan, scenarios);

  if (oldSourceTry instanceof TestCommandError && !oldSourcePlan?.isOptional)
    throw new Error(`On the starting source: ${oldSourceTry.message}`, { cause: oldSourceTry });
  let oldSource = oldSourceTry instanceof TestCommandError ? undefined : oldSourceTry;
  if (oldSourcePlan && oldSource?.status === "timeout") {
    const { timeoutSeconds } = oldSourcePlan.scenario;
    // If the final run was slow too, that was no hang. The next timeout is based on these durations.
    const finalSeconds = scenarios.durations.at(-1) ?? 0;
    if (finalSeconds > timeoutSeconds / 2) return { restart: "withLongerTimeout" };
    scenarios.notes.push(`On the starting source a test did not end, and was stopped after ${timeoutSeconds} s.`);
  }
  const paths = await findMissedTestFiles(claim, final.run);
  if (paths.length) return { restart: "withMoreTestFiles", paths };

  const hasPassed = !hasFinalRunFailed(final);
  const newSnapshot = hasPassed && oldSource ? await findNewSnapshot(claim) : undefined;
  if (newSnapshot && !oldSourcePlan?.isOptional)
    throw new Error(
      `The last run wrote a new snapshot to ${newSnapshot}, which the run on the starting source lacked. Check it, and run the tests again.`,
    );
  if (newSnapshot) oldSource = undefined;

  // 4. Old config. This is needed only when the test config has changed in a suspicious way.
  if (hasPassed && oldTests) {
    const oldConfigPlan = planOldConfigRun(claim, finalPlan, oldTests.run, await mayConfigHideTest(claim, final.run));
    if (oldConfigPlan) {
      const oldConfig = await runAndCompare(oldConfigPlan, scenarios);
      const refusal = judgeOldConfigRun(claim, oldConfig, oldTests.run, final.run);
      if (refusal) return refusal;
    }
  }

  const declared = setAsideDeclaredFailures(claim, final);
  const verdict = judgeRuns(claim, sortedChanges, existingTests, { oldTests, oldSource, final: declared.final });
  return addDeclaredFailures(verdict, declared.failing, claim.approvals);
}

/** The run is repeated once if its failures may be flakes. */
async function runAndCompare(plan: PlannedRun, scenarios: ScenarioContext): Promise<Comparison> {
  const { scenario, expectation, rerunPolicy } = plan;
  const earlier = scenarios.earlierRun && !scenario.tree ? compareRun(scenarios.earlierRun, expectation) : undefined;
  const isFirstTry = earlier !== undefined && needsRerun(earlier, rerunPolicy);
  const first = isFirstTry ? earlier : compareRun(await runScenario(scenario, scenarios), expectation);
  if (!needsRerun(first, rerunPolicy)) return first;
  const second = compareRun(await runScenario(scenario, scenarios), expectation);
  return combineReruns(first, second, rerunPolicy);
}

async function tryScenario(scenario: Scenario, scenarios: ScenarioContext): Promise<TestRun | TestCommandError> {
  try {
    return await runScenario(scenario, scenarios);
  } catch (error) {
    if (error instanceof TestCommandError) return error;
    throw error;
  }
}

/** A pass on the same files still stands if it was judged by the same config, declarations and approvals. */
export function canReuse(
  { result }: GateOutcome<TestsResult>,
  { config, approvals }: TestsState,
  { declared }: GateContext,
): boolean {
  return result?.basis === digestBasis({ config, approvals, declared }, result);
}
