import { type JestReport, readJestReport } from "../formats/jest-json.ts";
import { javascriptRunner } from "./javascript.ts";
import { parseJson, type Runner, valuesOf } from "./runner.ts";

const SETUP_KEYS = String.raw`setupFiles\w*|global(?:Setup|Teardown)|test(?:Environment|Runner|Sequencer|ResultsProcessor)|runner|reporters|preset|resolver|snapshot\w+|transform`;

export const jest: Runner = {
  ...javascriptRunner("jest", { packages: String.raw`jest|@jest/[\w-]+`, global: "jest" }),
  settings: /^jest[.-](.*\.)?(config|preset)\./,
  plugins: /(^|\/)__mocks__\//,
  setupNamedIn: (text) => valuesOf(SETUP_KEYS, text),
  unexpectedPass: /^(Error: )?Failing test passed even though it was supposed to fail\./,
  loadFailure: /^Test suite failed to run\b/,
  read({ text }) {
    const report = parseJson<JestReport>(text);
    return report && readJestReport(report);
  },
};
