// Following each old test through the runs of a claim, to what became of it.

import type { Changes } from "../../testing/compare/changes.ts";
import { type Fate, isRunWide } from "../../testing/compare/cut-short.ts";
import type { Edits } from "../../testing/compare/edits.ts";
import { type Comparison, coveredBy, type Problem, placesOf } from "../../testing/compare/runs.ts";
import type { Start } from "../../testing/compare/start.ts";
import { isTest, leafOf, type TestResult } from "../../testing/results.ts";
import { parentFolder } from "../../util/paths.ts";
import type { GateContext } from "../gate.ts";
import type { Declarations } from "./declarations.ts";
import { kindOf, type OldTest } from "./rules.ts";
import type { Agreed, Kind, Proof } from "./stored.ts";

/** What is known of a claim before any run. */
export interface Claim extends Agreed {
  context: GateContext<Proof>;
  start: Start;
  changes: Changes;
  edits: Edits;
  declarations: Declarations;
  /** What the model is told besides the results. */
  notes: string[];
  /** How long each run has taken, in seconds. */
  durations: number[];
}

export interface Changed {
  old: OldTest;
  kind: Kind;
  /** The test that passes in its place, and what the run without the change says of that. */
  now?: TestResult | undefined;
  without?: Fate | undefined;
  isSkipped?: boolean;
  /** Undefined if it is not declared. */
  reason: string | undefined;
}

/** The tests of the start, with those that only the `original` run reached. Without that run, none is known to pass. */
export function oldTestsOf({ start, edits, config }: Claim, original?: Comparison): OldTest[] {
  const { judged = [], problems = [], earlier = new Map<TestResult, TestResult>(), absent = [] } = original ?? {};
  const faulty = new Set(problems.map(({ test }) => test));
  const entry = (test: TestResult, atStart: TestResult | undefined, form: OldTest["original"], mayFail: boolean) => ({
    test: { ...test, status: mayFail || !isTest(test) || form === "passes" ? test.status : "passed" },
    atStart,
    original: atStart && edits.rewrittenInline.has(atStart) ? "fails" : form,
    mayFail,
    isFreed: edits.isFreed(test),
  });
  const explained = placesOf(absent);
  const ran = judged
    .filter((test) => isTest(test) || !explained.has(test.file))
    .map((test): OldTest => {
      const passes = test.status === "passed" || (test.status === "skipped" && !faulty.has(test));
      return entry(test, earlier.get(test), passes ? "passes" : "fails", !passes && !faulty.has(test));
    });

  const seen = new Set(judged.map((test) => earlier.get(test)));
  const unseen = start.results.filter((test) =>
    isTest(test) ? !seen.has(test) : faulty.has(test) || edits.isFreed(test),
  );
  // One file that does not compile, or one test that crashes, may keep those of other files from running.
  const broken = judged.filter((test) => !isTest(test));
  const edited = [...unseen, ...faulty].filter((test) => test && isTest(test) && edits.isEdited(test));
  const folders = new Set(edited.map((test) => parentFolder(test?.file ?? "")));
  const stoppedAll = edited.length > 0 && broken.some(isRunWide);
  const isHindered = (test: TestResult): boolean =>
    isTest(test) &&
    !edits.isEdited(test) &&
    (stoppedAll || (folders.has(parentFolder(test.file)) && !broken.some(({ file }) => file === test.file)));
  const notRun = unseen.map((test): OldTest => {
    const form = test.status === "skipped" ? "passes" : isHindered(test) ? "hindered" : "did not run";
    return entry(test, test, form, config.noWorse && test.status !== "passed" && test.status !== "skipped");
  });
  return [...ran, ...notRun];
}

/** The old tests that the `last` run does not have as they were. */
export function changedTestsOf(
  { edits, declarations }: Claim,
  olds: OldTest[],
  { run, earlier, problems }: Comparison,
  without: (test: TestResult) => Fate,
): Changed[] {
  const later = new Map([...earlier].map(([test, before]) => [before, test]));
  const passed = run.results.filter(({ status }) => status === "passed");
  // node:test reports any file that it runs as a pass, so a file with no name is no match for a test.
  const fresh = passed.filter((test) => !earlier.has(test));
  const freshIn = Map.groupBy(
    fresh,
    ({ file, name }) => `${name && "test"} ${edits.isNewFile(file) ? "" : `:${file}`}`,
  );
  const freshByTitle = Map.groupBy(fresh, leafOf);
  const isBroken = coveredBy(run.results.filter((test) => !isTest(test)));
  const isRefusedAsBroken = coveredBy(problems.flatMap(({ kind, test }) => (kind === "broken" ? test : [])));
  const titles = new Set(passed.flatMap(({ file, name }) => name.split(/ > |::/).map((title) => `${file}:${title}`)));

  function successorOf({ test, original }: OldTest): TestResult | undefined {
    if (!isTest(test)) return passed.find(coveredBy([test])) ?? declarations.successorOf(test, passed, fresh);
    const declared = declarations.successorOf(test, passed, fresh);
    if (declared || original !== "passes") return declared;
    // A title that is in its file, and that no test or group has in the run, is switched off.
    if (edits.isStillWritten(test) && !titles.has(`${test.file}:${leafOf(test)}`))
      return freshByTitle.get(leafOf(test))?.[0];
    const sort = test.name && "test";
    const elsewhere = edits.isEdited(test) ? freshIn.get(`${sort} `) : undefined;
    const candidates =
      freshByTitle.get(leafOf(test))?.slice(0, 1) ?? freshIn.get(`${sort} :${test.file}`) ?? elsewhere ?? [];
    // Several tests may have been merged into the last.
    return candidates.length > 1 ? candidates.shift() : candidates[0];
  }

  return olds.flatMap((old): Changed[] => {
    const { test, original, atStart } = old;
    const twin = later.get(test);
    const isOutOfReach = !twin && (old.mayFail ? isBroken(test) : isRefusedAsBroken(test));
    if (test.status === "skipped" || twin?.status === "failed" || isOutOfReach) return [];
    const now = twin ? (twin.status === "passed" ? twin : undefined) : successorOf(old);
    if (now && (twin || !isTest(test))) {
      // A name that differed in the original run too is made from data.
      const isRenamed = now.file !== test.file || (now.name !== test.name && atStart?.name === test.name);
      const isUnchanged =
        original === "passes" || original === "hindered" ? !isRenamed : old.mayFail && !edits.editsTo(test).length;
      if (isUnchanged || old.isFreed) return [];
    }
    // A test whose original form never ran is not known to have merely moved.
    const judged = original === "hindered" && now && !twin ? { ...old, original: "did not run" as const } : old;
    const fate = now && without(now);
    const reason = declarations.reasonFor(test, now !== undefined);
    return [{ old, kind: kindOf(judged, fate), now, without: fate, isSkipped: twin?.status === "skipped", reason }];
  });
}

/** The changes as a refusal lists them, after what kept their original forms from running. */
export function problemsOf(changed: Changed[], original: Comparison | undefined): Problem[] {
  const problems = changed.map(({ old: { test, original }, now, isSkipped }): Problem => {
    if (original === "fails" && test.message !== undefined) return { kind: isTest(test) ? "failed" : "broken", test };
    if (now) return { kind: original === "fails" ? "edited" : "not run", test };
    return { kind: isSkipped ? "skipped" : "missing", test };
  });
  const wasStopped = changed.some(({ old }) => old.original === "did not run");
  const causes = wasStopped ? original?.problems.filter(({ kind }) => kind === "broken" || kind === "no tests") : [];
  const withOutput = causes?.map(
    ({ test }): Problem => ({
      kind: "broken",
      test: { file: "", name: "", status: "broken", ...test, message: test?.message || original?.run.output },
    }),
  );
  return [...(withOutput ?? []), ...problems];
}
