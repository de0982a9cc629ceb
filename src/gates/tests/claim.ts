// What is known of a claim from its files alone: the baseline, what has changed since, and what the agent declares.

import type { ChangedTest } from "../../goal/state.ts";
import type { FileRole } from "../../testing/files/classifier.ts";
import { hasNewTitleNotPassed, indexTitles } from "../../testing/files/titles.ts";
import { listEntries, type TestRun } from "../../testing/results.ts";
import type { GateContext, GateOutcome, GateState } from "../gate.ts";
import { listChangedDependencies } from "./changes/changed-dependencies.ts";
import { type ClaimChanges, findChanges } from "./changes/changes.ts";
import { type TestEdits, traceEdits } from "./changes/edits.ts";
import { findWiderCommand, formatRetakeLine } from "./config.ts";
import { addTestFiles, type LoadedBaseline, loadBaseline, readBaselineFile } from "./runs/baseline.ts";
import { type FileHistory, readFileHistory } from "./runs/own-output.ts";
import type { TestsBaseline, TestsConfig, TestsResult } from "./stored.ts";
import { type Declarations, readDeclarations } from "./verdict/declarations.ts";

export type TestsState = GateState<TestsConfig, TestsResult, TestsBaseline>;
export type TestsOutcome = GateOutcome<TestsResult>;

/** What the user has asked for and approved, and what the agent has declared. */
export interface ClaimBasis {
  config: TestsConfig;
  approvals: string[] | undefined;
  declared: ChangedTest[] | "all";
}

export interface TestsClaim extends ClaimBasis {
  baseline: LoadedBaseline;
  changes: ClaimChanges;
  history: FileHistory;
  /** Under the light policy, the lockfiles and dependency lists that have changed. */
  dependencies: string[];
  edits: TestEdits;
  declarations: Declarations;
  /** The command for the agent's tests, if that of the start would miss a new module or workspace. */
  widerCommand: string | undefined;
}

async function requireBaseline({ baseline, config }: TestsState, { files, cwd }: GateContext): Promise<LoadedBaseline> {
  if (!files) throw new Error("The tests cannot be compared with the start, because this goal has no snapshots.");
  if (!baseline) throw new Error(`The tests have no baseline. The user can take one with ${formatRetakeLine(config)}.`);
  try {
    return await loadBaseline(files.snapshots, baseline, cwd, config.files);
  } catch (error) {
    throw new Error(
      `The tests of the start cannot be read from the snapshot store at ${files.snapshots.folder} (${(error as Error).message}). The user can retake the baseline with ${formatRetakeLine(config)}.`,
      { cause: error },
    );
  }
}

/** `moreTestFiles` count as test files, although the baseline took them for source. */
export async function loadClaim(
  state: TestsState,
  context: GateContext,
  moreTestFiles: string[] = [],
): Promise<TestsClaim> {
  const { approvals } = state;
  let { config } = state;
  const { declared } = context;
  let baseline = await requireBaseline(state, context);
  if (moreTestFiles.length) baseline = addTestFiles(baseline, moreTestFiles, config.files);
  const changes = await findChanges(baseline, context.ownFiles, context.signal);
  const history = await readFileHistory(baseline.snapshots, baseline.tree, changes.tree, context.goal);
  const dependencies = config.isLight
    ? await listChangedDependencies(baseline.snapshots, baseline.tree, changes.tree)
    : [];
  // Submodules and dependencies cannot be swapped, so a test may have failed in the baseline run only because they changed.
  if (history.submodules.length > 0 || dependencies.length > 0) config = { ...config, noWorse: false };
  const edits = await traceEdits(baseline, changes);
  const declarations = readDeclarations(declared, edits, baseline.project.repoRoot);
  const widerCommand = await findWiderCommand(config, baseline.project, changes.added);
  return { config, approvals, declared, baseline, changes, history, dependencies, edits, declarations, widerCommand };
}

/** The changed test files, or the changed test config. */
export function listSwapped({ baseline, changes }: TestsClaim, role: FileRole): string[] {
  return changes.toSwap.filter((path) => baseline.classifier.classify(path) === role);
}

/** Edited files that passed for source only because the baseline run did not reach their tests, as `run` has. */
export async function findMissedTestFiles({ baseline, changes }: TestsClaim, run: TestRun): Promise<string[]> {
  const { classifier, survey } = baseline;
  const outsideSource = listEntries(run).filter(({ isInline }) => !isInline);
  const entriesByFile = Map.groupBy(outsideSource, ({ file }) => file);
  const missed: string[] = [];
  for (const path of changes.edited) {
    const entries = entriesByFile.get(path);
    if (!entries || classifier.classify(path) || classifier.isExcluded(path) || survey.tests.includes(path)) continue;
    const originalText = await readBaselineFile(baseline, path);
    const originalTitles = indexTitles([path], () => originalText);
    if (entries.some((entry) => originalTitles.find(entry).length > 0)) missed.push(path);
  }
  return missed;
}

/** Whether the test config has changed, and a test file has gained a test that did not pass in `run`. */
export async function mayConfigHideTest(claim: TestsClaim, run: TestRun): Promise<boolean> {
  if (listSwapped(claim, "config").length === 0) return false;
  for (const path of listSwapped(claim, "test")) {
    const originalText = await readBaselineFile(claim.baseline, path);
    if (hasNewTitleNotPassed(originalText, claim.baseline.project.read(path), run)) return true;
  }
  return false;
}

/** A test whose snapshot is not written yet fails on any source, so its failure on the old source shows nothing. */
export async function findNewSnapshot({ baseline, changes }: TestsClaim): Promise<string | undefined> {
  const { snapshots, classifier, project, written } = baseline;
  const { tree } = await snapshots.capture();
  for (const { path } of await snapshots.changes(changes.tree, tree)) {
    if (!classifier.classify(path) || written.includes(path)) continue;
    if (path.endsWith(".snap") || project.read(path).includes("InlineSnapshot")) return path;
  }
  return undefined;
}
