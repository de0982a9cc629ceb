// Running the metric's command once, and reading a value from what it printed.
import { listSome, oneLine, plain, shellQuote } from "../../util/text.ts";
import type { GateContext } from "../gate.ts";
import { convert, isMeasure, type Quantity, readQuantity } from "./quantity.ts";
import type { MetricBaseline } from "./stored.ts";

export interface StreamLines {
  /** The lines that mention METRIC, wherever they were. */
  metricLines: string[];
  /** The last lines that are not blank. */
  lastLines: string[];
}

export interface CommandOutput {
  exitCode: number | null;
  stdout: StreamLines;
  stderr: StreamLines;
}

const DIVIDER = "--goalpost-metric--";
const DIVIDER_LINE = new RegExp(`^${DIVIDER}$`, "m");

/**
 * pi's shell tool joins the two streams and cuts long output, and it may run on another machine. So this script keeps
 * the streams apart, and prints only the parts of each that can hold a value. It uses files and not pipes, so that a
 * server which the command leaves running holds nothing up.
 */
function buildScript(command: string, name: string): string {
  const divide = `echo; echo ${DIVIDER}`;
  const files = '"$goalpost_dir/out" "$goalpost_dir/err"';
  const printNamedLines = name ? [`grep -a METRIC "$file" | grep -aFw -e ${shellQuote(name)} | tail -n 20`] : [];
  return [
    `(goalpost_run() { eval ${shellQuote(command)}; }`,
    "goalpost_dir=$(mktemp -d 2>/dev/null) || goalpost_dir=",
    'if [ -z "$goalpost_dir" ]; then goalpost_run; exit; fi',
    // A `set -e` of the user's holds for their command, and not for the lines after it.
    "case $- in *e*) goalpost_e=-e;; *) goalpost_e=+e;; esac; set +ex",
    '(set $goalpost_e; goalpost_run) >>"$goalpost_dir/out" 2>>"$goalpost_dir/err"; code=$?',
    `for file in ${files}; do ${divide}; if grep -aq METRIC "$file"; then grep -a METRIC "$file" | tail -c 6000`,
    ...printNamedLines,
    `fi; ${divide}; [ -s "$file" ] && tail -n 100 "$file" | tail -c 3000; done`,
    `rm -f ${files}; rmdir "$goalpost_dir"; ${divide}; echo "exit $code"; exit $code)`,
  ].join("; ");
}

function splitLines(text: string): string[] {
  const lines = text.split("\n").map((line) => line.trim());
  return lines.filter(Boolean);
}

function parseStream(metricPart = "", lastPart = ""): StreamLines {
  return { metricLines: splitLines(metricPart), lastLines: splitLines(lastPart) };
}

/** `name` is the METRIC line that must be kept, however many others the command prints. */
export async function runCommand(
  shell: GateContext["shell"],
  command: string,
  name = "",
  isFirst = false,
): Promise<CommandOutput> {
  const { exitCode, output } = await shell(buildScript(command, name), { isTimed: true, isFirst });
  const text = plain(output);
  const [, stdoutMetrics, stdoutEnd, stderrMetrics, stderrEnd, exitLine = ""] = text.split(DIVIDER_LINE);
  const printedCode = /^\s*exit (\d+)/.exec(exitLine)?.[1];
  // The command was blocked or timed out, or its shell can write no temporary file.
  if (!printedCode) return { exitCode, stdout: parseStream(text, text), stderr: parseStream() };
  return {
    exitCode: Number(printedCode),
    stdout: parseStream(stdoutMetrics, stdoutEnd),
    stderr: parseStream(stderrMetrics, stderrEnd),
  };
}

const METRIC_LINE = /^METRIC +([^=]+?) *= *(.*)$/;

/** A run gave no value. The message completes "the command …". */
export class NoValueError extends Error {
  readonly lastLines: string[];

  constructor(message: string, { stdout, stderr }: CommandOutput) {
    super(message);
    this.lastLines = [...stdout.lastLines.slice(-10), ...stderr.lastLines.slice(-10)];
  }
}

/** Where a value is printed: on the METRIC line called `name`, or on the last line of `stream` if `name` is empty. */
export type ValueSource = Pick<MetricBaseline, "name" | "stream">;

function parseMetricLines({ stdout, stderr }: CommandOutput): { name: string; printed: string }[] {
  return [...stdout.metricLines, ...stderr.metricLines].flatMap((line) => {
    const [, name, printed = ""] = METRIC_LINE.exec(line) ?? [];
    return name ? [{ name, printed }] : [];
  });
}

/** The names of all METRIC lines except `chosen`, as a list for a message. */
export function listOtherNames(output: CommandOutput, chosen: string): string {
  const others = parseMetricLines(output).filter(({ name }) => name !== chosen);
  const names = new Set(others.map(({ name }) => oneLine(name, 60)));
  return listSome([...names], 20);
}

export const readLastNumber = (output: CommandOutput, stream: "stdout" | "stderr"): Quantity | undefined =>
  readQuantity(output[stream].lastLines.at(-1) ?? "");

/** A METRIC line comes first. If both streams end in a number, stderr's is taken, because that is where `time` prints. */
export function chooseSource(output: CommandOutput, wantedName: string | undefined): ValueSource {
  const name = wantedName ?? parseMetricLines(output).at(-1)?.name;
  if (name) return { name };
  return { name: "", stream: readLastNumber(output, "stderr") ? "stderr" : "stdout" };
}

/** What the command wrote to stderr besides its values. */
export function listErrorLines({ stderr }: CommandOutput, { stream }: ValueSource): string[] {
  const lines = stream === "stderr" ? stderr.lastLines.slice(0, -1) : stderr.lastLines;
  return lines.filter((line) => !METRIC_LINE.test(line));
}

function findPrintedValue(output: CommandOutput, { name, stream = "stdout" }: ValueSource): string {
  if (!name) return output[stream].lastLines.at(-1) ?? "";
  return parseMetricLines(output).findLast((line) => line.name === name)?.printed ?? "";
}

/** The value, if it is a count. A timer's `0.00` or `0 ms` is not a count. */
export function readCount(output: CommandOutput, source: ValueSource): number | undefined {
  const printed = findPrintedValue(output, source);
  const quantity = readQuantity(printed);
  if (!quantity || isMeasure(quantity.unit) || printed.includes(".")) return undefined;
  return quantity.value;
}

function describeMissingNumber(output: CommandOutput, { name, stream }: ValueSource): string {
  const where = name ? `for ${oneLine(name, 60)}` : `on the last line of ${stream}`;
  const missing = `printed no number ${where}`;
  const others = listOtherNames(output, name);
  if (others) return `${missing}, but has METRIC ${others}`;
  return name ? missing : `${missing}, and no line \`METRIC name=value\``;
}

/** It throws `NoValueError` if the run failed or printed no number. */
export function readValue(output: CommandOutput, source: ValueSource, mayExitOne: boolean): Quantity {
  const { exitCode } = output;
  if (exitCode === null) throw new NoValueError("gave no exit code", output);
  const quantity = readQuantity(findPrintedValue(output, source));
  // A linter exits 1 when it has findings to count. A program that exits 1 after a METRIC line has crashed.
  const isExcused = exitCode === 1 && mayExitOne && quantity !== undefined && !source.name;
  if (exitCode !== 0 && !isExcused) throw new NoValueError(`exited ${exitCode}`, output);
  if (!quantity) throw new NoValueError(describeMissingNumber(output, source), output);
  return quantity;
}

/** For a baseline that did not record its stream: stderr, if its last number can be compared with the baseline. */
function guessStream(output: CommandOutput, unit: string): "stdout" | "stderr" {
  const onStderr = readLastNumber(output, "stderr");
  return onStderr && convert(onStderr, unit) !== undefined ? "stderr" : "stdout";
}

/** The value from the baseline's source, in the baseline's unit. Otherwise 1.1 s would look like a gain on 900 ms. */
export function readComparable(output: CommandOutput, baseline: Omit<MetricBaseline, "sample">): number {
  const { name, unit, exitCode } = baseline;
  const source = { name, stream: baseline.stream ?? guessStream(output, unit) };
  const count = readCount(output, source);
  // If the baseline did not record its exit code, only a command that counts may exit 1.
  const normallyExitsOne = exitCode === undefined ? count !== undefined : exitCode === 1;
  // `grep -c` prints 0 and exits 1 when it finds nothing. So can a timer after a crash, but that comes with new errors.
  const hasNewErrors = !baseline.complaint && listErrorLines(output, source).length > 0;
  const foundNothing = count === 0 && !hasNewErrors;

  const quantity = readValue(output, source, normallyExitsOne || foundNothing);
  const value = convert(quantity, unit);
  if (value !== undefined) return value;
  throw new NoValueError(`printed ${quantity.unit || "no unit"}, and the baseline has ${unit || "none"}`, output);
}
