// The opening run, which records the tests as they are before any work.

import { statSync } from "node:fs";
import { join, posix } from "node:path";
import { runsKnownRunner } from "../../suites/detect.ts";
import { execute } from "../../suites/execute.ts";
import { inDependencyFolder, Project } from "../../suites/project.ts";
import type { Run } from "../../suites/results.ts";
import { sideFactsOf } from "../../suites/side-facts.ts";
import { type ShellStep, stepsOf } from "../../suites/steps.ts";
import { oneLine } from "../../text/format.ts";
import { freezeIgnoreRules } from "../../workspace/ignore-rules.ts";
import type { GateOutcome, Trial } from "../gate.ts";
import { compare } from "./rules.ts";
import type { StartRecord } from "./start.ts";
import type { Baseline, Proof, Terms } from "./stored.ts";
import { isSwapped, recover } from "./swap.ts";
import { countsOf, outcomeOf } from "./wording.ts";

/** The trial's snapshots, once no earlier run has the agent's files set aside, and what was done to make it so. */
export async function readyFiles({
  files,
}: Trial<Proof>): Promise<NonNullable<Trial["files"]> & { recovery: string | undefined }> {
  if (!files) throw new Error("The tests cannot be compared with the start, because this goal has no snapshots.");
  const recovery = await recover(files.snapshots);
  if (isSwapped(files.snapshots))
    throw new Error("Another pi is running this goal's tests. Try again when it has finished.");
  return { ...files, recovery };
}

/** A run without a report is a baseline only if a step before the runner failed, as a build does before its code is written. */
function withoutReport(run: Run, terms: Terms, steps: ShellStep[], project: Project): Run {
  const didNotStart =
    run.exitCode === 126 || run.exitCode === 127 || /: (command )?not found|No module named pytest/.test(run.output);
  const hasEarlierStep = steps.filter((step) => !step.callsScripts).length > 1 && runsKnownRunner(steps, project);
  if (run.exitCode !== 0 && !didNotStart && hasEarlierStep && !terms.report) {
    return { ...run, results: [{ file: project.cwd, name: "", status: "broken", message: run.output }] };
  }
  const silence = terms.report
    ? `wrote no report at ${terms.report}`
    : "started no known runner and printed no TAP. Name another with /goal --tests-command CMD, and its JUnit XML with --tests-report GLOB";
  const output = run.output ? ` It ended with: ${oneLine(run.output.slice(-400), 400)}` : "";
  throw new Error(
    `\`${terms.command}\` ${didNotStart ? "could not start" : silence}. Its exit code was ${run.exitCode}.${output}`,
  );
}

/** The files that held a test and that git ignores. What the run wrote, and a built copy of another file, is left out. */
function ignoredTests({ results }: Run, project: Project, began: number): string[] {
  const stemOf = (path: string): string => posix.parse(path).name;
  const stems = new Set([...project.files].map(stemOf));
  const holders = new Set(results.filter(({ isInline }) => !isInline).map(({ file }) => file));
  return [...holders].filter((path) => {
    if (stems.has(stemOf(path)) || path.startsWith("../") || inDependencyFolder(path) || !project.read(path))
      return false;
    const isBuilt = /(^|\/)(dist|build|out|lib|target|\.[^/]+)\//.test(path);
    return !isBuilt && statSync(join(project.top, path)).mtimeMs < began;
  });
}

export async function openingRun(
  terms: Terms,
  trial: Trial<Proof>,
): Promise<{ baseline: Baseline; outcome: GateOutcome<Proof> }> {
  const { snapshots, recovery } = await readyFiles(trial);
  const { tree: visible, leftAlone } = await snapshots.capture({ signal: trial.signal });
  const projectIn = async (tree: string): Promise<Project> =>
    new Project(snapshots.top, trial.cwd, (await snapshots.list(tree)).keys());
  const project = await projectIn(visible);
  const ignoreRules = await freezeIgnoreRules(project.top);
  const steps = stepsOf(terms.command, project);

  const began = Date.now();
  const executed = await execute(terms, project, trial);
  const run = executed.hasReport ? executed : withoutReport(executed, terms, steps, project);
  const after = await snapshots.capture({ signal: trial.signal });
  const ignored = ignoredTests(run, project, began);
  const tree = ignored.length ? (await snapshots.capture({ alsoPaths: ignored, signal: trial.signal })).tree : visible;
  const record: StartRecord = {
    results: run.results.map((result) => ({ ...result, message: undefined })),
    facts: sideFactsOf(ignored.length ? await projectIn(tree) : project, steps, run.results),
    ignoreRules,
    readsReport: terms.report !== undefined,
    written: (await snapshots.changes(visible, after.tree)).map(({ path }) => path),
    unrecorded: leftAlone.map(({ path }) => path),
  };
  const never = (): boolean => false;
  const comparison = compare(record.results, run, {
    files: "same",
    noWorse: terms.noWorse,
    isFreed: never,
    isSource: never,
    isReplaced: never,
    isDeferred: never,
  });
  return {
    baseline: { tree, record: await snapshots.put(JSON.stringify(record)), counts: countsOf(run.results) },
    outcome: outcomeOf({ ...comparison, flaky: [] }, "Tests at the start", [recovery]),
  };
}
