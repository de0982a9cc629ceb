// Taking the baseline, and making sure that no slip of the user's is mistaken for a target that is met.
import { oneLine } from "../../util/text.ts";
import type { GateContext, GateOutcome } from "../gate.ts";
import { gainOver, meetsTarget, sampleOf, targetOf } from "./attempts.ts";
import { type CommandOutput, runCommand } from "./command.ts";
import { convert, formatQuantity } from "./quantity.ts";
import {
  chooseSource,
  complaintsIn,
  countAt,
  lastNumber,
  NoValue,
  otherNames,
  readComparable,
  readValue,
} from "./reading.ts";
import { type Baseline, DEFAULT_SAMPLES, type MetricTerms, type Proof } from "./stored.ts";
import { targetText, valueText, withSpread } from "./wording.ts";

export const othersPass = (context: GateContext<Proof>): boolean =>
  context.earlier.every(({ refusal }) => refusal === undefined);

/** A target of 140ms suits a command that prints a bare 151. One of 2M does not, as M could stand for anything. */
function requireSameUnit({ target }: MetricTerms, unit: string): void {
  if (!target?.unit || convert(target, unit) !== undefined || (!unit && !/^[kmgt]$/i.test(target.unit))) return;
  throw new Error(
    `The target is in ${target.unit}, but the command prints ${unit || "no unit"}. Set another --target.`,
  );
}

/** The terms can change after the baseline is taken, so each attempt asks this again. */
export function requireFittingTerms(config: MetricTerms, baseline: Baseline): void {
  const { target, name = baseline.name } = config;
  if (name !== baseline.name)
    throw new Error(`The baseline is not of METRIC ${oneLine(name)}. /goal --${config.direction} CMD takes a new one.`);
  requireSameUnit(config, baseline.unit);
  if (!meetsTarget(config, baseline, baseline.sample.mean)) return;
  const value = valueText(baseline.sample.mean, baseline);
  if (target?.unit && !baseline.unit)
    throw new Error(
      `The target is in ${target.unit}, but the command prints ${value} with no unit, which would already meet it. Give --target as a bare number, in the unit that the command means.`,
    );
  // A mistyped program at the start of a pipe leaves a count of 0 at its end.
  if (baseline.complaint)
    throw new Error(
      `\`${oneLine(config.command, 100)}\` prints ${value}, which would already meet the target, but it wrote to stderr: ${JSON.stringify(baseline.complaint)}. Mend the command, or silence it with 2>/dev/null if that is harmless.`,
    );
}

async function measureBaseline(config: MetricTerms, context: GateContext<Proof>) {
  const first = await runCommand(context.shell, config.command, config.name, true);
  const source = chooseSource(first, config.name);
  const { value, unit } = readValue(first, source, true);
  requireSameUnit(config, unit);
  const [outputs, values] = [[first], [value]];
  while (values.length < (config.samples ?? DEFAULT_SAMPLES)) {
    context.signal?.throwIfAborted();
    const output = await runCommand(context.shell, config.command, source.name);
    values.push(readComparable(output, { ...source, unit, exitCode: 1 }));
    outputs.push(output);
  }
  // A count of 0 may come with either code. Otherwise a mix of the two means that some runs crashed.
  const failed = outputs.filter(({ exitCode }) => exitCode === 1);
  const [ones, zeros] = [1, 0].map((code) => outputs.find((it) => it.exitCode === code && countAt(it, source) !== 0));
  if (ones && zeros) throw new NoValue("exited 1 in only some of its runs", ones);
  const exitCode = failed.length && !zeros ? 1 : 0;
  const complaints = outputs.map((output) => complaintsIn(output, source)).find((lines) => lines.length);
  const complaint = complaints && { complaint: oneLine(complaints.join(" ")) };
  return { baseline: { sample: sampleOf(values), unit, ...source, exitCode, ...complaint }, first };
}

function explainNoValue({ command }: MetricTerms, error: unknown): never {
  if (!(error instanceof NoValue)) throw error;
  const end = oneLine(error.lastLines.slice(-3).join(" "));
  throw new Error(`\`${oneLine(command, 100)}\` ${error.message}${end ? `: ${end}` : ""}`);
}

/** What was chosen for the user among the numbers that the command printed. */
function choiceNotice(config: MetricTerms, { name, stream }: Baseline, output: CommandOutput): string | undefined {
  const others = name && !config.name && otherNames(output, name);
  if (others)
    return `The metric is the last METRIC line, ${oneLine(name, 60)}. The command also prints ${others}: --metric NAME takes another.`;
  const unused = stream === "stderr" && lastNumber(output, "stdout");
  if (!unused) return undefined;
  return `Both streams end in a number, and stderr's is the metric. For stdout's, ${formatQuantity(unused.value, unused.unit, 10)}, add 2>/dev/null.`;
}

function targetNotice(config: MetricTerms, baseline: Baseline): string | undefined {
  const { mean, spread } = baseline.sample;
  const target = targetOf(config, baseline);
  if (target === undefined) return undefined;
  const value = valueText(mean, baseline);
  if (!meetsTarget(config, baseline, mean))
    return Math.abs(target - mean) >= spread
      ? undefined
      : `The baseline is ${withSpread(baseline.sample, baseline)}, so its noise is larger than the gain that is asked for. Use more --samples, or a quieter machine.`;
  if (config.target?.unit || !baseline.unit) return `The baseline, ${value}, already meets the target.`;
  return `The target has no unit, so it takes the command's: ${value} already meets ${formatQuantity(target, baseline.unit, 10)}.`;
}

export async function takeBaseline(config: MetricTerms, context: GateContext<Proof>) {
  const { baseline, first } = await measureBaseline(config, context).catch((error) => explainNoValue(config, error));
  const { sample } = baseline;
  const isMet = meetsTarget(config, baseline, sample.mean);
  requireFittingTerms(config, baseline);
  const choice = choiceNotice(config, baseline, first);
  const lines = [
    `The metric's baseline is ${withSpread(sample, baseline)}. It must be ${targetText(config, baseline)}.`,
    baseline.name && `It is read from the line METRIC ${oneLine(baseline.name, 60)}.`,
    isMet && "The baseline already meets the target.",
    config.improve && sample.mean === 0 && "A percentage of zero is no gain, so any real gain counts.",
  ];
  const exitsOne =
    baseline.exitCode === 1 &&
    countAt(first, baseline) !== 0 &&
    "The metric's command exits 1 already, so a crash that still prints a number will count as a value.";
  const outcome: GateOutcome<Proof> = {
    result: { sample },
    summary: valueText(sample.mean, baseline),
    explanation: lines.filter(Boolean).join(" "),
    notice: [choice, exitsOne, targetNotice(config, baseline)].filter(Boolean).join(" ") || undefined,
    refusal: isMet ? undefined : "the metric is at its baseline",
    score: othersPass(context) ? gainOver(config, sample.mean, 0) : undefined,
  };
  return { baseline, outcome };
}
