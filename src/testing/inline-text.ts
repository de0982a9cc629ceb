// Tests that live inside a source file: where they are, and their text.
import type { Project } from "./project.ts";
import type { TestResult } from "./results.ts";
import { RUNNERS } from "./runners/list.ts";
import type { InlineTests } from "./runners/runner.ts";

const inlineTestsOf = (path: string): InlineTests | undefined =>
  RUNNERS.find(({ inline }) => inline?.files.test(path))?.inline;

export const mayHoldTest = (path: string, test: TestResult, project: Project): boolean =>
  test.sourceFiles?.includes(path) ?? inlineTestsOf(path)?.mayHold?.(path, test, project) ?? path === test.file;

/** In pieces, and without what a formatter changes: white space, semicolons, trailing commas and the kind of quote. */
export const inlineTextOf = (test: TestResult, path: string, text: string): string[] =>
  (inlineTestsOf(path)?.piecesOf(test, text, path) ?? []).map((piece) =>
    piece
      .replace(/[\s;]+/g, "")
      .replace(/,(?=[)\]}])/g, "")
      .replaceAll("'", '"'),
  );
