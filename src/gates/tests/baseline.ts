// The baseline, as the snapshot store keeps it: the files before the work, their results, and which of them are tests.
import type { IgnoreRules } from "../../git/ignore-rules.ts";
import type { Snapshots, TreeEntry } from "../../snapshots/snapshots.ts";
import { FileClassifier, type FileSurvey } from "../../testing/files/classifier.ts";
import { Project } from "../../testing/project.ts";
import {
  groupEntries,
  listEntries,
  type ReportEntry,
  type SuiteError,
  type TestResult,
  type TestResults,
} from "../../testing/results.ts";
import type { TestsBaseline } from "./stored.ts";

type RecordEntry = TestResult | (Omit<SuiteError, "status"> & { status: "broken" });

/** This is stored, so its names and values keep their spelling. Fields that older releases lack are optional. */
export interface BaselineRecord {
  results: RecordEntry[];
  exitCode?: number;
  facts: FileSurvey;
  ignoreRules: IgnoreRules;
  /** The results came from JUnit XML, which names tests differently from our reporters. */
  readsReport: boolean;
  /** The files that the test command itself changed. */
  written: string[];
  /** For each of those, the id of the contents that the command left. */
  writtenAs?: Record<string, string>;
  /** Large files and nested repositories, which no snapshot holds. */
  unrecorded: string[];
}

export interface LoadedBaseline extends Required<Omit<BaselineRecord, "results" | "facts">> {
  snapshots: Snapshots;
  tree: string;
  files: Map<string, TreeEntry>;
  project: Project;
  results: TestResults;
  survey: FileSurvey;
  classifier: FileClassifier;
}

export function toRecordEntries(results: TestResults): RecordEntry[] {
  return listEntries(results).map((entry) => ({
    ...entry,
    status: entry.status === "suiteError" ? "broken" : entry.status,
    message: undefined,
  }));
}

function fromRecordEntry(entry: RecordEntry): ReportEntry {
  return entry.status === "broken" ? { ...entry, status: "suiteError" } : entry;
}

/** `globs` are the user's --tests-files. */
export async function loadBaseline(
  snapshots: Snapshots,
  { tree, record: recordId }: TestsBaseline,
  cwd: string,
  globs: string[],
): Promise<LoadedBaseline> {
  const [data, files] = await Promise.all([snapshots.get(recordId), snapshots.list(tree)]);
  const { results, facts: survey, exitCode = 0, writtenAs = {}, ...rest }: BaselineRecord = JSON.parse(String(data));
  const project = new Project(snapshots.repoRoot, cwd, files.keys());
  return {
    ...rest,
    exitCode,
    writtenAs,
    snapshots,
    tree,
    files,
    project,
    results: groupEntries(results.map(fromRecordEntry)),
    survey,
    classifier: new FileClassifier(project, survey, globs),
  };
}

/** The same baseline, in which `paths` count as test files too. */
export function addTestFiles(baseline: LoadedBaseline, paths: string[], globs: string[]): LoadedBaseline {
  const survey = { ...baseline.survey, tests: [...baseline.survey.tests, ...paths] };
  return { ...baseline, survey, classifier: new FileClassifier(baseline.project, survey, globs) };
}

/** It is empty for a file that the baseline lacks. */
export async function readBaselineFile({ files, snapshots }: LoadedBaseline, path: string): Promise<string> {
  const entry = files.get(path);
  return entry ? String(await snapshots.get(entry.id)) : "";
}
