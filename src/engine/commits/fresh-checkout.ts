// Testing a worktree's last commit as a reviewer's CI will: checked out afresh, set up, and with none of the ignored
// files that the work left behind.
import { mkdirSync, realpathSync } from "node:fs";
import { join, relative } from "node:path";
import type { GateOutcome, ShellResult } from "../../gates/gate.ts";
import type { GateOutcomes } from "../../gates/judge.ts";
import { tests } from "../../gates/tests/gate.ts";
import type { Counts, TestsConfig, TestsResult } from "../../gates/tests/stored.ts";
import { countResults } from "../../gates/tests/wording/explain.ts";
import { type TemporaryWorktree, withTemporaryWorktree } from "../../git/temporary-worktree.ts";
import type { FreshCheckoutResult } from "../../goal/commit-results.ts";
import type { Goal } from "../../goal/state.ts";
import type { LeftOut } from "../../snapshots/commit-baseline.ts";
import { listIgnoredPaths } from "../../snapshots/project.ts";
import { watchForOtherCheckouts } from "../../testing/other-checkouts.ts";
import { Project } from "../../testing/project.ts";
import { formatName, listFailures, type TestRun } from "../../testing/results.ts";
import { runTests } from "../../testing/run-tests.ts";
import { fence } from "../../util/fence.ts";
import { statIfExists } from "../../util/files.ts";
import { keepTail, listSome, oneLine, shellQuote } from "../../util/text.ts";
import type { GateTools } from "../gate-runs/gate-runner.ts";
import { guardSetup } from "../gate-runs/setup-guard.ts";
import type { EngineOptions } from "../options.ts";
import { describeLeftOut, type Staging, type StoredFiles } from "./staging.ts";

const NO_RUNNER = "fresh checkout not tested: no test runner starts there, and no --setup installs one";
const OUTPUT = { lines: 40, chars: 2500 };

type FreshOutcome = GateOutcome<FreshCheckoutResult>;

/** The test command, and what it gave in the worktree. */
export interface WorktreeTests {
  config: TestsConfig;
  counts: Counts;
}

/** Why the fresh checkout is worse than the worktree. */
interface Shortfall {
  what: string;
  output: string;
  /** No test runner started. */
  hasNoReport?: boolean;
}

/** Undefined if the claim ran no test. */
export function findWorktreeTests(goal: Goal, outcomes: GateOutcomes): WorktreeTests | undefined {
  const config = goal.gates[tests.id] as TestsConfig | undefined;
  const result = outcomes.get(tests.id)?.result as TestsResult | undefined;
  if (!config || !result || result.isNotNeeded || result.notRun) return undefined;
  return { config, counts: result.counts };
}

function compareWithWorktree(run: TestRun, there: Counts): Shortfall | undefined {
  const { output, exitCode } = run;
  if (run.status === "noReport")
    return { what: `the test command exits ${exitCode} and reports no test`, output, hasNoReport: true };
  const here = countResults(run);
  if (here.failed > there.failed) {
    const names = listFailures(run).map(formatName);
    return { what: `more tests fail than in the worktree (${listSome(names, 5)})`, output };
  }
  if (here.passed >= there.passed) return undefined;
  return { what: `${here.passed} tests pass, where ${there.passed} pass in the worktree`, output };
}

async function setUpAndTest(
  { cwd: worktreeCwd, dataDir }: EngineOptions,
  { goal, files, worktreeTests, tools }: FreshCheckoutRequest,
  fresh: TemporaryWorktree,
): Promise<Shortfall | undefined> {
  const { signal } = tools;
  const cwd = join(fresh.path, relative(files.snapshots.repoRoot, realpathSync(worktreeCwd)));
  mkdirSync(cwd, { recursive: true });
  const shellThere: GateTools["shell"] = (command, options) =>
    tools.shell(fresh.guardCommand(`cd ${shellQuote(cwd)} || exit\n${command}`), {
      ...options,
      label: `${options?.label ?? command} (in a fresh checkout)`,
    });

  const { setup } = goal;
  if (setup) {
    const run = (guarded: string): Promise<ShellResult> => shellThere(guarded, { label: setup });
    const { exitCode, output } = await guardSetup({ dataDir, cwd, signal }, setup, run);
    signal?.throwIfAborted();
    if (exitCode !== 0) return { what: `the set-up \`${oneLine(setup, 80)}\` fails`, output };
  }
  const project = await Project.open(cwd);
  if (!project) throw new Error("the set-up left no git repository there");
  const { config, counts } = worktreeTests;
  const access = { cwd, signal, shell: await watchForOtherCheckouts(cwd, shellThere) };
  const runOnce = async (): Promise<Shortfall | undefined> =>
    compareWithWorktree(await runTests({ command: config.command, report: config.report }, project, access), counts);
  // A flaky test must not refuse the claim, so a run that falls short is repeated once.
  if (!(await runOnce())) return undefined;
  return runOnce();
}

/** The ignored files and folders of the worktree, with those that the fresh checkout lacks altogether first. */
async function listSuspects({ snapshots }: StoredFiles, fresh: TemporaryWorktree): Promise<string[]> {
  const ignored = await listIgnoredPaths(snapshots.store.project);
  const isMissing = (path: string): boolean => !statIfExists(join(fresh.path, path));
  return [...ignored.filter(isMissing), ...ignored.filter((path) => !isMissing(path))];
}

function refuse(goal: Goal, { what, output }: Shortfall, suspects: string[], leftOut: LeftOut[]): FreshOutcome {
  const refusal = `in a fresh checkout of the commit, ${what}`;
  const sentences = [`The tests pass here, but ${refusal}.`];
  if (suspects.length)
    sentences.push(
      `The likely cause is a file that git ignores, or an edit to one: ${oneLine(listSome(suspects, 10), 600)}.`,
    );
  if (leftOut.length) sentences.push(`The commit also leaves out ${describeLeftOut(leftOut)}.`);
  const setup = goal.setup ? `Only ${JSON.stringify(goal.setup)} is run` : "Nothing is installed or built";
  sentences.push(
    `${setup} there before the tests. Put what they need in files that git tracks. If the set-up lacks a step, use status "blocked": the user can type /goal resume --setup CMD.`,
    `The end of the output:\n${fence("output", keepTail(output, OUTPUT))}`,
  );
  return { result: "failed", summary: "fresh checkout failed", refusal, explanation: sentences.join(" ") };
}

export interface FreshCheckoutRequest {
  goal: Goal;
  /** The files that passed every gate. */
  files: StoredFiles;
  worktreeTests: WorktreeTests;
  tools: GateTools;
}

/** The caller holds the checkout. It throws if the fresh checkout cannot be made or tested at all. */
export async function testFreshCheckout(
  options: EngineOptions,
  staging: Staging,
  request: FreshCheckoutRequest,
): Promise<FreshOutcome> {
  const { goal, files } = request;
  const { repoRoot } = files.snapshots;
  const { commit, leftOut } = await staging.draftCommit(goal, files);
  const settings = await staging.pinSettings(repoRoot);
  const checkout = goal.branch?.worktree?.checkout ?? repoRoot;
  return withTemporaryWorktree({ beside: repoRoot, checkout, commit, settings }, async (fresh) => {
    const shortfall = await setUpAndTest(options, request, fresh);
    if (!shortfall) return { result: "passed", summary: "fresh checkout passed", explanation: "" };
    // Tests that nobody asked for do not hold up a project that has no set-up to install their runner.
    if (shortfall.hasNoReport && request.worktreeTests.config.isLight && !goal.setup)
      return { result: "not run", summary: NO_RUNNER, explanation: "" };
    return refuse(goal, shortfall, await listSuspects(files, fresh), leftOut);
  });
}
