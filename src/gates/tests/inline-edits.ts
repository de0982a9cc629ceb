// Which tests inside source files were edited. Their original version cannot be swapped in, so no run can judge them.
import { mayHoldInlineTest } from "../../testing/files/inline-tests.ts";
import { containsLine } from "../../testing/files/test-blocks.ts";
import type { ReportEntry, TestResult } from "../../testing/results.ts";
import type { LoadedBaseline } from "./baseline.ts";
import { type DiffLine, selectLostLines } from "./lost-lines.ts";
import type { ChangedTestFile, TestText } from "./test-text.ts";

export interface InlineEdits {
  tests: Set<ReportEntry>;
  /** The files that lost a line which is in no one test, such as a line of a helper, each with the tests that it holds. */
  sections: Map<string, TestResult[]>;
}

/** Captures the name of a function, or of a Rust constant, that a line defines. */
const DEFINITION = /\b(?:fn|function|macro_rules!|(?:const|static)(?= [A-Z_]+:)) (\w+)/;

/** A failing test can be bent by new lines alone: by one inside it, or by a stub for something that it uses. */
function hasGainedLines(test: TestResult, { diff, findBefore, findNow }: ChangedTestFile): boolean {
  const code = findBefore(test)
    .flatMap(({ lines }) => lines)
    .join("\n");
  // Each example of a doctest is checked by itself, so more may be added.
  if (code.includes(">>>")) return false;
  const blocks = findNow(test);
  const words = new Set(code.match(/\w+/g));
  const isBending = ({ number, text }: DiffLine): boolean =>
    blocks.some((block) => containsLine(block, number)) || words.has(DEFINITION.exec(text)?.[1] ?? "");
  // With its sides swapped, a diff loses the lines that are new, and not those that were only formatted.
  const changes = diff.changes.map(({ removed, added }) => ({ removed: added, added: removed }));
  return selectLostLines([{ ...diff, changes }]).some(({ lines }) => lines.some(isBending));
}

export function findInlineEdits({ results, project }: LoadedBaseline, text: TestText): InlineEdits {
  const edits: InlineEdits = { tests: new Set(), sections: new Map() };
  for (const [path, file] of text.files) {
    if (!file.isSource) continue;
    const tests = results.tests.filter((test) => test.isInline && mayHoldInlineTest(path, test, project));
    const lostLines = text.lostLines.find((lost) => lost.file === path)?.lines ?? [];
    const unowned = new Set<DiffLine>(lostLines);
    for (const test of tests) {
      const blocks = lostLines.length ? file.findBefore(test) : [];
      const ownLines = lostLines.filter(({ number }) => blocks.some((block) => containsLine(block, number)));
      for (const line of ownLines) unowned.delete(line);
      if (ownLines.length > 0) edits.tests.add(test);
    }
    if (unowned.size > 0) edits.sections.set(path, tests);
    for (const test of tests.filter(({ status }) => status === "failed")) {
      if (unowned.size > 0 || hasGainedLines(test, file)) edits.tests.add(test);
    }
  }
  return edits;
}
