// The text of the changed files that hold tests, before and after the work, and the lines that they lost.
import {
  findTestSection,
  mayAffectTest,
  mayHoldInlineTest,
  supportsInlineTests,
} from "../../../testing/files/inline-tests.ts";
import { type BlockFinder, indexTestBlocks, type TestBlock } from "../../../testing/files/test-blocks.ts";
import type { ReportEntry } from "../../../testing/results.ts";
import { findLanguage, hasTestFileName, isAutoloaded } from "../../../testing/runners/list.ts";
import { type LoadedBaseline, readBaselineFile } from "../runs/baseline.ts";
import type { ClaimChanges } from "./changes.ts";
import { type FileDiff, type LostLines, readDiffs, selectLostLines } from "./lost-lines.ts";

/** A changed test file, or a changed source file with a test section. */
export interface ChangedTestFile {
  isSource: boolean;
  /** Of a source file, it has only the lines of the test section. */
  diff: FileDiff;
  /** The text that holds tests: all of a test file, and each run of such lines in a source file. */
  sections: { before: string[]; now: string[] };
  findBefore: BlockFinder;
  findNow: BlockFinder;
}

export interface TestText {
  files: Map<string, ChangedTestFile>;
  lostLines: LostLines[];
  /** Where the test was written at the baseline. Only changed files are searched. */
  findBlocksBefore(test: ReportEntry): TestBlock[];
  findBlocksNow(test: ReportEntry): TestBlock[];
}

function indexOnFirstUse(text: string): BlockFinder {
  let find: BlockFinder | undefined;
  return (test) => {
    find ??= indexTestBlocks(text);
    return find(test);
  };
}

function keepTestSection(diff: FileDiff, before: Set<number>, now: Set<number>): FileDiff {
  const changes = diff.changes.map(({ removed, added }) => ({
    removed: removed.filter(({ number }) => before.has(number)),
    added: added.filter(({ number }) => now.has(number)),
  }));
  return { ...diff, changes };
}

export function cutSections(text: string, numbers: Set<number>): string[] {
  const sections: string[][] = [];
  for (const [index, line] of text.split("\n").entries()) {
    if (!numbers.has(index + 1)) continue;
    if (!numbers.has(index)) sections.push([]);
    sections.at(-1)?.push(line);
  }
  return sections.map((lines) => lines.join("\n"));
}

async function readChangedFile(
  path: string,
  baseline: LoadedBaseline,
  changes: ClaimChanges,
  isGuessed: boolean,
): Promise<ChangedTestFile | undefined> {
  const { classifier, project, results, snapshots } = baseline;
  const role = classifier.classifyEvenIfExcluded(path);
  const isSource = role !== "test" && !(role === "config" && isAutoloaded(path));
  const inlineTests = results.tests.filter(({ isInline }) => isInline);
  // An example in a comment is no test unless the command runs it.
  const hadTests =
    inlineTests.some((test) => mayHoldInlineTest(path, test, project)) ||
    (isGuessed && findLanguage(path) !== undefined);
  const mayHaveTests = supportsInlineTests(path) && (hadTests || inlineTests.length > 0);
  if (isSource && !mayHaveTests) return undefined;

  const before = await readBaselineFile(baseline, path);
  const now = project.read(path);
  const finders = { findBefore: indexOnFirstUse(before), findNow: indexOnFirstUse(now) };
  const readDiff = async (): Promise<FileDiff> =>
    (await readDiffs(snapshots, baseline.tree, changes.tree, [path]))[0] as FileDiff;
  if (!isSource) return { isSource, diff: await readDiff(), sections: { before: [before], now: [now] }, ...finders };

  const sectionBefore = findTestSection(path, hadTests ? before : "");
  const sectionNow = findTestSection(path, now);
  if (sectionBefore.size === 0 && sectionNow.size === 0) return undefined;
  const sections = { before: cutSections(before, sectionBefore), now: cutSections(now, sectionNow) };
  return { isSource, diff: keepTestSection(await readDiff(), sectionBefore, sectionNow), sections, ...finders };
}

function listLostLines(files: Map<string, ChangedTestFile>): LostLines[] {
  return selectLostLines([...files.values()].map(({ diff }) => diff)).flatMap((lost) => {
    if (!files.get(lost.file)?.isSource) return lost;
    const lines = lost.lines.filter(({ text }) => mayAffectTest(text));
    return lines.length ? { ...lost, lines } : [];
  });
}

/** If the baseline `isGuessed` from a run of the agent's files, it lacks the tests that are gone. */
export async function readTestText(
  baseline: LoadedBaseline,
  changes: ClaimChanges,
  isGuessed = false,
): Promise<TestText> {
  const files = new Map<string, ChangedTestFile>();
  for (const path of [...changes.edited, ...changes.added]) {
    const file = await readChangedFile(path, baseline, changes, isGuessed);
    if (file) files.set(path, file);
  }

  /** A runner may name no file, a compiled copy, or only the root of a crate. Then any file may hold the test. */
  function listCandidates(test: ReportEntry): ChangedTestFile[] {
    const isProjectFile = baseline.files.has(test.file) || changes.files.has(test.file);
    const isOwnFile = isProjectFile && (!test.isInline || hasTestFileName(test.file));
    if (!isOwnFile) return [...files.values()];
    const file = files.get(test.file);
    return file ? [file] : [];
  }
  return {
    files,
    lostLines: listLostLines(files),
    findBlocksBefore: (test) => listCandidates(test).flatMap(({ findBefore }) => findBefore(test)),
    findBlocksNow: (test) => listCandidates(test).flatMap(({ findNow }) => findNow(test)),
  };
}
