// mocha, whose tests injected/mocha-listener.cjs logs as they run.
import { parseJsonLog } from "../../formats/json.ts";
import { runsProgram } from "../../steps.ts";
import { detectPackage, javascript, NODE_PRELOAD } from "../javascript/language.ts";
import type { Runner } from "../runner.ts";
import { readConfigValues } from "../source-text.ts";

export const mocha: Runner = {
  id: "mocha",
  name: "mocha",
  language: javascript,
  detect: (folder, project) => detectPackage("mocha", folder, project),
  isRunBy: (step) => runsProgram(step, /^_?mocha(\.m?js)?$/),
  report: { instrumentation: NODE_PRELOAD, parse: parseJsonLog },
  files: {
    config: /^\.mocharc\./,
    listLoadedModules: (text) => readConfigValues("require|import|file|loader|ui|extends", text),
    testArgumentsAfter: /^_?mocha$/,
  },
};
