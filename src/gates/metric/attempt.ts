// Judging one attempt, which is one run of the metric gate after its baseline.

import { fence } from "../../util/fence.ts";
import { count } from "../../util/text.ts";
import type { GateContext, GateOutcome } from "../gate.ts";
import { didOtherGatesPass, requireConfigFitsBaseline } from "./baseline.ts";
import { NoValueError, readComparable, runCommand } from "./command.ts";
import {
  ATTEMPTS_TO_STALL,
  type AttemptSummary,
  computeGain,
  confirmClaim,
  isGain,
  meetsTarget,
  summarizeAttempts,
  summarizeRuns,
} from "./statistics.ts";
import {
  DEFAULT_SAMPLES,
  type MetricBaseline,
  type MetricConfig,
  type MetricResult,
  type MetricState,
  type Sample,
} from "./stored.ts";
import { describeTarget, formatSample, formatValue } from "./wording.ts";

const ATTEMPTS_TO_WARN = ATTEMPTS_TO_STALL - 3;

async function collectValues(
  config: MetricConfig,
  baseline: MetricBaseline,
  context: GateContext<MetricResult>,
  runs: number,
): Promise<number[]> {
  const values: number[] = [];
  while (values.length < runs) {
    context.signal?.throwIfAborted();
    values.push(readComparable(await runCommand(context.shell, config.command, baseline.name), baseline));
  }
  return values;
}

/** What the runs of one attempt showed. */
interface Measurement {
  result: MetricResult;
  /** For the model. It completes "Attempt 3: …". */
  comparison: string;
  refusal?: string;
  /** The end of what the command printed, if it gave no value. */
  output?: string;
}

function describeSample(sample: Sample, baseline: MetricBaseline, comment: string, shortfall?: string): Measurement {
  const measurement: Measurement = { result: { sample }, comparison: `${formatSample(sample, baseline)}. ${comment}` };
  if (shortfall) measurement.refusal = `the metric is ${formatValue(sample.mean, baseline)}, ${shortfall}`;
  return measurement;
}

async function measureAttempt(
  config: MetricConfig,
  baseline: MetricBaseline,
  summary: AttemptSummary,
  context: GateContext<MetricResult>,
): Promise<Measurement> {
  const measure = (runs: number): Promise<number[]> => collectValues(config, baseline, context, runs);
  const target = describeTarget(config, baseline);
  // One run is enough for a command that has never shown any noise.
  const firstValues = await measure(summary.noise ? Math.max(2, config.samples ?? DEFAULT_SAMPLES) : 1);
  const first = summarizeRuns(firstValues);
  if (!meetsTarget(config, baseline, first.mean))
    return describeSample(first, baseline, `It must be ${target}.`, `and must be ${target}`);

  const met = `That is ${target}, as it must be.`;
  if (context.purpose !== "claim") {
    const isWithinNoise = !config.target && !isGain(config, first, baseline.sample, summary.noise);
    if (isWithinNoise)
      return describeSample(
        first,
        baseline,
        "That is within the noise of the baseline.",
        "within the noise of the baseline",
      );
    return describeSample(first, baseline, summary.noise ? `${met} A claim is measured afresh.` : met);
  }

  const { values, confirmed } = await confirmClaim(config, baseline, summary, firstValues, measure);
  const sample = summarizeRuns([...firstValues, ...values]);
  const result = { sample, confirmed };
  if (confirmed) return { ...describeSample(sample, baseline, met), result };
  const advice = "Each claim that fails this way makes the test stricter, so gain more before you claim again.";
  const comment = `It must be ${target} by more than the noise. ${advice}`;
  return { ...describeSample(sample, baseline, comment, "too near to tell from noise"), result };
}

function describeFailedAttempt(error: unknown): Measurement {
  if (!(error instanceof NoValueError)) throw error;
  return {
    result: { sample: null },
    comparison: `no value, because the metric's command ${error.message}.`,
    refusal: `the metric's command ${error.message}`,
    output: error.lastLines.join("\n").slice(-2000),
  };
}

function describeBest(
  { best, attemptsSinceGain: sinceGain }: AttemptSummary,
  baseline: MetricBaseline,
  snapshot: number | undefined,
): string {
  if (!best) return "No attempt has passed the other gates yet.";
  if (sinceGain === 0) return "It is the best so far.";
  const value = formatValue(best.sample.mean, baseline);
  if (best.snapshot === undefined || best.snapshot === snapshot) return `The best is ${value}.`;
  return `The best is ${value}, at attempt ${best.snapshot}; check_goal {restore: ${best.snapshot}} goes back to it.`;
}

export async function runAttempt(
  { config, baseline, history }: MetricState,
  context: GateContext<MetricResult>,
): Promise<GateOutcome<MetricResult>> {
  if (!baseline) throw new Error("The metric has no baseline yet.");
  requireConfigFitsBaseline(config, baseline);
  const before = summarizeAttempts(config, history);
  const measurement = await measureAttempt(config, baseline, before, context).catch(describeFailedAttempt);
  const { result, comparison, refusal, output } = measurement;

  const snapshot = context.files?.number;
  const othersPassed = didOtherGatesPass(context);
  const after = summarizeAttempts(config, [...history, { result, snapshot, othersPassed }]);
  const stalls = refusal !== undefined && after.attemptsSinceGain >= ATTEMPTS_TO_STALL;
  const noGain = `${count(after.attemptsSinceGain, "attempt")} in a row brought no gain`;

  const lines = [snapshot === undefined ? `Attempt: ${comparison}` : `Attempt ${snapshot}: ${comparison}`];
  if (output) lines.push(fence("output", output));
  if (!othersPassed && result.sample) lines.push("It cannot be the best, because another gate failed.");
  lines.push(describeBest(after, baseline, snapshot));
  if (!stalls && after.attemptsSinceGain >= ATTEMPTS_TO_WARN)
    lines.push(
      `Warning: ${noGain}. At ${ATTEMPTS_TO_STALL} the goal stalls and ends on its best attempt. Try another approach.`,
    );

  return {
    result: stalls ? { ...result, stalled: true } : result,
    summary: result.sample ? formatValue(result.sample.mean, baseline) : "no value",
    explanation: lines.join("\n"),
    refusal,
    // The score is that of the best attempt, so that it rises only when the best does.
    score: after.best ? computeGain(config, after.best.sample.mean, 0) : undefined,
    stop: stalls ? { status: "stalled", reason: noGain } : undefined,
  };
}
