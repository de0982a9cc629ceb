// Whether a test that lives inside a source file still has the text that it had.
import { extname } from "node:path";
import type { Project } from "../project.ts";
import type { TestResult } from "../results.ts";
import type { InlineTests } from "../runners/language.ts";
import { LANGUAGES } from "../runners/list.ts";

function findInlineSyntax(path: string): InlineTests | undefined {
  return LANGUAGES.find(({ inlineTests }) => inlineTests?.files.test(path))?.inlineTests;
}

export function mayHoldInlineTest(path: string, test: TestResult, project: Project): boolean {
  if (test.sourceFiles) return test.sourceFiles.includes(path);
  return findInlineSyntax(path)?.mayHold?.(path, test, project) ?? path === test.file;
}

/** Removes what a formatter may change: white space, semicolons, trailing commas and the kind of quote. */
function stripFormatting(code: string): string {
  return code
    .replace(/[\s;]+/g, "")
    .replace(/,(?=[)\]}])/g, "")
    .replaceAll("'", '"');
}

/** The pieces of the test's text in the file, without their formatting. */
export function extractInlineTest(test: TestResult, path: string, text: string): string[] {
  return (findInlineSyntax(path)?.extract(test, text, path) ?? []).map(stripFormatting);
}

export interface EditedFiles {
  edited: string[];
  added: string[];
  readOriginal(path: string): string;
}

/** It is false for a test that is gone altogether, since a run shows that. */
export function isInlineTestEdited(test: TestResult, files: EditedFiles, project: Project): boolean {
  const extractCurrent = (path: string): string[] => extractInlineTest(test, path, project.read(path));
  function hasEditedText(path: string): boolean {
    let current = extractCurrent(path);
    if (current.length === 0) {
      // The test may have moved to another file, along with its code.
      const others = [...files.edited, ...files.added].filter((other) => extname(other) === extname(path));
      current = others.flatMap(extractCurrent);
    }
    if (current.length === 0) return false;
    return extractInlineTest(test, path, files.readOriginal(path)).some((piece) => !current.includes(piece));
  }
  return files.edited.some((path) => mayHoldInlineTest(path, test, project) && hasEditedText(path));
}
