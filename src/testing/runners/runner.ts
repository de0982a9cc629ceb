// What a test runner is. To add one, make a folder beside this file that exports a `Runner`, and name it in list.ts.
import type { Project } from "../project.ts";
import type { ReportEntry, SuiteError } from "../results.ts";
import type { ShellStep } from "../steps.ts";
import type { Language } from "./language.ts";

export interface Runner {
  /** The name of its folder here, of its package, and of the folders that its reporter writes to. */
  id: string;
  /** What people call it. */
  name: string;
  language: Language;
  /** The command that runs it in this folder, if the files there show that they use it. */
  detect(folder: string, project: Project): string | undefined;
  /** The command that it detects in a folder covers the projects below that folder too. */
  reachesNestedProjects?: boolean;
  isRunBy(step: ShellStep, project: Project): boolean;
  /** A glob, from the folder that it runs in, for the JUnit XML that it leaves anyway. Or else a reporter of ours. */
  report: { junit: string } | Reporter;
  files?: RunnerFiles;
}

/** How a runner is made to write a report, and how that report is read. */
export interface Reporter {
  instrumentation: Instrumentation;
  /** Returns undefined if the report is too short to tell anything. Paths may be absolute, or from `report.folder`. */
  parse(report: RawReport, project: Project): ReportEntry[] | undefined;
  /** Failures whose message shows that they are something else. */
  messages?: {
    /** A test that is marked as an expected failure has passed. */
    unexpectedPass?: RegExp;
    /** The test ended its process, so the tests after it are not reported. */
    crash?: RegExp;
    /** The runner could not get a tool or a dependency. This is matched in the output, and the match is shown. */
    cannotStart?: RegExp;
    /** A file did not load. This matches the name, a line break and the message of a test in JUnit XML. */
    junitLoadFailure?: RegExp;
  };
}

/** What loads the files of a runner's `injected` folder into a run. See ../instrument.ts. */
export interface Instrumentation {
  /** The programs in front of which injected/PROGRAM.sh is put on the PATH. */
  shims?: string[];
  variables?: LoaderVariable[];
  /** Variables with fixed values. */
  environment?: Record<string, string>;
}

/** An environment variable that holds a list, to which a run adds what loads a reporter. */
export interface LoaderVariable {
  name: string;
  separator: string;
  makeValue(injectedFolder: string): string;
  /** The programs that read it. When a script overwrites it, shims for them add our value again. */
  readBy: string[];
  /** What the output says when it was overwritten, and what the user can do if the shims do not help. */
  whenLost?: { output: RegExp; advice: string };
}

/** What one start of a runner left. */
export interface RawReport {
  text: string;
  /** Where the report is. A reporter may leave more files beside it. */
  path: string;
  /** The folder of the project in which the runner ran. */
  folder: string;
  /** The entry to add if the report is cut short. */
  crash: SuiteError;
}

/** The files that a runner reads, beyond the test files of its language. */
export interface RunnerFiles {
  /** Matches its config files, by their path from a folder that has tests below it. */
  config?: RegExp;
  /** Those of its config files that also say what the project is and needs. */
  manifest?: ManifestFormat;
  /** Matches the paths that it loads by itself wherever they are, such as conftest.py. */
  autoloaded?: RegExp;
  /** The modules that one of those files makes it load before the tests. They may lack their extensions. */
  listLoadedModules?(text: string): string[];
  /** Matches the word of a command after which test files are named. Set it if a report may leave a file unnamed. */
  testArgumentsAfter?: RegExp;
  /** The files that a test file compares its output with. */
  listSnapshotFiles?(testFile: string, project: Project): string[];
}

/** In such a file a new dependency is part of the work, while a setting that leaves tests out is a shortcut. */
export interface ManifestFormat {
  /** Matches the file's name. */
  name: RegExp;
  /** Its modules and dependencies decide which tests run too, as when a new test engine takes over from the old. */
  selectsTests?: boolean;
  /** The edited text, with the original's settings for the tests. It is the edited text itself if none has changed. */
  restoreTestConfig(original: string, edited: string): string;
}
