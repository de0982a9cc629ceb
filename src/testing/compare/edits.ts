// Which of the changed files bear on a test.

import { extname, posix } from "node:path";
import type { TestResult } from "../results.ts";
import { RUNNERS } from "../runners/list.ts";
import type { Changes } from "./changes.ts";
import { hasOwnFile } from "./cut-short.ts";
import { holdersAmong } from "./holders.ts";
import { isRewritten } from "./inline-edits.ts";
import { type Start, textAtStart } from "./start.ts";

export interface Edits {
  /** The files that held the test at the start, as far as that is known. */
  holdersOf(test: TestResult): string[];
  isFreed(test: TestResult): boolean;
  /** Whether its own file has been put back for the original run. If that file is unknown, whether any has. */
  isEdited(test: TestResult): boolean;
  /** The changed files that could give it another form: its own, and all fixtures, helpers and settings. */
  editsTo(test: TestResult): string[];
  /** Those files and the new fixtures, to show to the user. */
  filesBehind(test: TestResult): string[];
  isNewFile(path: string): boolean;
  /** Whether its title is still in its file, as when `.only` or a filter keeps it from running. */
  isStillWritten(test: TestResult): boolean;
  /** Tests inside a source file cannot be put back. These failed at the start, and no longer have the same text. */
  rewrittenInline: Set<TestResult>;
}

export async function editsOf(start: Start, { edited, added, toSwap }: Changes): Promise<Edits> {
  const { entries, project, side, wholeSide, results } = start;
  const isPlaced = (test: TestResult): boolean => !test.isInline && entries.has(test.file);
  const inlineKinds = new Set(
    results
      .filter(({ isInline }) => isInline)
      .flatMap(({ file, sourceFiles = [file] }) => sourceFiles.map((path) => extname(path))),
  );
  const mayHold = (path: string): boolean =>
    Boolean(wholeSide.roleOf(path)) || side.isFreed(path) || inlineKinds.has(extname(path));
  const texts = new Map<string, string>();
  if (!results.every(isPlaced))
    for (const path of edited.filter(mayHold)) texts.set(path, await textAtStart(start, path));
  const read = (path: string): string => texts.get(path) ?? project.read(path);
  const search = holdersAmong([...project.files].filter(mayHold), read);
  const holdersOf = (test: TestResult): string[] => {
    if (isPlaced(test)) return [test.file];
    const found = search(test).filter((path) => test.isInline || wholeSide.roleOf(path) || side.isFreed(path));
    return found.length || !entries.has(test.file) ? found : [test.file];
  };

  const [swapped, changed] = [new Set(toSwap), new Set(edited)];
  const onSide = [...edited, ...added].filter(
    (path) => swapped.has(path) || (side.isFreed(path) && wholeSide.roleOf(path)),
  );
  const holders = new Set(onSide.length ? results.flatMap(holdersOf) : []);
  const isSetup = (path: string): boolean => wholeSide.roleOf(path) === "setup";
  // A script that prints TAP holds some tests, and runs the others.
  const support = onSide.filter((path) => isSetup(path) || (changed.has(path) && !holders.has(path)));
  const fixtures = onSide.filter(
    (path) => !changed.has(path) && !RUNNERS.some(({ testFiles }) => testFiles.test(path)),
  );
  function editsTo(test: TestResult): string[] {
    const own = onSide.length ? holdersOf(test) : [];
    return [
      ...new Set([...onSide.filter((path) => (own.length ? own.includes(path) : changed.has(path))), ...support]),
    ];
  }

  const known = new Set(results.map(({ file }) => file));
  // By name and not by path, because a build leaves a copy of a new test in a folder that git ignores.
  const newNames = new Set(added.map((path) => posix.parse(path).name));
  const hasFreed = side !== wholeSide;
  const failedInline = results.filter(({ isInline, status }) => isInline && status === "failed");
  const sources = edited.filter((path) => !swapped.has(path));
  const searchNow = holdersAmong([...holders], (path) => project.read(path));
  return {
    holdersOf,
    isStillWritten: (test) => searchNow(test, "exactly").some((path) => holdersOf(test).includes(path)),
    isFreed: (test) => hasFreed && [test.file, ...holdersOf(test)].some(side.isFreed),
    isEdited: (test) =>
      holdersOf(test).length ? holdersOf(test).some((path) => swapped.has(path)) : toSwap.length > 0,
    editsTo,
    filesBehind(test) {
      const paths = new Set([...holdersOf(test).filter((path) => changed.has(path)), ...editsTo(test), ...fixtures]);
      // One file of tests may be another's helper.
      return paths.size ? [...paths] : onSide.filter((path) => changed.has(path));
    },
    isNewFile: (file) =>
      !entries.has(file) && !known.has(file) && hasOwnFile({ file }) && newNames.has(posix.parse(file).name),
    rewrittenInline: new Set(failedInline.filter((test) => isRewritten(test, sources, added, read, project))),
  };
}
