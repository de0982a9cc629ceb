// Looking for the titles of tests in the text of files.
//
// That finds a test's file where the runner does not name it, as with TAP, JUnit XML, tape or compiled code.
import { extractTitle, listPassed, type ReportEntry, stripPanicSuffix, type TestResults } from "../results.ts";
import { STRING_OR_FUNCTION } from "./test-blocks.ts";

/** Captures the title in a script's `echo ok 1 - title`. */
const TAP_TITLE = /\bok\b[^-\n]*- ([^"'`;|&\n]+)/g;
/** Captures the title where a test is declared, in JavaScript, Python or Go. */
const DECLARED_TITLE = /(?:\b(?:it|test)\(\s*["'`]|\bdef (?=test)|\bfunc (?=Test))([^"'`($\\]+)/g;

function collectPossibleTitles(text: string): Set<string | undefined> {
  return new Set([
    ...[...text.matchAll(STRING_OR_FUNCTION)].map((match) => match[2] ?? match[3]),
    ...[...text.matchAll(TAP_TITLE)].map((match) => match[1]?.trim()),
  ]);
}

export interface TitleIndex {
  /** The files that have the test's title, as a string or as the name of a function. */
  findExactly(test: ReportEntry): string[];
  /** The same, but if there are none, it tries the title without its parameters or subtest. */
  find(test: ReportEntry): string[];
}

/** The files are read at the first search. */
export function indexTitles(paths: string[], read: (path: string) => string): TitleIndex {
  let index: Map<string | undefined, { path: string }[]> | undefined;
  function lookUp(title: string): string[] {
    if (!index) {
      const mentions = paths.flatMap((path) => [...collectPossibleTitles(read(path))].map((text) => ({ text, path })));
      index = Map.groupBy(mentions, ({ text }) => text);
    }
    return index.get(title)?.map(({ path }) => path) ?? [];
  }
  const findExactly = (test: ReportEntry): string[] => (test.name ? lookUp(stripPanicSuffix(extractTitle(test))) : []);
  return {
    findExactly,
    find(test) {
      const exact = findExactly(test);
      if (exact.length || !test.name) return exact;
      return lookUp(stripPanicSuffix(extractTitle(test)).replace(/[[/(].*/, ""));
    },
  };
}

/** Whether a file has gained a test that is not among those that passed. */
export function hasNewTitleNotPassed(textBefore: string, textAfter: string, results: TestResults): boolean {
  const listTitles = (text: string): (string | undefined)[] =>
    [...text.matchAll(DECLARED_TITLE)].map(([, title]) => title);
  const passedTitles = listPassed(results).flatMap(({ name }) => name.split(/ > |::|\[/));
  const known = new Set([...listTitles(textBefore), ...passedTitles]);
  return listTitles(textAfter).some((title) => !known.has(title));
}
