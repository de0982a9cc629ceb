// What the runners of one language share: which files are tests, and what the text of a file shows without running it.
import type { Project } from "../project.ts";
import type { ReportEntry, TestResult } from "../results.ts";

/** Each pattern matches a path from the repository's root, unless it says otherwise. */
export interface Language {
  /** The names of the files that mark the root of a project. */
  manifests: string[];
  sourceFiles: RegExp;
  testFiles: RegExp;
  /** Matches more file names that a runner takes for tests, and that source code may have too. */
  likelyTestFiles?: RegExp;
  /** Files that say what is installed and how it is built. Lockfiles need not be named. */
  dependencyFiles: RegExp;
  /** Files that a build needs, so that they never count as test files for lying in a folder of tests. */
  buildFiles?: RegExp;
  /** A subtest is named "parent/child", and its parent fails with it. */
  hasSubtests?: boolean;
  reader?: CodeReader;
  inlineTests?: InlineTests;
}

/** Reads code as text, so its answers are good guesses. They tell the helpers of tests from the code under test. */
export interface CodeReader {
  listImports(path: string, project: Project): string[];
  /** The file that a name in a command or a config file means. */
  resolveModule?(name: string, folder: string, project: Project): string | undefined;
  usesTestFramework(path: string, text: string): boolean;
  /** Whether the folder is the root of a plugin for a test framework, whose source uses that framework too. */
  isFrameworkPlugin?(folder: string, project: Project): boolean;
  /** Whether a file with the name of a test file has nothing of a test in it. */
  isMisnamedSource?(path: string, project: Project): boolean;
  /** The imported file on which the test's condition for skipping depends. */
  findSkipCause?(test: TestResult, project: Project): string | undefined;
}

/** Tests inside a source file. Their original version cannot be swapped in, so their lines must stay as they are. */
export interface InlineTests {
  /** Matches the paths that may have such tests. */
  files: RegExp;
  /** Returns a lookup of the source files that may hold a test from JUnit XML, which names no file. */
  createLocator(project: Project): (test: ReportEntry) => string[];
  /** Whether the test may be in this file. Set it if the runner may report another file than the test's own. */
  mayHold?(path: string, test: TestResult, project: Project): boolean;
  /** The parts of the file that are tests, or that only tests use. */
  findSections(text: string, path: string): TextRange[];
}

/** Offsets in a text. `end` is the first that is outside. */
export interface TextRange {
  start: number;
  end: number;
}
