// Describing the problems of a run in a bounded number of lines, however many tests there are.
import { exact, oneLine, plain, truncate } from "../../util/text.ts";
import { formatName, type TestRun } from "../results.ts";
import type { Problem, TestProblem } from "./compare.ts";

/** Problems are shown in groups that share a cause. Only the first few groups get their message. */
const MAX_GROUPS = 30;
const MAX_GROUPS_WITH_MESSAGE = 10;
const MAX_NAMES_IN_GROUP = 4;

export const PROBLEM_LABELS: Record<TestProblem["kind"], string> = {
  failed: "FAILED",
  suiteError: "CANNOT RUN",
  skipped: "SKIPPED",
  missing: "MISSING",
  edited: "EDITED",
  notRun: "NOT RUN",
};

export function formatProblem(problem: Problem, { exitCode }: TestRun): string {
  if (problem.test) return `${PROBLEM_LABELS[problem.kind]} ${formatName(problem.test)}`;
  if (problem.kind === "noTests") return "No test ran.";
  return `The command exited with ${exitCode}, and no failing test explains that.`;
}

/** The message's lines, indented, without blank ones and with only the first stack frame in the project's own code. */
export function shortenMessage(message: string, maxLines: number): string[] {
  const isFrame = (line: string): boolean => /^\s+at\s/.test(line);
  const allLines = plain(message).split("\n");
  const firstOwnFrame = allLines.find((line) => isFrame(line) && !/node_modules|node:/.test(line));
  let lines = allLines.filter((line) => line.trim() && (!isFrame(line) || line === firstOwnFrame));
  // The cause of an error is at its start in some languages, and at its end in others.
  if (lines.length > maxLines) lines = [...lines.slice(0, maxLines / 2), "…", ...lines.slice(-maxLines / 2)];
  return lines.map((line) => `  ${truncate(line.trim(), 200)}`);
}

/** Whether the problem is about more than one test, and so may be the cause of others. */
export const isRootCause = ({ kind, test }: Problem): boolean => !test || kind === "suiteError";

function sortCausesFirst(problems: Problem[]): Problem[] {
  return [...problems.filter(isRootCause), ...problems.filter((problem) => !isRootCause(problem))];
}

function getMessage({ kind, test }: Problem, { output }: TestRun): string {
  if (!test) return output;
  if (kind === "suiteError") return test.message || output;
  if (kind === "missing") return "";
  if (kind !== "skipped") return test.message ?? "";
  const skippedBy = test.status === "suiteError" ? undefined : test.skippedBy;
  return skippedBy && skippedBy !== test.file ? `by ${skippedBy}` : "";
}

function groupByCause(problems: Problem[], run: TestRun): Problem[][] {
  const explainsMissing = problems.some((problem) => isRootCause(problem) || problem.kind === "failed");
  const hasMany = problems.length > MAX_GROUPS_WITH_MESSAGE;
  // A problem that is its own key gets a group to itself.
  function chooseKey(problem: Problem): string | Problem {
    if (problem.kind === "notRun") return `not run ${problem.test.file}`;
    if (problem.kind === "missing") return explainsMissing ? "missing" : problem;
    const message = getMessage(problem, run);
    if (!message || !(hasMany || problem.kind === "suiteError")) return problem;
    return problem.kind === "failed" ? `${problem.test.file} ${message}` : ` ${message}`;
  }
  return [...Map.groupBy(sortCausesFirst(problems), chooseKey).values()];
}

/** Causes come first, and of the problems that share one, only a few are named. */
export function describeProblems(problems: Problem[], run: TestRun): string {
  const groups = groupByCause(problems, run);
  const lines: string[] = [];
  for (const [index, group] of groups.slice(0, MAX_GROUPS).entries()) {
    const [first, ...others] = group as [Problem, ...Problem[]];
    lines.push(formatProblem(first, run));
    if (index < MAX_GROUPS_WITH_MESSAGE) {
      const hasRoom = groups.length <= 2 || (index === 0 && isRootCause(first));
      lines.push(...shortenMessage(getMessage(first, run), hasRoom ? 16 : 4));
    }
    lines.push(...others.slice(0, MAX_NAMES_IN_GROUP - 1).map((problem) => formatProblem(problem, run)));
    if (group.length > MAX_NAMES_IN_GROUP)
      lines.push(`and ${exact(group.length - MAX_NAMES_IN_GROUP)} more of the same`);
  }
  const notShown = groups.slice(MAX_GROUPS).flat().length;
  if (notShown) lines.push(`and ${exact(notShown)} more`);
  return lines.join("\n");
}

/** The first two problems, on one line. */
export function summarizeProblems(problems: Problem[], run: TestRun): string {
  const firstTwo = sortCausesFirst(problems).slice(0, 2);
  const lines = firstTwo.map((problem) => oneLine(formatProblem(problem, run), 80));
  const names = lines.join(firstTwo[0]?.test ? ", " : " ");
  return problems.length > 2 ? `${names} and ${exact(problems.length - 2)} more` : names;
}
