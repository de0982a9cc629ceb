// A verdict as the model reads it, a person reads it and the session keeps it. All are bounded, however many tests there are.
import type { ApprovalRequest } from "../../goal/state.ts";
import { type Fate, isRunWide } from "../../suites/cut-short.ts";
import { isFailure, type Run, type TestResult } from "../../suites/results.ts";
import { fence } from "../../text/fence.ts";
import { count, cut, exact, oneLine, plain, someOf } from "../../text/format.ts";
import type { GateOutcome, Trial } from "../gate.ts";
import { digestOf, MOST_CHANGED } from "./approval.ts";
import type { Comparison, Problem } from "./compare.ts";
import { nameOf } from "./declarations.ts";
import { changeLine, shownLine } from "./report.ts";
import type { ChangedEntry, Counts, Proof, Terms, Without } from "./stored.ts";

const MOST_STORED = 100;
const MOST_NAMED = 30;
const MOST_EXPLAINED = 10;
const MOST_ALIKE = 4;

const DECLARE = `Mend the code, so that they pass as they were, unless the objective calls for the change. If it does, declare each in your claim: changed_tests: [{name, reason, now}]. name is a test as listed, or a file for all of its tests; now is its new name, if it has one. The user sees each.`;

export interface Verdict extends Comparison {
  fixed?: TestResult[];
  added?: TestResult[];
  changed?: ChangedEntry[];
  /** The changed tests that lack a declaration, after what kept them from running. */
  undeclared?: Problem[];
  /** The changed files behind those. */
  editedFiles?: string[];
  approval?: ApprovalRequest | undefined;
  shownBy?: { test: TestResult; without: Without }[];
  notShown?: NotShown | undefined;
  touched?: NonNullable<Proof["touched"]>;
  /** The changed files that were as at the start in this run, by their paths from the working directory. */
  asAtStart?: string[];
  notes?: string[];
}

export interface NotShown {
  why: string;
  /** What the agent can do about it. */
  advice: string;
  output?: string | undefined;
}

export function countsOf(results: TestResult[]): Counts {
  const having = (status: TestResult["status"]): number => results.filter((result) => result.status === status).length;
  return { passed: having("passed"), failed: results.filter(isFailure).length, skipped: having("skipped") };
}

/** A pass can be used again only under the same terms and, if a test has changed, the same declarations and approvals. */
export const basisOf = (
  { terms, approvals }: { terms: Terms; approvals?: string[] },
  { declared }: Trial<Proof>,
  changed = 0,
): string => digestOf([terms, changed > 0 && [declared, approvals]]);

export function whyNotShown(
  sides: { tests: string[]; source: string[]; toRevert: string[] },
  added: TestResult[],
  without: (test: TestResult) => Fate,
  run: Run | undefined,
): NotShown {
  const advice = "Add a test, in a test file, that fails without your change and passes with it.";
  const apart = added.filter((test) => !test.isInline || without(test) !== "did not run");
  const having = (fate: Fate): string => someOf(apart.filter((test) => without(test) === fate).map(nameOf), 3);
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
    const edits = run?.exitCode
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

const LABELS = {
  failed: "FAILED",
  broken: "CANNOT RUN",
  skipped: "SKIPPED",
  missing: "MISSING",
  edited: "EDITED",
  "not run": "NOT RUN",
};

function headingOf(problem: Problem, { exitCode }: Run): string {
  if (problem.test) return `${LABELS[problem.kind]} ${nameOf(problem.test)}`;
  return problem.kind === "no tests"
    ? "No test ran."
    : `The command exited with ${exitCode}, and no failing test explains that.`;
}

/** The lines of a message that say something. Those of a stack are left out, except the first. */
function gistOf(message: string, mostLines: number): string[] {
  const lines = plain(message)
    .split("\n")
    .filter((line) => line.trim());
  const isFrame = (line: string): boolean => /^\s+at\s/.test(line);
  const firstFrame = lines.find((line) => isFrame(line) && !/node_modules|node:/.test(line));
  const said = lines.filter((line) => !isFrame(line) || line === firstFrame);
  // The cause of an error is at its start in some languages, and at its end in others.
  const kept = said.length > mostLines ? [...said.slice(0, mostLines / 2), "…", ...said.slice(-mostLines / 2)] : said;
  return kept.map((line) => `  ${cut(line.trim(), 200)}`);
}

const isCause = ({ kind, test }: Problem): boolean => !test || kind === "broken";

const causesFirst = (problems: Problem[]): Problem[] => [
  ...problems.filter(isCause),
  ...problems.filter((problem) => !isCause(problem)),
];

function messageOf({ kind, test }: Problem, { output }: Run): string {
  if (!test) return output;
  if (kind === "skipped") return test.skippedBy && test.skippedBy !== test.file ? `by ${test.skippedBy}` : "";
  return kind === "missing" ? "" : test.message || (kind === "broken" ? output : "");
}

/** Causes come first, and what follows from one is named only a few times. */
function describe(problems: Problem[], run: Run): string {
  const hasCause = problems.some((problem) => isCause(problem) || problem.kind === "failed");
  const groups = Map.groupBy(causesFirst(problems), (problem, index) => {
    const message = messageOf(problem, run);
    if (problem.kind === "not run") return `not run ${problem.test.file}`;
    if (problem.kind === "missing") return hasCause ? "missing" : index;
    return message && problems.length > MOST_EXPLAINED
      ? `${problem.kind === "failed" ? problem.test.file : ""} ${message}`
      : index;
  });
  const shown = [...groups.values()].slice(0, MOST_NAMED);
  const lines = shown.flatMap((group, index) => {
    const [first] = group as [Problem];
    const mostLines = groups.size <= 2 || (index === 0 && isCause(first)) ? 16 : 4;
    const gist = index < MOST_EXPLAINED ? gistOf(messageOf(first, run), mostLines) : [];
    const [heading = "", ...alike] = group.slice(0, MOST_ALIKE).map((problem) => headingOf(problem, run));
    const more = group.length > MOST_ALIKE ? [`and ${exact(group.length - MOST_ALIKE)} more of the same`] : [];
    return [heading, ...gist, ...alike, ...more];
  });
  const rest = problems.length - shown.reduce((sum, group) => sum + group.length, 0);
  return [...lines, ...(rest ? [`and ${exact(rest)} more`] : [])].join("\n");
}

export function headlineOf(problems: Problem[], run: Run): string {
  const names = causesFirst(problems)
    .slice(0, 2)
    .map((problem) => oneLine(headingOf(problem, run), 80));
  return `${names.join(", ")}${problems.length > 2 ? ` and ${exact(problems.length - 2)} more` : ""}`;
}

/** One reason to refuse: in a few words, then for anyone, then for the agent alone. */
interface Fault {
  headline: string;
  lead?: string;
  output?: string | undefined;
  advice?: string | undefined;
}

function faultsOf({ run, problems, undeclared = [], editedFiles = [], notShown, asAtStart }: Verdict): Fault[] {
  const faults: Fault[] = [];
  if (problems.length) {
    const options = asAtStart
      ?.slice(0, 5)
      .map((path) => `--tests-files ${path.includes("'") ? `"!${path}"` : `'!${path}'`}`);
    faults.push({
      headline: `${headlineOf(problems, run)}${asAtStart ? ` (with ${oneLine(someOf(asAtStart, 2), 80)} as at the start)` : ""}`,
      output: describe(problems, run),
      advice:
        options &&
        `If the objective really needs those files to change, only the user can allow it: set the status "blocked", and ask them to type: /goal resume ${options.join(" ")}`,
    });
  }
  if (undeclared.length) {
    const edits = editedFiles.length ? someOf(editedFiles, 5) : "";
    faults.push({
      headline: `${headlineOf(undeclared, run)} (${edits ? `${oneLine(someOf(editedFiles, 2), 80)} changed, ` : ""}not declared)`,
      lead: `These old tests do not pass in their original form, or no longer run.${edits && ` Changed since the start: ${edits}.`}`,
      output: describe(undeclared, run),
      advice: DECLARE,
    });
  }
  if (notShown) {
    faults.push({
      headline: `no test shows a change: ${notShown.why}. For a refactoring, use --tests in place of --prove`,
      lead: `No test shows a change: ${notShown.why}.`,
      output: notShown.output && gistOf(notShown.output, 16).join("\n"),
      advice: `${notShown.advice} If the objective is a refactoring, which no test can show, set the status "blocked": it needs --tests alone, which the user gets with /goal resume --prove none`,
    });
  }
  return faults;
}

export function outcomeOf(
  verdict: Verdict,
  lead: string,
  state: { terms: Terms; approvals?: string[] },
  trial: Trial<Proof>,
): GateOutcome<Proof> {
  const {
    run,
    problems,
    flaky,
    fixed = [],
    added = [],
    changed = [],
    shownBy = [],
    undeclared = [],
    asAtStart,
  } = verdict;
  const stored = <Item, Kept>(items: Item[], keep: (item: Item) => Kept, most = MOST_STORED) => ({
    first: items.slice(0, most).map(keep),
    total: items.length,
  });
  const counts = countsOf(run.results);
  const faults = faultsOf(verdict);
  const proof: Proof = {
    counts,
    fixed: stored(fixed, nameOf),
    added: stored(added, nameOf),
    flaky: stored(flaky, nameOf),
    problems: stored([...problems, ...undeclared.filter((problem) => !isCause(problem))], (problem) =>
      problem.test ? nameOf(problem.test) : headingOf(problem, run),
    ),
    changed: stored(changed, (entry) => entry, MOST_CHANGED),
    shownBy: stored(shownBy, ({ test, without }) => ({ name: nameOf(test), without })),
    ...(verdict.touched && { touched: verdict.touched }),
    basis: basisOf(state, trial, changed.length),
  };

  const skipped = problems.filter(({ kind }) => kind === "skipped").length;
  const broken = run.results.filter(({ status }) => status === "broken").length;
  // A file that cannot run stands for one test, unless it is known how many there were.
  const total =
    counts.passed + counts.failed + skipped + (problems.length ? Math.max(0, verdict.absent.length - broken) : 0);
  const allowed = problems.length
    ? []
    : run.results.filter(isFailure).map((test): Problem => ({ kind: test.status as "failed", test }));
  const listed = (title: string, lines: string[], all: number): string | false =>
    all > 0 &&
    `${title}\n${fence("output", [...lines.slice(0, MOST_NAMED), ...(all > MOST_NAMED ? [`and ${exact(all - MOST_NAMED)} more`] : [])].join("\n"))}`;
  const isPass = !faults.length;
  const explanation = [
    `${lead}${asAtStart ? `, with ${someOf(asAtStart, 5)} as at the start` : ""}: ${exact(counts.passed)} of ${count(total, "test")} passed.`,
    allowed.length > 0 && `The rest failed at the start, and may.\n${fence("output", describe(allowed, run))}`,
    ...faults.flatMap(({ lead, output, advice }) => [lead, output && fence("output", output), advice]),
    isPass &&
      listed(
        "Old tests that changed:",
        proof.changed?.first.map((entry) => changeLine(entry, state.approvals)) ?? [],
        changed.length,
      ),
    isPass && verdict.approval && "The user is asked to approve them once a claim has passed every gate.",
    isPass &&
      listed(
        "These show the change. Without it, each:",
        proof.shownBy?.first.map(({ name, without }) => `${without}: ${name}`) ?? [],
        shownBy.length,
      ),
    isPass && !shownBy.length && verdict.fixed && `Shown: ${shownLine(proof)}.`,
    listed("Flaky, and passed when repeated:", proof.flaky.first, flaky.length),
    ...(run.leftOut ?? []),
    ...(verdict.notes ?? []),
  ];
  // Where there is no agent, the refusal is all that a person reads.
  const details = trial.declared === "all" ? faults.flatMap(({ output }) => output ?? []) : [];
  return {
    proof,
    summary: `tests ${counts.passed}/${total}${problems.length || isPass ? "" : verdict.notShown ? ", no change shown" : ", old tests changed"}`,
    explanation: explanation.filter(Boolean).join("\n"),
    score: counts.passed,
    ...(isPass
      ? { approval: verdict.approval }
      : { refusal: [`tests: ${faults[0]?.headline}`, ...details].join("\n") }),
  };
}
