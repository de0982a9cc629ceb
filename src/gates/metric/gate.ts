// The metric gate: a number that a command prints must reach a target. We measure it, and the model never supplies it.

import type { Gate } from "../gate.ts";
import { runAttempt } from "./attempt.ts";
import { takeBaseline } from "./baseline.ts";
import { configureMetric, mergeConfigs } from "./config.ts";
import { computeTarget, summarizeAttempts } from "./statistics.ts";
import {
  BASELINE_SCHEMA,
  CONFIG_SCHEMA,
  DEFAULT_SAMPLES,
  type MetricBaseline,
  type MetricConfig,
  type MetricResult,
  type MetricState,
  RESULT_SCHEMA,
} from "./stored.ts";
import { renderBrief, renderCard, renderMarkdown, renderStatus, renderWidget } from "./wording.ts";

function buildReceiptFields({ config, baseline, history }: MetricState): Record<string, unknown> {
  return {
    command: config.command,
    direction: config.direction,
    name: config.name ?? (baseline?.name || null),
    baseline: baseline?.sample.mean ?? null,
    target: computeTarget(config, baseline) ?? null,
    best: summarizeAttempts(config, history).best?.sample.mean ?? null,
    last: history.at(-1)?.result.sample?.mean ?? null,
    attempts: history.map(({ result, snapshot, othersPassed }) => ({
      snapshot: snapshot ?? null,
      value: result.sample?.mean ?? null,
      passed: othersPassed && result.sample !== null,
    })),
  };
}

export const metric: Gate<MetricConfig, MetricResult, MetricBaseline> = {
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
  schema: { config: CONFIG_SCHEMA, result: RESULT_SCHEMA, baseline: BASELINE_SCHEMA },
  configure: async (options, context) => configureMetric(options, context),
  merge: mergeConfigs,
  baseline: { when: () => "beforeWork", take: takeBaseline },
  run: runAttempt,
  describe: (state) => ({
    brief: renderBrief(state),
    status: renderStatus(state),
    card: state.result ? renderCard(state) : [],
    widget: renderWidget(state),
    receipt: { metric: buildReceiptFields(state) },
    markdown: renderMarkdown(state),
    commands: [{ command: state.config.command }],
  }),
};

/** The number of the snapshot with the best value among the attempts that passed the other gates. */
export const findBestSnapshot = ({ config, history }: MetricState): number | undefined =>
  summarizeAttempts(config, history).best?.snapshot;
