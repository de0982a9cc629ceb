// The JSON report of jest, which vitest writes too.
import type { TestResult } from "../results.ts";

export interface JestReport {
  testResults: {
    name: string;
    status: string;
    message?: string;
    assertionResults: { ancestorTitles: string[]; title: string; status: string; failureMessages?: string[] | null }[];
  }[];
}

export function readJestReport(report: JestReport): TestResult[] {
  return report.testResults.flatMap(({ name: file, status, message, assertionResults }) => {
    const tests = assertionResults.map(
      (test): TestResult => ({
        file,
        name: [...test.ancestorTitles.filter(Boolean), test.title].join(" > "),
        status: test.status === "passed" || test.status === "failed" ? test.status : "skipped",
        message: test.failureMessages?.[0],
      }),
    );
    if (status !== "failed" || tests.some((test) => test.status === "failed")) return tests;
    // The tests behind a failed hook are reported as skipped, and a test that is skipped at the start may stay so.
    return [...tests.filter((test) => test.status !== "skipped"), { file, name: "", status: "broken", message }];
  });
}
