// One run of the tests on one version of the files: swap that version in, run, and swap back.

import { outdateStaleBytecode } from "../../../snapshots/bytecode.ts";
import type { Snapshots } from "../../../snapshots/snapshots.ts";
import { type Swap, withTree } from "../../../snapshots/swap.ts";
import type { Project } from "../../../testing/project.ts";
import type { TestRun } from "../../../testing/results.ts";
import { runTests, type ShellAccess, type TestCommand, type TestRunOptions } from "../../../testing/run-tests.ts";
import type { TestsClaim } from "../claim.ts";
import { type FileHistory, runOnOwnOutput } from "./own-output.ts";

export interface Scenario extends TestRunOptions {
  /** The files to swap in. Without it, the tests run on the files as they are. */
  tree?: Omit<Swap, "present"> | undefined;
  /** It takes the place of the context's command. */
  widerCommand?: string | undefined;
}

/** What the runs for one claim have in common, and what they leave for the verdict. */
export interface ScenarioContext {
  command: TestCommand;
  project: Project;
  snapshots: Snapshots;
  history: FileHistory;
  shell: ShellAccess;
  /** Whether a change to this file during a run is the test command's own doing, and so does not spoil the run. */
  mayBeOutput(path: string): boolean;
  /** How long each run has taken, in seconds. */
  durations: number[];
  /** What the model is told besides the results. */
  notes: string[];
  /** A run of the agent's files from before the baseline was taken. */
  earlierRun?: TestRun | undefined;
}

/** The test command could not be run. Any files that were swapped are back. */
export class TestCommandError extends Error {}

export function createScenarioContext(
  { config, baseline, history, changes, widerCommand }: TestsClaim,
  shell: ShellAccess,
): ScenarioContext {
  return {
    // The results must come from the same place as the baseline's, or their names would differ.
    command: { command: config.command, report: baseline.readsReport ? config.report : undefined },
    // A report cannot be read without the manifest of the module that it is about.
    project: widerCommand
      ? baseline.project.withFiles([...baseline.project.files, ...changes.added])
      : baseline.project,
    snapshots: baseline.snapshots,
    history,
    shell,
    mayBeOutput: (path) => !baseline.files.has(path) || baseline.written.includes(path),
    durations: [],
    notes: [],
  };
}

async function runInPlace(
  { widerCommand, ...options }: Omit<Scenario, "tree">,
  context: ScenarioContext,
): Promise<TestRun> {
  const began = Date.now();
  try {
    const command = widerCommand ?? context.command.command;
    return await runTests({ ...context.command, ...options, command }, context.project, context.shell);
  } catch (error) {
    if (context.shell.signal?.aborted) throw error;
    throw new TestCommandError((error as Error).message, { cause: error });
  } finally {
    context.durations.push((Date.now() - began) / 1000);
  }
}

export async function runScenario({ tree, ...options }: Scenario, context: ScenarioContext): Promise<TestRun> {
  const { snapshots, history } = context;
  if (!tree) return runOnOwnOutput(history, () => runInPlace(options, context));
  outdateStaleBytecode(snapshots.repoRoot, history.touched);
  const { tree: present } = await snapshots.capture({ alsoPaths: tree.paths });
  const swap = { ...tree, present, formerPaths: history.touched };
  const { result, conflict } = await withTree(snapshots, swap, () => runInPlace(options, context));
  if (!conflict) return result;
  if (conflict.hasHeadMoved || !conflict.paths.every(context.mayBeOutput))
    throw new Error(`${conflict.text} That run proves nothing, so run the tests again.`);
  context.notes.push(conflict.text);
  return result;
}
