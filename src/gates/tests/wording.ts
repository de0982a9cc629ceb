// A comparison as the model reads it and the session keeps it. Both are bounded, however many tests there are.

import { isFailure, type TestResult, titleOf } from "../../suites/results.ts";
import { fence } from "../../text/fence.ts";
import { count, cut, exact, oneLine, plain, someOf } from "../../text/format.ts";
import type { GateOutcome } from "../gate.ts";
import type { Comparison, Problem } from "./rules.ts";
import type { Counts, Names, Proof } from "./stored.ts";

const MOST_STORED = 100;
const MOST_NAMED = 30;
const MOST_EXPLAINED = 10;

const EDITED = "This test failed at the start, and your edit to it does not count. Put it back, and fix the code.";

export interface Finding extends Comparison {
  flaky: TestResult[];
  /** The files that the agent had edited, and that were put back for this run. */
  putBack?: string[];
}

export function countsOf(results: TestResult[]): Counts {
  const having = (status: TestResult["status"]): number => results.filter((result) => result.status === status).length;
  return { passed: having("passed"), failed: results.filter(isFailure).length, skipped: having("skipped") };
}

const nameOf = (test: TestResult): string => oneLine(titleOf(test), 160);

function namesOf<Item>(items: Item[], name: (item: Item) => string): Names {
  return { first: items.slice(0, MOST_STORED).map(name), total: items.length };
}

function headingOf(problem: Problem, exitCode: number): string {
  if (problem.test)
    return `${{ failed: "FAILED", broken: "CANNOT RUN", skipped: "SKIPPED", missing: "MISSING", edited: "EDITED" }[problem.kind]} ${nameOf(problem.test)}`;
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

function describe(problems: Problem[], { exitCode, output }: Finding["run"]): string {
  const lines = problems.slice(0, MOST_NAMED).flatMap((problem, index) => {
    const { test, kind } = problem;
    const skippedBy = kind === "skipped" && test.skippedBy !== test.file && test.skippedBy;
    const message = test
      ? skippedBy
        ? `by ${skippedBy}`
        : kind === "missing"
          ? ""
          : kind === "edited"
            ? EDITED
            : test.message || (problem.kind === "broken" ? output : "")
      : output;
    const mostLines = problems.length <= 2 || !test ? 16 : 4;
    return [headingOf(problem, exitCode), ...(index < MOST_EXPLAINED ? gistOf(message, mostLines) : [])];
  });
  if (problems.length > MOST_NAMED) lines.push(`and ${exact(problems.length - MOST_NAMED)} more`);
  return fence("output", lines.join("\n"));
}

function refusalOf({ problems, run: { exitCode }, putBack = [] }: Finding): string {
  const edits = putBack.length
    ? ` (${oneLine(someOf(putBack, 2), 80)} ${putBack.length > 1 ? "were" : "was"} edited)`
    : "";
  const names = problems.slice(0, 2).map((problem) => oneLine(headingOf(problem, exitCode), 80));
  return `tests: ${names.join(", ")}${problems.length > 2 ? ` and ${exact(problems.length - 2)} more` : ""}${edits}`;
}

/** Says what was undone for a run that then failed. */
export function leadOfOriginals(putBack: string[], setAside: string[]): string {
  return [
    putBack.length > 0 && `Your edits to ${someOf(putBack, 5)} do not count.`,
    setAside.length > 0 && `The tests ran without the new ${someOf(setAside, 5)}.`,
    "In their original form they fail",
  ]
    .filter(Boolean)
    .join(" ");
}

/** `lead` says which run this was, and `advice` follows its problems. */
export function outcomeOf(finding: Finding, lead: string, advice: (string | undefined)[] = []): GateOutcome<Proof> {
  const { run, problems, flaky } = finding;
  const counts = countsOf(run.results);
  const skipped = problems.filter(({ kind }) => kind === "skipped").length;
  const broken = run.results.filter(({ status }) => status === "broken").length;
  // A file that cannot run stands for one test, unless it is known how many there were.
  const total = counts.passed + counts.failed + skipped + Math.max(0, finding.absent - broken);
  const shown = problems.length
    ? problems
    : run.results
        .filter(isFailure)
        .map((test): Problem => ({ kind: test.status === "broken" ? "broken" : "failed", test }));
  const explanation = [
    `${lead}: ${exact(counts.passed)} of ${count(total, "test")} passed.${shown.length && !problems.length ? " The rest failed at the start, and may." : ""}`,
    shown.length > 0 && describe(shown, run),
    flaky.length > 0 && `Flaky, and passed when repeated:\n${fence("output", someOf(flaky.map(nameOf), 5))}`,
    ...advice,
  ];
  return {
    proof: {
      counts,
      fixed: namesOf(finding.fixed, nameOf),
      added: namesOf(finding.added, nameOf),
      flaky: namesOf(flaky, nameOf),
      replaced: namesOf(finding.replaced, nameOf),
      problems: namesOf(problems, (problem) =>
        problem.test ? nameOf(problem.test) : headingOf(problem, run.exitCode),
      ),
    },
    summary: `tests ${counts.passed}/${total}`,
    explanation: explanation.filter(Boolean).join("\n"),
    score: counts.passed,
    ...(problems.length > 0 && { refusal: refusalOf(finding) }),
  };
}
