// From what the command printed to a value.

import { listSome, oneLine } from "../../util/text.ts";
import type { CommandOutput } from "./command.ts";
import { convert, isMeasure, type Quantity, readQuantity } from "./quantity.ts";
import type { Baseline } from "./stored.ts";

const METRIC_LINE = /^METRIC +([^=]+?) *= *(.*)$/;

/** A run gave no value. The message completes "the command …". */
export class NoValue extends Error {
  readonly lastLines: string[];

  constructor(message: string, { stdout, stderr }: CommandOutput) {
    super(message);
    this.lastLines = [...stdout.end.slice(-10), ...stderr.end.slice(-10)];
  }
}

/** Where a value is printed: on the METRIC line of this `name`, or with an empty one, on the last line of `stream`. */
export type Source = Pick<Baseline, "name" | "stream">;

function metricLines({ stdout, stderr }: CommandOutput): { name: string; printed: string }[] {
  return [...stdout.marked, ...stderr.marked].flatMap((line) => {
    const [, name, printed = ""] = METRIC_LINE.exec(line) ?? [];
    return name ? [{ name, printed }] : [];
  });
}

/** The names of the METRIC lines but one, as a list for a message. */
export function otherNames(output: CommandOutput, taken: string): string {
  const names = new Set(metricLines(output).flatMap(({ name }) => (name === taken ? [] : oneLine(name, 60))));
  return listSome([...names], 20);
}

export const lastNumber = (output: CommandOutput, stream: "stdout" | "stderr"): Quantity | undefined =>
  readQuantity(output[stream].end.at(-1) ?? "");

/** Of two numbers it takes stderr's, because that is where `time` prints. */
export function chooseSource(output: CommandOutput, name = metricLines(output).at(-1)?.name): Source {
  return name ? { name } : { name: "", stream: lastNumber(output, "stderr") ? "stderr" : "stdout" };
}

/** What the command wrote to stderr besides its values. */
export const complaintsIn = ({ stderr }: CommandOutput, { stream }: Source): string[] =>
  stderr.end.slice(0, stream === "stderr" ? -1 : undefined).filter((line) => !METRIC_LINE.test(line));

function printedAt(output: CommandOutput, { name, stream = "stdout" }: Source): string {
  if (!name) return output[stream].end.at(-1) ?? "";
  return metricLines(output).findLast((line) => line.name === name)?.printed ?? "";
}

/** The value, if it is a count. A timer's `0.00` or `0 ms` is none. */
export function countAt(output: CommandOutput, source: Source): number | undefined {
  const printed = printedAt(output, source);
  const quantity = readQuantity(printed);
  return quantity && !isMeasure(quantity.unit) && !printed.includes(".") ? quantity.value : undefined;
}

/** A program that exits 1 after a METRIC line has crashed. */
export function readValue(output: CommandOutput, source: Source, mayExitOne: boolean): Quantity {
  const { exitCode } = output;
  if (exitCode === null) throw new NoValue("gave no exit code", output);
  const quantity = readQuantity(printedAt(output, source));
  const isExcused = exitCode === 1 && quantity && !source.name && mayExitOne;
  if (exitCode !== 0 && !isExcused) throw new NoValue(`exited ${exitCode}`, output);
  if (quantity) return quantity;
  const where = source.name ? `for ${oneLine(source.name, 60)}` : `on the last line of ${source.stream}`;
  const others = otherNames(output, source.name);
  const rest = others ? `, but has METRIC ${others}` : source.name ? "" : ", and no line `METRIC name=value`";
  throw new NoValue(`printed no number ${where}${rest}`, output);
}

/** The value from the baseline's source, in its unit. Otherwise 1.1 s would look like a gain on 900 ms. */
export function readComparable(output: CommandOutput, baseline: Omit<Baseline, "sample">): number {
  const { name, unit, exitCode } = baseline;
  // A baseline of format 2 names neither its stream nor its exit code. Of its commands, only one that counts may exit 1.
  const onStderr = lastNumber(output, "stderr");
  const stream = baseline.stream ?? (onStderr && convert(onStderr, unit) !== undefined ? "stderr" : "stdout");
  const source = { name, stream };
  const count = countAt(output, source);
  const mayExitOne = exitCode === undefined ? count !== undefined : exitCode === 1;
  // `grep -c` exits 1 when it counts none. So does a timer of whole numbers after a crash, but with new errors.
  const hasNewErrors = !baseline.complaint && complaintsIn(output, source).length > 0;
  const quantity = readValue(output, source, mayExitOne || (count === 0 && !hasNewErrors));
  const value = convert(quantity, unit);
  if (value !== undefined) return value;
  throw new NoValue(`printed ${quantity.unit || "no unit"}, and the baseline has ${unit || "none"}`, output);
}
