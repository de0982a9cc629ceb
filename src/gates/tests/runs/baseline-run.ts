// The baseline run, which records the tests as they are before any work.
import { freezeIgnoreRules } from "../../../git/ignore-rules.ts";
import type { Snapshots } from "../../../snapshots/snapshots.ts";
import { compareRun } from "../../../testing/compare/compare.ts";
import { findIgnoredTestFiles, surveyFiles } from "../../../testing/files/survey.ts";
import { Project } from "../../../testing/project.ts";
import type { TestRun } from "../../../testing/results.ts";
import { requireReport, runTests } from "../../../testing/run-tests.ts";
import { oneLine, sentence } from "../../../util/text.ts";
import type { GateContext, GateOutcome } from "../../gate.ts";
import { hasRunTests, OTHER_COMMAND_ADVICE } from "../light/light-run.ts";
import type { TestsBaseline, TestsConfig, TestsResult } from "../stored.ts";
import type { TestsVerdict } from "../verdict/verdict.ts";
import { countResults, explainVerdict } from "../wording/explain.ts";
import { type BaselineRecord, toRecordEntries } from "./baseline.ts";

const MISSING_PACKAGE = /Cannot find (module|package) '(?![./#]|[A-Z]:)|No module named|missing go\.sum entry/;
const SETUP_ADVICE = "If dependencies are missing, --setup CMD installs them before the baseline is taken.";

async function runWithSetupAdvice(config: TestsConfig, project: Project, context: GateContext): Promise<TestRun> {
  try {
    return requireReport(await runTests(config, project, context), config, project);
  } catch (error) {
    const { message } = error as Error;
    if (!message.includes("could not start") && !MISSING_PACKAGE.test(message)) throw error;
    throw new Error(`${sentence(message)} ${SETUP_ADVICE}`, { cause: error });
  }
}

/** What the test command changed, given the trees from before and after it ran. */
async function findWrittenFiles(
  snapshots: Snapshots,
  before: string,
  after: string,
): Promise<Pick<BaselineRecord, "written" | "writtenAs">> {
  const written = (await snapshots.changes(before, after)).map(({ path }) => path);
  if (written.length === 0) return { written, writtenAs: {} };
  const entries = [...(await snapshots.list(after))].filter(([path]) => written.includes(path));
  return { written, writtenAs: Object.fromEntries(entries.map(([path, { id }]) => [path, id])) };
}

/** What a claim would be told if it were made now, with no work done. */
function judgeBaseline(run: TestRun, config: TestsConfig): TestsVerdict {
  const comparison = compareRun(run, { expected: run, testFiles: "same", noWorse: config.noWorse });
  const verdict: TestsVerdict = { ...comparison, touched: "nothing", isBaseline: true };
  if (config.prove && comparison.problems.length === 0)
    verdict.notShown = { why: "no file has changed", advice: "Your change will need a test that fails without it." };
  return verdict;
}

function formatNotice(run: TestRun, { command, isTyped }: TestsConfig): string | undefined {
  const sentences = [...run.leftOut];
  if (run.suiteErrors.some(({ message = "" }) => MISSING_PACKAGE.test(message)))
    sentences.push(`Some tests cannot load a module. ${SETUP_ADVICE}`);
  if (!isTyped && run.suiteErrors.length > 0 && !hasRunTests(run))
    sentences.push(`No test could run with \`${oneLine(command, 100)}\`. ${OTHER_COMMAND_ADVICE}`);
  return sentences.join(" ") || undefined;
}

/** Runs the tests on the files that are in place. `swappedIn` is their tree, if they are in place only for this run. */
export async function recordBaseline(
  config: TestsConfig,
  context: GateContext,
  runCommand: (project: Project) => Promise<TestRun>,
  swappedIn?: string,
): Promise<{ baseline: TestsBaseline; run: TestRun }> {
  if (!context.files) throw new Error("The tests have no start to record, because this goal has no snapshots.");
  const { snapshots } = context.files;
  const { signal } = context;
  const before = await snapshots.capture({ signal });
  let tree = swappedIn ?? before.tree;
  let project = new Project(snapshots.repoRoot, context.cwd, (await snapshots.list(tree)).keys());
  const ignoreRules = await freezeIgnoreRules(project.repoRoot);

  const began = Date.now();
  const run = await runCommand(project);
  const after = await snapshots.capture({ signal });

  // A test file that git ignores must be guarded like any other, so the baseline's tree gets it too.
  const ignoredTestFiles = findIgnoredTestFiles(run, project, began);
  if (ignoredTestFiles.length) {
    tree = (await snapshots.capture({ alsoPaths: ignoredTestFiles, signal })).tree;
    project = project.withFiles((await snapshots.list(tree)).keys());
  }

  const record: BaselineRecord = {
    results: toRecordEntries(run),
    exitCode: run.exitCode,
    survey: surveyFiles(project, config.command, run),
    ignoreRules,
    readsReport: config.report !== undefined,
    ...(await findWrittenFiles(snapshots, before.tree, after.tree)),
    unrecorded: before.leftAlone.map(({ path }) => path),
  };
  return { baseline: { tree, record: await snapshots.put(JSON.stringify(record)), counts: countResults(run) }, run };
}

export interface TakenBaseline {
  baseline: TestsBaseline;
  outcome: GateOutcome<TestsResult>;
}

export function describeBaseline(
  { baseline, run }: { baseline: TestsBaseline; run: TestRun },
  config: TestsConfig,
  { declared }: GateContext,
): TakenBaseline {
  const outcome = explainVerdict(judgeBaseline(run, config), { config, approvals: undefined, declared });
  return { baseline, outcome: { ...outcome, notice: formatNotice(run, config) } };
}

export async function takeBaselineInPlace(config: TestsConfig, context: GateContext): Promise<TakenBaseline> {
  const recorded = await recordBaseline(config, context, (project) => runWithSetupAdvice(config, project, context));
  return describeBaseline(recorded, config, context);
}
