// What a run says about each test of another run, even if it broke off before reporting them all.
// Everything here is pure.
import { extname } from "node:path";
import { parentFolder } from "../../util/paths.ts";
import { hasOwnFile, isRunWide, listFailures, type TestResult, type TestRun } from "../results.ts";
import { matchTests } from "./match.ts";

/** The test in which a run crashed has `failed`. `did not run` means that the run says nothing about the test. */
export type TestOutcome = "passed" | "failed" | "skipped" | "did not load" | "did not run";

const NOT_CODE_EXTENSION = /^(|\.(json|toml|ya?ml|ini|cfg|lock|xml|md|txt))$/;
/** A package manager or a shell prints the script that it runs after one of these marks. */
const ECHOED_COMMAND = /^[>$+] .*/gm;
const FILE_NAME = /[^\s"'`:(),<>[\]]+\.\w+/g;
/** What runners say of a file whose process died. A file that only failed to load has an ordinary error. */
const PROCESS_DIED = /^test failed$|process\.exit called|Native stack trace|FATAL ERROR|child process exceptions/;

/** Those of the code files among `paths` that the run's failures or output mention. */
export function findMentionedFiles(run: TestRun, paths: Iterable<string>): string[] {
  const failures = listFailures(run).slice(0, 100);
  const text = [...failures.flatMap(({ name, message }) => [name, message]), run.output].join("\n");
  const names = new Set(text.replace(ECHOED_COMMAND, "").replaceAll("\\", "/").match(FILE_NAME));
  // A mention may be absolute, or start at any folder. So either it or the path must end with the other.
  const mentions = [...names].map((name) => `/${name.replace(/^(\.*\/)+/, "")}`);
  const isMentioned = (path: string): boolean =>
    mentions.some((mention) => mention.endsWith(`/${path}`) || `/${path}`.endsWith(mention));
  return [...paths].filter((path) => !NOT_CODE_EXTENSION.test(extname(path)) && isMentioned(path));
}

export interface OutcomeQuery {
  /** The tests to ask about. They come from a complete run of the same test files. */
  tests: TestResult[];
  /** The files that the tests need. If the run's errors mention one, it is taken to have failed to load. */
  neededFiles: string[];
  /** Whether the test has never been seen to finish on the code of this run. A crash is blamed on such a test first. */
  isNew(test: TestResult): boolean;
  /** The file that holds the test, followed by those that it imports. It is empty if that file is unknown. */
  listOwnFiles(test: TestResult): string[];
}

/** The signs that a run as a whole went wrong. */
interface RunTrouble {
  /** A runner ended early, or the command failed for no reason that it reported. */
  hasStopped: boolean;
  /** A test that nobody asked about has failed. JUnit XML and TAP report a file that did not load in that way. */
  hasUnknownFailure: boolean;
  /** The test files and needed files that the errors mention. */
  mentioned: string[];
  /** One of those is a test's own file or is imported by it. Any other test was then never tried. */
  isTraced: boolean;
}

/** The tests of one file. The run has no result for those that are `unreported`, of which there is at least one. */
interface FileProgress {
  file: string;
  unreported: TestResult[];
  lastReported: TestResult | undefined;
}

/** Whether a suite error is about this file, or about the Go package that holds it. */
function hasOwnSuiteError(run: TestRun, file: string): boolean {
  return run.suiteErrors.some((error) => {
    if (isRunWide(error)) return false;
    // Beside a failed build, an error with no message only marks a file that did not run.
    if (!error.message && !error.name && run.suiteErrors.some(isRunWide)) return false;
    return error.file === file || (error.name !== "" && error.file === parentFolder(file));
  });
}

/** A test did not load if an error is about its own file. If another file stopped the run, it just did not run. */
function didNotLoad(run: TestRun, progress: FileProgress, trouble: RunTrouble, listOwnFiles: () => string[]): boolean {
  const { mentioned } = trouble;
  const hasSuiteError = hasOwnSuiteError(run, progress.file);
  // If the runner names no files, these tests are from several, and a result for some says nothing about the others.
  if (hasOwnFile(progress)) {
    if (progress.lastReported) return false;
    if (hasSuiteError) return true;
  }
  if (mentioned.length === 0 || !(hasSuiteError || trouble.hasStopped || trouble.hasUnknownFailure)) return false;
  const ownFiles = listOwnFiles();
  if (ownFiles.length === 0 || ownFiles.some((path) => mentioned.includes(path))) return true;
  // What is mentioned may be needed by every test, as a setup file is.
  return !trouble.isTraced;
}

/** The outcomes that can be inferred for the unreported tests of one file. */
function inferFileOutcomes(
  run: TestRun,
  progress: FileProgress,
  trouble: RunTrouble,
  { isNew, listOwnFiles }: OutcomeQuery,
): [TestResult, TestOutcome][] {
  const { file, unreported, lastReported } = progress;
  const newTests = unreported.filter(isNew);
  const unloaded = unreported.filter((test) => didNotLoad(run, progress, trouble, () => listOwnFiles(test)));
  if (unloaded.length > 0) {
    const errors = run.suiteErrors.filter((error) => error.file === file || isRunWide(error));
    const hasDied = errors.some(({ message = "" }) => PROCESS_DIED.test(message));
    // A process that dies loses the results of its whole file, so the culprit is known only if just one test is new.
    if (hasDied && newTests.length === 1) return newTests.map((test) => [test, "failed"]);
    return unloaded.map((test) => [test, "did not load"]);
  }
  // If the last reported test failed, the crash was probably there. Otherwise it was in a test that came after it.
  const hasCrashed = trouble.hasStopped || hasOwnSuiteError(run, file);
  if (!hasCrashed || !lastReported || lastReported.status === "failed") return [];
  const suspects = newTests.length ? newTests : unreported;
  return suspects.slice(0, 1).map((test) => [test, "failed"]);
}

/** Returns a lookup of what `run` says about each of the query's tests. */
export function inferOutcomes(run: TestRun, query: OutcomeQuery): (test: TestResult) => TestOutcome {
  const { tests, neededFiles, listOwnFiles } = query;
  const { earlier: matches, missing: unknownTests } = matchTests(run.tests, tests, "same");
  function findResult(test: TestResult): TestResult | undefined {
    const result = matches.get(test);
    return result?.didNotRun ? undefined : result;
  }

  const testsByFile = Map.groupBy(tests, ({ file }) => file);
  const mentioned = findMentionedFiles(run, new Set([...neededFiles, ...testsByFile.keys()]));
  const hasKnownFailure = tests.some((test) => findResult(test)?.status === "failed");
  const hasFailedSilently = run.exitCode !== 0 && !hasKnownFailure && run.suiteErrors.length === 0;
  const isMentioned = (test: TestResult): boolean =>
    !test.isInline && listOwnFiles(test).some((path) => mentioned.includes(path));
  const trouble: RunTrouble = {
    hasStopped: run.suiteErrors.some(isRunWide) || hasFailedSilently,
    hasUnknownFailure: unknownTests.some(({ status }) => status === "failed"),
    mentioned,
    isTraced: mentioned.length > 0 && tests.some(isMentioned),
  };

  const inferred = new Map<TestResult, TestOutcome>();
  for (const [file, fileTests] of testsByFile) {
    const unreported = fileTests.filter((test) => !findResult(test));
    if (unreported.length === 0) continue;
    const progress = { file, unreported, lastReported: fileTests.map(findResult).findLast(Boolean) };
    for (const [test, outcome] of inferFileOutcomes(run, progress, trouble, query)) inferred.set(test, outcome);
  }

  return (test) => {
    const result = findResult(test);
    if (result) return result.status;
    if (!test.isInline) return inferred.get(test) ?? "did not run";
    // An inline test comes and goes with its source file. It can have been in the run only if a test file holds it.
    const file = matches.get(test)?.file;
    return file !== undefined && neededFiles.includes(file) ? "did not load" : "did not run";
  };
}
