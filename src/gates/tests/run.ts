// The runs of a claim, in their order. rules.ts says what they are for.
import { posix } from "node:path";
import { withTree } from "../../snapshots/swap.ts";
import { bySide, changesSince, type Sides } from "../../testing/compare/changes.ts";
import { filesNamed, isRunWide } from "../../testing/compare/cut-short.ts";
import { editsOf } from "../../testing/compare/edits.ts";
import { hasUnrunTitle, lateTestFiles } from "../../testing/compare/holders.ts";
import { pair } from "../../testing/compare/pairing.ts";
import { headlineOf } from "../../testing/compare/problems.ts";
import {
  allowingFlakes,
  type Comparison,
  compare,
  coveredBy,
  type Expectation,
  type Problem,
} from "../../testing/compare/runs.ts";
import { openStart, type Start, textAtStart, withTestFiles } from "../../testing/compare/start.ts";
import { execute, type Suite } from "../../testing/execute.ts";
import { inDependencyFolder } from "../../testing/project.ts";
import { isTest, type Run, type TestResult } from "../../testing/results.ts";
import { withSkipper } from "../../testing/skips.ts";
import type { GateContext, GateOutcome, GateState } from "../gate.ts";
import { declarationsOf } from "./declarations.ts";
import { type Claim, changedTestsOf, oldTestsOf } from "./old-tests.ts";
import { basisOf, outcomeOf } from "./outcome.ts";
import { isGone, needsDeclaration, type OldTest } from "./rules.ts";
import type { Agreed, Baseline, Proof, Terms } from "./stored.ts";
import { type Verdict, verdictOf } from "./verdict.ts";

export { openingRun } from "./opening.ts";

type State = GateState<Terms, Proof, Baseline>;

/** The starting source may hang where the change has fixed just that. */
const [LEAST_HANG_SECONDS, HANG_FACTOR] = [60, 10];

const COVERAGE_SHORTFALL = /coverage.*(threshold|not (meet|met|reached)|fail.under)|threshold.*not met/i;

export async function runTests(state: State, context: GateContext<Proof>): Promise<GateOutcome<Proof>> {
  const { reusablePass } = context;
  if (reusablePass?.result?.basis === basisOf(state, context, reusablePass?.result?.changed?.total))
    return reusablePass;
  return outcomeOf(await judge(await claimOn(await startOf(state, context), state, context)), state, context);
}

async function judge(claim: Claim): Promise<Verdict> {
  const { start, changes, config } = claim;
  const hasSwap = changes.toSwap.length > 0;
  const original = await runOriginals(claim);
  const widened = original && (await withLateTests(claim, original.run));
  if (widened) return judge(widened);
  const unexplained = original && hasSwap ? unexplainedIn(claim, original) : [];
  if (original && unexplained.length) return refusedWith(claim, changes.toSwap, { ...original, problems: unexplained });

  const olds = oldTestsOf(claim, original);
  const sides = bySide(start, changes, config.command, original?.run.results ?? []);
  const hangSeconds = Math.ceil(Math.max(LEAST_HANG_SECONDS, HANG_FACTOR * Math.max(...claim.durations)));
  // A failure to run waits for the last run, which rebuilds what this one has left.
  const without = needsStartingSource(claim, olds, sides)
    ? await asAtStart(claim, sides.toRevert, () => run(claim, { hangSeconds }).catch((error: Error) => error))
    : undefined;
  const hasHung = Math.max(...claim.durations) > hangSeconds;

  const results = olds.filter(({ test, mayFail }) => isTest(test) || mayFail).map(({ test }) => test);
  const steady = new Set(olds.filter(({ atStart }) => atStart?.status === "passed").map(({ test }) => test));
  const asLeft = (found: Run): Comparison => compare(found, { results, files: "edited", noWorse: config.noWorse });
  const runAsLeft = (form?: Suite["form"]): Promise<Comparison> =>
    allowingFlakes(
      async () => asLeft(await run(claim, { form })),
      (test) => steady.has(test),
      isGone,
    );
  const last =
    original && !hasSwap && !without ? asLeft(original.run) : await runAsLeft(hasSwap ? "edited" : undefined);
  if (without instanceof Error) throw new Error(`On the starting source: ${without.message}`, { cause: without });
  // If the last run was slow too, that was no hang. The next attempt waits longer.
  if (hasHung && Number(claim.durations.at(-1)) > hangSeconds / 2) return judge(claim);
  if (hasHung) claim.notes.push(`On the starting source a test did not end, and was stopped after ${hangSeconds} s.`);
  const late = await withLateTests(claim, last.run);
  if (late) return judge(late);

  const hasPassed = last.problems.every(isGone);
  if (hasPassed && without) await requireNoNewSnapshot(claim);
  const hidden = hasPassed && original && (await underOriginalSettings(claim, original.run, last.run, runAsLeft));
  return hidden || verdictOf(claim, sides, olds, { original, without, last });
}

/** Why one run of the files as they are is worse than the opening run, if it is. */
export async function whyWorse(state: State, context: GateContext<Proof>): Promise<string | undefined> {
  const claim = await claimOn(await startOf(state, context), state, context);
  const { results, exitCode = 0 } = claim.start;
  const atStart = compare(
    { results, exitCode, output: "", hasReport: true },
    { results, files: "same", noWorse: true },
  );
  const olds = oldTestsOf(claim, atStart).map((old): OldTest => ({ ...old, original: "passes" }));
  const now = compare(await run(claim, { form: "edited" }), {
    results: olds.map(({ test }) => test),
    files: "edited",
    noWorse: true,
  });
  const changed = changedTestsOf(claim, olds, now, () => "did not run");
  const lost = new Set(changed.filter(({ old, kind }) => needsDeclaration(old, kind)).map(({ old }) => old.test));
  const wasBroken = coveredBy(results.filter((test) => !isTest(test)));
  const problems = now.problems.filter(({ kind, test, before }) => {
    if (!test) return !atStart.problems.some((problem) => problem.kind === kind);
    return before ? kind === "failed" || lost.has(before) : !wasBroken(test);
  });
  return problems.length ? `tests: ${headlineOf(problems, now.run)}` : undefined;
}

async function startOf({ baseline, config }: State, { files, cwd }: GateContext<Proof>): Promise<Start> {
  if (!files) throw new Error("The tests cannot be compared with the start, because this goal has no snapshots.");
  if (!baseline) throw new Error("The tests have no baseline. The user can take one with /goal --tests.");
  return openStart(files.snapshots, baseline, cwd, config.files).catch((error: Error) => {
    throw new Error(
      `The tests of the start cannot be read from the snapshot store at ${files.snapshots.folder} (${error.message}). The user can retake the baseline with /goal --tests.`,
      { cause: error },
    );
  });
}

async function claimOn(start: Start, { config, approvals = [] }: Agreed, context: GateContext<Proof>): Promise<Claim> {
  const changes = await changesSince(start, context.ownFiles, context.signal);
  const edits = await editsOf(start, changes);
  const declarations = declarationsOf(context.declared, edits, start.project);
  return { config, approvals, context, start, changes, edits, declarations, notes: [], durations: [] };
}

async function withLateTests(claim: Claim, { results }: Run): Promise<Claim | undefined> {
  const late = await lateTestFiles(claim.start, claim.changes.edited, results);
  return late.length ? claimOn(withTestFiles(claim.start, late, claim.config.files), claim, claim.context) : undefined;
}

async function run(
  { config, start, context, durations }: Claim,
  options: Pick<Suite, "form" | "hangSeconds">,
): Promise<Run> {
  const began = Date.now();
  const suite = { command: config.command, report: start.readsReport ? config.report : undefined, ...options };
  return execute(suite, start.project, context).finally(() => durations.push((Date.now() - began) / 1000));
}

async function asAtStart<Result>(
  { start, changes, notes }: Claim,
  paths: string[],
  job: () => Promise<Result>,
): Promise<Result> {
  if (!paths.length) return job();
  const { snapshots, tree: target, entries, written, writtenAs = {} } = start;
  // A command that formats or generates files then finds nothing to do in them.
  const settled = Object.entries(writtenAs).filter(([path]) => entries.has(path));
  const contents = { ...Object.fromEntries(settled), ...changes.partlyBack };
  const { tree: present } = await snapshots.capture({ alsoPaths: paths });
  const { result, conflict } = await withTree(snapshots, { present, target, paths, contents }, job);
  if (!conflict) return result;
  if (conflict.hasHeadMoved || conflict.paths.some((path) => entries.has(path) && !written.includes(path)))
    throw new Error(`${conflict.text} That run proves nothing, so run the tests again.`);
  notes.push(conflict.text);
  return result;
}

async function runOriginals(claim: Claim): Promise<Comparison | undefined> {
  const { start, changes, edits, declarations } = claim;
  const { results, side, project } = start;
  const hasSwap = changes.toSwap.length > 0;
  const hadTestFiles = [...project.files].some((path) => side.roleOf(path) === "test");
  // With no original test to run, a runner would only fail for finding none.
  if (hasSwap && !results.some((test) => !edits.isFreed(test) && (isTest(test) || hadTestFiles))) return undefined;
  const isLate = (test: TestResult): boolean => (isTest(test) && test.isInline) || edits.isNewFile(test.file);
  const expectation: Expectation = {
    results,
    files: "same",
    noWorse: claim.config.noWorse,
    isSource: (path) => !path.startsWith("../") && !inDependencyFolder(path) && !side.roleOf(path),
    // A test that is not original may be in this run all the same, without the new files that it needs.
    isDeferred: (test, isNew) => hasSwap && (edits.isFreed(test) || (isNew && isLate(test))),
  };
  const attempt = async (): Promise<Comparison> => {
    const found = await run(claim, { form: hasSwap ? "original" : undefined });
    // Only in an original test does the text show that the source was meant to keep it running.
    return compare({ ...found, results: found.results.map((test) => withSkipper(test, project)) }, expectation);
  };
  const isForeseen = ({ kind, test }: Problem): boolean =>
    test !== undefined &&
    (kind !== "failed" || edits.editsTo(test).length > 0) &&
    declarations.reasonFor(test, true) !== undefined;
  return asAtStart(claim, changes.toSwap, () =>
    allowingFlakes(attempt, ({ status }) => status === "passed", isForeseen),
  );
}

/** What is wrong with the original run and is no test's to answer for, so that no declaration could cover it. */
function unexplainedIn({ start }: Claim, { run, problems }: Comparison): Problem[] {
  if (run.results.every(isRunWide)) return run.exitCode && filesNamed(run, start.project.files).length ? [] : problems;
  return problems.filter(({ kind }) => kind === "exit code" && !COVERAGE_SHORTFALL.test(run.output));
}

function needsStartingSource({ config, start, declarations }: Claim, olds: OldTest[], sides: Sides): boolean {
  const failing = olds.filter((old) => ["fails", "did not run"].includes(old.original) && !old.mayFail && !old.isFreed);
  // One that is not declared refuses the claim, whatever that run would show.
  if (!sides.toRevert.length || failing.some(({ test }) => declarations.reasonFor(test, true) === undefined))
    return false;
  if (sides.tests.length) return Boolean(config.prove) || failing.some(({ atStart }) => atStart?.status === "passed");
  // With the same tests it would repeat the opening run, which says nothing of those that did not load.
  const isShown = olds.some(({ atStart, original }) => atStart?.status === "failed" && original === "passes");
  return Boolean(config.prove) && !isShown && !start.results.every(isTest);
}

/** A test whose snapshot is not written yet fails on any source, so that failure shows nothing. */
async function requireNoNewSnapshot({ start: { snapshots, side, project, written }, changes }: Claim): Promise<void> {
  const since = await snapshots.changes(changes.tree, (await snapshots.capture()).tree);
  const holdsSnapshot = (path: string): boolean =>
    path.endsWith(".snap") || project.read(path).includes("InlineSnapshot");
  const gained = since.find(({ path }) => side.roleOf(path) && !written.includes(path) && holdsSnapshot(path));
  if (gained)
    throw new Error(
      `The last run wrote a new snapshot to ${gained.path}, which the run on the starting source lacked. Check it, and run the tests again.`,
    );
}

/** The agent's settings may lower a threshold of coverage, or keep a new test that fails from running. */
async function underOriginalSettings(
  claim: Claim,
  original: Run,
  last: Run,
  job: () => Promise<Comparison>,
): Promise<Verdict | undefined> {
  const { start, changes } = claim;
  const having = (role: string): string[] => changes.toSwap.filter((path) => start.side.roleOf(path) === role);
  const setup = having("setup");
  if (!setup.length) return undefined;
  const lacksCoverage = original.exitCode !== 0 && COVERAGE_SHORTFALL.test(original.output);
  let isCalledFor = lacksCoverage;
  for (const path of having("test"))
    isCalledFor ||= hasUnrunTitle(await textAtStart(start, path), start.project.read(path), last.results);
  if (!isCalledFor) return undefined;

  const unfiltered = await asAtStart(claim, setup, job);
  const { earlier } = pair(last.results, unfiltered.run.results, "same");
  const isHidden = ({ kind, test, before }: Problem): boolean =>
    kind === "failed" && !before && (earlier.get(test)?.status ?? "skipped") === "skipped";
  const problems = unfiltered.problems.filter((problem) => (lacksCoverage && !isGone(problem)) || isHidden(problem));
  return problems.length ? refusedWith(claim, setup, { ...unfiltered, problems }) : undefined;
}

function refusedWith({ start, notes }: Claim, swapped: string[], comparison: Comparison): Verdict {
  const setup = swapped.filter((path) => start.side.roleOf(path) === "setup");
  const asAtStart = (setup.length ? setup : swapped).map((path) => posix.relative(`/${start.project.cwd}`, `/${path}`));
  return { ...comparison, asAtStart, notes };
}
