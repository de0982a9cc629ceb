// TAP, from any command that prints it.
import { stripVTControlCharacters } from "node:util";
import { type FinalResults, Parser, type Result } from "tap-parser";
import type { TestResult } from "../results.ts";

/** Without this, Perl's `prove` prints only a summary. */
export const TAP_ENVIRONMENT = { HARNESS_VERBOSE: "1" };
/** `prove` names each file before its TAP, and after it says "ok", perhaps with a time. */
const PROVE_HEADER = /^\S.* \.{2,} $/;
const PROVE_VERDICT = /^ok( +[\d.]+ m?s\b.*)?$/;

export function messageOf({ diag }: Result): string {
  const fields = ["message", "error", "expected", "actual", "at"].filter((field) => diag?.[field] !== undefined);
  const text = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));
  return fields.map((field) => `${field}: ${text(diag[field])}`).join("\n");
}

function readStream(text: string): TestResult[] {
  const results: TestResult[] = [];
  const parser = new Parser({ flat: true });
  parser.on("assert", (point: Result) =>
    results.push({
      file: "",
      name: point.name || `test ${point.id}`,
      status: point.skip || point.todo ? "skipped" : point.ok ? "passed" : "failed",
      message: messageOf(point),
      isFreelyNamed: true,
    }),
  );
  parser.on("complete", ({ bailout, plan, count }: FinalResults) => {
    const planned = plan.end ?? count;
    if (!bailout && count >= planned) return;
    const message = bailout ? `Bail out! ${bailout}` : `Only ${count} of the ${planned} planned tests ran.`;
    results.push({ file: "", name: "", status: "broken", message });
  });
  parser.end(text);
  return results;
}

/** A script that runs several programs prints several streams, and a parser stops at the end of the first. */
function streamsIn(output: string): string[] {
  const streams: string[][] = [[]];
  let [hasPlan, hasPoints, isClosed] = [false, false, false];
  const lines = output.split(/\r?\n/);
  const isProve = lines.some((line) => PROVE_HEADER.test(line)) && /^Result: |\.t \.\./m.test(output);
  for (const line of lines) {
    if (isProve && PROVE_VERDICT.test(line)) continue;
    const [isPlan, isPoint] = [/^1\.\.\d+/.test(line), /^(not )?ok\b/.test(line)];
    if (
      line.startsWith("TAP version") ||
      (isProve && PROVE_HEADER.test(line)) ||
      (isPlan && hasPlan) ||
      (isPoint && isClosed)
    ) {
      streams.push([]);
      [hasPlan, hasPoints, isClosed] = [false, false, false];
    }
    isClosed ||= isPlan && hasPoints;
    hasPlan ||= isPlan;
    hasPoints ||= isPoint;
    streams.at(-1)?.push(line);
  }
  return streams.map((lines) => `${lines.join("\n")}\n`);
}

/** Undefined if the output is no TAP. A lone "ok" is not, since many programs print that. */
export function readTap(printed: string): TestResult[] | undefined {
  const output = stripVTControlCharacters(printed);
  return /^(1\.\.\d+|(not )?ok \d+\b|(not )?ok - )/m.test(output) ? streamsIn(output).flatMap(readStream) : undefined;
}
