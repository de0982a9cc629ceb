// The arithmetic of repeated runs.
import { tidy } from "./quantity.ts";
import type { Sample } from "./stored.ts";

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
