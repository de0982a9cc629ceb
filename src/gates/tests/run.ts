// A run of the gate. If the test side is unchanged the tests run once. Otherwise they run as they were at the start,
// and then as the agent left them.
import { extname, posix } from "node:path";
import { execute, type Suite } from "../../suites/execute.ts";
import { inDependencyFolder } from "../../suites/project.ts";
import { isTest, type TestResult } from "../../suites/results.ts";
import { TestSide } from "../../suites/side.ts";
import { withSkipper } from "../../suites/skips.ts";
import type { GateOutcome, GateState, Trial } from "../gate.ts";
import { type Changes, changesSince } from "./changes.ts";
import { allowingFlakes } from "./flaky.ts";
import { freedTests, freeingLine } from "./freeing.ts";
import { editedInlineTests } from "./inline.ts";
import { lateTestFiles } from "./late-tests.ts";
import { readyFiles } from "./opening.ts";
import { Rework } from "./rework.ts";
import { type Comparison, compare, hiddenFailures, type Rules } from "./rules.ts";
import { openStart, type Start } from "./start.ts";
import type { Baseline, Proof, Terms } from "./stored.ts";
import { describeConflict, withOriginals } from "./swap.ts";
import { type Finding, leadOfOriginals, outcomeOf } from "./wording.ts";

export { openingRun } from "./opening.ts";

const COVERAGE_SHORTFALL = /coverage.*(threshold|not (meet|met|reached)|fail.under)|threshold.*not met/i;

interface RunOptions extends Partial<Pick<Rules, "isDeferred" | "isReplaced">>, Pick<Suite, "form"> {
  failedAtStart?: Set<TestResult>;
}

const never = (): boolean => false;

class Verification {
  readonly #terms: Terms;
  readonly #trial: Trial<Proof>;
  readonly #start: Start;
  readonly #changes: Changes;
  readonly #isFreed: Rules["isFreed"];
  /** What the model is told besides the results. */
  readonly notes: (string | undefined)[] = [];
  /** The results of the latest run. */
  latest: TestResult[] = [];

  constructor(terms: Terms, trial: Trial<Proof>, start: Start, changes: Changes, isFreed: Rules["isFreed"]) {
    this.#terms = terms;
    this.#trial = trial;
    this.#start = start;
    this.#changes = changes;
    this.#isFreed = isFreed;
  }

  async decide(): Promise<GateOutcome<Proof>> {
    const { results, side, project } = this.#start;
    const { toSwap } = this.#changes;
    if (!toSwap.length) return this.#rule(await this.#run(results, "same"), "Tests");

    const hadTestFiles = [...project.files].some((path) => side.roleOf(path) === "test");
    const isHeld = (result: TestResult): boolean => !this.#isFreed(result) && (isTest(result) || hadTestFiles);
    // With no original test to run, a runner would only fail for finding none.
    if (!results.some(isHeld))
      return this.#rule(await this.#run(results.filter(isTest), "edited", { form: "edited" }), "Tests");

    const isDeferred = this.#deferral();
    const original = await this.#withOriginals(toSwap, () =>
      this.#run(results, "same", { isDeferred, form: "original" }),
    );
    const lacksCoverage =
      original.problems.length === 1 &&
      original.problems[0]?.kind === "exit code" &&
      COVERAGE_SHORTFALL.test(original.run.output);
    if (original.problems.length && !lacksCoverage) return this.#refuse(original, toSwap);

    const expected = [...original.judged, ...results.filter((test) => isTest(test) && this.#isFreed(test))];
    const failedAtStart = new Set([...original.fixed, ...original.added]);
    const rework = await Rework.of(
      this.#start,
      toSwap.filter((path) => side.roleOf(path) === "test"),
    );
    const isReplaced = (test: TestResult): boolean => rework.replaces(test);
    const runEdited = (form?: Suite["form"]): Promise<Finding> =>
      this.#run(expected, "edited", { failedAtStart, isReplaced, form });
    // New code may need the new tests to reach a threshold of coverage, but the threshold must be that of the start.
    const setup = toSwap.filter((path) => side.roleOf(path) === "setup");
    if (lacksCoverage && setup.length) {
      const covered = await this.#withOriginals(setup, runEdited);
      if (covered.problems.length) return this.#refuse(covered, setup);
    }

    const edited = await runEdited("edited");
    // The agent's settings may keep a new test that fails from running.
    if (!edited.problems.length && setup.length && rework.hasTestBesides(edited.run.results)) {
      const unfiltered = await this.#withOriginals(setup, runEdited);
      const problems = hiddenFailures(unfiltered, edited.run);
      if (problems.length) return this.#refuse({ ...unfiltered, problems }, setup);
    }
    const both = (list: "fixed" | "added" | "flaky"): TestResult[] => [...original[list], ...edited[list]];
    const finding = { ...edited, fixed: both("fixed"), added: both("added"), flaky: both("flaky") };
    return this.#rule(
      finding,
      edited.problems.length
        ? "The original tests pass. As you left them"
        : "Tests, in their original form and as you left them",
    );
  }

  /** A test that is not original may be in the first run all the same, without the new files that it needs. */
  #deferral(): Rules["isDeferred"] {
    const { entries, results } = this.#start;
    const known = new Set(results.map(({ file }) => file));
    // By name and not by path, because a build leaves a copy of a new test in a folder that git ignores.
    const added = new Set(this.#changes.added.map((path) => posix.parse(path).name));
    const isInNewFile = ({ file }: TestResult): boolean =>
      !entries.has(file) && !known.has(file) && extname(file) !== "" && added.has(posix.parse(file).name);
    return (test, isNew) => this.#isFreed(test) || (isNew && ((isTest(test) && test.isInline) || isInNewFile(test)));
  }

  #run(
    expected: TestResult[],
    files: Rules["files"],
    { isDeferred = never, isReplaced = never, failedAtStart, form }: RunOptions = {},
  ): Promise<Finding> {
    const { side, project, readsReport } = this.#start;
    const { command, report, noWorse } = this.#terms;
    const isSource = (path: string): boolean =>
      !path.startsWith("../") && !inDependencyFolder(path) && !side.roleOf(path);
    const rules: Rules = { files, noWorse, isFreed: this.#isFreed, isSource, isDeferred, isReplaced };
    const suite = { command, report: readsReport ? report : undefined, form };
    const attempt = async (): Promise<Comparison> => {
      const run = await execute(suite, project, this.#trial);
      // Only in an original test does the text show that the source was meant to keep it running.
      this.latest = files === "same" ? run.results.map((test) => withSkipper(test, project)) : run.results;
      return compare(expected, { ...run, results: this.latest }, rules);
    };
    return allowingFlakes(attempt, (before) => before.status === "passed" && !failedAtStart?.has(before));
  }

  async #withOriginals(paths: string[], run: () => Promise<Finding>): Promise<Finding> {
    const { snapshots, tree, entries, written } = this.#start;
    const { result, conflict } = await withOriginals(
      snapshots,
      { agent: this.#changes.tree, start: tree, paths, blends: this.#changes.blends },
      run,
    );
    if (!conflict) return result;
    const isOriginal = (path: string): boolean => entries.has(path) && !written.includes(path);
    if (conflict.paths.some(isOriginal))
      throw new Error(`${describeConflict(conflict)} That run proves nothing, so run the tests again.`);
    this.notes.push(describeConflict(conflict));
    return result;
  }

  #refuse(finding: Finding, swapped: string[]): Promise<GateOutcome<Proof>> {
    const putBack = swapped.filter((path) => this.#start.entries.has(path));
    const setAside = swapped.filter((path) => !this.#start.entries.has(path));
    return this.#rule({ ...finding, putBack }, leadOfOriginals(putBack, setAside), swapped);
  }

  /** `swapped` are the files that were as at the start in this run. */
  async #rule(found: Finding, lead: string, swapped: string[] = []): Promise<GateOutcome<Proof>> {
    const rewritten = await editedInlineTests(this.#start, this.#changes);
    const finding = {
      ...found,
      problems: [...rewritten, ...found.problems],
      fixed: found.fixed.filter((test) => !rewritten.some(({ before }) => before?.name === test.name)),
    };
    const old = finding.problems.filter(({ kind, before }) => swapped.length > 0 || (kind !== "failed" && before));
    const { entries, side, results } = this.#start;
    const testFiles = new Set(results.map(({ file }) => file));
    const others = swapped.filter((path) => (entries.has(path) ? !testFiles.has(path) : side.roleOf(path) === "setup"));
    // When nothing ran at all, no file is to blame.
    const hasRun = swapped.length > 0 || !finding.problems.some(({ kind }) => kind === "no tests");
    const line = old.length && hasRun ? await freeingLine(old, this.#start, this.#changes.edited, others) : undefined;
    const advice =
      line &&
      `If the objective really needs these tests to change, only the user can allow it: set the status "blocked", and ask them to type: ${line}`;
    return outcomeOf(finding, lead, [...this.notes, advice]);
  }
}

export async function runTests(
  { terms, baseline }: GateState<Terms, Proof, Baseline>,
  trial: Trial<Proof>,
): Promise<GateOutcome<Proof>> {
  const { snapshots, recovery } = await readyFiles(trial);
  if (trial.reusablePass && !recovery) return trial.reusablePass;
  if (!baseline) throw new Error("The tests have no baseline. The user can take one with /goal --tests.");
  let start = await openStart(baseline, terms, snapshots, trial.cwd);
  // A pass does not stand if it shows that more files belong to the tests.
  while (true) {
    const changes = await changesSince(start, trial.ownFiles, trial.signal);
    const verification = new Verification(terms, trial, start, changes, await freedTests(start));
    verification.notes.push(recovery);
    const outcome = await verification.decide();
    const late = outcome.refusal ? [] : await lateTestFiles(verification.latest, start, changes);
    if (late.every((path) => start.facts.tests.includes(path))) return outcome;
    const facts = { ...start.facts, tests: [...start.facts.tests, ...late] };
    start = { ...start, facts, side: new TestSide(start.project, facts, terms.files) };
  }
}
