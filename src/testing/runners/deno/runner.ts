// `deno test`, which the shim injected/deno.sh asks for JUnit XML.
import { readTextIfExists } from "../../../util/files.ts";
import { type JunitTestcase, parseJunit } from "../../formats/junit.ts";
import type { Project } from "../../project.ts";
import type { ReportEntry, SuiteError } from "../../results.ts";
import { expandCommand, runsSubcommand, type ShellStep } from "../../steps.ts";
import { javascript, listPossibleTestFiles } from "../javascript/language.ts";
import type { RawReport, Runner } from "../runner.ts";
import { isDenoProject, restoreDenoTestConfig } from "./config.ts";

const isRunBy = (step: ShellStep): boolean => runsSubcommand(step, "deno", "test");

/** A task comes first, because it has the permissions that the tests need. We grant none ourselves. */
function detect(folder: string, project: Project): string | undefined {
  const byTask = ["deno task test", "deno task test:unit"].find((command) =>
    expandCommand(command, project, folder).some(isRunBy),
  );
  if (byTask) return byTask;
  const hasConfig = isDenoProject(folder, project);
  const isDenoTest = (text: string): boolean =>
    /\bDeno\.test\b/.test(text) || (hasConfig && /["']((jsr:)?@std\/testing|node:test)/.test(text));
  return listPossibleTestFiles(folder, project).some((path) => isDenoTest(project.read(path)))
    ? "deno test"
    : undefined;
}

/** The class name is the module that registered the test. That may be a library, or an example in a comment. */
function identify({ classname, name }: JunitTestcase): { file: string; name: string } {
  const isOwnFile = /^\.\.?\/[^$#]*$/.test(classname);
  return { file: isOwnFile ? classname : "", name };
}

/** The report leaves out a file that threw outside any test. This captures its path and the error. */
const UNCAUGHT_ERROR = /^(\S.*) \(uncaught error\)\r?\n(error: [\s\S]*?)^This error was not caught/gm;

function parse({ text, path }: RawReport): ReportEntry[] | undefined {
  // A type error or a missing module ends the run before any report.
  if (!text) return undefined;
  const output = readTextIfExists(`${path}.output`) ?? "";
  const errors = [...output.matchAll(UNCAUGHT_ERROR)].map(
    ([, file = "", message]): SuiteError => ({ file, name: "", status: "suiteError", message }),
  );
  return [...parseJunit(text, identify), ...errors];
}

export const deno: Runner = {
  id: "deno",
  name: "deno test",
  language: javascript,
  detect,
  isRunBy,
  report: {
    instrumentation: { shims: ["deno"] },
    parse,
    messages: { cannotStart: /(?<=^error: )(JSR package manifest .* failed to load|Import 'https?:.*' failed).*/m },
  },
  files: {
    config: /^deno\.jsonc?$/,
    manifest: { name: /^deno\.jsonc?$/, restoreTestConfig: restoreDenoTestConfig },
  },
};
