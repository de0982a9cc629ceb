// Node's own runner, which injected/node-test.hook.cjs starts again with our reporter.
import { readTextIfExists } from "../../../util/files.ts";
import { parseJson } from "../../formats/json.ts";
import type { Project } from "../../project.ts";
import type { ReportEntry, TestResult } from "../../results.ts";
import { findScriptFile, runsProgram, type ShellStep } from "../../steps.ts";
import { isDenoProject } from "../deno/config.ts";
import { javascript, mayBeTestFile, NODE_PRELOAD } from "../javascript/language.ts";
import type { RawReport, Runner } from "../runner.ts";
import { readConfigValues } from "../source-text.ts";

const importsNodeTest = (path: string, project: Project): boolean => /["']node:test["']/.test(project.read(path));

function detect(folder: string, project: Project): string | undefined {
  const isUsed = project.listDescendants(folder).some((path) => mayBeTestFile(path) && importsNodeTest(path, project));
  // Deno runs such tests itself.
  return isUsed && !isDenoProject(folder, project) ? "node --test" : undefined;
}

function isRunBy(step: ShellStep, project: Project): boolean {
  if (runsProgram(step, /^(node|tsx)$/) && step.words.includes("--test")) return true;
  const script = findScriptFile(step, project);
  return script !== undefined && importsNodeTest(script, project);
}

/** When another file ended a test file's process, the rest of that test file counts as skipped by it. */
function readEarlyExits(logPath: string): TestResult[] {
  const lines = (readTextIfExists(logPath) ?? "").split("\n").filter(Boolean);
  return lines
    .map((line): TestResult => ({ ...JSON.parse(line), name: "what follows process.exit()", status: "skipped" }))
    .filter(({ file, skippedBy }) => file !== skippedBy);
}

function parse({ text, path }: RawReport, project: Project): ReportEntry[] | undefined {
  const entries = parseJson<ReportEntry[]>(text);
  if (!entries) return undefined;
  // Node reports a file in which no test ran as one pass. That is right only for a plain script of assertions.
  const isEmptyTestFile = ({ file, name, status }: ReportEntry): boolean =>
    !name && status === "passed" && importsNodeTest(project.toProjectPath(file), project);
  return [...entries.filter((entry) => !isEmptyTestFile(entry)), ...readEarlyExits(`${path}.exits`)];
}

export const nodeTest: Runner = {
  id: "node-test",
  name: "node:test",
  language: javascript,
  detect,
  isRunBy,
  report: {
    instrumentation: NODE_PRELOAD,
    parse,
    messages: { unexpectedPass: /^test was expected to fail but passed$/ },
  },
  files: {
    config: /^node\.config\.json$/,
    listLoadedModules: (text) => readConfigValues("import|require|test-global-setup", text),
    testArgumentsAfter: /^--test$/,
  },
};
