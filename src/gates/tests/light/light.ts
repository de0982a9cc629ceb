// The light policy, which a goal has unless the user chooses another: the tests are no worse than at the start.
//
// Nothing runs before the work. A claim runs the tests once, as the agent left them, and usually that settles it.
// Otherwise the baseline is taken now, on the files of the start, and judge.ts judges the claim as it does any other.

import { compareRun } from "../../../testing/compare/compare.ts";
import { Project } from "../../../testing/project.ts";
import { hasFailures, listEntries, type ReportEntry, type TestRun } from "../../../testing/results.ts";
import { ShellUnavailableError, type TestRunOptions } from "../../../testing/run-tests.ts";
import { fence } from "../../../util/fence.ts";
import { duration, listPaths, oneLine } from "../../../util/text.ts";
import type { GateContext } from "../../gate.ts";
import { catchUp, findStartSnapshot } from "../../start.ts";
import {
  ASK_FOR_NO_TESTS,
  explainChangedDependencies,
  listChangedDependencies,
  listDamagedDependencies,
} from "../changes/changed-dependencies.ts";
import type { TestsOutcome, TestsState } from "../claim.ts";
import { findWiderCommand } from "../config.ts";
import { judgeClaim } from "../judge.ts";
import { type FileHistory, readFileHistory, runOnOwnOutput } from "../runs/own-output.ts";
import { findEarlierBaseline, runOnStart } from "../runs/start-run.ts";
import type { TestsResult } from "../stored.ts";
import { type ClaimFiles, findNeverRan } from "../verdict/never-ran.ts";
import type { TestsVerdict } from "../verdict/verdict.ts";
import { explainVerdict } from "../wording/explain.ts";
import {
  hasOnlyProseChanged,
  isNewByText,
  mayHaveChangedOldTests,
  openStart,
  readClaimFiles,
  type Start,
} from "./light-changes.ts";
import { explainNotRun, hasRunTests, runTolerantly } from "./light-run.ts";

const LIMIT_SECONDS = 300;
/** A run that is this many times slower than that of the start is taken to hang. */
const HANG_FACTOR = 3;

const NO_NAMES = { first: [], total: 0 };
const NO_RESULT: TestsResult = {
  counts: { passed: 0, failed: 0, skipped: 0 },
  fixed: NO_NAMES,
  added: NO_NAMES,
  flaky: NO_NAMES,
  problems: NO_NAMES,
};

/** One claim, once the tests have run as the agent left them. */
interface LightClaim {
  state: TestsState;
  context: GateContext<TestsResult>;
  start: Start;
  fileHistory: FileHistory;
  run: TestRun;
  limitSeconds: number;
}

/** Lets the claim through although the tests could not judge it. `why` is one line, with the cure. */
export function skipTests(why: string): TestsOutcome {
  return {
    result: { ...NO_RESULT, notRun: why },
    summary: "tests not run",
    explanation: `The tests were not run, and the claim is not refused for that: ${why}`,
  };
}

/** Past the limit, a test that hangs is killed so that its runner can name it. A little later the whole run is. */
const limitRun = (seconds: number): TestRunOptions => ({ timeoutSeconds: seconds, stopAfterSeconds: seconds * 1.1 });

function isGreen(run: TestRun): boolean {
  return run.status === "complete" && run.exitCode === 0 && hasRunTests(run) && !hasFailures(run);
}

/** Judges the run by itself: every failure counts, but those that are `isExcused`. With `facts`, so does a new test that never ran. */
function judgeAlone(
  { state, context, run }: Pick<LightClaim, "state" | "context" | "run">,
  facts?: ClaimFiles,
  isExcused: (entry: ReportEntry | undefined) => boolean = () => false,
): TestsOutcome {
  const comparison = compareRun(run, { expected: { tests: [], suiteErrors: [] }, testFiles: "edited", noWorse: false });
  const problems = comparison.problems.filter(({ test }) => !isExcused(test));
  const basis = { config: state.config, approvals: state.approvals, declared: context.declared };
  const verdict: TestsVerdict = { ...comparison, problems };
  if (facts && problems.length === 0) {
    verdict.neverRan = findNeverRan(facts, run, (test) => isNewByText(facts, test), context.declared);
    verdict.lostLines = facts.text.lostLines.filter(({ file }) => !facts.text.files.get(file)?.isSource);
  }
  return explainVerdict(verdict, basis);
}

function refuseLostRun(claim: LightClaim): TestsOutcome {
  const { state, run, limitSeconds } = claim;
  const command = `\`${oneLine(state.config.command, 100)}\``;
  if (run.status !== "timeout" && run.suiteErrors.length > 0) {
    const outcome = judgeAlone(claim);
    return { ...outcome, explanation: `${outcome.explanation}\nThat did not happen at the start.` };
  }
  const cause =
    run.status === "timeout"
      ? `${command} did not end within ${duration(limitSeconds * 1000)}, and it did at the start`
      : `${command} runs no test, and it did at the start`;
  const { result, explanation } = judgeAlone(claim);
  const details = hasFailures(run) ? explanation : fence("output", run.output);
  return { result, summary: "tests cannot run", refusal: `tests: ${cause}`, explanation: `${cause}.\n${details}` };
}

/** A run on the files of the start would lack what is `damaged` too, so its failure would excuse nothing. */
function refuseDamage(claim: LightClaim, damaged: string[]): TestsOutcome {
  const { result } = judgeAlone(claim);
  const cause = `ignored files that the failure names were removed or changed since the start: ${listPaths(damaged, 3)}`;
  const advice = `No snapshot holds those files, so install or make them again. ${ASK_FOR_NO_TESTS}`;
  return {
    result,
    summary: "tests cannot run",
    refusal: `tests: ${cause}`,
    explanation: `The tests fail, and ${cause}.\n${fence("output", claim.run.output)}\n${advice}`,
  };
}

function hasSameFailure(run: TestRun, entry: ReportEntry): boolean {
  return listEntries(run).some(
    ({ file, name, status }) => file === entry.file && name === entry.name && status === entry.status,
  );
}

/** The run on the files of the start tested nothing or did not end, so there is no baseline to compare with. */
async function judgeWithoutOldTests(claim: LightClaim, startRun: TestRun): Promise<TestsOutcome> {
  const { state, context, start, limitSeconds } = claim;
  // The start has left its own build output, which another run replaces.
  const command = (await findWiderCommand(state.config, start.project, start.changed)) ?? state.config.command;
  const project = start.project.withFiles([...start.project.files, ...start.changed]);
  const request = { ...state.config, command, ...limitRun(limitSeconds) };
  const run = await runOnOwnOutput(claim.fileHistory, () => runTolerantly(request, project, context));
  // The start ran with the changed submodule or dependencies too, so its failure excuses nothing.
  if (hasFailures(run) && !run.startFailure) {
    if (claim.fileHistory.submodules.length > 0) return judgeAlone({ ...claim, run });
    const dependencies = await listChangedDependencies(start.snapshots, start.tree, claim.fileHistory.present);
    if (dependencies.length > 0) {
      const outcome = judgeAlone({ ...claim, run });
      return {
        ...outcome,
        explanation: `${outcome.explanation}\n${explainChangedDependencies(dependencies)} ${ASK_FOR_NO_TESTS}`,
      };
    }
  }
  const hadNoTests = startRun.status === "complete" && !hasFailures(startRun);
  const wasTooSlow = startRun.status === "timeout";
  if (!hasRunTests(run)) {
    // The agent may have removed a tool from outside the repository. Then the start cannot run either.
    const hasRunBefore = state.history.some(({ result }) => result.counts.passed > 0);
    const isNewlyBroken = (hadNoTests && hasFailures(run)) || (startRun.exitCode === 0 && run.suiteErrors.length > 0);
    const hasNewError = wasTooSlow && run.suiteErrors.some((error) => !hasSameFailure(startRun, error));
    if (hasRunBefore || isNewlyBroken || hasNewError) return refuseLostRun({ ...claim, run });
    return skipTests(explainNotRun(run, state.config.command, limitSeconds));
  }
  const facts = await readClaimFiles(start, run, state.config, context);
  function isExcused(entry: ReportEntry | undefined): boolean {
    if (wasTooSlow) return entry !== undefined && hasSameFailure(startRun, entry);
    // A runner may report a new test under a file that has not changed, as Cargo does with the root of a crate.
    if (entry && isNewByText(facts, entry)) return false;
    return !hadNoTests && !start.changed.includes(entry?.file ?? "");
  }
  return judgeAlone({ ...claim, run }, facts, isExcused);
}

async function compareWithStart(claim: LightClaim): Promise<TestsOutcome> {
  const { state, context, start, limitSeconds } = claim;
  let { run } = claim;
  const damaged = listDamagedDependencies(start.snapshots, run);
  if (damaged.length > 0) {
    // After an upgrade that the files record, every failure counts anyway, and a failing test may be declared.
    const upgraded = await listChangedDependencies(start.snapshots, start.tree, claim.fileHistory.present);
    if (upgraded.length === 0 || !hasRunTests(run)) return refuseDamage(claim, damaged);
  }
  // A start that had failures is run again, since their cause may have been outside the files, and be gone.
  let baseline = findEarlierBaseline(state, start.tree);
  if (!baseline || baseline.counts.failed > 0 || run.status === "timeout") {
    const atStart = await runOnStart(start.tree, state.config, context, limitRun(limitSeconds));
    if (atStart.run.status === "timeout") {
      // The change may be the very cure for a hang.
      if (run.status !== "timeout") return judgeWithoutOldTests(claim, atStart.run);
      const skipped = skipTests(explainNotRun(run, state.config.command, limitSeconds));
      return { ...skipped, result: { ...NO_RESULT, ...skipped.result, isTooSlow: true } };
    }
    if (run.status === "timeout" && atStart.seconds * HANG_FACTOR < limitSeconds) return refuseLostRun(claim);
    if (!hasRunTests(atStart.run)) return judgeWithoutOldTests(claim, atStart.run);
    if (run.status === "timeout") {
      // The start was not much quicker, so only a longer run can tell a slow suite from a hang.
      const longer = Math.ceil(atStart.seconds * HANG_FACTOR);
      const request = { ...state.config, ...limitRun(longer) };
      run = await runOnOwnOutput(claim.fileHistory, () => runTolerantly(request, start.project, context));
      if (run.status === "timeout") return refuseLostRun({ ...claim, run, limitSeconds: longer });
    }
    baseline = atStart.baseline;
  }
  const outcome = await judgeClaim({ ...state, baseline }, context, run);
  return { ...outcome, result: { ...NO_RESULT, ...outcome.result, baseline } };
}

/** The goal has a start, but the present files cannot be recorded. So nothing can be swapped, and no failure excused. */
async function judgeWithoutSnapshots(state: TestsState, context: GateContext): Promise<TestsOutcome> {
  const project = (await Project.open(context.cwd)) ?? new Project(context.cwd, context.cwd, []);
  const run = await runTolerantly({ ...state.config, ...limitRun(LIMIT_SECONDS) }, project, context);
  if (isGreen(run))
    return skipTests("they pass, but could not be compared with the start, since no snapshot could be taken.");
  throw new Error(
    "The tests do not pass, and cannot be compared with the start, since no snapshot could be taken. The user can go on without them with /goal resume --no-tests.",
  );
}

export async function judgeLight(
  state: TestsState,
  context: GateContext<TestsResult>,
  limitSeconds = LIMIT_SECONDS,
): Promise<TestsOutcome> {
  const { config, history } = state;
  const snapshot = findStartSnapshot(context.goal);
  if (!snapshot)
    return skipTests("the files could not be recorded at the start. Use --check CMD, which needs no snapshot.");
  if (!context.files) return judgeWithoutSnapshots(state, context);

  const tree = await catchUp(context.goal, context.files.snapshots, snapshot);
  const start = await openStart(tree, context.files, context);
  if (hasOnlyProseChanged(start, config)) {
    const result = { ...NO_RESULT, isNotNeeded: true };
    return { result, summary: "", explanation: "The tests were not run, since no code has changed." };
  }
  const tooSlow = history.find(({ result }) => result.isTooSlow)?.result;
  if (tooSlow?.notRun) return skipTests(tooSlow.notRun);

  const fileHistory = await readFileHistory(start.snapshots, start.tree, context.files.tree, context.goal);
  let run: TestRun;
  try {
    const request = { ...config, ...limitRun(limitSeconds) };
    run = await runOnOwnOutput(fileHistory, () => runTolerantly(request, start.project, context));
  } catch (error) {
    if (!(error instanceof ShellUnavailableError)) throw error;
    return skipTests(`${error.message}. Let \`${oneLine(config.command, 100)}\` run here, or use --no-tests.`);
  }
  const claim = { state, context, start, fileHistory, run, limitSeconds };
  if (!isGreen(run) || (await findWiderCommand(config, start.project, start.changed))) return compareWithStart(claim);
  const facts = await readClaimFiles(start, run, config, context);
  return mayHaveChangedOldTests(start, run, facts) ? compareWithStart(claim) : judgeAlone(claim, facts);
}
