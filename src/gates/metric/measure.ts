// Judging an attempt.

import { fence } from "../../util/fence.ts";
import { count } from "../../util/text.ts";
import type { GateContext, GateOutcome } from "../gate.ts";
import {
  ATTEMPTS_TO_STALL,
  type AttemptSummary,
  gainOver,
  isGain,
  meetsTarget,
  sampleOf,
  summarizeAttempts,
} from "./attempts.ts";
import { othersPass, requireFittingTerms } from "./baseline.ts";
import { runCommand } from "./command.ts";
import { confirm } from "./confirm.ts";
import { NoValue, readComparable } from "./reading.ts";
import {
  type Baseline,
  DEFAULT_SAMPLES,
  type MetricState,
  type MetricTerms,
  type Proof,
  type Sample,
} from "./stored.ts";
import { targetText, valueText, withSpread } from "./wording.ts";

const WARNING_AT = ATTEMPTS_TO_STALL - 3;

async function measure(
  config: MetricTerms,
  baseline: Baseline,
  context: GateContext<Proof>,
  runs: number,
): Promise<number[]> {
  const values: number[] = [];
  while (values.length < runs) {
    context.signal?.throwIfAborted();
    values.push(readComparable(await runCommand(context.shell, config.command, baseline.name), baseline));
  }
  return values;
}

/** The best value so far, so that the score rises only when that does. */
const scoreOf = (config: MetricTerms, { best }: AttemptSummary): number | undefined =>
  best && gainOver(config, best.sample.mean, 0);

/** What the runs showed. `comparison` completes "Attempt 3: …". */
interface AttemptResult {
  result: Proof;
  comparison: string;
  refusal?: string;
  output?: string;
}

async function measureAttempt(
  config: MetricTerms,
  baseline: Baseline,
  soFar: AttemptSummary,
  context: GateContext<Proof>,
): Promise<AttemptResult> {
  const runs = (amount: number): Promise<number[]> => measure(config, baseline, context, amount);
  const resultOf = (sample: Sample, comment: string, fault?: string, confirmed?: boolean): AttemptResult => ({
    result: confirmed === undefined ? { sample } : { sample, confirmed },
    comparison: `${withSpread(sample, baseline)}. ${comment}`,
    refusal: fault && `the metric is ${valueText(sample.mean, baseline)}, ${fault}`,
  });
  const wanted = targetText(config, baseline);
  const seen = await runs(soFar.noise ? Math.max(2, config.samples ?? DEFAULT_SAMPLES) : 1);
  const first = sampleOf(seen);
  if (!meetsTarget(config, baseline, first.mean))
    return resultOf(first, `It must be ${wanted}.`, `and must be ${wanted}`);

  if (context.purpose !== "claim") {
    const isWithinNoise = !config.target && !isGain(config, first, baseline.sample, soFar.noise);
    if (isWithinNoise)
      return resultOf(first, "That is within the noise of the baseline.", "within the noise of the baseline");
    return resultOf(first, `That is ${wanted}, as it must be.${soFar.noise ? " A claim is measured afresh." : ""}`);
  }
  const { values, confirmed } = await confirm(config, baseline, soFar, seen, runs);
  const all = sampleOf([...seen, ...values]);
  if (confirmed) return resultOf(all, `That is ${wanted}, as it must be.`, undefined, true);
  const advice = "Each claim that fails this way makes the test stricter, so gain more before you claim again.";
  return resultOf(all, `It must be ${wanted} by more than the noise. ${advice}`, "too near to tell from noise", false);
}

function failedAttempt(error: unknown): AttemptResult {
  if (!(error instanceof NoValue)) throw error;
  return {
    result: { sample: null },
    comparison: `no value, because the metric's command ${error.message}.`,
    refusal: `the metric's command ${error.message}`,
    output: error.lastLines.join("\n").slice(-2000),
  };
}

function aboutBest({ best, sinceGain }: AttemptSummary, baseline: Baseline, snapshot: number | undefined): string {
  if (!best) return "No attempt has passed the other gates yet.";
  if (sinceGain === 0) return "It is the best so far.";
  const value = valueText(best.sample.mean, baseline);
  if (best.snapshot === undefined || best.snapshot === snapshot) return `The best is ${value}.`;
  return `The best is ${value}, at attempt ${best.snapshot}; check_goal {restore: ${best.snapshot}} goes back to it.`;
}

export async function runAttempt(
  { config, baseline, history }: MetricState,
  context: GateContext<Proof>,
): Promise<GateOutcome<Proof>> {
  if (!baseline) throw new Error("The metric has no baseline yet.");
  requireFittingTerms(config, baseline);
  const { result, comparison, refusal, output } = await measureAttempt(
    config,
    baseline,
    summarizeAttempts(config, history),
    context,
  ).catch(failedAttempt);
  const [snapshot, othersPassed] = [context.files?.number, othersPass(context)];
  const soFar = summarizeAttempts(config, [...history, { result, snapshot, othersPassed }]);
  const noGain = `${count(soFar.sinceGain, "attempt")} in a row brought no gain`;
  const stalls = refusal !== undefined && soFar.sinceGain >= ATTEMPTS_TO_STALL;
  const lines = [
    `Attempt${snapshot === undefined ? "" : ` ${snapshot}`}: ${comparison}`,
    output && fence("output", output),
    !othersPassed && result.sample && "It cannot be the best, because another gate failed.",
    aboutBest(soFar, baseline, snapshot),
    !stalls &&
      soFar.sinceGain >= WARNING_AT &&
      `Warning: ${noGain}. At ${ATTEMPTS_TO_STALL} the goal stalls and ends on its best attempt. Try another approach.`,
  ];
  return {
    result: stalls ? { ...result, stalled: true } : result,
    summary: result.sample ? valueText(result.sample.mean, baseline) : "no value",
    explanation: lines.filter(Boolean).join("\n"),
    refusal,
    score: scoreOf(config, soFar),
    stop: stalls ? { status: "stalled", reason: noGain } : undefined,
  };
}
