// Where a metric stands: its target, its best attempt, and how long ago the last gain was.
import { convert, tidy } from "./quantity.ts";
import type { Attempt, Baseline, MetricTerms, Sample } from "./stored.ts";

export const ATTEMPTS_TO_STALL = 10;
/** In standard errors. Between two samples of five runs, noise alone passes this about once in fifty times. */
const BEYOND_NOISE = 2.5;

/** By how much `value` is better than `other`. It is negative when it is worse. */
export const gainOver = ({ direction }: MetricTerms, value: number, other: number): number =>
  direction === "minimize" ? other - value : value - other;

/** In the baseline's unit. It is undefined when any gain is enough, as it is for a percentage of zero. */
export function targetOf(config: MetricTerms, baseline: Baseline | undefined): number | undefined {
  if (config.target) return convert(config.target, baseline?.unit ?? "") ?? config.target.value;
  if (!config.improve || !baseline?.sample.mean) return undefined;
  const { mean } = baseline.sample;
  const change = (Math.abs(mean) * config.improve) / 100;
  return tidy(config.direction === "minimize" ? mean - change : mean + change);
}

/** Whether the value is good enough, if it is taken at its word. */
export function meetsTarget(config: MetricTerms, baseline: Baseline, value: number): boolean {
  const target = targetOf(config, baseline);
  return target === undefined
    ? gainOver(config, value, baseline.sample.mean) > 0
    : gainOver(config, value, target) >= 0;
}

export const isGain = (config: MetricTerms, sample: Sample, over: Sample, noise: number): boolean =>
  gainOver(config, sample.mean, over.mean) > BEYOND_NOISE * standardError([sample, over], noise).error;

export interface AttemptSummary {
  /** Of the attempts at which the other gates passed. */
  best: { snapshot: number | undefined; sample: Sample } | undefined;
  /** Attempts since the last gain or stall. */
  sinceGain: number;
  /** The latest spread that was seen. It is 0 as long as repeated runs have always agreed. */
  noise: number;
  /** Claims whose value met the target, and that more runs did not confirm. */
  unconfirmed: number;
}

/** `history` starts with the opening run. */
export function summarizeAttempts(config: MetricTerms, history: Attempt[]): AttemptSummary {
  const soFar: AttemptSummary = { best: undefined, sinceGain: 0, noise: 0, unconfirmed: 0 };
  for (const [index, { result, snapshot, othersPassed }] of history.entries()) {
    const { sample, confirmed, stalled } = result;
    soFar.noise = sample?.spread || soFar.noise;
    if (confirmed === false) soFar.unconfirmed++;
    const { best, noise } = soFar;
    // A confirmed claim has passed a harder test than this one.
    const isBest =
      sample !== null &&
      othersPassed &&
      (!best ||
        (confirmed ? gainOver(config, sample.mean, best.sample.mean) > 0 : isGain(config, sample, best.sample, noise)));
    if (isBest) soFar.best = { snapshot, sample };
    soFar.sinceGain = isBest || stalled || index === 0 ? 0 : soFar.sinceGain + 1;
  }
  return soFar;
}

// The arithmetic of repeated runs.

export function sampleOf(values: number[]): Sample {
  const [first = Number.NaN, runs] = [values[0], values.length];
  // A sum of equal fractions is not exact, and equal runs must have no spread at all.
  if (values.every((value) => value === first)) return { mean: first, spread: 0, runs };
  const mean = values.reduce((sum, value) => sum + value, 0) / runs;
  const variance = values.reduce((sum, value) => sum + (value - mean) ** 2, 0) / (runs - 1);
  return { mean: tidy(mean), spread: tidy(Math.sqrt(variance)), runs };
}

/**
 * The standard error of one mean, or of the difference between two, with their variances pooled. Rounding can make
 * the runs of a noisy command equal, and then `noise`, a spread that was seen earlier, stands in for theirs.
 */
export function standardError(samples: Sample[], noise: number): { error: number; degreesOfFreedom: number } {
  const sum = (term: (sample: Sample) => number): number => samples.reduce((total, one) => total + term(one), 0);
  const degreesOfFreedom = Math.max(
    1,
    sum(({ runs }) => runs - 1),
  );
  const spread = Math.sqrt(sum(({ runs, spread }) => (runs - 1) * spread ** 2) / degreesOfFreedom) || noise;
  return { error: spread * Math.sqrt(sum(({ runs }) => 1 / runs)), degreesOfFreedom };
}
