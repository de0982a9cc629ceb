// From the runs of a claim to its verdict.
import type { ApprovalRequest } from "../../goal/state.ts";
import type { Sides } from "../../testing/compare/changes.ts";
import { type Fate, fatesIn, isRunWide } from "../../testing/compare/cut-short.ts";
import { type Comparison, coveredBy, type Problem } from "../../testing/compare/runs.ts";
import { newPackagesLeftOut } from "../../testing/left-out.ts";
import { nameOf } from "../../testing/names.ts";
import { inDependencyFolder } from "../../testing/project.ts";
import { isTest, type Run, type TestResult } from "../../testing/results.ts";
import { listSome } from "../../util/text.ts";
import { listChanged } from "./approval.ts";
import { type Claim, changedTestsOf, problemsOf } from "./old-tests.ts";
import { howShown, isGone, needsDeclaration, type OldTest } from "./rules.ts";
import type { ChangedEntry, Proof, Without } from "./stored.ts";

export interface Verdict extends Comparison {
  /** No work has been done yet, so that no test shows a change is nobody's fault. */
  isOpening?: boolean;
  fixed?: TestResult[];
  added?: TestResult[];
  changed?: ChangedEntry[];
  /** The changed tests that lack a declaration, after what kept them from running. */
  undeclared?: Problem[];
  /** The changed files behind those. */
  editedFiles?: string[];
  /** The declared names that fit no old test. */
  unknownNames?: string[];
  approval?: ApprovalRequest | undefined;
  shownBy?: { test: TestResult; without: Without }[];
  notShown?: NotShown | undefined;
  touched?: NonNullable<Proof["touched"]>;
  /** The changed files that were as at the start in this run, by their paths from the working directory. */
  asAtStart?: string[];
  notes?: string[];
  /** About new tests that the command does not reach. The user is told too. */
  unreached?: string[];
}

export interface NotShown {
  why: string;
  /** What the agent can do about it. */
  advice: string;
  output?: string | undefined;
}

export interface Runs {
  original: Comparison | undefined;
  without: Run | undefined;
  last: Comparison;
}

function whyNotShown(
  sides: Sides,
  added: TestResult[],
  without: (test: TestResult) => Fate,
  run: Run | undefined,
  unloaded: string[],
): NotShown {
  const orDeclare = unloaded.length
    ? ` If you have added cases to an old test in ${listSome(unloaded, 3)}, such as rows of a table, declare that test in changed_tests instead: they then count, and need no approval while its original form passes.`
    : "";
  const advice = `Add a test with a name of its own, in a test file, that fails without your change and passes with it.${orDeclare}`;
  const apart = added.filter((test) => !test.isInline || without(test) !== "did not run");
  const having = (fate: Fate): string => listSome(apart.filter((test) => without(test) === fate).map(nameOf), 3);
  if (!sides.source.length)
    return {
      why: `no file ${sides.tests.length ? "outside the tests " : ""}has changed`,
      advice: `Make the change in the source. ${advice}`,
    };
  if (added.length && !apart.length) {
    const place = added[0]?.file.endsWith(".rs") ? "a file under tests/" : "a test file of its own";
    return { why: `a new test inside a source file cannot run without the change; it would count in ${place}`, advice };
  }
  if (run?.results.every(isRunWide) && (added.length || !run.exitCode))
    return {
      why: "on the starting source the command reported no test, and named no test file that failed to load",
      advice: "The test command must be able to run without your change.",
      output: run.output,
    };
  if (!apart.length) {
    const edits = unloaded.length
      ? ", and an old test that only cannot load without the change shows nothing"
      : ", and the edited ones pass without the change";
    return { why: `no test was added${run && sides.tests.length ? edits : ""}`, advice };
  }
  if (!sides.toRevert.length)
    return { why: "only dependencies or freed files have changed, and the starting source has those too", advice };
  const found = [
    having("passed") && `pass without the change (${having("passed")})`,
    having("skipped") && `are skipped without the change (${having("skipped")})`,
    having("did not run") && `did not run without the change (${having("did not run")})`,
  ];
  return { why: `the new tests ${found.filter(Boolean).join(", or ") || "are flaky"}`, advice };
}

export async function verdictOf(claim: Claim, sides: Sides, olds: OldTest[], runs: Runs): Promise<Verdict> {
  const { start, changes, edits, declarations } = claim;
  const { original, last } = runs;
  const oldBy = new Map<TestResult | undefined, OldTest>(olds.map((old) => [old.test, old]));
  const oldOf = (test: TestResult): OldTest | undefined => oldBy.get(last.earlier.get(test));
  const isNew = (test: TestResult): boolean => !oldOf(test)?.atStart || oldOf(test)?.original === "fails";
  const brokenAtStart = start.results.filter((test) => !isTest(test));
  // The starting source itself loads, unless the opening run says otherwise.
  const mayNotLoad = (path: string): boolean =>
    !inDependencyFolder(path) && (brokenAtStart.length > 0 || Boolean(start.wholeSide.roleOf(path)));
  const without = runs.without
    ? fatesIn(
        runs.without,
        last.run.results.filter(isTest),
        [...[...changes.files.keys(), ...start.project.files].filter(mayNotLoad), ...sides.mayBeMissed],
        isNew,
      )
    : (): Fate => "did not run";

  // Beside a failure, a test that is missing may only have been kept from running.
  const hasFailed = !last.problems.every(isGone);
  const changed = changedTestsOf(claim, olds, last, without).filter(
    ({ now, old }) => !hasFailed || now || old.original === "fails",
  );
  const undeclared = changed.filter(({ old, kind, reason }) => needsDeclaration(old, kind) && reason === undefined);

  const flaky = [...(original?.flaky ?? []), ...last.flaky];
  const passed = last.run.results.filter(({ status }) => status === "passed");
  const mayShow = (test: TestResult): boolean =>
    !flaky.some(({ file, name }) => file === test.file && name === test.name);
  const shownBy = (sides.source.length ? passed.filter(mayShow) : []).flatMap((test) => {
    const edited = edits.editsTo(test);
    const how = howShown(
      test,
      oldOf(test),
      edited.some(start.side.isFreed) ? "kept" : edited.length ? "undone" : "none",
      without(test),
    );
    return how ? [{ test, without: how }] : [];
  });
  // New cases in an old test, such as rows of a table, have no name of their own, and no run can tell them from a new
  // import. So they count if the test is declared, and their file stands for them.
  const unloaded = shownBy.length ? [] : passed.filter((test) => without(test) === "did not load");
  const filesOf = (tests: TestResult[]): string[] => [
    ...new Set(tests.filter(edits.isEdited).flatMap(edits.holdersOf)),
  ];
  for (const file of filesOf(unloaded.filter((test) => declarations.reasonFor(test, true) !== undefined)))
    shownBy.push({ test: { file, name: "", status: "passed" }, without: "did not load" });
  const wasBroken = coveredBy(brokenAtStart);
  function isFixed(test: TestResult): boolean {
    const old = oldOf(test);
    if (!old || old.original === "fails") return false;
    return old.atStart ? old.atStart.status === "failed" : !test.isInline && wasBroken(test);
  }
  const added = passed.filter((test) => !oldOf(test)?.atStart && !isFixed(test));
  const successors = new Set(changed.map(({ old, now }) => isTest(old.test) && now));
  const lacksProof = claim.config.prove && !shownBy.length && !hasFailed && !undeclared.length;
  return {
    ...last,
    problems: hasFailed ? last.problems.filter((problem) => !(isGone(problem) && edits.isFreed(problem.test))) : [],
    undeclared: problemsOf(undeclared, original),
    editedFiles: [...new Set(undeclared.slice(0, 100).flatMap(({ old }) => edits.filesBehind(old.test)))],
    unknownNames: undeclared.length || lacksProof ? declarations.unknownAmong(olds.map(({ test }) => test)) : [],
    ...(await listChanged(claim, changed)),
    flaky,
    fixed: passed.filter(isFixed),
    added: added.filter((test) => !successors.has(test)),
    shownBy,
    notShown: lacksProof ? whyNotShown(sides, added, without, runs.without, filesOf(unloaded)) : undefined,
    touched: sides.source.length ? "source" : sides.tests.length ? "tests" : "nothing",
    notes: claim.notes,
    unreached: newPackagesLeftOut(last.run, start.project, changes.added),
  };
}
