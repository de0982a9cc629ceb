// The diff of a test file for the user who approves a change to an old test. Unrelated new tests are left out of it.
import type { TestBlock } from "../../../testing/files/test-blocks.ts";
import type { TestResult } from "../../../testing/results.ts";
import { count } from "../../../util/text.ts";
import type { ChangedTestFile } from "../changes/test-text.ts";

const CONTEXT_LINES = 3;

interface PatchLine {
  text: string;
  /** Its place in the file as it is now. A removed line has that of the line after it. */
  number: number;
}

/** The numbers of the lines that hold new tests and their new groups. */
function listLinesOfNewTests({ diff, findBefore, findNow }: ChangedTestFile, newTests: TestResult[]): Set<number> {
  const added = new Set(diff.changes.flatMap((change) => change.added.map(({ number }) => number)));
  const listGroups = (test: TestResult): TestResult[] =>
    test.name
      .split(" > ")
      .slice(0, -1)
      .map((name) => ({ ...test, name }))
      .filter((group) => findBefore(group).length === 0);
  const blocks = newTests
    .filter(({ name }) => name !== "")
    .flatMap((test) => [test, ...listGroups(test)])
    .flatMap(findNow)
    .filter(({ titleLine }) => added.has(titleLine));

  // A test that stands where old lines stood may be what became of them.
  const replacing = diff.changes.filter(({ removed }) => removed.length > 0);
  const places = replacing.flatMap((change) => change.added.find(({ text }) => text.trim())?.number ?? []);
  const holdsPlace = ({ firstLine, lastLine }: TestBlock): boolean =>
    places.some((place) => place >= firstLine && place <= lastLine);
  const numbers = new Set<number>();
  for (const { firstLine, lastLine } of blocks.filter((block) => !holdsPlace(block))) {
    for (let number = firstLine; number <= lastLine; number++) numbers.add(number);
  }
  return numbers;
}

function numberLines(hunks: string[]): PatchLine[] {
  const lines: PatchLine[] = [];
  let number = 0;
  for (const text of hunks) {
    const header = /^@@ -\S+ \+(\d+)/.exec(text);
    if (header) number = Number(header[1]);
    lines.push({ text, number });
    if (/^[ +]/.test(text)) number++;
  }
  return lines;
}

/** `hunks` are the lines of git's patch from its first "@@". */
export function trimDiff(hunks: string[], file: ChangedTestFile | undefined, newTests: TestResult[]): string[] {
  if (!file) return hunks;
  const hidden = listLinesOfNewTests(file, newTests);
  const isHidden = ({ text, number }: PatchLine): boolean => text.startsWith("+") && hidden.has(number);
  const all = numberLines(hunks);
  const lines = all.filter((line) => !isHidden(line));
  if (lines.length === all.length) return hunks;

  const isChange = ({ text }: PatchLine): boolean => /^[-+]\s*\S/.test(text);
  const kept: string[] = [];
  let header: string | undefined;
  for (const [index, line] of lines.entries()) {
    const nearby = lines.slice(Math.max(0, index - CONTEXT_LINES), index + CONTEXT_LINES + 1);
    const isNearChange = nearby.some(
      (other) => isChange(other) && Math.abs(other.number - line.number) <= CONTEXT_LINES,
    );
    if (line.text.startsWith("@@")) header = line.text;
    else if (!isNearChange) header ??= "…";
    else {
      if (header) kept.push(header);
      kept.push(line.text);
      header = undefined;
    }
  }
  return [...kept, `(${count(all.length - lines.length, "line")} of new tests left out)`];
}
