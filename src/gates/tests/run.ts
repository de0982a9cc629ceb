// The runs of a claim, in their order. rules.ts says what they are for.

import { posix } from "node:path";
import { type Fate, fatesIn, filesNamed, isRunWide } from "../../suites/cut-short.ts";
import { execute, type Suite } from "../../suites/execute.ts";
import { hasUnrunTitle, holdersAmong } from "../../suites/holders.ts";
import { pair } from "../../suites/pairing.ts";
import { inDependencyFolder } from "../../suites/project.ts";
import { isTest, type Run, type TestResult } from "../../suites/results.ts";
import { withSkipper } from "../../suites/skips.ts";
import { describeConflict, withOverlay } from "../../workspace/overlay.ts";
import type { GateOutcome, GateState, Trial } from "../gate.ts";
import { listChanged } from "./approval.ts";
import { bySide, type Changes, changesSince } from "./changes.ts";
import { allowingFlakes, type Comparison, compare, coveredBy, type Expectation, type Problem } from "./compare.ts";
import { type Declarations, declarationsOf } from "./declarations.ts";
import { type Edits, editsOf } from "./edits.ts";
import { changedTestsOf, oldTestsOf, problemsOf } from "./old-tests.ts";
import { basisOf, headlineOf, outcomeOf, type Verdict, whyNotShown } from "./outcome.ts";
import { howShown, needsDeclaration, type OldTest } from "./rules.ts";
import { openStart, type Start, textAtStart, withTestFiles } from "./start.ts";
import type { Baseline, Proof, Terms } from "./stored.ts";

export { openingRun } from "./opening.ts";

type State = GateState<Terms, Proof, Baseline>;

const COVERAGE_SHORTFALL = /coverage.*(threshold|not (meet|met|reached)|fail.under)|threshold.*not met/i;

/** An old test that is missing or skipped is judged as a changed test. */
const isGone = ({ kind, before }: Problem): boolean => kind === "missing" || (kind === "skipped" && Boolean(before));

class Claim {
  readonly #state: State;
  readonly #terms: Terms;
  readonly #trial: Trial<Proof>;
  readonly #start: Start;
  readonly #changes: Changes;
  readonly #edits: Edits;
  readonly #declarations: Declarations;
  readonly #notes: string[] = [];

  constructor(state: State, trial: Trial<Proof>, start: Start, changes: Changes, edits: Edits) {
    [this.#state, this.#terms, this.#trial] = [state, state.terms, trial];
    [this.#start, this.#changes, this.#edits] = [start, changes, edits];
    this.#declarations = declarationsOf(trial.declared, edits, start.project);
  }

  static async on(start: Start, state: State, trial: Trial<Proof>): Promise<Claim> {
    const changes = await changesSince(start, trial.ownFiles, trial.signal);
    return new Claim(state, trial, start, changes, await editsOf(start, changes));
  }

  async judge(): Promise<Verdict> {
    const [start, edits, { toSwap }] = [this.#start, this.#edits, this.#changes];
    const original = await this.#runOriginals();
    const again = original && (await this.#withLateTests(original.run));
    if (again) return again.judge();
    const unexplained = original && toSwap.length ? this.#unexplainedIn(original) : [];
    if (original && unexplained.length) return this.#refusedWith(toSwap, { ...original, problems: unexplained });

    const olds = oldTestsOf(start, edits, this.#terms.noWorse, original);
    const sides = bySide(start, this.#changes, this.#terms.command, original?.run.results ?? []);
    const isWanted = sides.toRevert.length > 0 && this.#needsStartingSource(olds, sides.tests);
    const before = isWanted ? await this.#runStartingSource(sides.toRevert) : undefined;

    const expected = olds.filter(({ test, mayFail }) => isTest(test) || mayFail).map(({ test }) => test);
    const steady = new Set(olds.filter(({ atStart }) => atStart?.status === "passed").map(({ test }) => test));
    const expectation: Expectation = { results: expected, files: "edited", noWorse: this.#terms.noWorse };
    const runAsLeft = (form?: Suite["form"]): Promise<Comparison> =>
      allowingFlakes(
        async () => compare(await this.#execute(form), expectation),
        (test) => steady.has(test),
        isGone,
      );
    const last =
      original && !toSwap.length && !before
        ? compare(original.run, expectation)
        : await runAsLeft(toSwap.length ? "edited" : undefined);
    // It waits for the last run, which rebuilds what the run on the starting source has left.
    if (before instanceof Error) throw before;
    const late = await this.#withLateTests(last.run);
    if (late) return late.judge();
    const faults = last.problems.filter((problem) => !isGone(problem));
    const hidden = faults.length ? undefined : await this.#underOriginalSettings(original, last, runAsLeft);
    if (hidden) return hidden;

    const oldBy = new Map(olds.map((old) => [old.test, old]));
    const oldOf = (test: TestResult): OldTest | undefined => oldBy.get(last.earlier.get(test) as TestResult);
    const isNew = (test: TestResult): boolean => !oldOf(test)?.atStart || oldOf(test)?.original === "fails";
    const passed = last.run.results.filter(({ status }) => status === "passed");
    const without = before
      ? fatesIn(before, last.run.results.filter(isTest), this.#mayNotLoad(), isNew)
      : (): Fate => "did not run";
    if (before && !faults.length) await this.#requireSameSnapshots();

    // Beside a failure, a test that is missing may only have been kept from running.
    const changed = changedTestsOf(olds, last, edits, this.#declarations, without).filter(
      ({ now, old }) => now || old.original === "fails" || !faults.length,
    );
    const flaky = [...(original?.flaky ?? []), ...last.flaky];
    const shownBy = passed.flatMap((test) => {
      const edited = edits.editsTo(test);
      const form = !edited.length ? "none" : edited.some(start.side.isFreed) ? "kept" : "undone";
      const isFlaky = flaky.some(({ file, name }) => file === test.file && name === test.name);
      const how = sides.source.length > 0 && !isFlaky && howShown(test, oldOf(test), form, without(test));
      return how ? [{ test, without: how }] : [];
    });
    const wasBroken = coveredBy(start.results.filter((test) => !isTest(test)));
    const isFixed = (test: TestResult, old = oldOf(test)): boolean =>
      old?.original !== "fails" &&
      (old?.atStart ? old.atStart.status === "failed" : Boolean(old) && !test.isInline && wasBroken(test));
    const added = passed.filter((test) => !oldOf(test)?.atStart && !isFixed(test));
    const undeclared = changed.filter(({ old, kind, reason }) => needsDeclaration(old, kind) && reason === undefined);
    const isSound = !faults.length && !undeclared.length;
    return {
      ...last,
      problems: faults.length
        ? last.problems.filter((problem) => !isGone(problem) || !edits.isFreed(problem.test as TestResult))
        : [],
      undeclared: problemsOf(undeclared, original),
      editedFiles: [...new Set(undeclared.slice(0, 100).flatMap(({ old }) => edits.filesBehind(old.test)))],
      flaky,
      fixed: passed.filter((test) => isFixed(test)),
      added,
      ...(await listChanged(changed, this.#state, start, this.#changes, edits)),
      shownBy,
      notShown:
        this.#terms.prove && isSound && !shownBy.length ? whyNotShown(sides, added, without, before) : undefined,
      touched: sides.source.length ? "source" : sides.tests.length ? "tests" : "nothing",
      notes: this.#notes,
    };
  }

  /** Why one run of the files as they are is worse than the opening run, if it is. */
  async worsening(): Promise<string | undefined> {
    const { results, exitCode } = this.#start;
    const now = compare(await this.#execute("edited"), { results, files: "edited", noWorse: true });
    const olds = results.filter(isTest).map(
      (test): OldTest => ({
        test,
        atStart: test,
        original: "passes",
        mayFail: false,
        isFreed: this.#edits.isFreed(test),
      }),
    );
    const changed = changedTestsOf(olds, now, this.#edits, this.#declarations, () => "did not run");
    const lost = new Set(changed.filter(({ old, kind }) => needsDeclaration(old, kind)).map(({ old }) => old.test));
    const atStart = compare(
      { ...now.run, results, exitCode: exitCode ?? 0 },
      { results, files: "same", noWorse: true },
    );
    const wasBroken = coveredBy(results.filter((test) => !isTest(test)));
    const problems = now.problems.filter((problem) => {
      if (!problem.test) return !atStart.problems.some(({ kind }) => kind === problem.kind);
      return isGone(problem) ? lost.has(problem.before as TestResult) : problem.before || !wasBroken(problem.test);
    });
    return problems.length ? `tests: ${headlineOf(problems, now.run)}` : undefined;
  }

  #execute(form?: Suite["form"]): Promise<Run> {
    const { command, report } = this.#terms;
    return execute(
      { command, report: this.#start.readsReport ? report : undefined, form },
      this.#start.project,
      this.#trial,
    );
  }

  async #runOriginals(): Promise<Comparison | undefined> {
    const [{ results, side, project }, { toSwap }, edits] = [this.#start, this.#changes, this.#edits];
    const hadTestFiles = [...project.files].some((path) => side.roleOf(path) === "test");
    // With no original test to run, a runner would only fail for finding none.
    if (toSwap.length && !results.some((test) => !edits.isFreed(test) && (isTest(test) || hadTestFiles)))
      return undefined;
    const expectation: Expectation = {
      results,
      files: "same",
      noWorse: this.#terms.noWorse,
      isSource: (path) => !path.startsWith("../") && !inDependencyFolder(path) && !side.roleOf(path),
      // A test that is not original may be in this run all the same, without the new files that it needs.
      isDeferred: (test, isNew) =>
        toSwap.length > 0 &&
        (edits.isFreed(test) || (isNew && ((isTest(test) && test.isInline) || edits.isNewFile(test.file)))),
    };
    const attempt = async (): Promise<Comparison> => {
      const run = await this.#execute(toSwap.length ? "original" : undefined);
      // Only in an original test does the text show that the source was meant to keep it running.
      return compare({ ...run, results: run.results.map((test) => withSkipper(test, project)) }, expectation);
    };
    const isForeseen = (problem: Problem, test = problem.test): boolean =>
      test !== undefined &&
      (isGone(problem) || edits.editsTo(test).length > 0) &&
      this.#declarations.reasonFor(test, true) !== undefined;
    return this.#asAtStart(toSwap, () => allowingFlakes(attempt, ({ status }) => status === "passed", isForeseen));
  }

  /** What is wrong with the original run and is no test's to answer for, so that no declaration could cover it. */
  #unexplainedIn({ run, problems }: Comparison): Problem[] {
    const isSilent = run.results.every(isRunWide);
    if (isSilent && filesNamed(run, this.#start.project.files).length && run.exitCode !== 0) return [];
    if (isSilent) return problems;
    return problems.filter(({ kind }) => kind === "exit code" && !COVERAGE_SHORTFALL.test(run.output));
  }

  #needsStartingSource(olds: OldTest[], changedTestFiles: string[]): boolean {
    const failing = olds.filter(
      ({ original, mayFail, isFreed }) => /fails|did not/.test(original) && !mayFail && !isFreed,
    );
    if (failing.some(({ test }) => this.#declarations.reasonFor(test, true) === undefined)) return false;
    if (failing.some(({ atStart }) => atStart?.status === "passed") && changedTestFiles.length) return true;
    if (!this.#terms.prove) return false;
    const isShown = olds.some(({ atStart, original }) => atStart?.status === "failed" && original === "passes");
    return changedTestFiles.length > 0 || (!isShown && !this.#start.results.every(isTest));
  }

  #runStartingSource(paths: string[]): Promise<Run | Error> {
    return this.#asAtStart(paths, () =>
      this.#execute().catch((error: Error) => new Error(`On the starting source: ${error.message}`)),
    );
  }

  /** The starting source loaded at the start, unless the opening run says otherwise. */
  #mayNotLoad(): string[] {
    const { results, wholeSide, project } = this.#start;
    const isOfTests = (path: string): boolean =>
      !inDependencyFolder(path) && (Boolean(wholeSide.roleOf(path)) || !results.every(isTest));
    return [...new Set([...this.#changes.files.keys(), ...project.files])].filter(isOfTests);
  }

  /** A test whose snapshot is not written yet fails on any source, so that failure shows nothing. */
  async #requireSameSnapshots(): Promise<void> {
    const { snapshots, side } = this.#start;
    const written = await snapshots.changes(this.#changes.tree, (await snapshots.capture()).tree);
    const gained = written.find(
      ({ path, status }) =>
        status !== "deleted" &&
        side.roleOf(path) &&
        /snap/i.test(path + this.#start.project.read(path)) &&
        !this.#start.written.includes(path) &&
        (path.endsWith(".snap") || this.#changes.toSwap.includes(path)),
    );
    if (gained)
      throw new Error(
        `The last run wrote a new snapshot to ${gained.path}, which the run on the starting source lacked. Check it, and run the tests again.`,
      );
  }

  /** The agent's settings may lower a threshold of coverage, or keep a new test that fails from running. */
  async #underOriginalSettings(
    original: Comparison | undefined,
    last: Comparison,
    run: () => Promise<Comparison>,
  ): Promise<Verdict | undefined> {
    const { side, project } = this.#start;
    const having = (role: string): string[] => this.#changes.toSwap.filter((path) => side.roleOf(path) === role);
    if (!original || !having("setup").length) return undefined;
    const lacksCoverage = original.run.exitCode !== 0 && COVERAGE_SHORTFALL.test(original.run.output);
    let isCalledFor = lacksCoverage;
    for (const path of having("test"))
      isCalledFor ||= hasUnrunTitle(await textAtStart(this.#start, path), project.read(path), last.run.results);
    if (!isCalledFor) return undefined;

    const unfiltered = await this.#asAtStart(having("setup"), run);
    const { earlier } = pair(last.run.results, unfiltered.run.results, "same");
    const isHidden = ({ kind, test, before }: Problem): boolean =>
      kind === "failed" && !before && (earlier.get(test)?.status ?? "skipped") === "skipped";
    const problems = unfiltered.problems.filter((problem) => (lacksCoverage && !isGone(problem)) || isHidden(problem));
    return problems.length ? this.#refusedWith(having("setup"), { ...unfiltered, problems }) : undefined;
  }

  /** An edited file passes for source if the opening run did not reach its tests. The claim is then judged afresh. */
  async #withLateTests({ results }: Run): Promise<Claim | undefined> {
    const { side, facts } = this.#start;
    const held = Map.groupBy(
      results.filter(({ isInline }) => !isInline),
      ({ file }) => file,
    );
    const late: string[] = [];
    for (const path of this.#changes.edited.filter(
      (path) => held.has(path) && !side.roleOf(path) && !side.isFreed(path),
    )) {
      const text = await textAtStart(this.#start, path);
      const holdersOf = holdersAmong([path], () => text);
      if (!facts.tests.includes(path) && held.get(path)?.some((test) => holdersOf(test).length)) late.push(path);
    }
    return late.length ? Claim.on(withTestFiles(this.#start, late, this.#terms), this.#state, this.#trial) : undefined;
  }

  async #asAtStart<Result>(paths: string[], run: () => Promise<Result>): Promise<Result> {
    if (!paths.length) return run();
    const { snapshots, tree, entries, written, writtenAs = {} } = this.#start;
    // A command that formats or generates files then finds nothing to do in them.
    const settled = Object.entries(writtenAs).filter(([path]) => entries.has(path));
    const contents = { ...Object.fromEntries(settled), ...this.#changes.blends };
    const { result, conflict } = await withOverlay(
      snapshots,
      { present: this.#changes.tree, target: tree, paths, contents },
      run,
    );
    if (!conflict) return result;
    if (conflict.hasHeadMoved || conflict.paths.some((path) => entries.has(path) && !written.includes(path)))
      throw new Error(`${describeConflict(conflict)} That run proves nothing, so run the tests again.`);
    this.#notes.push(describeConflict(conflict));
    return result;
  }

  #refusedWith(swapped: string[], comparison: Comparison): Verdict {
    const { side, project } = this.#start;
    const setup = swapped.filter((path) => side.roleOf(path) === "setup");
    return {
      ...comparison,
      asAtStart: (setup.length ? setup : swapped).map((path) => posix.relative(`/${project.cwd}`, `/${path}`)),
      notes: this.#notes,
    };
  }
}

export async function runTests(state: State, trial: Trial<Proof>): Promise<GateOutcome<Proof>> {
  const { reusablePass } = trial;
  if (reusablePass?.proof?.basis === basisOf(state, trial, reusablePass?.proof?.changed?.total)) return reusablePass;
  const claim = await Claim.on(await openStart(state, trial), state, trial);
  return outcomeOf(await claim.judge(), "Tests", state, trial);
}

export async function whyWorse(state: State, trial: Trial<Proof>): Promise<string | undefined> {
  return (await Claim.on(await openStart(state, trial), state, trial)).worsening();
}
