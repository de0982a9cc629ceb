// Taking the baseline, and judging an attempt.

import { fence } from "../../text/fence.ts";
import { count, oneLine, plain } from "../../text/format.ts";
import type { GateOutcome, Trial } from "../gate.ts";
import {
  ATTEMPTS_TO_STALL,
  type AttemptSummary,
  gainOver,
  isGain,
  meetsTarget,
  sampleOf,
  summarizeAttempts,
  targetOf,
} from "./attempts.ts";
import { confirm } from "./confirm.ts";
import { convert } from "./quantity.ts";
import { NoValue, readComparable, readValue } from "./reading.ts";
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

async function measure(terms: MetricTerms, form: Pick<Baseline, "unit" | "name">, trial: Trial<Proof>, runs: number) {
  const values: number[] = [];
  while (values.length < runs) {
    trial.signal?.throwIfAborted();
    values.push(readComparable(await trial.shell(terms.command), form));
  }
  return values;
}

/** A target of 140ms suits a command that prints a bare 151. One of 2M does not, as M could stand for anything. */
function requireSameUnit({ target }: MetricTerms, unit: string): void {
  if (!target?.unit || convert(target, unit) !== undefined || (!unit && !/^[kmgt]$/i.test(target.unit))) return;
  throw new Error(
    `The target is in ${target.unit}, but the command prints ${unit || "no unit"}. Set another --target.`,
  );
}

const othersPass = (trial: Trial<Proof>): boolean => trial.earlier.every(({ refusal }) => refusal === undefined);

/** The best value so far, so that the score rises only when that does. */
const scoreOf = (terms: MetricTerms, { best }: AttemptSummary): number | undefined =>
  best && gainOver(terms, best.sample.mean, 0);

async function measureBaseline(terms: MetricTerms, trial: Trial<Proof>): Promise<Baseline> {
  try {
    const { value, ...form } = readValue(await trial.shell(terms.command));
    requireSameUnit(terms, form.unit);
    const more = await measure(terms, form, trial, (terms.samples ?? DEFAULT_SAMPLES) - 1);
    return { sample: sampleOf([value, ...more]), ...form };
  } catch (error) {
    if (!(error instanceof NoValue)) throw error;
    const end = oneLine(plain(error.output).trim().split("\n").slice(-3).join(" "));
    throw new Error(`\`${oneLine(terms.command, 100)}\` ${error.message}${end ? `: ${end}` : ""}`);
  }
}

function noiseNotice(terms: MetricTerms, baseline: Baseline): string | undefined {
  const { mean, spread } = baseline.sample;
  const target = targetOf(terms, baseline);
  if (target === undefined || Math.abs(target - mean) >= spread) return undefined;
  return `The baseline is ${withSpread(baseline.sample, baseline)}, so its noise is larger than the gain that is asked for. Use more --samples, or a quieter machine.`;
}

export async function takeBaseline(terms: MetricTerms, trial: Trial<Proof>) {
  const baseline = await measureBaseline(terms, trial);
  const { sample } = baseline;
  const isMet = meetsTarget(terms, baseline, sample.mean);
  const lines = [
    `The metric's baseline is ${withSpread(sample, baseline)}. It must be ${targetText(terms, baseline)}.`,
    isMet && "The baseline already meets the target.",
    terms.improve && sample.mean === 0 && "A percentage of zero is no gain, so any real gain counts.",
  ];
  const outcome: GateOutcome<Proof> = {
    proof: { sample },
    summary: valueText(sample.mean, baseline),
    explanation: lines.filter(Boolean).join(" "),
    notice: isMet
      ? `The baseline, ${valueText(sample.mean, baseline)}, already meets the target.`
      : noiseNotice(terms, baseline),
    refusal: isMet ? undefined : "the metric is at its baseline",
    score: othersPass(trial) ? gainOver(terms, sample.mean, 0) : undefined,
  };
  return { baseline, outcome };
}

/** What the runs showed. `result` completes "Attempt 3: …". */
interface AttemptResult {
  proof: Proof;
  result: string;
  refusal?: string;
  output?: string;
}

async function measureAttempt(
  terms: MetricTerms,
  baseline: Baseline,
  soFar: AttemptSummary,
  trial: Trial<Proof>,
): Promise<AttemptResult> {
  const runs = (amount: number): Promise<number[]> => measure(terms, baseline, trial, amount);
  const resultOf = (sample: Sample, comment: string, fault?: string, confirmed?: boolean): AttemptResult => ({
    proof: confirmed === undefined ? { sample } : { sample, confirmed },
    result: `${withSpread(sample, baseline)}. ${comment}`,
    refusal: fault && `the metric is ${valueText(sample.mean, baseline)}, ${fault}`,
  });
  const wanted = targetText(terms, baseline);
  const seen = await runs(soFar.noise ? Math.max(2, terms.samples ?? DEFAULT_SAMPLES) : 1);
  const first = sampleOf(seen);
  if (!meetsTarget(terms, baseline, first.mean))
    return resultOf(first, `It must be ${wanted}.`, `and must be ${wanted}`);

  if (trial.evidence === undefined) {
    const isWithinNoise = !terms.target && !isGain(terms, first, baseline.sample, soFar.noise);
    if (isWithinNoise)
      return resultOf(first, "That is within the noise of the baseline.", "within the noise of the baseline");
    return resultOf(first, `That is ${wanted}, as it must be.${soFar.noise ? " A claim is measured afresh." : ""}`);
  }
  const { values, confirmed } = await confirm(terms, baseline, soFar, seen, runs);
  const all = sampleOf([...seen, ...values]);
  if (confirmed) return resultOf(all, `That is ${wanted}, as it must be.`, undefined, true);
  const advice = "Each claim that fails this way makes the test stricter, so gain more before you claim again.";
  return resultOf(all, `It must be ${wanted} by more than the noise. ${advice}`, "too near to tell from noise", false);
}

function failedAttempt(error: unknown): AttemptResult {
  if (!(error instanceof NoValue)) throw error;
  return {
    proof: { sample: null },
    result: `no value, because the metric's command ${error.message}.`,
    refusal: `the metric's command ${error.message}`,
    output: plain(error.output).trim().split("\n").slice(-20).join("\n").slice(-2000),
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
  { terms, baseline, history }: MetricState,
  trial: Trial<Proof>,
): Promise<GateOutcome<Proof>> {
  if (!baseline) throw new Error("The metric has no baseline yet.");
  requireSameUnit(terms, baseline.unit);
  const { proof, result, refusal, output } = await measureAttempt(
    terms,
    baseline,
    summarizeAttempts(terms, history),
    trial,
  ).catch(failedAttempt);
  const [snapshot, othersPassed] = [trial.files?.number, othersPass(trial)];
  const soFar = summarizeAttempts(terms, [...history, { proof, snapshot, othersPassed }]);
  const noGain = `${count(soFar.sinceGain, "attempt")} in a row brought no gain`;
  const stalls = refusal !== undefined && soFar.sinceGain >= ATTEMPTS_TO_STALL;
  const lines = [
    `Attempt${snapshot === undefined ? "" : ` ${snapshot}`}: ${result}`,
    output && fence("output", output),
    !othersPassed && proof.sample && "It cannot be the best, because another gate failed.",
    aboutBest(soFar, baseline, snapshot),
    !stalls &&
      soFar.sinceGain >= WARNING_AT &&
      `Warning: ${noGain}. At ${ATTEMPTS_TO_STALL} the goal stalls and ends on its best attempt. Try another approach.`,
  ];
  return {
    proof: stalls ? { ...proof, stalled: true } : proof,
    summary: proof.sample ? valueText(proof.sample.mean, baseline) : "no value",
    explanation: lines.filter(Boolean).join("\n"),
    refusal,
    score: scoreOf(terms, soFar),
    stop: stalls ? { status: "stalled", reason: noGain } : undefined,
  };
}
