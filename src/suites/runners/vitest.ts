import { type JestReport, readJestReport } from "../formats/jest-json.ts";
import { packagedRunner } from "./javascript.ts";
import { parseJson, type Runner, valuesOf } from "./runner.ts";

const SETUP_KEYS = "setupFiles|globalSetup|environment|runner|reporters|snapshotSerializers|extends";

export const vitest: Runner = {
  ...packagedRunner("vitest", "run"),
  settings: /^vite(st)?\.(.*\.)?(config|workspace|projects|shared)\./,
  setupNamedIn: (text) => valuesOf(SETUP_KEYS, text),
  read({ text }, project) {
    const report = parseJson<JestReport>(text);
    if (!report) return undefined;
    const hasInlineTests = (file: string): boolean => project.read(project.pathOf(file)).includes("import.meta.vitest");
    const sources = new Set(report.testResults.map(({ name }) => name).filter(hasInlineTests));
    return readJestReport(report).map((result) => (sources.has(result.file) ? { ...result, isInline: true } : result));
  },
};
