// What the light policy can tell from the files alone: whether the tests need to run, and whether one run settles it.
import { join } from "node:path";
import { freezeIgnoreRules } from "../../../git/ignore-rules.ts";
import type { Snapshots } from "../../../snapshots/snapshots.ts";
import { FileClassifier } from "../../../testing/files/classifier.ts";
import { surveyFiles } from "../../../testing/files/survey.ts";
import { isInDependencyFolder, Project } from "../../../testing/project.ts";
import type { ReportEntry, TestRun } from "../../../testing/results.ts";
import { findManifestFormat } from "../../../testing/runners/list.ts";
import type { GateContext } from "../../gate.ts";
import { hasGainedOnlyTests, mayStopOtherTests } from "../changes/added-lines.ts";
import { isProse } from "../changes/change-kind.ts";
import { findChanges } from "../changes/changes.ts";
import { selectLostLines } from "../changes/lost-lines.ts";
import { type ChangedTestFile, readTestText } from "../changes/test-text.ts";
import type { LoadedBaseline } from "../runs/baseline.ts";
import type { TestsConfig } from "../stored.ts";
import type { ClaimFiles } from "../verdict/never-ran.ts";

/** The files of an earlier tree, and what has changed since. */
export interface Start {
  snapshots: Snapshots;
  tree: string;
  project: Project;
  /** The changed paths, less what pi or the goal wrote, and less installed dependencies. */
  changed: string[];
}

export async function openStart(
  tree: string,
  { snapshots, tree: present }: NonNullable<GateContext["files"]>,
  { cwd, ownFiles }: GateContext,
): Promise<Start> {
  const [files, changes] = await Promise.all([snapshots.list(tree), snapshots.changes(tree, present)]);
  const isOwnFile = (path: string): boolean => ownFiles.some((own) => join(snapshots.repoRoot, path).startsWith(own));
  const isInstalled = (path: string): boolean => isInDependencyFolder(path) && !files.has(path);
  const changed = changes.map(({ path }) => path).filter((path) => !isOwnFile(path) && !isInstalled(path));
  return { snapshots, tree, project: new Project(snapshots.repoRoot, cwd, files.keys()), changed };
}

/** Whether every changed file is prose that is no test file. That holds too if no file has changed. */
export function hasOnlyProseChanged({ project, changed }: Start, config: TestsConfig): boolean {
  if (!changed.every(isProse)) return false;
  const classifier = new FileClassifier(project, { tests: [], setup: [], tools: [] }, config.files);
  return !changed.some((path) => classifier.classify(path));
}

/** What a baseline run would have recorded, as far as a run of the agent's files can tell. */
async function guessBaseline(start: Start, run: TestRun, config: TestsConfig): Promise<LoadedBaseline> {
  const { snapshots, tree, project } = start;
  const [files, ignoreRules] = await Promise.all([snapshots.list(tree), freezeIgnoreRules(project.repoRoot)]);
  const survey = surveyFiles(project, config.command, run);
  return {
    snapshots,
    tree,
    files,
    project,
    survey,
    classifier: new FileClassifier(project, survey, config.files),
    ignoreRules,
    results: run,
    exitCode: run.exitCode,
    readsReport: config.report !== undefined,
    written: [],
    writtenAs: {},
    unrecorded: [],
  };
}

/** What the files say of a claim for which there is only a run of the agent's files. */
export async function readClaimFiles(
  start: Start,
  run: TestRun,
  config: TestsConfig,
  context: GateContext,
): Promise<ClaimFiles> {
  const baseline = await guessBaseline(start, run, config);
  const changes = await findChanges(baseline, context.ownFiles, context.signal);
  return { baseline, changes, text: await readTestText(baseline, changes, true) };
}

/** With no baseline run, a test is new if its file is, or if its file had no such title. */
export function isNewByText({ changes, text }: ClaimFiles, test: ReportEntry): boolean {
  if (changes.added.includes(test.file)) return true;
  return text.findBlocksNow(test).length > 0 && text.findBlocksBefore(test).length === 0;
}

/** Whether the change may have removed, skipped or altered an old test, so that a green `run` does not settle it. */
export function mayHaveChangedOldTests(
  { changed }: Start,
  run: TestRun,
  { baseline, changes, text }: ClaimFiles,
): boolean {
  const { classifier, files } = baseline;
  if (run.tests.some(({ skippedBy }) => skippedBy && changed.includes(skippedBy) && !classifier.classify(skippedBy)))
    return true;

  if (changes.toSwap.some((path) => classifier.classify(path) === "config")) return true;
  if (changes.edited.some((path) => findManifestFormat(path)?.selectsTests)) return true;
  // A file that is gone has lost no line if it was only renamed, but the runner may not find it under its new name.
  if (changes.toSwap.some((path) => !changes.files.has(path))) return true;

  function mayAlterOldTests({ diff, sections }: ChangedTestFile): boolean {
    if (classifier.isExcluded(diff.file)) return false;
    // Each file is looked at alone, since a test that moves to another file may not run there.
    if (mayStopOtherTests(diff) || selectLostLines([diff]).length > 0) return true;
    const isKept = (before: string): boolean =>
      sections.now.includes(before) || sections.now.some((now) => hasGainedOnlyTests(before, now));
    return files.has(diff.file) && !sections.before.every(isKept);
  }
  return [...text.files.values()].some(mayAlterOldTests);
}
