// `bun test`, which the shim injected/bun.sh asks for JUnit XML.
import { type JunitTestcase, parseJunit } from "../../formats/junit.ts";
import type { Project } from "../../project.ts";
import type { ReportEntry } from "../../results.ts";
import { runsSubcommand } from "../../steps.ts";
import { javascript, listPossibleTestFiles } from "../javascript/language.ts";
import type { RawReport, Runner } from "../runner.ts";
import { readConfigValues } from "../source-text.ts";

function detect(folder: string, project: Project): string | undefined {
  const isUsed = listPossibleTestFiles(folder, project).some((path) => /["']bun:test["']/.test(project.read(path)));
  return isUsed ? "bun test" : undefined;
}

/** The outermost suite is the file. The class name will not do, since it has the groups in reverse. */
function identify({ file, suites, name }: JunitTestcase): { file: string; name: string } {
  return { file, name: [...suites.slice(suites.indexOf(file) + 1), name].join(" > ") };
}

function parse({ text }: RawReport): ReportEntry[] | undefined {
  if (!text) return undefined;
  return parseJunit(text, identify).map((entry) =>
    entry.name === "(unhandled error)" ? { ...entry, name: "", status: "suiteError" } : entry,
  );
}

export const bun: Runner = {
  id: "bun",
  name: "bun test",
  language: javascript,
  detect,
  isRunBy: (step) => runsSubcommand(step, "bun", "test"),
  report: {
    instrumentation: { shims: ["bun"] },
    parse,
    messages: { unexpectedPass: /^test marked with \.failing\(\) did not throw/ },
  },
  files: { config: /^bunfig\.toml$/, listLoadedModules: (text) => readConfigValues("preload", text) },
};
