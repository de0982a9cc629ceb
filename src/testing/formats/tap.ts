// Parsing TAP, from any command that prints it.
import { stripVTControlCharacters } from "node:util";
import { type FinalResults, Parser, type Result } from "tap-parser";
import type { ReportEntry, TestResult } from "../results.ts";

/** Without this, Perl's `prove` prints only a summary. */
export const TAP_ENVIRONMENT = { HARNESS_VERBOSE: "1" };
/** `prove` names each file before its TAP, and after it says "ok", perhaps with a time. */
const PROVE_HEADER = /^\S.* \.{2,} $/;
const PROVE_VERDICT = /^ok( +[\d.]+ m?s\b.*)?$/;
/** A lone "ok" is no sign of TAP, since many programs print that. */
const SIGN_OF_TAP = /^(1\.\.\d+|(not )?ok \d+\b|(not )?ok - )/m;

export function formatDiagnostics({ diag }: Result): string {
  const fields = ["message", "error", "expected", "actual", "at"].filter((field) => diag?.[field] !== undefined);
  const format = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));
  return fields.map((field) => `${field}: ${format(diag[field])}`).join("\n");
}

function readStatus(point: Result): TestResult["status"] {
  if (point.skip || point.todo) return "skipped";
  return point.ok ? "passed" : "failed";
}

function parseStream(text: string): ReportEntry[] {
  const entries: ReportEntry[] = [];
  const parser = new Parser({ flat: true });
  parser.on("assert", (point: Result) => {
    const name = point.name || `test ${point.id}`;
    entries.push({ file: "", name, status: readStatus(point), message: formatDiagnostics(point), isFreelyNamed: true });
  });
  parser.on("complete", ({ bailout, plan, count }: FinalResults) => {
    const planned = plan.end ?? count;
    if (!bailout && count >= planned) return;
    const message = bailout ? `Bail out! ${bailout}` : `Only ${count} of the ${planned} planned tests ran.`;
    entries.push({ file: "", name: "", status: "suiteError", message });
  });
  parser.end(text);
  return entries;
}

/** A script that runs several programs prints several streams, and a parser stops at the end of the first. */
function splitStreams(output: string): string[] {
  const lines = output.split(/\r?\n/);
  const isProve = lines.some((line) => PROVE_HEADER.test(line)) && /^Result: |\.t \.\./m.test(output);
  // A plan that follows the test points closes its stream.
  const createStream = () => ({ lines: [] as string[], hasPlan: false, hasPoints: false, isClosed: false });
  let stream = createStream();
  const streams = [stream];
  for (const line of lines) {
    if (isProve && PROVE_VERDICT.test(line)) continue;
    const isHeader = line.startsWith("TAP version") || (isProve && PROVE_HEADER.test(line));
    const isPlan = /^1\.\.\d+/.test(line);
    const isPoint = /^(not )?ok\b/.test(line);
    if (isHeader || (isPlan && stream.hasPlan) || (isPoint && stream.isClosed)) {
      stream = createStream();
      streams.push(stream);
    }
    if (isPlan && stream.hasPoints) stream.isClosed = true;
    if (isPlan) stream.hasPlan = true;
    if (isPoint) stream.hasPoints = true;
    stream.lines.push(line);
  }
  return streams.map((each) => `${each.lines.join("\n")}\n`);
}

/** Returns undefined if the output is not TAP. */
export function parseTap(printed: string): ReportEntry[] | undefined {
  const output = stripVTControlCharacters(printed);
  return SIGN_OF_TAP.test(output) ? splitStreams(output).flatMap(parseStream) : undefined;
}
