// Parsing reports in JSON: jest's, which vitest writes too, and the log of our own reporters. They write that as the
// tests run, so that a crash loses nothing before it.
import type { ReportEntry, TestResult } from "../results.ts";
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

interface JestFileResult {
  /** The file's absolute path. */
  name: string;
  status: string;
  message?: string;
  assertionResults: { ancestorTitles: string[]; title: string; status: string; failureMessages?: string[] | null }[];
}

function readFileResult({ name: file, status, message, assertionResults }: JestFileResult): ReportEntry[] {
  const tests = assertionResults.map(
    (test): TestResult => ({
      file,
      name: [...test.ancestorTitles.filter(Boolean), test.title].join(" > "),
      status: test.status === "passed" || test.status === "failed" ? test.status : "skipped",
      message: test.failureMessages?.[0],
    }),
  );
  const hasSuiteError = status === "failed" && !tests.some((test) => test.status === "failed");
  if (!hasSuiteError) return tests;
  // Tests behind a failed hook are reported as skipped. They are left out, or a later run would be allowed to skip them.
  return [...tests.filter((test) => test.status !== "skipped"), { file, name: "", status: "suiteError", message }];
}

/** Returns undefined if the report is cut short. */
export function parseJestReport(text: string): ReportEntry[] | undefined {
  return parseJson<{ testResults: JestFileResult[] }>(text)?.testResults.flatMap(readFileResult);
}
