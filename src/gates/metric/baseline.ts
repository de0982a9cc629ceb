// Taking a metric's baseline, and making sure that a mistake in the command or the target is not read as success.

import { oneLine } from "../../util/text.ts";
import type { GateContext, GateOutcome } from "../gate.ts";
import {
  type CommandOutput,
  chooseSource,
  listErrorLines,
  listOtherNames,
  NoValueError,
  readComparable,
  readCount,
  readLastNumber,
  readValue,
  runCommand,
  type ValueSource,
} from "./command.ts";
import { convert, formatQuantity } from "./quantity.ts";
import { computeGain, computeTarget, meetsTarget, summarizeRuns } from "./statistics.ts";
import { DEFAULT_SAMPLES, type MetricBaseline, type MetricConfig, type MetricResult } from "./stored.ts";
import { describeTarget, formatSample, formatValue } from "./wording.ts";

export const didOtherGatesPass = (context: GateContext<MetricResult>): boolean =>
  context.earlier.every(({ refusal }) => refusal === undefined);

/** A target of 140ms suits a command that prints a bare 151. One of 2M does not, as M could stand for anything. */
function requireSameUnit({ target }: MetricConfig, unit: string): void {
  if (!target?.unit || convert(target, unit) !== undefined) return;
  const isBarePrefix = /^[kmgt]$/i.test(target.unit);
  if (!unit && !isBarePrefix) return;
  throw new Error(
    `The target is in ${target.unit}, but the command prints ${unit || "no unit"}. Set another --target.`,
  );
}

/** The config can change after the baseline is taken, so each attempt checks this again. */
export function requireConfigFitsBaseline(config: MetricConfig, baseline: MetricBaseline): void {
  const { target, name = baseline.name } = config;
  if (name !== baseline.name)
    throw new Error(`The baseline is not of METRIC ${oneLine(name)}. /goal --${config.direction} CMD takes a new one.`);
  requireSameUnit(config, baseline.unit);
  if (!meetsTarget(config, baseline, baseline.sample.mean)) return;
  const value = formatValue(baseline.sample.mean, baseline);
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

/** The exit code that the command gives when it works. It throws if some of the runs must have crashed. */
function findNormalExitCode(outputs: CommandOutput[], source: ValueSource): 0 | 1 {
  // A count of 0 may come with either code, as `grep -c` exits 1 then.
  const telling = outputs.filter((output) => readCount(output, source) !== 0);
  const failure = telling.find(({ exitCode }) => exitCode === 1);
  const hasSuccess = telling.some(({ exitCode }) => exitCode === 0);
  if (failure && hasSuccess) throw new NoValueError("exited 1 in only some of its runs", failure);
  if (hasSuccess) return 0;
  return outputs.some(({ exitCode }) => exitCode === 1) ? 1 : 0;
}

/** The first run decides where the value is read from, and its unit. */
async function measureBaseline(
  config: MetricConfig,
  context: GateContext<MetricResult>,
): Promise<{ baseline: MetricBaseline; firstOutput: CommandOutput }> {
  const firstOutput = await runCommand(context.shell, config.command, config.name, true);
  const source = chooseSource(firstOutput, config.name);
  const { value, unit } = readValue(firstOutput, source, true);
  requireSameUnit(config, unit);

  const outputs = [firstOutput];
  const values = [value];
  while (values.length < (config.samples ?? DEFAULT_SAMPLES)) {
    context.signal?.throwIfAborted();
    const output = await runCommand(context.shell, config.command, source.name);
    values.push(readComparable(output, { ...source, unit, exitCode: 1 }));
    outputs.push(output);
  }

  const exitCode = findNormalExitCode(outputs, source);
  const baseline: MetricBaseline = { sample: summarizeRuns(values), unit, ...source, exitCode };
  const errorLines = outputs.map((output) => listErrorLines(output, source)).find((lines) => lines.length);
  if (errorLines) baseline.complaint = oneLine(errorLines.join(" "));
  return { baseline, firstOutput };
}

function explainNoValue({ command }: MetricConfig, error: unknown): never {
  if (!(error instanceof NoValueError)) throw error;
  const end = oneLine(error.lastLines.slice(-3).join(" "));
  throw new Error(`\`${oneLine(command, 100)}\` ${error.message}${end ? `: ${end}` : ""}`);
}

/** If the command printed several numbers, the user is told which of them is the metric. */
function describeChosenNumber(
  config: MetricConfig,
  { name, stream }: MetricBaseline,
  output: CommandOutput,
): string | undefined {
  const others = name && !config.name ? listOtherNames(output, name) : "";
  if (others)
    return `The metric is the last METRIC line, ${oneLine(name, 60)}. The command also prints ${others}: --metric NAME takes another.`;
  const unused = stream === "stderr" ? readLastNumber(output, "stdout") : undefined;
  if (!unused) return undefined;
  return `Both streams end in a number, and stderr's is the metric. For stdout's, ${formatQuantity(unused.value, unused.unit, 10)}, add 2>/dev/null.`;
}

function warnAboutExitCode(baseline: MetricBaseline, output: CommandOutput): string | undefined {
  if (baseline.exitCode !== 1 || readCount(output, baseline) === 0) return undefined;
  return "The metric's command exits 1 already, so a crash that still prints a number will count as a value.";
}

function warnAboutTarget(config: MetricConfig, baseline: MetricBaseline): string | undefined {
  const { mean, spread } = baseline.sample;
  const target = computeTarget(config, baseline);
  if (target === undefined) return undefined;
  if (!meetsTarget(config, baseline, mean)) {
    if (Math.abs(target - mean) >= spread) return undefined;
    return `The baseline is ${formatSample(baseline.sample, baseline)}, so its noise is larger than the gain that is asked for. Use more --samples, or a quieter machine.`;
  }
  const value = formatValue(mean, baseline);
  if (config.target?.unit || !baseline.unit) return `The baseline, ${value}, already meets the target.`;
  return `The target has no unit, so it takes the command's: ${value} already meets ${formatQuantity(target, baseline.unit, 10)}.`;
}

function explainBaseline(config: MetricConfig, baseline: MetricBaseline): string {
  const { sample, name } = baseline;
  const sentences = [
    `The metric's baseline is ${formatSample(sample, baseline)}. It must be ${describeTarget(config, baseline)}.`,
  ];
  if (name) sentences.push(`It is read from the line METRIC ${oneLine(name, 60)}.`);
  if (meetsTarget(config, baseline, sample.mean)) sentences.push("The baseline already meets the target.");
  if (config.improve && sample.mean === 0) sentences.push("A percentage of zero is no gain, so any real gain counts.");
  return sentences.join(" ");
}

export async function takeBaseline(
  config: MetricConfig,
  context: GateContext<MetricResult>,
): Promise<{ baseline: MetricBaseline; outcome: GateOutcome<MetricResult> }> {
  const { baseline, firstOutput } = await measureBaseline(config, context).catch((error) =>
    explainNoValue(config, error),
  );
  requireConfigFitsBaseline(config, baseline);
  const { sample } = baseline;
  const notices = [
    describeChosenNumber(config, baseline, firstOutput),
    warnAboutExitCode(baseline, firstOutput),
    warnAboutTarget(config, baseline),
  ];
  const outcome: GateOutcome<MetricResult> = {
    result: { sample },
    summary: formatValue(sample.mean, baseline),
    explanation: explainBaseline(config, baseline),
    notice: notices.filter(Boolean).join(" ") || undefined,
    refusal: meetsTarget(config, baseline, sample.mean) ? undefined : "the metric is at its baseline",
    score: didOtherGatesPass(context) ? computeGain(config, sample.mean, 0) : undefined,
  };
  return { baseline, outcome };
}
