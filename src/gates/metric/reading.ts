// From what the command printed to a value.

import { oneLine, plain } from "../../text/format.ts";
import type { ShellResult } from "../gate.ts";
import { convert, type Quantity, readQuantity } from "./quantity.ts";
import type { Baseline } from "./stored.ts";

const METRIC_LINE = /^METRIC +([^=]+?) *= *(.*)$/;

/** A run gave no value. The message completes "the command …". */
export class NoValue extends Error {
  readonly output: string;

  constructor(message: string, output: string) {
    super(message);
    this.output = output;
  }
}

/** `name` is that of the METRIC line, or empty for a bare number. */
export function readValue({ exitCode, output }: ShellResult): Quantity & { name: string } {
  if (exitCode === null) throw new NoValue("gave no exit code", output);
  const lines = plain(output)
    .trim()
    .split("\n")
    .map((line) => line.trim());
  const [, name = "", printed = lines.at(-1) ?? ""] =
    METRIC_LINE.exec(lines.findLast((line) => METRIC_LINE.test(line)) ?? "") ?? [];
  const quantity = readQuantity(printed);
  // `grep -c` exits 1 when it prints 0. A program that exits 1 after a METRIC line has crashed.
  const isCount = exitCode === 1 && quantity && !name;
  if (exitCode !== 0 && !isCount) throw new NoValue(`exited ${exitCode}`, output);
  if (quantity) return { ...quantity, name };
  const where = name ? `for ${oneLine(name, 40)}` : "on its last line, and no line `METRIC name=value`";
  throw new NoValue(`printed no number ${where}`, output);
}

/** The value in the baseline's unit. Otherwise 1.1 s would look like a gain on 900 ms. */
export function readComparable(result: ShellResult, { unit, name }: Pick<Baseline, "unit" | "name">): number {
  const reading = readValue(result);
  if (reading.name !== name) {
    const [now, then] = [reading.name, name].map((one) => (one ? `METRIC ${oneLine(one, 40)}` : "a bare number"));
    throw new NoValue(`ended with ${now}, and the baseline with ${then}`, result.output);
  }
  const value = convert(reading, unit);
  if (value !== undefined) return value;
  throw new NoValue(`printed ${reading.unit || "no unit"}, and the baseline has ${unit || "none"}`, result.output);
}
