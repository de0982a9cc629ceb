// The gate of --tests: every test that ran at the start passes now, in its original form, and so do the new ones.

import { lazily } from "../../lazily.ts";
import { exact, oneLine } from "../../text/format.ts";
import { span } from "../../text/markdown.ts";
import type { Gate } from "../gate.ts";
import {
  type Baseline,
  baselineSchema,
  type Counts,
  type Names,
  type Proof,
  proofSchema,
  type Terms,
  termsSchema,
} from "./stored.ts";
import { mergeTerms, prepareTerms } from "./terms.ts";

const detection = lazily(() => import("../../suites/detect.ts"));
const swapping = lazily(() => import("./swap.ts"));
const running = lazily(() => import("./run.ts"));

const detect = async (cwd: string): Promise<string[]> => (await detection()).detectCommands(cwd);

const tally = ({ passed, failed, skipped }: Counts): string =>
  [`${exact(passed)} passed`, failed && `${exact(failed)} failed`, skipped && `${exact(skipped)} skipped`]
    .filter(Boolean)
    .join(", ");

function listed(title: string, { first, total }: Names, most: number, show: (name: string) => string): string[] {
  const rest = total > most ? ` and ${exact(total - most)} more` : "";
  return total ? [`${title}: ${first.slice(0, most).map(show).join(", ")}${rest}`] : [];
}

const changesIn = (proof: Proof, most: number, show = (name: string): string => name): string[] => [
  ...listed("fixed", proof.fixed, most, show),
  ...listed("added", proof.added, most, show),
  ...listed("flaky", proof.flaky, most, show),
  ...listed("renamed or replaced", proof.replaced, most, show),
];

const conditions = ({ noWorse, files }: Terms): string =>
  [noWorse && "no worse than at the start", files.length && `files ${files.join(" ")}`]
    .filter(Boolean)
    .map((text) => `, ${text}`)
    .join("");

export const tests: Gate<Terms, Proof, Baseline> = {
  id: "tests",
  kind: "command",
  options: {
    tests: { help: "Every test must pass, the old ones in their original form", hasSetting: true },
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
  stored: { terms: termsSchema, proof: proofSchema, proofKey: "tests", none: null },

  prepare: (given, setup) => prepareTerms(given, setup, () => detect(setup.cwd)),
  merge: mergeTerms,
  load: async () => void (await running()),

  baseline: { stored: baselineSchema, take: async (terms, trial) => (await running()).openingRun(terms, trial) },
  run: async (state, trial) => (await running()).runTests(state, trial),

  hooks: {
    commands: ({ command }) => [command],
    recover: async (snapshots) => (await swapping()).recover(snapshots),
    async suggest(cwd) {
      const [command, other] = await detect(cwd).catch(() => []);
      return command && !other ? `/goal --tests would add a gate: every test of \`${command}\` must pass.` : undefined;
    },
  },

  brief({ terms }) {
    const which = terms.noWorse ? "Every test that passed at the start" : "Every test that ran at the start";
    const freed = terms.files.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1));
    const exception = freed.length ? ` Tests in ${freed.join(", ")} may change or go.` : "";
    return [
      `${which} passes (\`${terms.command}\`), and so do new ones. Old tests, their fixtures and the runner's config are also run as they were, so editing or skipping them fixes nothing.${exception}`,
    ];
  },
  status: ({ terms, baseline }) => [
    `tests: ${oneLine(terms.command)}${conditions(terms)}${baseline ? ` (at the start ${tally(baseline.counts)})` : ""}`,
  ],
  card: ({ proof }) => [`tests: ${tally(proof.counts)}`, ...changesIn(proof, 5).map((line) => `tests ${line}`)],
  receipt: (state) => ({
    tests: state
      ? {
          command: state.terms.command,
          before: state.baseline?.counts ?? null,
          after: state.proof?.counts ?? null,
          fixed: state.proof?.fixed.first ?? [],
          added: state.proof?.added.first ?? [],
          flaky: state.proof?.flaky.first ?? [],
          problems: state.proof?.problems.first ?? [],
        }
      : null,
  }),
  markdown({ terms, baseline, proof }) {
    const before = baseline ? `; at the start ${tally(baseline.counts)}` : "";
    const lines = proof ? [...listed("problems", proof.problems, 100, span), ...changesIn(proof, 100, span)] : [];
    return {
      items: [`Tests ${span(terms.command)}: ${proof ? tally(proof.counts) : "not run"}${before}`],
      ...(lines.length > 0 && { sections: { Tests: lines.map((line) => `- ${line}`).join("\n") } }),
    };
  },
};
