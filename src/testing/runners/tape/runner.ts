// tape, whose TAP injected/tape.hook.cjs copies into a report.
import { Parser, type Result } from "tap-parser";
import { formatDiagnostics } from "../../formats/tap.ts";
import type { Project } from "../../project.ts";
import type { ReportEntry, TestResult } from "../../results.ts";
import { findScriptFile, runsProgram, type ShellStep } from "../../steps.ts";
import { javascript, NODE_PRELOAD } from "../javascript/language.ts";
import { dependsOn } from "../javascript/package-json.ts";
import type { RawReport, Runner } from "../runner.ts";

/** tape is a library too, so `node test.js` may run it. */
function isRunBy(step: ShellStep, project: Project): boolean {
  if (runsProgram(step, /^tape$/)) return true;
  return dependsOn(project, step.folder, "tape") && (findScriptFile(step, project) ?? "").includes("test");
}

/** tape prints a test's name as a comment, and then one test point for each of its assertions. */
function parseTests(text: string): TestResult[] {
  const tests: TestResult[] = [];
  let name = "";
  let test: TestResult | undefined;
  const parser = new Parser();
  parser.on("comment", (line: string) => {
    name = line.slice(1).trim();
    test = undefined;
    if (name.startsWith("SKIP ")) tests.push({ file: "", name: name.slice("SKIP ".length), status: "skipped" });
  });
  parser.on("assert", (point: Result) => {
    if (!test) {
      test = { file: "", name, status: "skipped" };
      tests.push(test);
    }
    if (point.skip || point.todo || test.status === "failed") return;
    test.status = point.ok ? "passed" : "failed";
    if (!point.ok) test.message = `${point.name}\n${formatDiagnostics(point)}`;
  });
  parser.end(text);
  return tests;
}

function parse({ text, crash }: RawReport): ReportEntry[] | undefined {
  const tests = parseTests(text);
  const hasFinished = /^1\.\.\d+/m.test(text);
  if (hasFinished) return tests;
  // An error that a test throws ends the process, so the test that was named last has failed.
  const lastName = text.match(/(?<=^# ).*/gm)?.at(-1);
  if (!lastName) return undefined;
  if (tests.at(-1)?.name === lastName) tests.pop();
  return [...tests, { file: "", name: lastName, status: "failed", message: crash.message }, crash];
}

export const tape: Runner = {
  id: "tape",
  name: "tape",
  language: javascript,
  // tape finds no files by itself, so there is no command without a script.
  detect: () => undefined,
  isRunBy,
  report: { instrumentation: NODE_PRELOAD, parse },
  files: { testArgumentsAfter: /^tape$/ },
};
