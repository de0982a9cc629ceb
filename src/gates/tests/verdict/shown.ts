// Which tests show the change by failing without it, and why none does. Everything here is pure.
import { inferOutcomes, type TestOutcome } from "../../../testing/compare/outcomes.ts";
import { indexTitles } from "../../../testing/files/titles.ts";
import { listImportedFiles } from "../../../testing/imports.ts";
import { isInDependencyFolder } from "../../../testing/project.ts";
import { formatName, reportsNothing, type TestResult, type TestRun } from "../../../testing/results.ts";
import { listSome } from "../../../util/text.ts";
import type { SortedChanges } from "../changes/changes.ts";
import type { TestsClaim } from "../claim.ts";
import type { OldSourceFailure } from "../stored.ts";
import type { ExistingTest } from "./existing-tests.ts";
import { type EditsInOldRun, findHowShown } from "./rules.ts";

/** A test of the final run, with what the other runs say about it. */
export interface TracedTest {
  test: TestResult;
  /** Undefined for a new test. */
  existing: ExistingTest | undefined;
  onOldSource: TestOutcome;
}

export interface ShowingTest {
  test: TestResult;
  without: OldSourceFailure;
}

export interface NotShown {
  why: string;
  /** What the agent can do about it. */
  advice: string;
  output?: string | undefined;
}

function memoize(list: (path: string) => string[]): (path: string) => string[] {
  const known = new Map<string, string[]>();
  return (path) => {
    if (!known.has(path)) known.set(path, list(path));
    return known.get(path) ?? [];
  };
}

/** Returns a lookup of a test's file as the agent left it, followed by the files that it imports. */
function indexOwnFiles({ baseline, changes, edits }: TestsClaim): (test: TestResult) => string[] {
  const project = baseline.project.withFiles(changes.files.keys());
  const changedTitles = indexTitles([...edits.text.files.keys()], (path) => project.read(path));
  const listImports = memoize((path) => listImportedFiles(path, project));
  const listNeeded = memoize((file) => {
    const needed = new Set([file]);
    // A loop over a Set also visits what is added to it.
    for (const importer of needed) {
      for (const path of listImports(importer)) needed.add(path);
    }
    return [...needed];
  });
  return (test) => {
    if (changes.files.has(test.file)) return listNeeded(test.file);
    const [file] = [...changedTitles.find(test), ...edits.findOwnFiles(test)];
    return file ? listNeeded(file) : [];
  };
}

/** Returns a lookup of what each test of the final run did on the old source. */
export function readOldSourceRun(
  claim: TestsClaim,
  sorted: SortedChanges,
  runs: { oldSource: TestRun | undefined; final: TestRun },
  findExisting: (test: TestResult) => ExistingTest | undefined,
): (test: TestResult) => TestOutcome {
  if (!runs.oldSource) return () => "did not run";
  const { baseline, changes } = claim;
  // The old source itself is known to load, unless the baseline run had a suite error.
  const mayFailToLoad = (path: string): boolean =>
    baseline.results.suiteErrors.length > 0 || baseline.classifier.classifyEvenIfExcluded(path) !== undefined;
  const allFiles = [...changes.files.keys(), ...baseline.project.files].filter((path) => !isInDependencyFolder(path));
  return inferOutcomes(runs.oldSource, {
    tests: runs.final.tests,
    neededFiles: [...allFiles.filter(mayFailToLoad), ...sorted.mayBeMissed],
    listOwnFiles: indexOwnFiles(claim),
    isNew(test) {
      const existing = findExisting(test);
      return !existing?.atBaseline || existing.original === "fails";
    },
  });
}

function describeEdits({ baseline, edits }: TestsClaim, test: TestResult): EditsInOldRun {
  const files = edits.listEditsAffecting(test);
  if (files.length === 0) return "none";
  return files.some(baseline.classifier.isExcluded) ? "kept" : "undone";
}

/** The edited files of those tests that did not load on the old source. */
function listUnloadedFiles({ edits }: TestsClaim, tests: TracedTest[]): string[] {
  const unloaded = tests.filter(
    ({ test, onOldSource }) => onOldSource === "did not load" && edits.isInSwappedFile(test),
  );
  return [...new Set(unloaded.flatMap(({ test }) => edits.findOwnFiles(test)))];
}

/** `passed` are the tests that passed in the final run. A test that was seen to be `flaky` shows nothing. */
export function findShowingTests(
  claim: TestsClaim,
  sorted: SortedChanges,
  passed: TracedTest[],
  flaky: TestResult[],
): ShowingTest[] {
  if (sorted.source.length === 0) return [];
  const showing: ShowingTest[] = [];
  for (const { test, existing, onOldSource } of passed) {
    if (flaky.some(({ file, name }) => file === test.file && name === test.name)) continue;
    const without = findHowShown(test, existing, describeEdits(claim, test), onOldSource);
    if (without) showing.push({ test, without });
  }
  if (showing.length) return showing;

  // New cases in an old test, such as rows of a table, have no name of their own, and no run can tell them from a new
  // import. So they count if the test is declared, and their file stands for them.
  const declared = passed.filter(
    ({ test, onOldSource }) =>
      onOldSource === "did not load" && claim.declarations.findReason(test, true) !== undefined,
  );
  return listUnloadedFiles(claim, declared).map((file) => ({
    test: { file, name: "", status: "passed" },
    without: "did not load",
  }));
}

function describeNewTests(added: TracedTest[]): string {
  const phrases: [TestOutcome, string][] = [
    ["passed", "pass"],
    ["skipped", "are skipped"],
    ["did not run", "did not run"],
  ];
  const clauses: string[] = [];
  for (const [outcome, phrase] of phrases) {
    const names = added.filter(({ onOldSource }) => onOldSource === outcome).map(({ test }) => formatName(test));
    if (names.length) clauses.push(`${phrase} without the change (${listSome(names, 3)})`);
  }
  return `the new tests ${clauses.join(", or ") || "are flaky"}`;
}

/** `added` are those of the `passed` tests that are new. */
export function explainNotShown(
  claim: TestsClaim,
  sorted: SortedChanges,
  { passed, added }: { passed: TracedTest[]; added: TracedTest[] },
  oldSource: TestRun | undefined,
): NotShown {
  const unloadedFiles = listUnloadedFiles(claim, passed);
  let advice = "Add a test with a name of its own, in a test file, that fails without your change and passes with it.";
  if (unloadedFiles.length)
    advice += ` If you have added cases to an old test in ${listSome(unloadedFiles, 3)}, such as rows of a table, declare that test in changed_tests instead: they then count, and need no approval while its old version passes.`;

  if (sorted.source.length === 0) {
    const why = sorted.tests.length ? "no file outside the tests has changed" : "no file has changed";
    return { why, advice: `Make the change in the source. ${advice}` };
  }
  // An inline test is swapped out along with its source file.
  const runnable = added.filter(({ test, onOldSource }) => !test.isInline || onOldSource !== "did not run");
  if (added.length > 0 && runnable.length === 0) {
    const place = added[0]?.test.file.endsWith(".rs") ? "a file under tests/" : "a test file of its own";
    return { why: `a new test inside a source file cannot run without the change; it would count in ${place}`, advice };
  }
  if (oldSource && reportsNothing(oldSource) && (added.length > 0 || oldSource.exitCode === 0))
    return {
      why: "on the starting source the command reported no test, and named no test file that failed to load",
      advice: "The test command must be able to run without your change.",
      output: oldSource.output,
    };
  if (added.length === 0) {
    if (!oldSource || sorted.tests.length === 0) return { why: "no test was added", advice };
    const aboutEdits = unloadedFiles.length
      ? "an old test that only cannot load without the change shows nothing"
      : "the edited ones pass without the change";
    return { why: `no test was added, and ${aboutEdits}`, advice };
  }
  if (sorted.toRevert.length === 0)
    return { why: "only dependencies or excluded files have changed, and the starting source has those too", advice };
  return { why: describeNewTests(runnable), advice };
}
