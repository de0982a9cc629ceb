// A verdict as the model reads it, a person reads it and the session keeps it. All are bounded, however many tests there are.
import { describe, gistOf, headingOf, headlineOf, isCause } from "../../testing/compare/problems.ts";
import type { Problem } from "../../testing/compare/runs.ts";
import { nameOf } from "../../testing/names.ts";
import { isFailure, type TestResult } from "../../testing/results.ts";
import { fence } from "../../util/fence.ts";
import { count, exact, listSome, oneLine } from "../../util/text.ts";
import type { GateContext, GateOutcome } from "../gate.ts";
import { digestOf, MOST_CHANGED } from "./approval.ts";
import { changeLine, shownLine } from "./report.ts";
import type { Agreed, Counts, Proof } from "./stored.ts";
import type { Verdict } from "./verdict.ts";

const MOST_STORED = 100;
const MOST_NAMED = 30;

const DECLARE = `Mend the code, so that they pass as they were, unless the objective calls for the change. If it does, declare each in your claim: changed_tests: [{name, reason, now}]. name is a test as listed, or a file for all of its tests. A renamed test needs an entry of its own, with its new name as now, or it counts as removed. The user sees each.`;

export function countsOf(results: TestResult[]): Counts {
  const having = (status: TestResult["status"]): number => results.filter((result) => result.status === status).length;
  return { passed: having("passed"), failed: results.filter(isFailure).length, skipped: having("skipped") };
}

/** A pass can be used again only under the same terms and, if a test has changed, the same declarations and approvals. */
export const basisOf = ({ config, approvals }: Agreed, { declared }: GateContext<Proof>, changed = 0): string =>
  digestOf([config, changed > 0 && [declared, approvals]]);

/** One reason to refuse: in a few words, then for anyone, then for the agent alone. */
interface Fault {
  headline: string;
  /** For the footer, where the count alone would look like a pass. */
  mark?: string;
  heading?: string;
  output?: string | undefined;
  advice?: string | undefined;
}

function tallyOf(undeclared: Problem[]): string {
  const having = (kinds: Problem["kind"][], one: string, many: string): string => {
    const amount = undeclared.filter(({ kind }) => kinds.includes(kind)).length;
    return amount ? `${exact(amount)} ${amount > 1 ? many : one}` : "";
  };
  const parts = [
    having(["failed", "edited"], "fails", "fail"),
    having(["not run"], "cannot run", "cannot run"),
    having(["missing", "skipped"], "is gone or skipped", "are gone or skipped"),
  ];
  return parts.filter(Boolean).join(", ") || "they cannot run";
}

function faultsOf(verdict: Verdict): Fault[] {
  const { run, problems, undeclared = [], editedFiles = [], notShown, asAtStart } = verdict;
  const faults: Fault[] = [];
  if (problems.length) {
    const options = asAtStart
      ?.slice(0, 5)
      .map((path) => `--tests-files ${path.includes("'") ? `"!${path}"` : `'!${path}'`}`);
    faults.push({
      headline: `${headlineOf(problems, run)}${asAtStart ? ` (with ${oneLine(listSome(asAtStart, 2), 80)} as at the start)` : ""}`,
      output: describe(problems, run),
      advice:
        options &&
        `If the objective really needs those files to change, only the user can allow it: set the status "blocked", and ask them to type: /goal resume ${options.join(" ")}`,
    });
  }
  if (undeclared.length) {
    const edits = listSome(editedFiles, 5);
    faults.push({
      headline: `${headlineOf(undeclared, run)} (${edits ? `${oneLine(listSome(editedFiles, 2), 80)} changed, ` : ""}not declared)`,
      mark: "old tests changed and not declared",
      heading: `Original versions: ${tallyOf(undeclared)}.${edits && ` Changed since the start: ${edits}.`}`,
      output: describe(undeclared, run),
      advice: DECLARE,
    });
  }
  if (verdict.isOpening && notShown)
    faults.push({ headline: `no test shows a change: ${notShown.why}`, advice: notShown.advice });
  else if (notShown) {
    faults.push({
      headline: `no test shows a change: ${notShown.why}. For a refactoring, use --tests in place of --prove`,
      mark: "but none shows a change",
      heading: `But no test shows a change: ${notShown.why}.`,
      output: notShown.output && gistOf(notShown.output, 16).join("\n"),
      advice: `${notShown.advice} If the objective is a refactoring, which no test can show, set the status "blocked": it needs --tests alone, which the user gets with /goal resume --prove none`,
    });
  }
  return faults;
}

function proofOf(verdict: Verdict, basis: string): Proof {
  const { run, problems, undeclared = [], touched } = verdict;
  const some = <Item, Kept>(items: Item[] = [], keep: (item: Item) => Kept, most = MOST_STORED) => ({
    first: items.slice(0, most).map(keep),
    total: items.length,
  });
  const { failed = [], "did not load": unloaded = [] } = Object.groupBy(
    verdict.shownBy ?? [],
    ({ without }) => without,
  );
  const refused = [...problems, ...undeclared.filter((problem) => !isCause(problem))];
  return {
    counts: countsOf(run.results),
    fixed: some(verdict.fixed, nameOf),
    added: some(verdict.added, nameOf),
    flaky: some(verdict.flaky, nameOf),
    problems: some(refused, (problem) => (problem.test ? nameOf(problem.test) : headingOf(problem, run))),
    changed: some(verdict.changed, (entry) => entry, MOST_CHANGED),
    shownBy: some([...failed, ...unloaded], ({ test, without }) => ({ name: nameOf(test), without })),
    ...(unloaded.length > 0 && { unloaded: unloaded.length }),
    ...(touched && { touched }),
    basis,
  };
}

function listed<Item>(
  title: string,
  items: { first: Item[]; total: number } | undefined,
  line: (item: Item) => string,
): string {
  if (!items?.total) return "";
  const rest = items.total > MOST_NAMED ? [`and ${exact(items.total - MOST_NAMED)} more`] : [];
  return `${title}\n${fence("output", [...items.first.slice(0, MOST_NAMED).map(line), ...rest].join("\n"))}`;
}

/** The explanation of a pass goes to the reviewer too. */
export function outcomeOf(verdict: Verdict, state: Agreed, context: GateContext<Proof>): GateOutcome<Proof> {
  const { run, problems, absent, asAtStart, approval, unreached = [] } = verdict;
  const result = proofOf(verdict, basisOf(state, context, verdict.changed?.length));
  const { passed, failed } = result.counts;
  const skipped = problems.filter(({ kind }) => kind === "skipped").length;
  // A file that cannot run stands for one test, unless it is known how many there were.
  const unrun = problems.length ? absent.length - run.results.filter(({ status }) => status === "broken").length : 0;
  const total = passed + failed + skipped + Math.max(0, unrun);
  const allowed = run.results.filter(isFailure).map((test): Problem => ({ kind: test.status as "failed", test }));
  const faults = faultsOf(verdict);
  const found = [
    listed("Old tests that changed:", result.changed, (entry) => changeLine(entry, state.approvals)),
    approval && "The user is asked to approve them once a claim has passed every gate.",
    listed("What these tests did without the change:", result.shownBy, ({ name, without }) => `${without}: ${name}`),
    verdict.shownBy?.length === 0 && `Shown: ${shownLine(result)}.`,
  ];
  const unknown = verdict.unknownNames?.map((name) => `"${oneLine(name, 160)}"`);
  const heading = verdict.isOpening ? "Baseline" : verdict.undeclared?.length ? "Current versions" : "Tests";
  const explanation = [
    `${heading}${asAtStart ? `, with ${listSome(asAtStart, 5)} as at the start` : ""}: ${exact(passed)} of ${count(total, "test")} passed.`,
    !problems.length &&
      allowed.length &&
      `The rest failed at the start, and may.\n${fence("output", describe(allowed, run))}`,
    ...(faults.length
      ? faults.flatMap(({ heading, output, advice }) => [heading, output && fence("output", output), advice])
      : found),
    unknown?.length && `You declared ${listSome(unknown, 5)}, which is no old test and no file of tests.`,
    listed("Flaky, and passed when repeated:", result.flaky, String),
    ...(run.leftOut ?? []),
    ...unreached,
    ...(verdict.notes ?? []),
  ];
  const [first] = faults;
  // Where there is no agent, the refusal is all that a person reads.
  const details = context.declared === "all" ? faults.flatMap(({ output }) => output ?? []) : [];
  return {
    result,
    summary: `tests ${passed}/${total}${first?.mark ? `, ${first.mark}` : ""}`,
    explanation: explanation.filter(Boolean).join("\n"),
    score: passed,
    ...(unreached.length > 0 && { notice: unreached.join(" ") }),
    ...(first ? { refusal: [`tests: ${first.headline}`, ...details].join("\n") } : { approval }),
  };
}
