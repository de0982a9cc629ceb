import { join, posix } from "node:path";
import { foldersAbove, inFolder, parentFolder } from "../../util/paths.ts";
import type { Project } from "../project.ts";
import type { TestResult } from "../results.ts";
import { runsProgram } from "../steps.ts";
import { rustInline, TEST_FILES, TEST_FUNCTION } from "./cargo-inline.ts";
import type { Runner } from "./runner.ts";

const TARGET = /^(?= +(?:Running|Doc-tests) )/m;

/** Cargo gives a path from the package or the workspace, and does not say which package that is. */
function locate(path: string, folder: string, project: Project, test = ""): string {
  const roots = [folder, ...foldersAbove(folder), ...project.named("Cargo.toml").map(parentFolder)];
  const found = roots.map((root) => inFolder(root, path)).filter((file) => project.read(file));
  const holder = found.find((file) => project.read(file).includes(`fn ${test}(`));
  return join(project.repoRoot, holder ?? found[0] ?? inFolder(folder, path));
}

function readTarget(text: string, folder: string, project: Project): TestResult[] {
  const [, isUnit, path] = /^ +Running (unittests )?(.+?) \(/.exec(text) ?? [];
  const file = path ? locate(path, folder, project, /^test (?:\S+::)?(\w+)/m.exec(text)?.[1]) : "";
  const isInline = !path || Boolean(isUnit);
  const [lines = "", ...details] = text.split(/^---- (.+) stdout ----$/m);
  const messages = new Map(
    details.map((part, index) => [part, details[index + 1]?.split(/^(?:failures:|note: run|stack backtrace:)/m)[0]]),
  );
  const results = [...lines.matchAll(/^test (.+?) \.\.\. (.*)$/gm)].map(([, name = "", verdict = ""]): TestResult => {
    const isPass = verdict.endsWith("ok") || (/^test result: ok/m.test(text) && !verdict.startsWith("ignored"));
    return {
      file,
      // A doc test is named after its line, which any edit above it moves.
      name: name.replace(/ \(line \d+\)/, ""),
      status: verdict.startsWith("ignored") ? "skipped" : isPass ? "passed" : "failed",
      message: messages.get(name.replace(/ - should panic$/, "")),
      isInline,
    };
  });
  const wasCutShort = /^running \d+ test/m.test(text) && !/^test result: /m.test(text);
  return wasCutShort
    ? [...results, { file, name: "", status: "broken", message: text.slice(-2000), isInline }]
    : results;
}

/** Tests inside a source file cannot be put back, so when one does not compile, its tests are read from its text. */
function declaredTests(source: string, errorLines: number[]): string[] {
  const functions = [...source.matchAll(TEST_FUNCTION)];
  const lineOf = (index = source.length): number => source.slice(0, index).split("\n").length;
  // A test that a feature or a platform may leave out is sure to be compiled only if it has an error.
  const isConditional = /cfg\((?!test\))/.test(source);
  const hasError = (at: number): boolean =>
    errorLines.some((line) => line >= lineOf(functions[at]?.index) && line <= lineOf(functions[at + 1]?.index));
  return functions
    .filter(([, marks = ""], at) => /test\]/.test(marks) && !/ignore/.test(marks) && (!isConditional || hasError(at)))
    .map(([, marks = "", name = ""]) => (marks.includes("should_panic") ? `${name} - should panic` : name));
}

/** The files in tests/ that have tests under every configuration. */
function plainTargets(folder: string, project: Project): string[] {
  if (/autotests|required-features|\[\[test/.test(project.read(inFolder(folder, "Cargo.toml")))) return [];
  const isTarget = (path: string): boolean => parentFolder(path) === inFolder(folder, "tests") && path.endsWith(".rs");
  return [...project.files].filter((path) => isTarget(path) && declaredTests(project.read(path), []).length > 0);
}

/** One error keeps every test from running, so each that is known of is reported. */
function readFailedBuild(text: string, folder: string, project: Project): TestResult[] {
  const targets = new Set(plainTargets(folder, project).map((path) => join(project.repoRoot, path)));
  const inline: TestResult[] = [];
  for (const [path, errors] of Map.groupBy(text.matchAll(/^error.*\n *--> (.+?):(\d+):/gm), ([, path = ""]) => path)) {
    const file = locate(path, folder, project);
    const names = declaredTests(
      project.read(project.pathOf(file)),
      errors.map(([, , line]) => Number(line)),
    );
    const isTarget = posix.basename(parentFolder(path)) === "tests" && !/(^|\/)src\//.test(path);
    if (isTarget && names.length) targets.add(file);
    else for (const name of names) inline.push({ file, name, status: "failed", isInline: true, didNotRun: true });
  }
  return [
    { file: "", name: "", status: "broken", message: text.slice(text.search(/^error/m)) },
    ...[...targets].map((file): TestResult => ({ file, name: "", status: "broken" })),
    ...inline,
  ];
}

export const cargo: Runner = {
  id: "cargo",
  name: "cargo test",
  standsInFor: "cargo",
  manifests: ["Cargo.toml"],
  isRunBy: (step) => runsProgram(step, /^cargo$/) && step.words.some((word) => word === "test" || word === "t"),
  commandIn(folder, project) {
    const manifest = project.read(inFolder(folder, "Cargo.toml"));
    if (!manifest) return undefined;
    return /^\[workspace[\].]/m.test(manifest) ? "cargo test --workspace" : "cargo test";
  },
  alsoNamed: ({ name }) => [name.replace(/ - should panic$/, "")],
  testFiles: TEST_FILES,
  settings: /^(\.cargo\/config(\.toml)?|\.config\/nextest\.toml|rust-toolchain(\.toml)?)$/,
  buildFiles: /(^|\/)Cargo\.(toml|lock)$/,
  inline: rustInline,
  read({ text, folder }, project) {
    const [build = "", ...targets] = `\n${text}`.split(TARGET);
    if (/^error: could not compile/m.test(build)) return readFailedBuild(build, folder, project);
    return targets.length ? targets.flatMap((target) => readTarget(target, folder, project)) : undefined;
  },
};
