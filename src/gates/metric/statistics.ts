// What a metric's values show: whether they meet the target, which attempt is best, and whether a gain is more than noise.

import { convert, dropRoundingError } from "./quantity.ts";
import {
  type Attempt,
  DEFAULT_SAMPLES,
  type MetricBaseline,
  type MetricConfig,
  type MetricResult,
  type Sample,
} from "./stored.ts";

export const ATTEMPTS_TO_STALL = 10;
/** The size of a real gain, in standard errors. With two samples of five runs, noise exceeds it once in fifty times. */
const GAIN_THRESHOLD = 2.5;

/** By how much `value` is better than `other`. It is negative when it is worse. */
export const computeGain = ({ direction }: MetricConfig, value: number, other: number): number =>
  direction === "minimize" ? other - value : value - other;

/** The target in the baseline's unit. It is undefined when any gain is enough, as with a percentage of a zero baseline. */
export function computeTarget(config: MetricConfig, baseline: MetricBaseline | undefined): number | undefined {
  if (config.target) return convert(config.target, baseline?.unit ?? "") ?? config.target.value;
  if (!config.improve || !baseline?.sample.mean) return undefined;
  const { mean } = baseline.sample;
  const change = (Math.abs(mean) * config.improve) / 100;
  return dropRoundingError(config.direction === "minimize" ? mean - change : mean + change);
}

/** Whether the value is good enough, ignoring noise. */
export function meetsTarget(config: MetricConfig, baseline: MetricBaseline, value: number): boolean {
  const target = computeTarget(config, baseline);
  if (target === undefined) return computeGain(config, value, baseline.sample.mean) > 0;
  return computeGain(config, value, target) >= 0;
}

/** Whether `sample` is better than `other` by more than noise explains. */
export function isGain(config: MetricConfig, sample: Sample, other: Sample, noise: number): boolean {
  const { error } = computeStandardError([sample, other], noise);
  return computeGain(config, sample.mean, other.mean) > GAIN_THRESHOLD * error;
}

export interface AttemptSummary {
  /** The best of the attempts at which the other gates passed. */
  best: { snapshot: number | undefined; sample: Sample } | undefined;
  /** Attempts since the last gain or stall. */
  attemptsSinceGain: number;
  /** The latest spread that was seen. It is 0 as long as repeated runs have always agreed. */
  noise: number;
  /** Claims whose value met the target, and that more runs did not confirm. */
  unconfirmedClaims: number;
}

function beatsBest(
  config: MetricConfig,
  { sample, confirmed }: MetricResult,
  { best, noise }: AttemptSummary,
): boolean {
  if (!sample) return false;
  if (!best) return true;
  // A confirmed claim has already passed a stricter test against noise.
  if (confirmed) return computeGain(config, sample.mean, best.sample.mean) > 0;
  return isGain(config, sample, best.sample, noise);
}

/** `history` starts with the baseline run. */
export function summarizeAttempts(config: MetricConfig, history: Attempt[]): AttemptSummary {
  const summary: AttemptSummary = { best: undefined, attemptsSinceGain: 0, noise: 0, unconfirmedClaims: 0 };
  for (const [index, { result, snapshot, othersPassed }] of history.entries()) {
    const { sample, confirmed, stalled } = result;
    if (sample?.spread) summary.noise = sample.spread;
    if (confirmed === false) summary.unconfirmedClaims++;
    const isBest = sample !== null && othersPassed && beatsBest(config, result, summary);
    if (isBest) summary.best = { snapshot, sample };
    if (isBest || stalled || index === 0) summary.attemptsSinceGain = 0;
    else summary.attemptsSinceGain++;
  }
  return summary;
}

// The arithmetic of repeated runs.

export function summarizeRuns(values: number[]): Sample {
  const runs = values.length;
  const first = values[0] ?? Number.NaN;
  // A sum of equal fractions is not exact, and equal runs must have no spread at all.
  if (values.every((value) => value === first)) return { mean: first, spread: 0, runs };
  const mean = values.reduce((sum, value) => sum + value, 0) / runs;
  const variance = values.reduce((sum, value) => sum + (value - mean) ** 2, 0) / (runs - 1);
  return { mean: dropRoundingError(mean), spread: dropRoundingError(Math.sqrt(variance)), runs };
}

/**
 * The standard error of one mean, or of the difference between two, with their variances pooled. Rounding can make
 * the runs of a noisy command equal. Then `noise`, a spread that was seen earlier, is used as their spread.
 */
function computeStandardError(samples: Sample[], noise: number): { error: number; degreesOfFreedom: number } {
  let degreesOfFreedom = 0;
  let sumOfSquares = 0;
  let sumOfInverseRuns = 0;
  for (const { runs, spread } of samples) {
    degreesOfFreedom += runs - 1;
    sumOfSquares += (runs - 1) * spread ** 2;
    sumOfInverseRuns += 1 / runs;
  }
  degreesOfFreedom = Math.max(1, degreesOfFreedom);
  const pooledSpread = Math.sqrt(sumOfSquares / degreesOfFreedom) || noise;
  return { error: pooledSpread * Math.sqrt(sumOfInverseRuns), degreesOfFreedom };
}

// A claim is confirmed by a one-sided Student's t-test on fresh runs, with alpha spending.

/** The accepted chance that the first claim passes by luck. */
const FIRST_CLAIM_ALPHA = 0.01;
/** The same for all later claims together. */
const LATER_CLAIMS_ALPHA = 0.005;

/** The runs are made in batches, and a clear result ends them early. */
const BATCHES = 4;
/** The share of a claim's alpha that the test after each early batch spends. The last batch has the rest. */
const EARLY_SHARE = 0.05;

function computeAlpha(unconfirmedClaims: number): number {
  if (unconfirmedClaims === 0) return FIRST_CLAIM_ALPHA;
  // The shares 1/2, 1/6, 1/12… add up to one, so no number of claims spends more than the whole.
  return LATER_CLAIMS_ALPHA / (unconfirmedClaims * (unconfirmedClaims + 1));
}

/** The chance that Student's t is above `t`. For whole degrees of freedom, it is a finite series. */
export function computeStudentTail(t: number, degrees: number): number {
  const angle = Math.atan(t / Math.sqrt(degrees));
  let sum = 0;
  let term = Math.sin(angle) * Math.cos(angle) ** (degrees % 2);
  for (let power = degrees % 2; power < degrees - 1; power += 2) {
    sum += term;
    term *= (Math.cos(angle) ** 2 * (power + 1)) / (power + 2);
  }
  return 0.5 - (degrees % 2 ? (angle + sum) / Math.PI : sum / 2);
}

/** The chance of runs this good from code that is only just short of the target. */
function computePValue(config: MetricConfig, baseline: MetricBaseline, values: number[], noise: number): number {
  const sample = summarizeRuns(values);
  const threshold = computeTarget(config, baseline) ?? baseline.sample.mean;
  const isThresholdExact = config.target !== undefined || (threshold === 0 && baseline.sample.mean !== 0);
  // A count that equals its target, such as 0 failures, has no margin for a t-test. The sign test needs none.
  if (isThresholdExact && sample.spread === 0) return 0.5 ** sample.runs;

  const samples = [sample];
  if (!isThresholdExact) {
    // A threshold that is computed from the baseline is as uncertain as the baseline, in proportion.
    const scale = Math.abs(threshold / baseline.sample.mean) || 1;
    samples.push({ ...baseline.sample, spread: baseline.sample.spread * scale });
  }
  const { error, degreesOfFreedom } = computeStandardError(samples, noise);
  return computeStudentTail(computeGain(config, sample.mean, threshold) / error, degreesOfFreedom);
}

/**
 * `firstValues` are the claim's first measurement, which met the target. They were picked for being good, so they are
 * no evidence themselves. That is also why a claim whose first measurement falls short spends no alpha.
 */
export async function confirmClaim(
  config: MetricConfig,
  baseline: MetricBaseline,
  summary: AttemptSummary,
  firstValues: number[],
  measure: (runs: number) => Promise<number[]>,
): Promise<{ values: number[]; confirmed: boolean }> {
  const alpha = computeAlpha(summary.unconfirmedClaims);
  const samples = config.samples ?? DEFAULT_SAMPLES;
  const values: number[] = [];
  for (let batch = 1; batch <= BATCHES; batch++) {
    const seemsExact = batch === 1 && !summary.noise;
    values.push(...(await measure(seemsExact ? samples : Math.max(samples, 3))));
    const noise = summarizeRuns([...firstValues, ...values]).spread || summary.noise;
    if (noise === 0) return { values, confirmed: true };
    if (!meetsTarget(config, baseline, summarizeRuns(values).mean)) break;
    const share = batch < BATCHES ? EARLY_SHARE : 1 - EARLY_SHARE * (BATCHES - 1);
    if (computePValue(config, baseline, values, noise) <= alpha * share) return { values, confirmed: true };
  }
  return { values, confirmed: false };
}
