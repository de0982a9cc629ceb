// The evidence that a test whose name is gone goes on under another. Everything here is pure.
import type { TestBlock } from "../../../testing/files/test-blocks.ts";
import { extractTitle, type ReportEntry, type TestResult } from "../../../testing/results.ts";
import { stripFormatting } from "../changes/lost-lines.ts";
import type { TestText } from "../changes/test-text.ts";

/** Runners number the cases that have no name, as in "value2" or "#02", so a new case renumbers those after it. */
const stripCaseNumbers = ({ parameters }: TestBlock): string => parameters.replace(/(?<=[a-z_#])\d+/gi, "");

/** The line of the title is left out if there are others, since it only says how the test is declared. */
function listCode({ lines, titleLine, firstLine }: TestBlock): string[] {
  const hasCode = (line: string): boolean => /[\p{L}\p{N}]/u.test(line);
  const body = lines.filter((line, offset) => firstLine + offset !== titleLine && hasCode(line));
  return (body.length ? body : lines).map(stripFormatting);
}

/** Returns a lookup of the one of `candidates` that has every line that a test had at the baseline. */
export function indexByLines(candidates: TestResult[], text: TestText): (test: ReportEntry) => TestResult | undefined {
  let byCase: Map<string, { test: TestResult; lines: Set<string> }[]> | undefined;
  function describeCandidate(test: TestResult): { test: TestResult; key: string; lines: Set<string> }[] {
    const describe = (block: TestBlock) => ({
      test,
      key: stripCaseNumbers(block),
      lines: new Set(block.lines.map(stripFormatting)),
    });
    return text.findBlocksNow(test).map(describe);
  }
  return (test) => {
    byCase ??= Map.groupBy(candidates.flatMap(describeCandidate), ({ key }) => key);
    for (const block of text.findBlocksBefore(test)) {
      const code = listCode(block);
      // node:test reports any file that it runs as a pass with no name, which must not stand for a test.
      const found = byCase
        .get(stripCaseNumbers(block))
        ?.find((other) => !other.test.name === !test.name && code.every((line) => other.lines.has(line)));
      if (found) return found.test;
    }
    return undefined;
  };
}

/** Returns a lookup of the one of `newTests` that has a test's title, or else its lines. */
export function indexSuccessors(newTests: TestResult[], text: TestText): (test: TestResult) => TestResult | undefined {
  const named = newTests.filter(({ name }) => name !== "");
  const byTitle = Map.groupBy(named, extractTitle);
  const findByLines = indexByLines(newTests, text);
  return (test) => {
    // Each new test stands for one old test of its title, or a common title would cover for many.
    const sameTitle = byTitle.get(extractTitle(test))?.shift();
    const isNowGroup = ({ file, name }: TestResult): boolean =>
      file === test.file && name.startsWith(`${test.name} > `);
    return sameTitle ?? named.find(isNowGroup) ?? findByLines(test);
  };
}
