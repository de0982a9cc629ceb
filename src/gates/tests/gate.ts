// The gate of --tests, which shows that nothing broke, and of --prove, where a test must show the change too.

import { detectCommands } from "../../testing/detect.ts";
import { oneLine } from "../../util/text.ts";
import type { Gate } from "../gate.ts";
import { reports, shownLine, tally } from "./report.ts";
import { openingRun, runTests, whyWorse } from "./run.ts";
import { type Baseline, baselineSchema, type Proof, proofSchema, type Terms, termsSchema } from "./stored.ts";
import { mergeTerms, prepareTerms } from "./terms.ts";

const conditions = ({ prove, mayChange, noWorse, files }: Terms): string =>
  [
    prove && "a test must show the change",
    mayChange && "old tests may be rewritten",
    noWorse && "no worse than at the start",
    files.length && `files ${files.join(" ")}`,
  ]
    .filter(Boolean)
    .map((text) => `, ${text}`)
    .join("");

function listConditions(config: Terms): string[] {
  const which = config.noWorse ? "Every test that passed at the start" : "Every test that ran at the start";
  const freed = config.files.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1));
  const exception = freed.length ? ` In ${freed.join(", ")}, tests may change as far as the objective needs.` : "";
  return [
    `${which} passes (\`${config.command}\`), and so do new ones. Old tests, their fixtures and the runner's config are also run as they were, so editing or skipping them fixes nothing. If the objective itself changes an old test, update it and declare it in changed_tests. A renamed one needs its own entry, with its new name as now.${exception}`,
    ...(config.prove
      ? ["A test fails without your change and passes with it. Put a new one in a test file, not inside a source file."]
      : []),
  ];
}

export const tests: Gate<Terms, Proof, Baseline> = {
  id: "tests",
  kind: "command",
  options: {
    tests: { help: "Every test must pass, the old ones in their original form", hasSetting: true },
    prove: { help: "As --tests, and a test must fail without the change and pass with it", hasSetting: true },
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
  schema: { config: termsSchema, result: proofSchema, baseline: baselineSchema },
  configure: prepareTerms,
  merge: mergeTerms,
  baseline: { take: openingRun },
  judgesItems: true,

  async run(state, context) {
    if (context.purpose !== "item") return runTests(state, context);
    return { summary: "", explanation: "", refusal: await whyWorse(state, context) };
  },

  describe(state) {
    const { config, baseline, result } = state;
    const atStart = baseline ? ` (at the start ${tally(baseline.counts)})` : "";
    return {
      brief: listConditions(config),
      status: [`tests: ${oneLine(config.command)}${conditions(config)}${atStart}`],
      card: result ? reports.card({ ...state, result }) : [],
      shown: result && shownLine(result),
      receipt: reports.receipt(state),
      markdown: reports.markdown(state),
      // In `eslint src && mocha test`, one folder is the work, and this gate judges the other itself.
      commands: [{ command: config.command, onlyFilesCount: true }],
    };
  },
};

/** What to tell the user who starts a goal with no gate, if this one would work here. */
export async function suggestTests(cwd: string): Promise<string | undefined> {
  const [command, other] = await detectCommands(cwd, "known").catch(() => []);
  if (!command || other) return undefined;
  return `/goal --tests would add a gate: every test of \`${command}\` must pass. With --prove, a test must show the change too.`;
}
