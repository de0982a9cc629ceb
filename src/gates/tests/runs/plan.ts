// Which runs a claim needs, and what is expected of each. Everything here is pure. judge.ts has their order.
import type { Expectation, Problem } from "../../../testing/compare/compare.ts";
import type { RerunPolicy } from "../../../testing/compare/flaky.ts";
import { isInDependencyFolder } from "../../../testing/project.ts";
import { groupEntries, isTest, type ReportEntry, type TestRun } from "../../../testing/results.ts";
import { isProse } from "../changes/change-kind.ts";
import type { SortedChanges } from "../changes/changes.ts";
import { listSwapped, type TestsClaim } from "../claim.ts";
import { type ExistingTest, isOriginalUnbroken, passedAtBaseline } from "../verdict/existing-tests.ts";
import { isGone } from "../verdict/rules.ts";
import type { Scenario } from "./scenario.ts";

export interface PlannedRun {
  scenario: Scenario;
  expectation: Expectation;
  rerunPolicy: RerunPolicy;
}

/** The old source may hang where the change has fixed just that. It gets this many times the longest run so far. */
const TIMEOUT_FACTOR = 10;
const MIN_TIMEOUT_SECONDS = 60;

const COVERAGE_SHORTFALL = /coverage.*(threshold|not (meet|met|reached)|fail.under)|threshold.*not met/i;

export const lacksCoverage = (run: TestRun): boolean => run.exitCode !== 0 && COVERAGE_SHORTFALL.test(run.output);

/** The agent's files, with `paths` as they were at the baseline. */
function revertPaths({ baseline, changes }: TestsClaim, paths: string[]): Scenario["tree"] {
  if (paths.length === 0) return undefined;
  // A file that the command formats or generates gets the contents that it left, so it finds nothing to do there.
  const rewritten = Object.entries(baseline.writtenAs).filter(([path]) => baseline.files.has(path));
  return { target: baseline.tree, paths, contents: { ...Object.fromEntries(rewritten), ...changes.partialSwaps } };
}

function hasOldTestsToRun({ baseline, edits }: TestsClaim): boolean {
  const { results, project, classifier } = baseline;
  if (results.tests.some((test) => !edits.isExcluded(test))) return true;
  const hadTestFiles = [...project.files].some((path) => classifier.classify(path) === "test");
  return hadTestFiles && results.suiteErrors.some((error) => !edits.isExcluded(error));
}

/** The baseline's test files and test config, on the agent's source. */
export function planOldTestsRun(claim: TestsClaim): PlannedRun | undefined {
  const { config, baseline, changes, edits, declarations } = claim;
  const tree = revertPaths(claim, changes.toSwap);
  // With no old test to run, a runner would only fail for finding none.
  if (tree && !hasOldTestsToRun(claim)) return undefined;

  function isDeferred(entry: ReportEntry, isNew: boolean): boolean {
    if (!tree) return false;
    if (edits.isExcluded(entry)) return true;
    // A new test that no swap removes is in this run all the same, but without the new files that it may need.
    return isNew && ((isTest(entry) && entry.isInline === true) || edits.isNewFile(entry.file));
  }
  function isDeclared({ kind, test }: Problem): boolean {
    // A failure in a test that no edit affects may be a flake, even if the test is declared.
    if (!test || (kind === "failed" && edits.listEditsAffecting(test).length === 0)) return false;
    return declarations.findReason(test, true) !== undefined;
  }
  return {
    // Only in an old test does a condition for skipping show that the source was meant to keep it running.
    scenario: {
      tree,
      testVersion: tree ? "original" : undefined,
      tracesSkips: true,
      variant: tree ? "with the tests as they were at the start" : undefined,
    },
    expectation: {
      expected: baseline.results,
      testFiles: "same",
      noWorse: config.noWorse,
      isSource: (path) => !path.startsWith("../") && !isInDependencyFolder(path) && !baseline.classifier.classify(path),
      isDeferred,
    },
    rerunPolicy: { isKnownToPass: ({ status }) => status === "passed", isForeseen: isDeclared },
  };
}

function needsOldSourceRun(claim: TestsClaim, existingTests: ExistingTest[], sorted: SortedChanges): boolean {
  const { config, baseline, declarations } = claim;
  if (sorted.toRevert.length === 0) return false;
  const broken = existingTests.filter((test) => !isOriginalUnbroken(test) && !test.mayFail && !test.isExcluded);
  // A broken test that is not declared refuses the claim, whatever this run would show.
  if (broken.some(({ expected }) => declarations.findReason(expected, true) === undefined)) return false;
  // The run shows the change, and tells a rewritten test from a weakened one.
  if (sorted.tests.length > 0) return config.prove === true || broken.some(passedAtBaseline);

  // With the same tests, it would repeat the baseline run. That is of use only if the baseline had tests that did not load.
  const isShownAlready = existingTests.some(
    (test) => test.atBaseline?.status === "failed" && test.original === "passes",
  );
  return config.prove === true && !isShownAlready && baseline.results.suiteErrors.length > 0;
}

/** `goalpost verify` names the tests that show a change, even if it does not demand one. */
function isWorthReporting({ declared }: TestsClaim, sorted: SortedChanges): boolean {
  return declared === "all" && sorted.tests.length > 0 && !sorted.toRevert.every(isProse);
}

export interface OldSourceRun {
  scenario: Scenario & { timeoutSeconds: number };
  /** The verdict does not depend on the run, so a run that proves nothing is only left out. */
  isOptional: boolean;
}

/** The agent's tests, on the baseline's source. `durations` are the seconds that the runs so far have taken. */
export function planOldSourceRun(
  claim: TestsClaim,
  existingTests: ExistingTest[],
  sorted: SortedChanges,
  durations: number[],
): OldSourceRun | undefined {
  const isOptional = !needsOldSourceRun(claim, existingTests, sorted);
  if (isOptional && !isWorthReporting(claim, sorted)) return undefined;
  const timeoutSeconds = Math.ceil(Math.max(MIN_TIMEOUT_SECONDS, TIMEOUT_FACTOR * Math.max(0, ...durations)));
  const scenario = {
    tree: revertPaths(claim, sorted.toRevert),
    timeoutSeconds,
    widerCommand: claim.widerCommand,
    variant: "with the source as it was at the start",
  };
  return { scenario, isOptional };
}

/** The files as the agent left them. */
export function planFinalRun({ config, changes, widerCommand }: TestsClaim, existingTests: ExistingTest[]): PlannedRun {
  const stillExpected = existingTests.filter(({ expected, mayFail }) => isTest(expected) || mayFail);
  const knownToPass = new Set(existingTests.filter(passedAtBaseline).map(({ expected }) => expected));
  return {
    scenario: { testVersion: changes.toSwap.length > 0 ? "edited" : undefined, widerCommand },
    expectation: {
      expected: groupEntries(stillExpected.map(({ expected }) => expected)),
      testFiles: "edited",
      noWorse: config.noWorse,
    },
    rerunPolicy: { isKnownToPass: (test) => knownToPass.has(test), isForeseen: isGone },
  };
}

/**
 * The agent's tests and source, under the baseline's test config. It is needed if the agent's config may have lowered
 * a threshold of coverage, or may keep a new test that fails from running.
 */
export function planOldConfigRun(
  claim: TestsClaim,
  finalPlan: PlannedRun,
  oldTestsRun: TestRun,
  mayHideTest: boolean,
): PlannedRun | undefined {
  const tree = revertPaths(claim, listSwapped(claim, "config"));
  if (!tree || !(lacksCoverage(oldTestsRun) || mayHideTest)) return undefined;
  return { ...finalPlan, scenario: { tree, variant: "with the test config as it was at the start" } };
}
