import { existsSync, readFileSync } from "node:fs";
import { isAtOrBelow } from "../../util/paths.ts";
import type { TestResult } from "../results.ts";
import { runsProgram, scriptFileOf } from "../steps.ts";
import { javascriptRunner, mayBeTest } from "./javascript.ts";
import { parseJson, type Runner, valuesOf } from "./runner.ts";

const IMPORT = /["']node:test["']/;

/** Each file whose process was ended early counts as a skipped test, so that it matters who ended it. */
function earlyExits(path: string): TestResult[] {
  const lines = existsSync(path) ? readFileSync(path, "utf8").split("\n").filter(Boolean) : [];
  return lines
    .map((line): TestResult => ({ ...JSON.parse(line), name: "what follows process.exit()", status: "skipped" }))
    .filter(({ file, skippedBy }) => file !== skippedBy);
}

export const nodeTest: Runner = {
  ...javascriptRunner("node:test"),
  isRunBy: (step, project) =>
    (runsProgram(step, /^(node|tsx)$/) && step.words.includes("--test")) ||
    IMPORT.test(project.read(scriptFileOf(step, project) ?? "")),
  commandIn(folder, project) {
    const uses = (path: string): boolean =>
      isAtOrBelow(folder, path) && mayBeTest(path) && IMPORT.test(project.read(path));
    return [...project.files].some(uses) ? "node --test" : undefined;
  },
  likelyTestFiles: /(^|[_-])(test|spec)\.[cm]?[jt]s$|^test-.*\.[cm]?[jt]s$/,
  testsFollow: /^--test$/,
  settings: /^node\.config\.json$/,
  setupNamedIn: (text) => valuesOf("import|require|test-global-setup", text),
  unexpectedPass: /^test was expected to fail but passed$/,
  read({ text, path }, project) {
    // A file in which no test ran is reported as one pass. That is true only of a plain script of assertions.
    const isHollow = ({ file, name, status }: TestResult): boolean =>
      !name && status === "passed" && IMPORT.test(project.read(project.pathOf(file)));
    return parseJson<TestResult[]>(text)
      ?.filter((result) => !isHollow(result))
      .concat(earlyExits(`${path}.exits`));
  },
};
