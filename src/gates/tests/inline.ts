// A test inside a source file cannot be put back. So one that failed at the start must keep its text.
import { extname, posix } from "node:path";
import { inlineTextOf } from "../../suites/inline-text.ts";
import type { TestResult } from "../../suites/results.ts";
import { isAtOrBelow, parentOf } from "../../workspace/paths.ts";
import type { Changes } from "./changes.ts";
import type { Problem } from "./rules.ts";
import { type Start, textAtStart } from "./start.ts";

const moduleOf = (path: string): string => posix.basename(path.replace(/(\/mod)?\.rs$/, ""));

/** Cargo names the root of a unit test's crate and its modules, and a doc test's file by a path from its package. */
function mayHold(path: string, { file, name }: TestResult, { project }: Start): boolean {
  const [, documented] = /^(.*\.rs) -/.exec(name) ?? [];
  if (documented) return `/${path}`.endsWith(`/${documented}`);
  if (!file.endsWith(".rs")) return path === file;
  const modules = name.split("::").slice(0, -1);
  if (path !== file)
    return path.endsWith(".rs") && isAtOrBelow(parentOf(file), path) && modules.includes(moduleOf(path));
  return ![".rs", "/mod.rs"].some((ending) => project.files.has(posix.join(parentOf(file), modules[0] + ending)));
}

export async function editedInlineTests(start: Start, { edited, added, toSwap }: Changes): Promise<Problem[]> {
  const failed = start.results.filter(({ isInline, status }) => isInline && status === "failed");
  const problems: Problem[] = [];
  for (const path of edited.filter((path) => !start.side.isFreed(path) && !toSwap.includes(path))) {
    const tests = failed.filter((test) => mayHold(path, test, start));
    const original = tests.length ? await textAtStart(start, path) : "";
    // A test may move to another file along with its code.
    const places = [...edited, ...added].filter((other) => extname(other) === extname(path));
    for (const test of tests) {
      const piecesIn = (place: string): string[] => inlineTextOf(test, place, start.project.read(place));
      const now = piecesIn(path).length ? piecesIn(path) : places.flatMap(piecesIn);
      // One that is gone altogether is reported as missing.
      if (now.length && inlineTextOf(test, path, original).some((piece) => !now.includes(piece)))
        problems.push({ kind: "edited", test: { ...test, file: path }, before: test });
    }
  }
  return problems;
}
