// The baseline, as the snapshot store keeps it: the files before the work, their results, and which of them are tests.
import type { IgnoreRules } from "../../../git/ignore-rules.ts";
import { decodeTestsBaseline } from "../../../goal/migrate.ts";
import type { Snapshots, TreeEntry } from "../../../snapshots/snapshots.ts";
import { FileClassifier, type FileSurvey } from "../../../testing/files/classifier.ts";
import { Project } from "../../../testing/project.ts";
import { groupEntries, listEntries, type ReportEntry, type TestResults } from "../../../testing/results.ts";
import type { TestsBaseline } from "../stored.ts";

/** This is stored. A change to it needs a conversion in `decodeTestsBaseline`. */
export interface BaselineRecord {
  results: ReportEntry[];
  exitCode: number;
  survey: FileSurvey;
  ignoreRules: IgnoreRules;
  /** The results came from JUnit XML, which names tests differently from our reporters. */
  readsReport: boolean;
  /** The files that the test command itself changed. */
  written: string[];
  /** For each of those, the id of the contents that the command left. */
  writtenAs: Record<string, string>;
  /** Large files and nested repositories, which no snapshot holds. */
  unrecorded: string[];
}

export interface LoadedBaseline extends Omit<BaselineRecord, "results"> {
  snapshots: Snapshots;
  tree: string;
  files: Map<string, TreeEntry>;
  project: Project;
  results: TestResults;
  classifier: FileClassifier;
}

/** The failures' messages are long, so they are not stored. */
export const toRecordEntries = (results: TestResults): ReportEntry[] =>
  listEntries(results).map((entry) => ({ ...entry, message: undefined }));

/** `globs` are the user's --tests-files. */
export async function loadBaseline(
  snapshots: Snapshots,
  { tree, record: recordId }: TestsBaseline,
  cwd: string,
  globs: string[],
): Promise<LoadedBaseline> {
  const [data, files] = await Promise.all([snapshots.get(recordId), snapshots.list(tree)]);
  const record = decodeTestsBaseline(String(data)) as BaselineRecord;
  const project = new Project(snapshots.repoRoot, cwd, files.keys());
  return {
    ...record,
    snapshots,
    tree,
    files,
    project,
    results: groupEntries(record.results),
    classifier: new FileClassifier(project, record.survey, globs),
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
