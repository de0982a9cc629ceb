// Parsing what `cargo test` prints.
import { join, posix } from "node:path";
import { foldersAbove, joinPaths, parentFolder } from "../../../util/paths.ts";
import type { Project } from "../../project.ts";
import { type ReportEntry, type SuiteError, stripPanicSuffix, type TestResult } from "../../results.ts";
import type { RawReport } from "../runner.ts";
import { FUNCTION_WITH_ATTRIBUTES } from "./inline-tests.ts";

/** Each test binary, and each crate's doc tests, starts with such a line. */
const TARGET_START = /^(?= +(?:Running|Doc-tests) )/m;
/** Captures the file and the line of a compiler error. */
const COMPILE_ERROR = /^error.*\n *--> (.+?):(\d+):/gm;

/** Cargo gives a path from a package or the workspace, and does not say which. The file that has `testName` wins. */
function resolveFile(path: string, folder: string, project: Project, testName = ""): string {
  const roots = [folder, ...foldersAbove(folder), ...project.findByName("Cargo.toml").map(parentFolder)];
  const candidates = roots.map((root) => joinPaths(root, path)).filter((file) => project.read(file));
  const withTest = candidates.find((file) => project.read(file).includes(`fn ${testName}(`));
  return join(project.repoRoot, withTest ?? candidates[0] ?? joinPaths(folder, path));
}

/** The output of each failed test, by its name. `sections` has a name and its output in turn. */
function collectMessages(sections: string[]): Map<string | undefined, string | undefined> {
  const messages = new Map<string | undefined, string | undefined>();
  for (let index = 0; index < sections.length; index += 2) {
    messages.set(sections[index], sections[index + 1]?.split(/^(?:failures:|note: run|stack backtrace:)/m)[0]);
  }
  return messages;
}

function readStatus(verdict: string, hasTargetPassed: boolean): TestResult["status"] {
  if (verdict.startsWith("ignored")) return "skipped";
  // What a test prints may land on the line of its verdict.
  return verdict.endsWith("ok") || hasTargetPassed ? "passed" : "failed";
}

function parseTarget(text: string, folder: string, project: Project): ReportEntry[] {
  const [, unitTestMark, path] = /^ +Running (unittests )?(.+?) \(/.exec(text) ?? [];
  const firstTestName = /^test (?:\S+::)?(\w+)/m.exec(text)?.[1];
  // Doc tests have no path here.
  const file = path ? resolveFile(path, folder, project, firstTestName) : "";
  const isInline = !path || Boolean(unitTestMark);
  const [verdicts = "", ...sections] = text.split(/^---- (.+) stdout ----$/m);
  const messages = collectMessages(sections);
  const hasTargetPassed = /^test result: ok/m.test(text);

  const entries: ReportEntry[] = [];
  for (const [, name = "", verdict = ""] of verdicts.matchAll(/^test (.+?) \.\.\. (.*)$/gm)) {
    entries.push({
      file,
      // A doc test is named after its line, which any edit above it moves.
      name: name.replace(/ \(line \d+\)/, ""),
      status: readStatus(verdict, hasTargetPassed),
      message: messages.get(stripPanicSuffix(name)),
      isInline,
    });
  }
  const hasCrashed = /^running \d+ test/m.test(text) && !/^test result: /m.test(text);
  if (hasCrashed) entries.push({ file, name: "", status: "suiteError", message: text.slice(-2000), isInline });
  return entries;
}

/** The names of the tests that a file would run if it compiled, read from its text. */
function listDeclaredTests(source: string, errorLines: number[]): string[] {
  const functions = [...source.matchAll(FUNCTION_WITH_ATTRIBUTES)];
  const toLine = (offset = source.length): number => source.slice(0, offset).split("\n").length;
  const hasError = (position: number): boolean =>
    errorLines.some(
      (line) => line >= toLine(functions[position]?.index) && line <= toLine(functions[position + 1]?.index),
    );
  // A feature or a platform may leave a test out. It is then sure to be compiled only if it has an error.
  const isConditional = /cfg\((?!test\))/.test(source);

  const names: string[] = [];
  for (const [position, [, attributes = "", name = ""]] of functions.entries()) {
    if (!attributes.includes("test]") || attributes.includes("ignore")) continue;
    if (isConditional && !hasError(position)) continue;
    names.push(attributes.includes("should_panic") ? `${name} - should panic` : name);
  }
  return names;
}

/** The files in tests/ that have tests under every configuration. */
function listIntegrationTestFiles(folder: string, project: Project): string[] {
  const choosesTargets = /autotests|required-features|\[\[test/.test(project.read(joinPaths(folder, "Cargo.toml")));
  if (choosesTargets) return [];
  const files = project.listChildren(joinPaths(folder, "tests")).filter((path) => path.endsWith(".rs"));
  return files.filter((path) => listDeclaredTests(project.read(path), []).length > 0);
}

/** One error keeps every test from running. Each known test is reported all the same, so that none can vanish. */
function parseFailedBuild(text: string, folder: string, project: Project): ReportEntry[] {
  const testFiles = new Set(listIntegrationTestFiles(folder, project).map((path) => join(project.repoRoot, path)));
  const inlineTests: TestResult[] = [];
  for (const [path, errors] of Map.groupBy(text.matchAll(COMPILE_ERROR), (error) => error[1] ?? "")) {
    const file = resolveFile(path, folder, project);
    const errorLines = errors.map((error) => Number(error[2]));
    const names = listDeclaredTests(project.read(project.toProjectPath(file)), errorLines);
    const isTestFile = posix.basename(parentFolder(path)) === "tests" && !/(^|\/)src\//.test(path);
    if (isTestFile && names.length) {
      testFiles.add(file);
    } else {
      for (const name of names) inlineTests.push({ file, name, status: "failed", isInline: true, didNotRun: true });
    }
  }
  return [
    { file: "", name: "", status: "suiteError", message: text.slice(text.search(/^error/m)) },
    ...[...testFiles].map((file): SuiteError => ({ file, name: "", status: "suiteError" })),
    ...inlineTests,
  ];
}

export function parseCargoReport({ text, folder }: RawReport, project: Project): ReportEntry[] | undefined {
  const [build = "", ...targets] = `\n${text}`.split(TARGET_START);
  if (/^error: could not compile/m.test(build)) return parseFailedBuild(build, folder, project);
  return targets.length ? targets.flatMap((target) => parseTarget(target, folder, project)) : undefined;
}
