// Whether a claim's value is more than luck: a one-sided Student's t-test on fresh runs, with alpha spending.
import { type AttemptSummary, gainOver, meetsTarget, sampleOf, standardError, targetOf } from "./attempts.ts";
import { type Baseline, DEFAULT_SAMPLES, type MetricTerms } from "./stored.ts";

/** The chance of passing by luck that the first claim is allowed, and that all later claims have between them. */
const FIRST_ALLOWANCE = 0.01;
const LATER_ALLOWANCE = 0.005;
/** The runs are made in batches, and a clear result ends them early. */
const BATCHES = 4;
/** The part of a claim's allowance that each early look uses up. The last look has the rest. */
const EARLY_SHARE = 0.05;

/** The shares 1/2, 1/6, 1/12… add up to one, so no number of claims gets more than the whole allowance. */
const allowanceAfter = (unconfirmed: number): number =>
  unconfirmed === 0 ? FIRST_ALLOWANCE : LATER_ALLOWANCE / (unconfirmed * (unconfirmed + 1));

/** The chance that Student's t is above `t`. For whole degrees of freedom, it is a finite series. */
export function studentTail(t: number, degrees: number): number {
  const angle = Math.atan(t / Math.sqrt(degrees));
  let [sum, term] = [0, Math.sin(angle) * Math.cos(angle) ** (degrees % 2)];
  for (let power = degrees % 2; power < degrees - 1; power += 2) {
    sum += term;
    term *= (Math.cos(angle) ** 2 * (power + 1)) / (power + 2);
  }
  return 0.5 - (degrees % 2 ? (angle + sum) / Math.PI : sum / 2);
}

/** The chance of runs this good from code that is only just short of the target. */
function chanceOfLuck(config: MetricTerms, baseline: Baseline, values: number[], noise: number): number {
  const sample = sampleOf(values);
  const bar = targetOf(config, baseline) ?? baseline.sample.mean;
  const isFixed = config.target !== undefined || (bar === 0 && baseline.sample.mean !== 0);
  // A count that sits on its target, such as 0 failures, has no margin to test. The sign test needs none.
  if (isFixed && sample.spread === 0) return 0.5 ** sample.runs;
  // A bar that comes from the baseline is as uncertain as the baseline, in proportion.
  const scale = Math.abs(bar / baseline.sample.mean) || 1;
  const samples = isFixed ? [sample] : [sample, { ...baseline.sample, spread: baseline.sample.spread * scale }];
  const { error, degreesOfFreedom } = standardError(samples, noise);
  return studentTail(gainOver(config, sample.mean, bar) / error, degreesOfFreedom);
}

/**
 * `seen` is the claim's first measurement, which met the target. It was picked for being good, so it is no evidence
 * itself. That is also why a claim that falls short there uses none of the allowance.
 */
export async function confirm(
  config: MetricTerms,
  baseline: Baseline,
  soFar: AttemptSummary,
  seen: number[],
  measure: (runs: number) => Promise<number[]>,
): Promise<{ values: number[]; confirmed: boolean }> {
  const allowance = allowanceAfter(soFar.unconfirmed);
  const values: number[] = [];
  for (let batch = 1; batch <= BATCHES; batch++) {
    const samples = config.samples ?? DEFAULT_SAMPLES;
    values.push(...(await measure(batch === 1 && !soFar.noise ? samples : Math.max(samples, 3))));
    const noise = sampleOf([...seen, ...values]).spread || soFar.noise;
    if (noise === 0) return { values, confirmed: true };
    if (!meetsTarget(config, baseline, sampleOf(values).mean)) break;
    const share = batch < BATCHES ? EARLY_SHARE : 1 - EARLY_SHARE * (BATCHES - 1);
    if (chanceOfLuck(config, baseline, values, noise) <= allowance * share) return { values, confirmed: true };
  }
  return { values, confirmed: false };
}
