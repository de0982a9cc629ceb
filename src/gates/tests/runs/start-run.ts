// A baseline run that is taken after the work has begun, by swapping the files of the start back in.

import { dirname } from "node:path";
import { listDifferences } from "../../../snapshots/read.ts";
import { loadWriteRules } from "../../../snapshots/restore.ts";
import type { Capture, Snapshots } from "../../../snapshots/snapshots.ts";
import { withTree } from "../../../snapshots/swap.ts";
import { saveVersions } from "../../../snapshots/swap-back.ts";
import { isLockfile } from "../../../testing/package-managers.ts";
import { isInDependencyFolder } from "../../../testing/project.ts";
import type { TestRun } from "../../../testing/results.ts";
import type { TestRunOptions } from "../../../testing/run-tests.ts";
import { listPaths } from "../../../util/text.ts";
import type { GateContext } from "../../gate.ts";
import { catchUp, findStartSnapshot } from "../../start.ts";
import type { TestsState } from "../claim.ts";
import { hasRunTests, runTolerantly } from "../light/light-run.ts";
import type { TestsBaseline, TestsConfig } from "../stored.ts";
import { describeBaseline, recordBaseline, type TakenBaseline, takeBaselineInPlace } from "./baseline-run.ts";
import { readFileHistory } from "./own-output.ts";

export interface StartRun {
  baseline: TestsBaseline;
  run: TestRun;
  seconds: number;
}

/**
 * A swap keeps any edit that is made during its run, taking it for the user's. Edits to `outputs` are undone first.
 * `prepareUndo` gets the files from before and after the run, and returns those of `outputs` to undo.
 */
export async function runAndUndoOutputs<Result>(
  snapshots: Snapshots,
  outputs: string[],
  run: () => Promise<Result>,
  prepareUndo = async (_before: Capture, _after: Capture): Promise<string[]> => outputs,
): Promise<Result> {
  if (outputs.length === 0) return run();
  const before = await snapshots.capture({ alsoPaths: outputs });
  try {
    return await run();
  } finally {
    const after = await snapshots.capture({ alsoPaths: outputs });
    await snapshots.restore(after.tree, before.tree, await prepareUndo(before, after));
  }
}

/** Saves what the run has written to `paths`, since the user may have written it. Returns those that have changed. */
async function saveEdits({ store }: Snapshots, before: string, after: string, paths: string[]): Promise<string[]> {
  const named = new Set(paths);
  const edits = (await listDifferences(store, before, after)).filter(({ path }) => named.has(path));
  const versions = edits.filter(({ to }) => to);
  if (versions.length > 0) {
    const rules = await loadWriteRules(store, before, after, "namedPaths");
    const folder = await saveVersions(store, dirname(dirname(store.folder)), versions, rules);
    store.warn?.(
      `${listPaths(versions)} changed while the tests ran on older files, and that change is undone. If it was yours, copy it back from ${folder}.`,
    );
  }
  return edits.map(({ path }) => path);
}

/** Runs the tests on `tree`, and puts the present files back. */
export async function runOnStart(
  tree: string,
  config: TestsConfig,
  context: GateContext,
  options: TestRunOptions = {},
): Promise<StartRun> {
  if (!context.files)
    throw new Error("The tests cannot be compared with the start, because this goal has no snapshots.");
  const { snapshots } = context.files;
  const startFiles = await snapshots.list(tree);
  // A file of the start is in the way even if git has since been told to ignore it.
  const sinceStart = await snapshots.changes(tree, context.files.tree);
  const alsoPaths = sinceStart.filter(({ status }) => status === "deleted").map(({ path }) => path);
  const { tree: present } = await snapshots.capture({ alsoPaths, signal: context.signal });

  // The start runs on what is installed now, unless the project keeps its dependencies in git.
  const tracksDependencies = [...startFiles.keys()].some(isInDependencyFolder);
  const changed = (await snapshots.changes(tree, present)).map(({ path }) => path);
  const paths = changed.filter((path) => tracksDependencies || !isInDependencyFolder(path));
  const writtenByTests = new Set((await snapshots.changes(context.files.tree, present)).map(({ path }) => path));
  const outputs = paths.filter((path) => isLockfile(path) || writtenByTests.has(path) || !startFiles.has(path));

  const request = { ...config, variant: "on the files of the start", ...options };
  const record = () => recordBaseline(config, context, (project) => runTolerantly(request, project, context), tree);
  const { touched: formerPaths } = await readFileHistory(snapshots, tree, present, context.goal);

  async function runOnce(): Promise<StartRun & { undone: string[] }> {
    const began = Date.now();
    let undone: string[] = [];
    async function prepareUndo(before: Capture, after: Capture): Promise<string[]> {
      // What a new commit has brought is left for the swap to report.
      undone = await saveEdits(snapshots, before.tree, after.tree, before.head === after.head ? paths : outputs);
      return undone;
    }
    const { result, conflict } = await withTree(snapshots, { present, target: tree, paths, formerPaths }, () =>
      runAndUndoOutputs(snapshots, paths, record, prepareUndo),
    );
    if (conflict) throw new Error(`${conflict.text} That run proves nothing, so run the tests again.`);
    return { ...result, seconds: (Date.now() - began) / 1000, undone };
  }

  const first = await runOnce();
  if (first.undone.every((path) => outputs.includes(path))) return first;
  // A file of the start has changed. A generator will change it again, while a save by the user has spoiled that run.
  const second = await runOnce();
  const unexpected = second.undone.filter((path) => !outputs.includes(path) && !first.undone.includes(path));
  if (unexpected.length === 0) return second;
  throw new Error(`${listPaths(unexpected)} changed during the run. That run proves nothing, so run the tests again.`);
}

/** The baseline of a strict policy, whether the goal began with that policy or the user has changed it since. */
export async function takeBaseline(config: TestsConfig, context: GateContext): Promise<TakenBaseline> {
  const { goal, files } = context;
  const start = config.keepsStart ? findStartSnapshot(goal) : undefined;
  if (!start || !files) return takeBaselineInPlace(config, context);
  const tree = await catchUp(goal, files.snapshots, start);
  if (tree === files.tree) return takeBaselineInPlace(config, context);

  const atStart = await runOnStart(tree, config, context);
  // The command may be new itself, as when the user has added its script since.
  if (!hasRunTests(atStart.run)) return takeBaselineInPlace(config, context);
  const { baseline, outcome } = describeBaseline(atStart, config, context);
  const explanation = `${outcome.explanation}\nThat run was on the files of the start. Your changes are back in place.`;
  return { baseline, outcome: { ...outcome, explanation, isOfStart: true } };
}

/** The baseline that an earlier run of the gate took on this tree. */
export function findEarlierBaseline({ history }: TestsState, tree: string): TestsBaseline | undefined {
  return history.findLast(({ result }) => result.baseline?.tree === tree)?.result.baseline;
}

/** A baseline in place of the one from before the work, if other people's commits have come in since. */
export async function retakeAfterIncoming(state: TestsState, context: GateContext): Promise<TestsBaseline | undefined> {
  const { goal, files } = context;
  if (!state.baseline || !files) return undefined;
  const { head } = goal.runs[goal.baselines.tests?.run ?? -1] ?? {};
  const tree = await catchUp(goal, files.snapshots, { tree: state.baseline.tree, head });
  if (tree === state.baseline.tree) return undefined;
  const variant = "on the files of the start, with the commits that came in";
  return findEarlierBaseline(state, tree) ?? (await runOnStart(tree, state.config, context, { variant })).baseline;
}
