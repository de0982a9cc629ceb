// The opening run, which records the tests as they are before any work.

import { freezeIgnoreRules } from "../../git/ignore-rules.ts";
import { compare } from "../../testing/compare/runs.ts";
import type { StartRecord } from "../../testing/compare/start.ts";
import { executeFirst } from "../../testing/execute.ts";
import { Project } from "../../testing/project.ts";
import { ignoredTestFiles, sideFactsOf } from "../../testing/side-facts.ts";
import { stepsOf } from "../../testing/steps.ts";
import { sentence } from "../../util/text.ts";
import type { GateContext, GateOutcome } from "../gate.ts";
import { countsOf, outcomeOf } from "./outcome.ts";
import type { Baseline, Proof, Terms } from "./stored.ts";

const MISSING_PACKAGE = /Cannot find (module|package) '(?![./#]|[A-Z]:)|No module named|missing go\.sum entry/;
const SETUP = "If dependencies are missing, --setup CMD installs them before the baseline is taken.";

export async function openingRun(
  config: Terms,
  context: GateContext<Proof>,
): Promise<{ baseline: Baseline; outcome: GateOutcome<Proof> }> {
  if (!context.files) throw new Error("The tests have no start to record, because this goal has no snapshots.");
  const { snapshots } = context.files;
  const { tree: visible, leftAlone } = await snapshots.capture({ signal: context.signal });
  const projectIn = async (tree: string): Promise<Project> =>
    new Project(snapshots.repoRoot, context.cwd, (await snapshots.list(tree)).keys());
  const project = await projectIn(visible);
  const ignoreRules = await freezeIgnoreRules(project.repoRoot);
  const steps = stepsOf(config.command, project);

  const began = Date.now();
  const run = await executeFirst(config, project, context).catch((error: Error) => {
    const mayLackPackage = error.message.includes("could not start") || MISSING_PACKAGE.test(error.message);
    throw mayLackPackage ? new Error(`${sentence(error.message)} ${SETUP}`, { cause: error }) : error;
  });
  const after = await snapshots.capture({ signal: context.signal });
  const ignored = ignoredTestFiles(run, project, began);
  const tree = ignored.length
    ? (await snapshots.capture({ alsoPaths: ignored, signal: context.signal })).tree
    : visible;
  const written = (await snapshots.changes(visible, after.tree)).map(({ path }) => path);
  const entries = written.length ? [...(await snapshots.list(after.tree))] : [];
  const record: StartRecord = {
    results: run.results.map((result) => ({ ...result, message: undefined })),
    facts: sideFactsOf(ignored.length ? await projectIn(tree) : project, steps, run.results),
    ignoreRules,
    readsReport: config.report !== undefined,
    written,
    writtenAs: Object.fromEntries(
      entries.filter(([path]) => written.includes(path)).map(([path, { id }]) => [path, id]),
    ),
    exitCode: run.exitCode,
    unrecorded: leftAlone.map(({ path }) => path),
  };
  const comparison = compare(run, { results: record.results, files: "same", noWorse: config.noWorse });
  const advice = "Your change will need a test that fails without it.";
  const notShown = config.prove && !comparison.problems.length ? { why: "no file has changed", advice } : undefined;
  const outcome = outcomeOf({ ...comparison, notShown, touched: "nothing", isOpening: true }, { config }, context);
  const lacksPackage = run.results.some(
    ({ status, message = "" }) => status === "broken" && MISSING_PACKAGE.test(message),
  );
  const notices = [...(run.leftOut ?? []), ...(lacksPackage ? [`Some tests cannot load a module. ${SETUP}`] : [])];
  return {
    baseline: { tree, record: await snapshots.put(JSON.stringify(record)), counts: countsOf(run.results) },
    outcome: { ...outcome, notice: notices.join(" ") || undefined },
  };
}
