// The tests gate. By default the tests must be no worse than at the start (light/). With --tests they must all pass,
// and with --prove one must show the change too. judge.ts says how a claim is judged.

import type { Gate, GateContext } from "../gate.ts";
import type { TestsOutcome, TestsState } from "./claim.ts";
import { configureTests, mergeTestsConfigs } from "./config.ts";
import { canReuse, judgeClaim } from "./judge.ts";
import { judgeItem } from "./judge-item.ts";
import { judgeLight, skipTests } from "./light/light.ts";
import { retakeAfterIncoming, takeBaseline } from "./runs/start-run.ts";
import {
  baselineSchema,
  configSchema,
  resultSchema,
  type TestsBaseline,
  type TestsConfig,
  type TestsResult,
} from "./stored.ts";
import { guardTaskTests } from "./task-tests.ts";
import { describeTestsGate } from "./wording/report.ts";

async function judgeStrictly(state: TestsState, context: GateContext<TestsResult>): Promise<TestsOutcome> {
  const retaken = await retakeAfterIncoming(state, context);
  const judge = context.purpose === "item" ? judgeItem : judgeClaim;
  if (!retaken) return judge(state, context);
  const outcome = await judge({ ...state, baseline: retaken }, context);
  return outcome.result ? { ...outcome, result: { ...outcome.result, baseline: retaken } } : outcome;
}

async function runTestsGate(state: TestsState, context: GateContext<TestsResult>): Promise<TestsOutcome> {
  if (context.reusablePass && canReuse(context.reusablePass, state, context)) return context.reusablePass;
  const judge = state.config.isLight ? judgeLight : judgeStrictly;
  const outcome = await judge(state, context);
  // The user is asked only at the claim, and until then a test that newly fails is not committed.
  if (context.purpose === "item" && outcome.approval)
    return { ...outcome, refusal: `tests: ${outcome.approval.reason}` };
  return guardTaskTests(state, context, outcome);
}

export const tests: Gate<TestsConfig, TestsResult, TestsBaseline> = {
  id: "tests",
  kind: "command",
  options: {
    tests: { help: "Every test must pass, and so must the old version of an edited test", hasSetting: true },
    prove: { help: "As --tests, and a test must fail without the change and pass with it", hasSetting: true },
    "no-tests": { help: "Do not run the tests (by default, no test may newly fail)", hasSetting: true },
    untested: { help: "As --tests, and name the parts of the change that no test notices", hasSetting: true },
    "tests-may-change": {
      help: "An old test that is rewritten to show the change needs no approval",
      hasSetting: true,
    },
    "tests-command": { value: "CMD", help: "The test command, in place of the one that is detected", hasSetting: true },
    "tests-report": { value: "GLOB", help: "Where the test command leaves JUnit XML", hasSetting: true },
    "tests-files": {
      value: "GLOB",
      help: "Count these as test files too; !GLOB excludes files",
      repeats: true,
      hasSetting: true,
    },
    "tests-no-worse": { help: "Tests that failed at the start may still fail", hasSetting: true },
  },
  choice: ["no-tests", "tests", "prove"],
  schema: { config: configSchema, result: resultSchema, baseline: baselineSchema },
  configure: configureTests,
  merge: mergeTestsConfigs,
  optional: { appliesTo: ({ isLight }) => isLight === true, skip: skipTests },
  baseline: { when: ({ isLight }) => (isLight ? "onDemand" : "beforeWork"), take: takeBaseline },
  judgesItems: true,
  run: runTestsGate,
  describe: describeTestsGate,
};
