// What a test runner is. To add one, write a module that exports a `Runner`, name it in list.ts, and have a file in
// ../probes ask it for a report.
import type { Project } from "../project.ts";
import type { TestResult } from "../results.ts";
import type { ShellStep } from "../steps.ts";

export interface Runner {
  /** Its probe gives this name to the folders of its reports. */
  id: string;
  /** What people call it. */
  name: string;

  /** The files that mark the root of a project that may use it. */
  manifests: string[];
  isRunBy(step: ShellStep, project: Project): boolean;
  /** The command that runs it in this folder, if the files there show that they use it. */
  commandIn(folder: string, project: Project): string | undefined;

  /** The program for which its probe, NAME.sh, stands in on the PATH. */
  standsInFor?: string;
  /** The variables that load its probe. */
  variables?: ProbeVariable[];
  /** What else it needs in the environment. */
  environment?: Record<string, string>;
  /** Undefined if the report is too short to tell anything. A result's paths may be absolute, or from `folder`. */
  read(report: Report, project: Project): TestResult[] | undefined;
  /** The shorter names that a person may call one of its tests by. */
  alsoNamed?(test: TestResult): string[];
  /** Matches its message for a test that is marked as an expected failure, and passes. */
  unexpectedPass?: RegExp;
  /** Matches the message of a failure that ends the process, with no report on the tests after it. */
  fatalFailure?: RegExp;
  /** Matches the name, a line break and the message of what stands in its JUnit XML for a file that did not load. */
  loadFailure?: RegExp;

  /** Matches the paths that it takes for tests. */
  testFiles: RegExp;
  /** Matches more names that it runs, and that source code may have too. */
  likelyTestFiles?: RegExp;
  /** Matches the word of a command after which its tests are named, if it does not name one that fails to load. */
  testsFollow?: RegExp;
  /** Whether a file with a test's name has nothing of a test in it. */
  isMisnamed?(path: string, project: Project): boolean;
  /** The files that a test file has the runner compare with. */
  snapshotsOf?(path: string, project: Project): string[];
  /** Whether the file uses its framework, as a helper of the tests does. */
  isUsedBy?(path: string, text: string): boolean;
  /** Whether the folder is the root of a plugin for its framework, whose source uses that framework too. */
  isExtendedIn?(folder: string, project: Project): boolean;
  /** Matches the settings that it reads by itself, by their path from a folder that has tests below it. */
  settings?: RegExp;
  /** Matches the paths that it loads by itself wherever they are. */
  plugins?: RegExp;
  /** The paths, perhaps without an extension, of what one of its settings or plugins loads before the tests. */
  setupNamedIn?(text: string): string[];
  /** Matches the paths that the build needs, and that are never on the test side for where they are. */
  buildFiles?: RegExp;
  inline?: InlineTests;
}

/** A variable that holds a list, to which a run adds what loads a probe. */
export interface ProbeVariable {
  name: string;
  separator: string;
  value(probes: string): string;
  /** The programs that read it. When a script overwrites it, stand-ins for them add to it again. */
  readers: string[];
  /** What the output has when that has happened, if it says so, and what the user can do if the stand-ins do not help. */
  lost?: { sign: RegExp; advice: string };
}

/** Tests inside a source file. */
export interface InlineTests {
  /** Matches the paths that may have such tests. */
  files: RegExp;
  /** Gives the source files that may hold a test of JUnit XML, which does not say. */
  locator(project: Project): (test: TestResult) => string[];
  /** Whether the test may be in this file, if the runner names another. */
  mayHold?(path: string, test: TestResult, project: Project): boolean;
  /** The test's text in the file, in pieces that must each stay as they are. */
  piecesOf(test: TestResult, text: string, path: string): string[];
}

/** What one start of a runner left. */
export interface Report {
  text: string;
  /** Where the report is. A probe may leave more beside it. */
  path: string;
  /** The folder of the project in which the runner ran. */
  folder: string;
  /** What stands for the rest of the tests, if the report is cut short. */
  unfinished: TestResult;
}

/** A report that is cut short is no JSON. */
export function parseJson<Value>(text: string): Value | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A probe's log of `[key, result]` lines, in which a later line replaces an earlier one, and last "end". */
export function readLog({ text, unfinished }: Report): TestResult[] {
  const lines = text.split("\n").map(parseJson<[string, TestResult] | "end">);
  const results = [...new Map(lines.filter((line) => Array.isArray(line))).values()];
  return lines.includes("end") ? results : [...results, unfinished];
}

/** The words in the values of the keys, in JavaScript, JSON, YAML or Python. Settings are read and never run. */
export function valuesOf(keys: string, text: string): string[] {
  const value = String.raw`\[[^\]]*\]|\{[^}]*\}|[\w.]+\([^)]*\)|(?:-\s.*\s*)+|[^\s,]+`;
  const entries = text.matchAll(new RegExp(String.raw`\b(?:${keys})["']?\s*[:=]\s*(${value})`, "g"));
  return [...entries].flatMap(([, found = ""]) => found.replaceAll("<rootDir>", ".").match(/[\w@./-]+/g) ?? []);
}

/** From `start` to the bracket that closes the first one. `token` steps over strings and comments. */
export function bracketed(text: string, start: number, token: RegExp): string {
  const rest = text.slice(start);
  let depth = 0;
  for (const { 0: found, index } of rest.matchAll(token)) {
    if (found === "{" || found === "(") depth++;
    else if ((found === "}" || found === ")") && --depth === 0) return rest.slice(0, index + 1);
  }
  return rest;
}
