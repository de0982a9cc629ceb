// What a test runner is. To add one, write a module that exports a `Runner`, name it in list.ts, and have a probe ask
// it for a report.
import type { Project } from "../project.ts";
import type { TestResult } from "../results.ts";
import type { ShellStep } from "../steps.ts";

export interface Runner {
  /** Its probe gives this name to the folders of its reports. */
  id: string;
  /** The file that marks the root of a project that may use it. */
  manifests: string[];
  isRunBy(step: ShellStep, project: Project): boolean;
  /** The command that runs it in this folder, if the files there show that they use it. */
  commandIn(folder: string, project: Project): string | undefined;
  /** Matches the paths that it takes for tests. */
  testFiles: RegExp;
  /** Matches the settings that it reads by itself, by their path from a folder that has tests below it. */
  settings?: RegExp;
  /** Matches the paths that it loads by itself wherever they are. */
  plugins?: RegExp;
  /** The paths, perhaps without an extension, of what one of its settings or plugins loads before the tests. */
  setupNamedIn?(text: string): string[];
  /** Undefined if the runner did not reach the end of its report. A result's paths may be absolute, or from `folder`. */
  read(report: Report, project: Project): TestResult[] | undefined;
}

/** What one start of a runner left. */
export interface Report {
  text: string;
  /** Where the report is. A probe may leave more beside it. */
  path: string;
  /** The folder of the project in which the runner ran. */
  folder: string;
}

/** A report that is cut short is no JSON. */
export function parseJson<Value>(text: string): Value | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The words in the values of the keys, in JavaScript, JSON, YAML or Python. Settings are read and never run. */
export function valuesOf(keys: string, text: string): string[] {
  const value = String.raw`\[[^\]]*\]|\{[^}]*\}|[\w.]+\([^)]*\)|(?:-\s.*\s*)+|[^\s,]+`;
  const entries = text.matchAll(new RegExp(String.raw`\b(?:${keys})["']?\s*[:=]\s*(${value})`, "g"));
  return [...entries].flatMap(([, found = ""]) => found.replaceAll("<rootDir>", ".").match(/[\w@./-]+/g) ?? []);
}
