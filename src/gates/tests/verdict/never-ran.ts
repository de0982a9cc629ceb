// The new tests that a run skipped or did not report, or whose file its command misses.
import { posix } from "node:path";
import { indexTitles, type TitleIndex } from "../../../testing/files/titles.ts";
import { listImportedFiles } from "../../../testing/imports.ts";
import { formatName, listEntries, type TestResult, type TestRun } from "../../../testing/results.ts";
import { findLanguage, hasTestFileName } from "../../../testing/runners/list.ts";
import { foldersAbove, isAtOrBelow } from "../../../util/paths.ts";
import { oneLine } from "../../../util/text.ts";
import type { TestText } from "../changes/test-text.ts";
import type { TestsClaim } from "../claim.ts";
import type { NeverRanEntry } from "../stored.ts";
import { findReasonForNewTest } from "./declarations.ts";
import { indexByLines } from "./successors.ts";

/** What is known of a claim from its files alone. */
export type ClaimFiles = Pick<TestsClaim, "baseline" | "changes"> & { text: TestText };

/** A skipped test, or a whole file if its name is empty. */
interface UnrunTest {
  test: TestResult;
  why: NeverRanEntry["why"];
  /** Why nobody could expect it to run here. It is then only listed. */
  excuse: string | undefined;
}

/** In JavaScript the name is enough, since any script may be a test. Elsewhere helpers have such names too. */
const SAYS_TEST = /\.(test|spec)\.\w+$/;
const DECLARES_TEST =
  /(?<![.\w])(it|test)(\.\w+)*\s*[(`]|\bDeno\.test\(|^\s*(async )?def test|^func Test(?!Main\b)|#\[[\w:]*test\b|@Test\b/m;
/** Each captures the title of a test that is written out in full: in JavaScript, Python, Go and Rust. */
const DECLARATIONS = [
  /^[ \t]*(?:it|test|Deno\.test)\(\s*["'`]([^"'`$%\\\n]+)["'`]\s*,/gm,
  /^[ \t]*(?:async )?def (?<!fixture.*\n.*)(test\w*)\(/gm,
  /^func (Test(?!Main\b)\w*)\(/gm,
  /^[ \t]*#\[[\w:]*test\]\s*(?:#\[.*\s*)*(?:async )?fn (\w+)/gm,
];
/** Data for other tests, samples for users, benchmarks and tests of types. No run is meant to report them. */
const IS_NO_SUITE =
  /(^|\/)(testdata|_*fixtures?_*|templates?|examples?|third[-_]party|bench(es|marks?)?|type[-_]?tests?|test-d)\/|\.(test|spec)-d\.|\.(bench|tst)\./;
const CONDITION_IN_CODE =
  /^\/\/go:build|\bGO(OS|ARCH)\b|\b(process|sys|os)\.platform\b|\bos\.name\b|\bplatform\.system\b|\bis_?(windows|mac|linux)|\bsys\.version_info\b|cfg(_attr)?\((?!test\))/im;
const CONDITION_IN_NAME =
  /_(windows|darwin|linux|\w*bsd|solaris|plan9|android|ios|js|wasm|386|amd64|arm64|arm)_test\.go$/;

const EXCUSES = {
  conditional: "it is for another platform, version or build",
  otherSuite: "the command does not run the old tests beside it either",
  unreported: "the runner did not report it",
  excluded: "--tests-files excludes its file",
};

const getStem = (path: string): string => posix.parse(path).name;
/** What follows the first dot of a file's name, as in "e2e.test.ts". */
const getSuffix = (path: string): string => posix.basename(path).replace(/^[^.]*/, "");

/** Returns a check of whether the run has any test of a file. */
function indexRun({ baseline, changes }: ClaimFiles, run: TestRun): (path: string) => boolean {
  const entries = listEntries(run);
  const reported = new Set(entries.map(({ file }) => file));
  // These come from a compiled copy, or from a runner that names no files.
  const unplaced = entries.filter(({ file, isInline }) => isInline || !changes.files.has(file));
  const compiledStems = new Set(unplaced.map(({ file }) => getStem(file)));
  const indexFile = (path: string): TitleIndex => indexTitles([path], (file) => baseline.project.read(file));
  return (path) => {
    const stem = getStem(path);
    if (reported.has(path) || compiledStems.has(stem)) return true;
    // JUnit XML may have the file's name in the test's, as a class or a module.
    if (unplaced.some(({ name, isInline }) => !isInline && name.split(/[ /]|\.(?!test|spec)/).includes(stem)))
      return true;
    const titles = indexFile(path);
    const namesakes = entries.filter((test) => titles.find(test).length > 0);
    // A test that its own file does not have is borrowed from another, as from a base class.
    return namesakes.some((test) => !changes.files.has(test.file) || indexFile(test.file).find(test).length === 0);
  };
}

/** The old test files nearest to a new one, and of those the ones whose names end like its own, if there are any. */
function findOldNeighbours(path: string, oldFiles: string[]): string[] {
  const sameLanguage = oldFiles.filter((file) => findLanguage(file) === findLanguage(path));
  for (const folder of foldersAbove(path)) {
    const neighbours = sameLanguage.filter((file) => isAtOrBelow(folder, file));
    const alike = neighbours.filter((file) => getSuffix(file) === getSuffix(path));
    if (neighbours.length) return alike.length ? alike : neighbours;
  }
  return [];
}

function listNewTestFiles({ baseline, changes }: ClaimFiles): string[] {
  const { classifier } = baseline;
  const project = baseline.project.withFiles(changes.files.keys());
  const isTestFile = (path: string): boolean => classifier.classifyEvenIfExcluded(path) === "test";
  const changedTestFiles = [...changes.added, ...changes.edited].filter(isTestFile);
  const imported = new Set(changedTestFiles.flatMap((path) => listImportedFiles(path, project)));
  return changes.added.filter((path) => {
    if (!isTestFile(path) || !findLanguage(path) || IS_NO_SUITE.test(path)) return false;
    const isHelper = imported.has(path) && !hasTestFileName(path);
    return SAYS_TEST.test(path) || (!isHelper && DECLARES_TEST.test(project.read(path)));
  });
}

function findMissedFiles(facts: ClaimFiles, run: TestRun, isNew: (test: TestResult) => boolean): UnrunTest[] {
  const { baseline, changes, text } = facts;
  const hasRun = indexRun(facts, run);
  const missed = listNewTestFiles(facts).filter((path) => !hasRun(path));
  if (missed.length === 0) return [];
  // A new test that has neither a file nor a title that can be found may be from any of them.
  const isUntraceable = (test: TestResult): boolean =>
    !test.isInline && test.file === "" && isNew(test) && text.findBlocksNow(test).length === 0;
  if (run.tests.some(isUntraceable)) return [];

  const oldFiles = [...baseline.project.files].filter((path) => hasTestFileName(path) && !IS_NO_SUITE.test(path));
  function findExcuse(path: string): string | undefined {
    if (baseline.classifier.isExcluded(path)) return EXCUSES.excluded;
    // Only Go and Rust leave a whole file out for a condition in it.
    const isCompiled = /\.(go|rs)$/.test(path);
    const buildLines = baseline.project.read(path).match(/^(\/\/go:build|#!?\[cfg).*/gm) ?? [];
    if (isCompiled && (CONDITION_IN_NAME.test(path) || CONDITION_IN_CODE.test(buildLines.join("\n"))))
      return EXCUSES.conditional;
    const neighbours = findOldNeighbours(path, oldFiles).filter((file) => changes.files.has(file));
    return neighbours.length > 0 && !neighbours.some(hasRun) ? EXCUSES.otherSuite : undefined;
  }
  return missed.map((file) => ({
    test: { file, name: "", status: "skipped" },
    why: "missed",
    excuse: findExcuse(file),
  }));
}

function findSkippedTests(
  { baseline, text }: ClaimFiles,
  run: TestRun,
  isNew: (test: TestResult) => boolean,
): UnrunTest[] {
  const skipped = run.tests.filter((test) => test.status === "skipped" && isNew(test));
  if (skipped.length === 0) return [];
  const skippedBefore = baseline.results.tests.filter((test) => test.status === "skipped" && !skipped.includes(test));
  const renamed = new Set(skippedBefore.map(indexByLines(skipped, text)));
  // A new row of a table is skipped along with the old ones.
  const nameTable = (test: TestResult): string => formatName(test).replace(/\[.*/, "");
  const skippedTables = new Set(skippedBefore.map(nameTable));

  function findExcuse(test: TestResult): string | undefined {
    if (baseline.classifier.isExcluded(test.file)) return EXCUSES.excluded;
    const ownLines = text.findBlocksNow(test).flatMap(({ lines }) => lines);
    // The condition may also be set for a group or for the whole file.
    const sharedLines = baseline.project.read(test.file).match(/^\s*(pytestmark|describe\b).*/gm) ?? [];
    return CONDITION_IN_CODE.test([...ownLines, ...sharedLines].join("\n")) ? EXCUSES.conditional : undefined;
  }
  // A doc test that is marked `ignore` is only an example.
  const isExample = (test: TestResult): boolean => test.isInline === true && / -( |$)/.test(test.name);
  return skipped
    .filter((test) => !renamed.has(test) && !skippedTables.has(nameTable(test)) && !isExample(test))
    .map((test) => ({ test, why: "skipped", excuse: findExcuse(test) }));
}

/**
 * The new tests that are written in a file but are not in the run: the runner does not take them for tests, they are
 * compiled or filtered out, or their file never ran. Text is weak evidence, so they are only listed.
 */
function findUnreportedTests({ baseline, text }: ClaimFiles, run: TestRun, missedFiles: UnrunTest[]): UnrunTest[] {
  const entries = listEntries(run);
  const names = entries.map(({ name }) => name).join("\n");
  // A file that did not load, or that counts as one test, has no titles to report.
  const untitled = entries.filter(({ name, status }) => !name || status === "suiteError");
  const covered = new Set([...untitled, ...missedFiles.map(({ test }) => test)].map(({ file }) => file));
  return [...text.files].flatMap(([file, { findBefore, findNow }]) => {
    if (covered.has(file) || IS_NO_SUITE.test(file) || !findLanguage(file)) return [];
    const contents = baseline.project.read(file);
    const titles = DECLARATIONS.flatMap((pattern) => [...contents.matchAll(pattern)].map(([, title = ""]) => title));
    return [...new Set(titles)]
      .map((name): TestResult => ({ file, name, status: "skipped" }))
      .filter((test) => !names.includes(test.name.trim()) && findBefore(test).length === 0 && findNow(test).length > 0)
      .map((test): UnrunTest => ({ test, why: "skipped", excuse: EXCUSES.unreported }));
  });
}

/** `run` is of the agent's files, and must have reached its end. The entries that refuse the claim come first. */
export function findNeverRan(
  facts: ClaimFiles,
  run: TestRun,
  isNew: (test: TestResult) => boolean,
  declared: TestsClaim["declared"],
): NeverRanEntry[] {
  const missedFiles = findMissedFiles(facts, run, isNew);
  const unrun = [
    ...missedFiles,
    ...findSkippedTests(facts, run, isNew),
    ...findUnreportedTests(facts, run, missedFiles),
  ];
  const entries = unrun.map(({ test, why, excuse }): NeverRanEntry => {
    const reason = findReasonForNewTest(declared, test, facts.baseline.project.repoRoot);
    return { name: formatName(test), why, excuse, reason: reason === undefined ? undefined : oneLine(reason, 500) };
  });
  return [...entries.filter(isUnexplained), ...entries.filter((entry) => !isUnexplained(entry))];
}

export const isUnexplained = ({ reason, excuse }: NeverRanEntry): boolean =>
  reason === undefined && excuse === undefined;
