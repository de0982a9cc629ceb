// A baseline run that is taken after the work has begun, by swapping the files of the start back in.

import type { Snapshots } from "../../snapshots/snapshots.ts";
import { withTree } from "../../snapshots/swap.ts";
import { isLockfile } from "../../testing/package-managers.ts";
import { isInDependencyFolder } from "../../testing/project.ts";
import type { TestRun } from "../../testing/results.ts";
import type { TestRunOptions } from "../../testing/run-tests.ts";
import type { GateContext } from "../gate.ts";
import { catchUp } from "../start.ts";
import { recordBaseline } from "./baseline-run.ts";
import type { TestsState } from "./claim.ts";
import { runTolerantly } from "./light-run.ts";
import { readFileHistory } from "./own-output.ts";
import type { TestsBaseline, TestsConfig } from "./stored.ts";

export interface StartRun {
  baseline: TestsBaseline;
  run: TestRun;
  seconds: number;
}

/** A swap keeps any edit that is made during its run, taking it for the user's. Edits to `outputs` are undone first. */
export async function runAndUndoOutputs<Result>(
  snapshots: Snapshots,
  outputs: string[],
  run: () => Promise<Result>,
): Promise<Result> {
  if (outputs.length === 0) return run();
  const before = await snapshots.capture({ alsoPaths: outputs });
  try {
    return await run();
  } finally {
    const after = await snapshots.capture({ alsoPaths: outputs });
    await snapshots.restore(after.tree, before.tree, outputs);
  }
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

  const began = Date.now();
  const request = { ...config, variant: "on the files of the start", ...options };
  const record = () => recordBaseline(config, context, (project) => runTolerantly(request, project, context), tree);
  const { touched: formerPaths } = await readFileHistory(snapshots, tree, present, context.goal);
  const { result, conflict } = await withTree(snapshots, { present, target: tree, paths, formerPaths }, () =>
    runAndUndoOutputs(snapshots, outputs, record),
  );
  if (conflict) throw new Error(`${conflict.text} That run proves nothing, so run the tests again.`);
  return { ...result, seconds: (Date.now() - began) / 1000 };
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
