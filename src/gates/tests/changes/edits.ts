// Which of the changed files bear on each test.
import { extname, posix } from "node:path";
import { indexTitles } from "../../../testing/files/titles.ts";
import { hasOwnFile, listEntries, type ReportEntry } from "../../../testing/results.ts";
import { hasTestFileName } from "../../../testing/runners/list.ts";
import { type LoadedBaseline, readBaselineFile } from "../runs/baseline.ts";
import type { ClaimChanges } from "./changes.ts";
import { findInlineEdits, type InlineEdits } from "./inline-edits.ts";
import { readTestText, type TestText } from "./test-text.ts";

export interface TestEdits {
  /** The files that held the test at the baseline, as far as that is known. */
  findOwnFiles(test: ReportEntry): string[];
  /** Whether the user has excluded its file with --tests-files. */
  isExcluded(test: ReportEntry): boolean;
  /** Whether its own file is swapped for the run of the old tests. If that file is unknown, whether any is. */
  isInSwappedFile(test: ReportEntry): boolean;
  /** The changed files that could alter it: its own, and all fixtures, helpers and test config. */
  listEditsAffecting(test: ReportEntry): string[];
  /** The files that the user should look at to judge a change to it: those that could alter it, and new fixtures. */
  listFilesToReview(test: ReportEntry): string[];
  /** Whether a file that a run reports is one that the agent added. */
  isNewFile(path: string): boolean;
  text: TestText;
  inline: InlineEdits;
}

/** Where the runner does not name a test's file, the files of the baseline are searched for its title. */
async function createTestFileFinder(baseline: LoadedBaseline, edited: string[]): Promise<TestEdits["findOwnFiles"]> {
  const { files, project, classifier } = baseline;
  const entries = listEntries(baseline.results);
  const isFileKnown = (test: ReportEntry): boolean => !test.isInline && files.has(test.file);
  const mayBeTestFile = (path: string): boolean =>
    classifier.isExcluded(path) || classifier.classifyEvenIfExcluded(path) !== undefined;
  const inlineFiles = entries
    .filter(({ isInline }) => isInline)
    .flatMap(({ file, sourceFiles }) => sourceFiles ?? file);
  const inlineExtensions = new Set(inlineFiles.map((path) => extname(path)));
  const mayHoldTests = (path: string): boolean => mayBeTestFile(path) || inlineExtensions.has(extname(path));

  const originals = new Map<string, string>();
  if (!entries.every(isFileKnown)) {
    for (const path of edited.filter(mayHoldTests)) originals.set(path, await readBaselineFile(baseline, path));
  }
  const readOriginal = (path: string): string => originals.get(path) ?? project.read(path);
  const titles = indexTitles([...project.files].filter(mayHoldTests), readOriginal);

  function findOwnFiles(test: ReportEntry): string[] {
    if (isFileKnown(test)) return [test.file];
    const found = titles.find(test).filter((path) => test.isInline || mayBeTestFile(path));
    return found.length === 0 && files.has(test.file) ? [test.file] : found;
  }
  return findOwnFiles;
}

export async function traceEdits(baseline: LoadedBaseline, changes: ClaimChanges): Promise<TestEdits> {
  const { classifier, results } = baseline;
  const findOwnFiles = await createTestFileFinder(baseline, changes.edited);
  const swapped = new Set(changes.toSwap);
  const edited = new Set(changes.edited);

  const changedTestFiles = [...changes.edited, ...changes.added].filter(
    (path) => swapped.has(path) || (classifier.isExcluded(path) && classifier.classifyEvenIfExcluded(path)),
  );
  const editedTestFiles = changedTestFiles.filter((path) => edited.has(path));
  const filesWithTests = new Set(changedTestFiles.length ? listEntries(results).flatMap(findOwnFiles) : []);
  // Config is shared even if it holds tests too, as a script does that prints some TAP and runs other tests.
  const sharedFiles = changedTestFiles.filter(
    (path) => classifier.classifyEvenIfExcluded(path) === "config" || (edited.has(path) && !filesWithTests.has(path)),
  );
  const newFixtures = changedTestFiles.filter((path) => !edited.has(path) && !hasTestFileName(path));

  function listEditsAffecting(test: ReportEntry): string[] {
    if (changedTestFiles.length === 0) return [];
    const ownFiles = findOwnFiles(test);
    const ownEdits = ownFiles.length ? changedTestFiles.filter((path) => ownFiles.includes(path)) : editedTestFiles;
    return [...new Set([...ownEdits, ...sharedFiles])];
  }

  function listFilesToReview(test: ReportEntry): string[] {
    const ownEdits = findOwnFiles(test).filter((path) => edited.has(path));
    const paths = new Set([...ownEdits, ...listEditsAffecting(test), ...newFixtures]);
    // One test file may be another's helper.
    return paths.size ? [...paths] : editedTestFiles;
  }

  function isInSwappedFile(test: ReportEntry): boolean {
    const ownFiles = findOwnFiles(test);
    return ownFiles.length ? ownFiles.some((path) => swapped.has(path)) : swapped.size > 0;
  }

  const reportedFiles = new Set(listEntries(results).map(({ file }) => file));
  // This goes by stem and not by path, because a build leaves a copy of a new test in a folder that git ignores.
  const newStems = new Set(changes.added.map((path) => posix.parse(path).name));
  const isNewFile = (file: string): boolean =>
    !baseline.files.has(file) &&
    !reportedFiles.has(file) &&
    hasOwnFile({ file }) &&
    newStems.has(posix.parse(file).name);

  const text = await readTestText(baseline, changes);
  return {
    findOwnFiles,
    isExcluded: (test) => classifier.hasExclusions && [test.file, ...findOwnFiles(test)].some(classifier.isExcluded),
    isInSwappedFile,
    listEditsAffecting,
    listFilesToReview,
    isNewFile,
    text,
    inline: findInlineEdits(baseline, text),
  };
}
