// What a run of the tests found, whichever runner it was.
import { extname } from "node:path";
import { foldersAbove } from "../util/paths.ts";
import { oneLine } from "../util/text.ts";

interface EntryFields {
  /** From the repository's root. It is a folder, or empty, when the runner does not say which file. */
  file: string;
  /** Empty when the entry is about the whole file. */
  name: string;
  message?: string | undefined;
  /** It lives inside a source file, so its original version cannot be swapped in. */
  isInline?: boolean | undefined;
  /** The files that may hold an inline test which JUnit XML reported without its file. */
  sourceFiles?: string[] | undefined;
}

export interface TestResult extends EntryFields {
  status: "passed" | "failed" | "skipped";
  /** The name is whatever a script printed, and may differ between a pass and a failure. */
  isFreelyNamed?: boolean | undefined;
  /** It counts as failed, but the run stopped or did not build before reaching it. */
  didNotRun?: boolean | undefined;
  /** It passed, but only when its runner tried it again. */
  isFlaky?: boolean | undefined;
  /** The file whose code skipped the test. */
  skippedBy?: string | undefined;
}

/** Something kept tests from running: a file did not load, a hook or a build failed, or the runner crashed. */
export interface SuiteError extends EntryFields {
  status: "suiteError";
}

export type ReportEntry = TestResult | SuiteError;

export interface TestResults {
  tests: TestResult[];
  suiteErrors: SuiteError[];
}

export interface TestRun extends TestResults {
  /**
   * `timeout` means that the run outlasted its time limit, and holds what was reported all the same. `noReport` means
   * that no known runner started, and that the command left no JUnit XML and printed no TAP.
   */
  status: "complete" | "timeout" | "noReport";
  exitCode: number;
  /** The end of what the command printed. */
  output: string;
  /** With `noReport`, the program or dependency that is missing, as a clause. */
  startFailure?: string | undefined;
  /** Sentences for the user about tests of the project that the run did not reach. */
  leftOut: string[];
}

export const isTest = (entry: ReportEntry): entry is TestResult => entry.status !== "suiteError";

export const isSuiteError = (entry: ReportEntry): entry is SuiteError => entry.status === "suiteError";

export function groupEntries(entries: ReportEntry[]): TestResults {
  return { tests: entries.filter(isTest), suiteErrors: entries.filter(isSuiteError) };
}

export const listEntries = ({ tests, suiteErrors }: TestResults): ReportEntry[] => [...suiteErrors, ...tests];

export const listPassed = ({ tests }: TestResults): TestResult[] => tests.filter(({ status }) => status === "passed");

/** The suite errors and the failed tests. */
export function listFailures({ tests, suiteErrors }: TestResults): ReportEntry[] {
  return [...suiteErrors, ...tests.filter(({ status }) => status === "failed")];
}

export const hasFailures = (results: TestResults): boolean => listFailures(results).length > 0;

/** Whether `file` is a file, and not a folder or nothing. */
export const hasOwnFile = ({ file }: { file: string }): boolean => extname(file) !== "";

/** Whether the error is about a whole runner, and not about one file or one Go package. */
export const isRunWide = (error: SuiteError): boolean => !error.name && !hasOwnFile(error);

/** Whether all that the run reported, if anything, is that whole runners failed. */
export function reportsNothing({ tests, suiteErrors }: TestResults): boolean {
  return tests.length === 0 && suiteErrors.every(isRunWide);
}

/** Returns a check of whether an entry lies in the file or folder of any of these entries. */
export function matchLocations(entries: ReportEntry[]): (entry: ReportEntry) => boolean {
  const locations = new Set(entries.map(({ file }) => file));
  if (locations.size === 0) return () => false;
  return ({ file }) => [file, ...foldersAbove(file)].some((location) => locations.has(location));
}

/** The files of these entries, and every folder above them. */
export function collectLocations(entries: ReportEntry[]): Set<string> {
  const files = new Set(entries.map(({ file }) => file));
  return new Set([...files].flatMap((file) => [file, ...foldersAbove(file)]));
}

/** The name that people and the model are shown, as in "test/math.js: math > adds". */
export function formatName({ file, name }: ReportEntry): string {
  return oneLine([file, name].filter(Boolean).join(": ") || "the suite", 160);
}

/** A test's own title, without the names of its groups or modules. */
export const extractTitle = ({ name }: ReportEntry): string => name.split(/ > |::|(?<=\.rs) - /).at(-1) ?? name;

/** Cargo adds this to the name of a test that is marked #[should_panic]. */
export const stripPanicSuffix = (name: string): string => name.replace(/ - should panic$/, "");
