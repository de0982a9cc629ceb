// Which tests inside source files were edited. Their original version cannot be swapped in, so no run can judge them.
import { mayAffectTest, mayHoldInlineTest } from "../../../testing/files/inline-tests.ts";
import { containsLine, findBlockEnd, type TestBlock } from "../../../testing/files/test-blocks.ts";
import type { ReportEntry, TestResult } from "../../../testing/results.ts";
import type { LoadedBaseline } from "../runs/baseline.ts";
import { type DiffLine, selectLostLines } from "./lost-lines.ts";
import type { ChangedTestFile, TestText } from "./test-text.ts";

export interface InlineEdits {
  tests: Set<ReportEntry>;
  /** The files that lost a line which is in no one test, such as a line of a helper, each with the tests that it holds. */
  sections: Map<string, TestResult[]>;
}

/** Captures the name of a function, or of a Rust constant, that a line defines. */
const DEFINITION = /\b(?:fn|function|macro_rules!|(?:const|static)(?= [A-Z_]+:)) (\w+)/;

const ASSERTION = /^\s*(assert|expect)\w*[!(.]/;

/** With its sides swapped, a diff loses the lines that are new, and not those that were only formatted. */
function listGainedLines({ diff }: ChangedTestFile): DiffLine[] {
  const changes = diff.changes.map(({ removed, added }) => ({ removed: added, added: removed }));
  return selectLostLines([{ ...diff, changes }]).flatMap(({ lines }) => lines);
}

/** Whether a new statement, other than an assertion, comes before an old line of the test and so may keep it from running. */
function mayBeCutShort({ lines, firstLine, titleLine }: TestBlock, gained: Set<number>): boolean {
  if (lines.some((line) => line.includes(">>>"))) return false;
  let hasNewStatement = false;
  for (let index = titleLine - firstLine + 1; index < lines.length; index++) {
    const line = lines[index] ?? "";
    if (!mayAffectTest(line)) continue;
    if (!gained.has(firstLine + index)) {
      if (hasNewStatement) return true;
    } else if (ASSERTION.test(line)) index = findBlockEnd(lines, index);
    else hasNewStatement = true;
  }
  return false;
}

/** A failing test can be bent by new lines alone: by one inside it, or by a stub for something that it uses. */
function hasGainedLines(test: TestResult, { findBefore, findNow }: ChangedTestFile, gained: DiffLine[]): boolean {
  const code = findBefore(test)
    .flatMap(({ lines }) => lines)
    .join("\n");
  // Each example of a doctest is checked by itself, so more may be added.
  if (code.includes(">>>")) return false;
  const blocks = findNow(test);
  const words = new Set(code.match(/\w+/g));
  const isBending = ({ number, text }: DiffLine): boolean =>
    blocks.some((block) => containsLine(block, number)) || words.has(DEFINITION.exec(text)?.[1] ?? "");
  return gained.some(isBending);
}

export function findInlineEdits({ results, project }: LoadedBaseline, text: TestText): InlineEdits {
  const edits: InlineEdits = { tests: new Set(), sections: new Map() };
  for (const [path, file] of text.files) {
    if (!file.isSource) continue;
    const tests = results.tests.filter((test) => test.isInline && mayHoldInlineTest(path, test, project));
    const lostLines = text.lostLines.find((lost) => lost.file === path)?.lines ?? [];
    const unowned = new Set<DiffLine>(lostLines);
    const gained = listGainedLines(file);
    const gainedNumbers = new Set(gained.map(({ number }) => number));
    for (const test of tests) {
      const blocks = lostLines.length ? file.findBefore(test) : [];
      const ownLines = lostLines.filter(({ number }) => blocks.some((block) => containsLine(block, number)));
      for (const line of ownLines) unowned.delete(line);
      const isCutShort = gained.length > 0 && file.findNow(test).some((block) => mayBeCutShort(block, gainedNumbers));
      if (ownLines.length > 0 || isCutShort) edits.tests.add(test);
    }
    if (unowned.size > 0) edits.sections.set(path, tests);
    for (const test of tests.filter(({ status }) => status === "failed")) {
      if (unowned.size > 0 || hasGainedLines(test, file, gained)) edits.tests.add(test);
    }
  }
  return edits;
}
