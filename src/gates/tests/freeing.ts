// Which file a test is from, so that the user can free it, and what they would type for that.
import { posix } from "node:path";
import type { TestResult } from "../../suites/results.ts";
import { leafOf } from "../../suites/results.ts";
import type { Problem } from "./rules.ts";
import { type Start, textAtStart } from "./start.ts";

const MOST_FILES = 5;

/** Gives those of the files that held a test. Where the runner names no file, they are searched for the test's name. */
async function holdersAmong(
  paths: string[],
  start: Start,
  tests: TestResult[],
): Promise<(test: TestResult) => string[]> {
  const hasOwnFile = ({ file, isInline }: TestResult): boolean => !isInline && start.entries.has(file);
  const searched = tests.every(hasOwnFile) ? [] : paths;
  const texts = await Promise.all(searched.map(async (path) => ({ path, text: await textAtStart(start, path) })));
  const own = new Set(paths);
  return (test) => {
    if (hasOwnFile(test) || !test.name) return own.has(test.file) ? [test.file] : [];
    const name = leafOf(test).replace(/ - should panic$/, "");
    const forms = [`"${name}"`, `'${name}'`, `\`${name}\``, ` ${name}(`, `- ${name}`];
    const found = texts.filter(({ text }) => forms.some((form) => text.includes(form))).map(({ path }) => path);
    return found.length || !own.has(test.file) ? found : [test.file];
  };
}

export async function freedTests(start: Start): Promise<(test: TestResult) => boolean> {
  const holdersOf = await holdersAmong([...start.project.files].filter(start.side.isFreed), start, start.results);
  return (test) => start.side.isFreed(test.file) || holdersOf(test).length > 0;
}

/** The command that frees the changed files behind these problems: those of the tests, or else `others`. */
export async function freeingLine(
  problems: Problem[],
  start: Start,
  edited: string[],
  others: string[],
): Promise<string | undefined> {
  const tests = problems.flatMap(({ test }) => test ?? []).slice(0, 100);
  const isInline = tests.some((test) => test.isInline);
  const holdersOf = await holdersAmong(
    edited.filter((path) => isInline || start.side.roleOf(path)),
    start,
    tests,
  );
  const gone = problems.flatMap(({ kind, test }) =>
    kind === "missing" && start.entries.has(test.file) && !test.isInline ? test.file : [],
  );
  const rewritten = problems.flatMap(({ kind, test }) => (kind === "edited" ? test.file : []));
  const candidates = [rewritten, tests.flatMap(holdersOf), others, gone].find((paths) => paths.length > 0) ?? [];
  const paths = [...new Set(candidates)]
    .slice(0, MOST_FILES)
    .map((path) => posix.relative(`/${start.project.cwd}`, `/${path}`));
  const options = paths.map((path) => `--tests-files ${path.includes("'") ? `"!${path}"` : `'!${path}'`}`);
  return options.length ? `/goal resume ${options.join(" ")}` : undefined;
}
