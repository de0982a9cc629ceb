// Parsing the log that our own reporters write as the tests run, so that a crash loses nothing before it.
import type { ReportEntry } from "../results.ts";
import type { RawReport } from "../runners/runner.ts";

/** Returns undefined for text that is not JSON, as a report that is cut short is not. */
export function parseJson<Value>(text: string): Value | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Each line is `[key, entry]`, and replaces an earlier line with the same key. A run that finishes writes "end". */
export function parseJsonLog({ text, crash }: RawReport): ReportEntry[] {
  const lines = text.split("\n").map(parseJson<[string, ReportEntry] | "end">);
  const entries = [...new Map(lines.filter((line) => Array.isArray(line))).values()];
  return lines.includes("end") ? entries : [...entries, crash];
}
