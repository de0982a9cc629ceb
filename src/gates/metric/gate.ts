// A number that a command prints must reach a target. The extension measures it, and the model never supplies it.

import type { Gate } from "../gate.ts";
import { summarizeAttempts, targetOf } from "./attempts.ts";
import { takeBaseline } from "./baseline.ts";
import { runAttempt } from "./measure.ts";
import {
  BASELINE,
  type Baseline,
  DEFAULT_SAMPLES,
  type MetricState,
  type MetricTerms,
  PROOF,
  type Proof,
  TERMS,
} from "./stored.ts";
import { mergeTerms, prepareTerms } from "./terms.ts";
import { brief, card, markdown, status, widget } from "./wording.ts";

function receiptOf({ config, baseline, history }: MetricState): Record<string, unknown> {
  return {
    command: config.command,
    direction: config.direction,
    name: config.name ?? (baseline?.name || null),
    baseline: baseline?.sample.mean ?? null,
    target: targetOf(config, baseline) ?? null,
    best: summarizeAttempts(config, history).best?.sample.mean ?? null,
    last: history.at(-1)?.result.sample?.mean ?? null,
    attempts: history.map(({ result, snapshot, othersPassed }) => ({
      snapshot: snapshot ?? null,
      value: result.sample?.mean ?? null,
      passed: othersPassed && result.sample !== null,
    })),
  };
}

export const metric: Gate<MetricTerms, Proof, Baseline> = {
  id: "metric",
  kind: "command",
  options: {
    minimize: { value: "CMD", help: "A command that prints a number to lower" },
    maximize: { value: "CMD", help: "A command that prints a number to raise" },
    target: { value: "N", help: "The value that the number must reach, such as 140" },
    improve: { value: "N", help: "The gain that it must make, such as 30%" },
    metric: { value: "NAME", help: "The line `METRIC NAME=…` to read (default the last)" },
    samples: { value: "N", help: `Runs in one measurement (default ${DEFAULT_SAMPLES})` },
  },
  schema: { config: TERMS, result: PROOF, baseline: BASELINE },
  configure: async (options, context) => prepareTerms(options, context),
  merge: mergeTerms,
  baseline: { take: takeBaseline },
  run: runAttempt,
  describe: (state) => ({
    brief: brief(state),
    status: status(state),
    card: state.result ? card(state) : [],
    widget: widget(state),
    receipt: { metric: receiptOf(state) },
    markdown: markdown(state),
    commands: [{ command: state.config.command }],
  }),
};

/** The number of the snapshot with the best value among the attempts that passed the other gates. */
export const findBestSnapshot = ({ config, history }: MetricState): number | undefined =>
  summarizeAttempts(config, history).best?.snapshot;
