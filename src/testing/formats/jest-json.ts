// Parsing jest's JSON report, which vitest writes too.
import type { ReportEntry, TestResult } from "../results.ts";
import { parseJson } from "./json-log.ts";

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
