// The problems of a run in a bounded number of lines, however many tests there are.
import { exact, oneLine, plain, truncate } from "../../util/text.ts";
import { nameOf } from "../names.ts";
import type { Run } from "../results.ts";
import type { Problem } from "./runs.ts";

const MOST_NAMED = 30;
const MOST_EXPLAINED = 10;
const MOST_ALIKE = 4;

const LABELS = {
  failed: "FAILED",
  broken: "CANNOT RUN",
  skipped: "SKIPPED",
  missing: "MISSING",
  edited: "EDITED",
  "not run": "NOT RUN",
};

export function headingOf(problem: Problem, { exitCode }: Run): string {
  if (problem.test) return `${LABELS[problem.kind]} ${nameOf(problem.test)}`;
  return problem.kind === "no tests"
    ? "No test ran."
    : `The command exited with ${exitCode}, and no failing test explains that.`;
}

/** The lines of a message that say something. Those of a stack are left out, except the first. */
export function gistOf(message: string, mostLines: number): string[] {
  const lines = plain(message)
    .split("\n")
    .filter((line) => line.trim());
  const isFrame = (line: string): boolean => /^\s+at\s/.test(line);
  const firstFrame = lines.find((line) => isFrame(line) && !/node_modules|node:/.test(line));
  const said = lines.filter((line) => !isFrame(line) || line === firstFrame);
  // The cause of an error is at its start in some languages, and at its end in others.
  const kept = said.length > mostLines ? [...said.slice(0, mostLines / 2), "…", ...said.slice(-mostLines / 2)] : said;
  return kept.map((line) => `  ${truncate(line.trim(), 200)}`);
}

export const isCause = ({ kind, test }: Problem): boolean => !test || kind === "broken";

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
export function describe(problems: Problem[], run: Run): string {
  const hasCause = problems.some((problem) => isCause(problem) || problem.kind === "failed");
  const groups = Map.groupBy(causesFirst(problems), (problem, index) => {
    const message = messageOf(problem, run);
    if (problem.kind === "not run") return `not run ${problem.test.file}`;
    if (problem.kind === "missing") return hasCause ? "missing" : index;
    return message && (problem.kind === "broken" || problems.length > MOST_EXPLAINED)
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
