// jest, which injected/jest.hook.cjs asks for its JSON report.
import { parseJestReport } from "../../formats/json.ts";
import { runsProgram } from "../../steps.ts";
import { detectPackage, javascript, NODE_PRELOAD } from "../javascript/language.ts";
import type { Runner } from "../runner.ts";
import { readConfigValues } from "../source-text.ts";

const MODULE_KEYS = String.raw`setupFiles\w*|global(?:Setup|Teardown)|test(?:Environment|Runner|Sequencer|ResultsProcessor)|runner|reporters|preset|resolver|snapshot\w+|transform`;

export const jest: Runner = {
  id: "jest",
  name: "jest",
  language: javascript,
  detect: (folder, project) => detectPackage("jest", folder, project),
  isRunBy: (step) => runsProgram(step, /^jest(\.m?js)?$/),
  report: {
    instrumentation: NODE_PRELOAD,
    parse: ({ text }) => parseJestReport(text),
    messages: {
      unexpectedPass: /^(Error: )?Failing test passed even though it was supposed to fail\./,
      junitLoadFailure: /^Test suite failed to run\b/,
    },
  },
  files: {
    config: /^jest[.-](.*\.)?(config|preset)\./,
    autoloaded: /(^|\/)__mocks__\//,
    listLoadedModules: (text) => readConfigValues(MODULE_KEYS, text),
  },
};
