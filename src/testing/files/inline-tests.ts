// The test section of a source file: the lines of the tests that live inside it.
import type { Project } from "../project.ts";
import type { TestResult } from "../results.ts";
import type { InlineTests } from "../runners/language.ts";
import { LANGUAGES } from "../runners/list.ts";

/** A comment, bare brackets, or a mark whose loss a run shows. Git also confuses these with those of a neighbour. */
const SAYS_NOTHING = /^\s*(\/\/(?![/!]).*|#\[(test|cfg\(test\))\]|[\s()[\]{};,/!`]*)\s*$/;

export const mayAffectTest = (line: string): boolean => !SAYS_NOTHING.test(line);

function listSyntaxes(path: string): InlineTests[] {
  return LANGUAGES.flatMap(({ inlineTests }) => (inlineTests?.files.test(path) ? inlineTests : []));
}

export const supportsInlineTests = (path: string): boolean => listSyntaxes(path).length > 0;

export function mayHoldInlineTest(path: string, test: TestResult, project: Project): boolean {
  if (test.sourceFiles) return test.sourceFiles.includes(path);
  const syntax = listSyntaxes(path).find(({ mayHold }) => mayHold);
  return syntax?.mayHold?.(path, test, project) || (path === test.file && !path.endsWith(".rs"));
}

/** The numbers of its lines, counted from 1. */
export function findTestSection(path: string, text: string): Set<number> {
  const ranges = listSyntaxes(path).flatMap(({ findSections }) => findSections(text, path));
  const numbers = new Set<number>();
  let lineStart = 0;
  for (const [index, line] of text.split("\n").entries()) {
    const lineEnd = lineStart + line.length;
    const isInside = ranges.some(({ start, end }) => start < lineEnd && end > lineStart);
    if (isInside) numbers.add(index + 1);
    lineStart = lineEnd + 1;
  }
  return numbers;
}
