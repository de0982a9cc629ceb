// The tests that the project had before the work, and how their original versions do on the agent's source.
// Everything here is pure.
import type { Comparison } from "../../../testing/compare/compare.ts";
import {
  collectLocations,
  isRunWide,
  isTest,
  listEntries,
  type ReportEntry,
  type TestResult,
} from "../../../testing/results.ts";
import { parentFolder } from "../../../util/paths.ts";
import type { TestsClaim } from "../claim.ts";

/** A test that is `blockedByOtherFile` did not run only because another file did not compile, or crashed. */
export type OriginalOutcome = "passes" | "fails" | "did not run" | "blockedByOtherFile";

export interface ExistingTest {
  /** What the final run is expected to report. A suite error stands for the tests of a file that has never loaded. */
  expected: ReportEntry;
  /** Undefined if the baseline run did not reach it. */
  atBaseline: ReportEntry | undefined;
  /** How its original version did on the agent's source. */
  original: OriginalOutcome;
  /** It failed at the baseline, and --tests-no-worse lets it go on failing. */
  mayFail: boolean;
  /** The user has excluded its file with --tests-files. */
  isExcluded: boolean;
}

export const passedAtBaseline = ({ atBaseline }: ExistingTest): boolean => atBaseline?.status === "passed";

export const isOriginalUnbroken = ({ original }: ExistingTest): boolean =>
  original === "passes" || original === "blockedByOtherFile";

function describeTest(
  { edits }: TestsClaim,
  entry: ReportEntry,
  { atBaseline, original, mayFail }: Pick<ExistingTest, "atBaseline" | "original" | "mayFail">,
): ExistingTest {
  const mustStartPassing = !mayFail && original !== "passes";
  const isEditedInline = atBaseline !== undefined && edits.inline.tests.has(atBaseline);
  return {
    expected: isTest(entry) && mustStartPassing ? { ...entry, status: "passed" } : entry,
    atBaseline,
    original: isEditedInline ? "fails" : original,
    mayFail,
    isExcluded: edits.isExcluded(entry),
  };
}

/** The entries that the run of the old tests reported. */
function listReported(claim: TestsClaim, { judged, earlier, problems, absent }: Comparison): ExistingTest[] {
  const withProblem = new Set(problems.map(({ test }) => test));
  // A suite error is left out where the tests that it kept from running are known by name.
  const absentLocations = collectLocations(absent);
  const entries = listEntries(judged).filter((entry) => isTest(entry) || !absentLocations.has(entry.file));
  return entries.map((entry) => {
    const isAllowed = !withProblem.has(entry);
    const passes = entry.status === "passed" || (entry.status === "skipped" && isAllowed);
    return describeTest(claim, entry, {
      atBaseline: isTest(entry) ? earlier.get(entry) : undefined,
      original: passes ? "passes" : "fails",
      mayFail: !passes && isAllowed,
    });
  });
}

/** The entries of the baseline that the run of the old tests did not report. */
function listUnreported(claim: TestsClaim, oldTests: Comparison | undefined): ExistingTest[] {
  const { baseline, edits, config } = claim;
  const withProblem = new Set(oldTests?.problems.flatMap(({ test }) => test ?? []));
  const reported = new Set(oldTests?.judged.tests.map((test) => oldTests.earlier.get(test)));
  const tests = baseline.results.tests.filter((test) => !reported.has(test));
  const errors = baseline.results.suiteErrors.filter((error) => withProblem.has(error) || edits.isExcluded(error));

  // One swapped file that does not compile, or crashes, may stop the tests beside it or even the whole run.
  const currentErrors = oldTests?.judged.suiteErrors ?? [];
  const culprits = [...tests, ...withProblem].filter((entry) => isTest(entry) && edits.isInSwappedFile(entry));
  const culpritFolders = new Set(culprits.map(({ file }) => parentFolder(file)));
  const hasStoppedRun = culprits.length > 0 && currentErrors.some(isRunWide);
  function isBlocked(test: TestResult): boolean {
    if (edits.isInSwappedFile(test)) return false;
    if (hasStoppedRun) return true;
    return culpritFolders.has(parentFolder(test.file)) && !currentErrors.some(({ file }) => file === test.file);
  }
  function inferOriginal(entry: ReportEntry): OriginalOutcome {
    if (entry.status === "skipped") return "passes";
    return isTest(entry) && isBlocked(entry) ? "blockedByOtherFile" : "did not run";
  }

  return [...errors, ...tests].map((entry) => {
    const failedAtBaseline = entry.status === "failed" || entry.status === "suiteError";
    const mayFail = config.noWorse && failedAtBaseline;
    return describeTest(claim, entry, { atBaseline: entry, original: inferOriginal(entry), mayFail });
  });
}

/** The tests of the baseline, and those that only the run of the old tests reached. Without that run, none has run. */
export function listExistingTests(claim: TestsClaim, oldTests: Comparison | undefined): ExistingTest[] {
  const reported = oldTests ? listReported(claim, oldTests) : [];
  return [...reported, ...listUnreported(claim, oldTests)];
}
