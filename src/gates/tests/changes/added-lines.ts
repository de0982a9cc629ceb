// Whether the lines that a test file has gained are new tests and nothing else, so that no old test can be stopped by them.
//
// The patterns here name what is harmless. A line that they miss only costs a run of the old tests.
import { findBlockEnd } from "../../../testing/files/test-blocks.ts";
import { measureIndent } from "../../../util/text.ts";
import { type FileDiff, stripFormatting } from "./lost-lines.ts";

/** With these, even a new file can keep the tests of other files from running. */
const STOPS_OTHER_TESTS = /\bonly\b\s*[(:.]|\bf(it|describe)\(|\bTestMain\b|\b_?exit\(/i;

/** The first line of a test or a group of tests that has its title in a string. */
const TITLED_TEST = /^\s*(await )?(it|test|describe|suite|context|t\.Run|t\.test|Deno\.test)(\.each)?[(`]/;
/** Captures the name of a function, a class, a module or a variable. */
const DEFINITION =
  /^\s*(?:(?:\w+ )*(?:def|func|fn|fun|function|void|class|mod|type|struct|const|let|var) (\w+)|(\w+) = )/;
const TEST_NAME = /^(test|Test|Example|Benchmark|Fuzz)|Tests?$/;
const TEST_MARK = /^\s*(#\[[\w:(]*test\b|@\w*Test\b)/;
const IMPORT = /^\s*(import|from|use)\b|^\s*(const|let|var) .* = require\(/;
/** A comment, a decorator or an attribute, which belongs to the statement below it. */
const PREAMBLE = /^\s*(\/\/|\/?\*|#|@)/;

/** A line, with those that are indented below it and the preamble above it. The indexes count from 0. */
interface Statement {
  first: number;
  last: number;
  head: string;
  text: string;
}

const listWords = (text: string): string[] => text.match(/\w+/g) ?? [];
const findName = (line: string): string | undefined => DEFINITION.exec(line)?.slice(1).find(Boolean);

/** The tests, definitions and imports, at any depth. */
function listStatements(lines: string[]): Statement[] {
  const statements: Statement[] = [];
  let first = 0;
  for (let index = 0; index < lines.length; index++) {
    const head = lines[index] ?? "";
    if (PREAMBLE.test(head)) {
      if (head.trimStart().startsWith("@")) index = findBlockEnd(lines, index);
      continue;
    }
    if (TITLED_TEST.test(head) || DEFINITION.test(head) || IMPORT.test(head)) {
      const last = findBlockEnd(lines, index);
      statements.push({ first, last, head, text: lines.slice(first, last + 1).join("\n") });
    }
    first = index + 1;
  }
  return statements;
}

/** The code that is left without these statements. Its indentation is kept, since in Python that can hide a test. */
function cutOut(lines: string[], statements: Statement[]): string {
  const kept = lines.map((line) => (line.trim() ? `${measureIndent(line)} ${stripFormatting(line)}\n` : ""));
  for (const { first, last } of statements) kept.fill("", first, last + 1);
  return kept.join("");
}

/** Whether `now` reads as `before` does, once its new tests are cut out with the new helpers and imports that they use. */
export function hasGainedOnlyTests(before: string, now: string): boolean {
  const oldLines = before.split(/\r?\n/);
  const lines = now.split(/\r?\n/);
  const oldStatements = listStatements(oldLines);
  const statements = listStatements(lines);
  const isImport = ({ head }: Statement): boolean => IMPORT.test(head);

  const oldHeads = new Set(oldLines.map(stripFormatting));
  const oldWords = new Set(listWords(before));
  const newTests = statements.filter(({ head, text }) => {
    if (TITLED_TEST.test(head)) return !oldHeads.has(stripFormatting(head));
    const name = findName(head);
    if (!name || oldWords.has(name)) return false;
    const preamble = text.slice(0, text.indexOf(head)).split("\n");
    return TEST_NAME.test(name) || preamble.some((line) => TEST_MARK.test(line));
  });

  // What no new test uses may be there for the runner to find, as a hook is. What reuses a name may replace the old one.
  const usedByTests = new Set(newTests.flatMap(({ text }) => listWords(text)));
  const helpers = statements.filter(({ head }) => {
    const name = findName(head) ?? "";
    return usedByTests.has(name) && !oldWords.has(name);
  });
  const used = new Set([...usedByTests, ...helpers.flatMap(({ text }) => listWords(text))]);
  const oldImports = oldStatements.filter(isImport);
  const oldImportTexts = new Set(oldImports.map(({ text }) => stripFormatting(text)));
  const importedBefore = new Set(oldImports.flatMap(({ text }) => listWords(text)));
  const imports = statements.filter(isImport).filter(({ text }) => {
    if (oldImportTexts.has(stripFormatting(text))) return true;
    return listWords(text).some((word) => used.has(word) && !importedBefore.has(word));
  });
  return cutOut(lines, [...newTests, ...helpers, ...imports]) === cutOut(oldLines, oldImports);
}

export function mayStopOtherTests({ changes }: FileDiff): boolean {
  return changes.some(({ added }) => added.some(({ text }) => STOPS_OTHER_TESTS.test(text)));
}
