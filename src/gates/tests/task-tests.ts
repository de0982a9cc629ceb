// A test is old once a task's commit holds it. If such a test may have changed since, the claim is judged once more,
// with that commit as its start.

import { joinApprovals } from "../../goal/claim.ts";
import { FileClassifier } from "../../testing/files/classifier.ts";
import { findTestSection, supportsInlineTests } from "../../testing/files/inline-tests.ts";
import type { GateContext } from "../gate.ts";
import { catchUp, findStartSnapshot, listTaskSnapshots } from "../start.ts";
import { hasGainedOnlyTests, mayStopOtherTests } from "./changes/added-lines.ts";
import { readDiffs } from "./changes/lost-lines.ts";
import { cutSections } from "./changes/test-text.ts";
import type { TestsOutcome, TestsState } from "./claim.ts";
import { judgeClaim } from "./judge.ts";
import { openStart, type Start } from "./light/light-changes.ts";
import { runOnStart } from "./runs/start-run.ts";
import type { TestsConfig, TestsResult } from "./stored.ts";

const cutTestSection = (path: string, text: string): string =>
  cutSections(text, findTestSection(path, text)).join("\n");

/** Whether a test that the tasks before `task` added or changed may be gone, skipped or altered now. */
async function mayHaveChangedTaskTests(
  task: Start,
  startTree: string,
  presentTree: string,
  config: TestsConfig,
): Promise<boolean> {
  const { snapshots, project, tree, changed } = task;
  const classifier = new FileClassifier(project, { tests: [], setup: [], tools: [] }, config.files);
  const taskFiles = await snapshots.list(tree);
  const byTasks = (await snapshots.changes(startTree, tree)).map(({ path }) => path);
  const isConfig = (path: string): boolean => classifier.classify(path) === "config";
  if (changed.some(isConfig) && byTasks.some((path) => classifier.classify(path) === "test")) return true;

  async function readTaskFile(path: string): Promise<string> {
    const entry = taskFiles.get(path);
    return entry ? String(await snapshots.get(entry.id)) : "";
  }
  const changedAgain = changed.filter((path) => byTasks.includes(path));
  const testFiles = changedAgain.filter((path) => classifier.classify(path) === "test");
  for (const diff of await readDiffs(snapshots, tree, presentTree, testFiles)) {
    const taskText = await readTaskFile(diff.file);
    if (mayStopOtherTests(diff) || !hasGainedOnlyTests(taskText, project.read(diff.file))) return true;
  }
  for (const path of changedAgain.filter((each) => !classifier.classify(each) && supportsInlineTests(each))) {
    const section = cutTestSection(path, await readTaskFile(path));
    if (section && !hasGainedOnlyTests(section, cutTestSection(path, project.read(path)))) return true;
  }
  return false;
}

/** Adds the changed tests that only the judgement from a task's commit has found. */
function addChangedTests(outcome: TestsOutcome, sinceTask: TestsOutcome): TestsOutcome {
  const { first: known = [], total = 0 } = outcome.result?.changed ?? {};
  const found = (sinceTask.result?.changed?.first ?? []).filter(({ name }) => !known.some((old) => old.name === name));
  if (!outcome.result || found.length === 0) return outcome;
  const needsApproval = found.some(({ key }) => key && sinceTask.approval?.keys.includes(key));
  const requests = [outcome.approval, needsApproval ? sinceTask.approval : undefined];
  return {
    ...outcome,
    result: { ...outcome.result, changed: { first: [...found, ...known], total: total + found.length } },
    explanation: `${outcome.explanation}\nSince an earlier task's commit:\n${sinceTask.explanation}`,
    approval: joinApprovals(requests.filter((request) => request !== undefined)),
  };
}

/** `outcome` is what the claim or item came to when judged from the goal's start. */
export async function guardTaskTests(
  state: TestsState,
  context: GateContext<TestsResult>,
  outcome: TestsOutcome,
): Promise<TestsOutcome> {
  const { goal, files, purpose } = context;
  const start = findStartSnapshot(goal);
  if (!files || !start || outcome.refusal !== undefined || outcome.result?.notRun) return outcome;
  // Each task was judged against the one before it. So an earlier task has lost only tests that are declared.
  const tasks = listTaskSnapshots(goal);
  const suspects = purpose !== "item" && goal.declared.length > 0 ? tasks.toReversed() : tasks.slice(-1);
  const config = { ...state.config, prove: false, untested: false, noWorse: true };

  let result = outcome;
  for (const snapshot of suspects) {
    const task = await openStart(await catchUp(goal, files.snapshots, snapshot), files, context);
    if (!(await mayHaveChangedTaskTests(task, await catchUp(goal, files.snapshots, start), files.tree, config)))
      continue;
    const { baseline } = await runOnStart(task.tree, config, context, { variant: "on an earlier task's commit" });
    const sinceTask = await judgeClaim({ ...state, config, baseline }, context);
    if (sinceTask.refusal !== undefined) {
      const rule = "A test that an earlier task's commit holds counts as an old test, and that commit as its start.";
      return { ...sinceTask, explanation: `${rule}\n${sinceTask.explanation}` };
    }
    result = addChangedTests(result, sinceTask);
  }
  return result;
}
