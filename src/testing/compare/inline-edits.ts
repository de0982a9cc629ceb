// Whether a test that lives inside a source file still has the text that it had.
import { extname } from "node:path";
import { inlineTextOf, mayHoldTest } from "../inline-text.ts";
import type { Project } from "../project.ts";
import type { TestResult } from "../results.ts";

/** False for a test that is gone altogether, which a run shows. */
export function isRewritten(
  test: TestResult,
  edited: string[],
  added: string[],
  textBefore: (path: string) => string,
  project: Project,
): boolean {
  const piecesIn = (path: string): string[] => inlineTextOf(test, path, project.read(path));
  return edited
    .filter((path) => mayHoldTest(path, test, project))
    .some((path) => {
      // A test may move to another file along with its code.
      const places = [...edited, ...added].filter((other) => extname(other) === extname(path));
      const now = piecesIn(path).length ? piecesIn(path) : places.flatMap(piecesIn);
      return now.length > 0 && inlineTextOf(test, path, textBefore(path)).some((piece) => !now.includes(piece));
    });
}
