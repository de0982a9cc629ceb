// The gate of --tests, which shows that nothing broke, and of --prove, where a test must show the change too.
// judge.ts says how a claim is judged.
import { detectCommands } from "../../testing/detect.ts";
import type { Gate } from "../gate.ts";
import { takeBaseline } from "./baseline-run.ts";
import { configureTests, mergeTestsConfigs } from "./config.ts";
import { judgeClaim } from "./judge.ts";
import { judgeItem } from "./judge-item.ts";
import { describeTestsGate } from "./report.ts";
import {
  baselineSchema,
  configSchema,
  resultSchema,
  type TestsBaseline,
  type TestsConfig,
  type TestsResult,
} from "./stored.ts";

export const tests: Gate<TestsConfig, TestsResult, TestsBaseline> = {
  id: "tests",
  kind: "command",
  options: {
    tests: { help: "Every test must pass, the old ones in their original form", hasSetting: true },
    prove: { help: "As --tests, and a test must fail without the change and pass with it", hasSetting: true },
    untested: { help: "As --tests, and name the parts of the change that no test notices", hasSetting: true },
    "tests-may-change": {
      help: "An old test that is rewritten to show the change needs no approval",
      hasSetting: true,
    },
    "tests-command": { value: "CMD", help: "The test command, in place of the one that is detected", hasSetting: true },
    "tests-report": { value: "GLOB", help: "Where the test command leaves JUnit XML", hasSetting: true },
    "tests-files": {
      value: "GLOB",
      help: "More files that belong to the tests; !GLOB frees some",
      repeats: true,
      hasSetting: true,
    },
    "tests-no-worse": { help: "Tests that failed at the start may still fail", hasSetting: true },
  },
  schema: { config: configSchema, result: resultSchema, baseline: baselineSchema },
  configure: configureTests,
  merge: mergeTestsConfigs,
  baseline: { take: takeBaseline },
  judgesItems: true,
  run: (state, context) => (context.purpose === "item" ? judgeItem(state, context) : judgeClaim(state, context)),
  describe: describeTestsGate,
};

/** What to tell the user who starts a goal with no gate, if this one would work here. */
export async function suggestTests(cwd: string): Promise<string | undefined> {
  const commands = await detectCommands(cwd, "known").catch(() => []);
  if (commands.length !== 1) return undefined;
  return `/goal --tests would add a gate: every test of \`${commands[0]}\` must pass. With --prove, a test must show the change too.`;
}
