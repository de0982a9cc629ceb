// What a run of the tests found, whichever runner it was.

export interface TestResult {
  /** From the repository's root. It is a folder, or empty, when the runner does not say which file. */
  file: string;
  /** Empty when the result is about the whole file. */
  name: string;
  /** `broken` is no test. It stands for tests that could not run, because a file did not load or a hook failed. */
  status: "passed" | "failed" | "skipped" | "broken";
  message?: string | undefined;
  /** The test is inside a source file, so it cannot be put back as it was. */
  isInline?: boolean | undefined;
  /** The name is whatever a script printed, and may differ between a pass and a failure. */
  isFreelyNamed?: boolean | undefined;
  /** It counts as failed, but the run stopped or did not build before it. */
  didNotRun?: boolean | undefined;
  /** For an inline test of JUnit XML, which names no file: those that may hold it. */
  sourceFiles?: string[] | undefined;
  /** The file whose code skipped the test while it ran. */
  skippedBy?: string | undefined;
}

export interface Run {
  results: TestResult[];
  exitCode: number;
  /** The end of what the command printed. */
  output: string;
  /** False when no runner was seen to start, and there was no TAP and no report. */
  hasReport: boolean;
  /** Sentences for the user about tests of the project that the run did not reach. */
  leftOut?: string[];
}

export const isTest = ({ status }: TestResult): boolean => status !== "broken";

export const isFailure = ({ status }: TestResult): boolean => status === "failed" || status === "broken";

export const titleOf = ({ file, name }: TestResult): string => [file, name].filter(Boolean).join(": ") || "the suite";

/** A test's own name, without those of its groups or modules. */
export const leafOf = ({ name }: TestResult): string => name.split(/ > |::|(?<=\.rs) - /).at(-1) ?? name;
