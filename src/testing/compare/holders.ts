// Which file holds a test, where the runner does not say: TAP, JUnit XML, tape, a compiled copy, Rust's unit tests.
import { leafOf, type TestResult } from "../results.ts";
import { type Start, textAtStart } from "./start.ts";

const MENTION = /(["'`])((?:\\.|(?!\1).)*)\1|\b(?:fn|func|def|void) (\w+)/g;
const TAP_TITLE = /\bok\b[^-\n]*- ([^"'`;|&\n]+)/g;
const DECLARED_TITLE = /(?:\b(?:it|test)\(\s*["'`]|\bdef (?=test)|\bfunc (?=Test))([^"'`($\\]+)/g;

const mentionsIn = (text: string): Set<string | undefined> =>
  new Set([
    ...[...text.matchAll(MENTION)].map((match) => match[2] ?? match[3]),
    ...[...text.matchAll(TAP_TITLE)].map((match) => match[1]?.trim()),
  ]);

/** Gives those of the files that have a test's title as a string or a function's name. They are read at the first call. */
export function holdersAmong(
  paths: string[],
  read: (path: string) => string,
): (test: TestResult, match?: "exactly") => string[] {
  let index: Map<string | undefined, { path: string }[]> | undefined;
  return (test, match) => {
    if (!test.name) return [];
    index ??= Map.groupBy(
      paths.flatMap((path) => [...mentionsIn(read(path))].map((title) => ({ title, path }))),
      ({ title }) => title,
    );
    const title = leafOf(test).replace(/ - should panic$/, "");
    const found = index.get(title) ?? index.get(match ? title : title.replace(/[[/(].*/, "")) ?? [];
    return found.map(({ path }) => path);
  };
}

/** Whether a file has gained the title of a test that is not among those that passed. */
export function hasUnrunTitle(before: string, after: string, results: TestResult[]): boolean {
  const titlesIn = (text: string): (string | undefined)[] =>
    [...text.matchAll(DECLARED_TITLE)].map(([, title]) => title);
  const passed = results.flatMap(({ name, status }) => (status === "passed" ? name.split(/ > |::|\[/) : []));
  const known = new Set([...titlesIn(before), ...passed]);
  return titlesIn(after).some((title) => !known.has(title));
}

/** Edited files that passed for source, because the opening run did not reach the tests that they held. */
export async function lateTestFiles(start: Start, edited: string[], results: TestResult[]): Promise<string[]> {
  const { side, facts } = start;
  const held = Map.groupBy(results, ({ file, isInline }) => (isInline ? undefined : file));
  const late: string[] = [];
  for (const path of edited.filter((path) => held.has(path) && !side.roleOf(path) && !side.isFreed(path))) {
    const text = await textAtStart(start, path);
    const holdersOf = holdersAmong([path], () => text);
    if (!facts.tests.includes(path) && held.get(path)?.some((test) => holdersOf(test).length)) late.push(path);
  }
  return late;
}
