// vitest, which injected/vitest-reporter.mjs asks for a JSON report in jest's format.
import { isAtOrBelow, joinPaths, parentFolder } from "../../../util/paths.ts";
import { parseJestReport } from "../../formats/json.ts";
import type { Project } from "../../project.ts";
import type { ReportEntry } from "../../results.ts";
import { runsProgram } from "../../steps.ts";
import { detectPackage, javascript, NODE_PRELOAD } from "../javascript/language.ts";
import type { RawReport, Runner } from "../runner.ts";
import { readConfigValues } from "../source-text.ts";
import { IN_SOURCE_MARK } from "./in-source-tests.ts";

const MODULE_KEYS = "setupFiles|globalSetup|environment|runner|reporters|snapshotSerializers|extends";
/** Captures the fixed start of the file's name, and a "$" if the rest is computed. */
const FILE_SNAPSHOT = /toMatchFileSnapshot\(\s*["'`]([^"'`$]+)(\$?)/g;

function parse({ text }: RawReport, project: Project): ReportEntry[] | undefined {
  const entries = parseJestReport(text);
  if (!entries) return undefined;
  const files = [...new Set(entries.map(({ file }) => file))];
  const sources = new Set(files.filter((file) => project.read(project.toProjectPath(file)).includes(IN_SOURCE_MARK)));
  return entries.map((entry) => (sources.has(entry.file) ? { ...entry, isInline: true } : entry));
}

/** A computed name stands for every file that begins like it, if those are in a folder apart from the test. */
function listSnapshotFiles(testFile: string, project: Project): string[] {
  if (!javascript.sourceFiles.test(testFile)) return [];
  return [...project.read(testFile).matchAll(FILE_SNAPSHOT)].flatMap(([, name = "", isComputed]) => {
    const target = joinPaths(parentFolder(testFile), name);
    if (!isComputed) return project.files.has(target) ? [target] : [];
    if (isAtOrBelow(parentFolder(target), testFile)) return [];
    return [...project.files].filter((file) => file.startsWith(target));
  });
}

export const vitest: Runner = {
  id: "vitest",
  name: "vitest",
  language: javascript,
  detect: (folder, project) => detectPackage("vitest", folder, project, "run"),
  isRunBy: (step) => runsProgram(step, /^vitest(\.m?js)?$/),
  report: {
    instrumentation: NODE_PRELOAD,
    parse,
    messages: {
      unexpectedPass: /^(Error: )?Expect test to fail(\n|$)/,
      junitLoadFailure: /^(.+\.[cm]?[jt]sx?) > \1\n/,
    },
  },
  files: {
    config: /^vite(st)?\.(.*\.)?(config|workspace|projects|shared)\./,
    listLoadedModules: (text) => readConfigValues(MODULE_KEYS, text),
    listSnapshotFiles,
  },
};
