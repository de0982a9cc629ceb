// Where a goal's work is, and the lines that take it from there to a pull request.

import type { Goal, GoalSpec } from "../goal/state.ts";
import { count, oneLine, plain, shellQuote, truncate } from "../util/text.ts";

type Row = [label: string, value: string];

const firstLine = (text: string): string => plain(text).trim().split("\n", 1)[0] ?? "";

/** A line up to `whole` is a subject as it is. A longer one is cut to `cut`, which is what git's tools show. */
const SUBJECT = { whole: 100, cut: 72, least: 20 };

/** A line as the subject of a commit or a title: all of it, or else its first sentence or its first words. */
export function subjectOf(text: string): string {
  const line = oneLine(text, SUBJECT.whole);
  if ([...line].length <= SUBJECT.whole) return line;
  const first = new RegExp(`^.{${SUBJECT.least},}?(?:(?<!\\.\\p{L})[.!?](?= \\P{Ll})|[。！？])`, "u").exec(line)?.[0];
  if (first) return first.replace(/[.。]$/, "");
  const start = truncate(line, SUBJECT.cut - 1);
  return start.replace(new RegExp(`(?<=.{${SUBJECT.least}})[,;:]? \\S*$`), "…");
}

/** The user gave a plan and no objective. */
export const isOnlyPlan = ({ objective, plan }: GoalSpec): boolean =>
  plan !== undefined && /^Every task in .* is done\.$/.test(objective);

/** The objective's first line, or the heading of a plan that stands for it. */
export function titleOf(spec: GoalSpec): string {
  const heading = isOnlyPlan(spec) && spec.plan?.title;
  return subjectOf(heading || firstLine(spec.objective).replace(/^#+ /, ""));
}

/** What the terms say besides gates and limits. */
export const arrangementRows = ({ setup, branch }: GoalSpec): Row[] => [
  ...(setup ? [["Set-up", oneLine(setup, 400)] as Row] : []),
  ...(branch ? [["Branch", `${branch.name}${branch.worktree ? `, in ${branch.worktree.path}` : ""}`] as Row] : []),
];

export const reopenLine = ({ branch }: GoalSpec): string | undefined =>
  branch?.worktree?.session && `pi --session ${shellQuote(branch.worktree.session)}`;

function publishRows(goal: Goal): Row[] {
  const { branch, pullRequest, commitFailure, commits, earlierPullRequest } = goal;
  if (!branch || !pullRequest || commitFailure || !(commits.length || earlierPullRequest)) return [];
  // To git push, a name that starts with "+" means force.
  const pushed = branch.name.startsWith("+") ? `refs/heads/${branch.name}` : branch.name;
  const base = branch.from ? ["--base", branch.from] : [];
  const open = [
    "gh",
    "pr",
    "create",
    "--head",
    branch.name,
    ...base,
    "--title",
    titleOf(goal),
    "--body-file",
    pullRequest,
  ];
  const push: Row = ["Push", ["git", "push", "-u", branch.remote, pushed].map(shellQuote).join(" ")];
  // Pull requests go into these, and not out of them.
  const isTrunk = !branch.from && ["main", "master"].includes(branch.name);
  return isTrunk ? [push] : [push, ["Open PR", open.map(shellQuote).join(" ")]];
}

/** For the card of a goal that has stopped or completed. */
export function branchRows(goal: Goal): Row[] {
  const { branch, commits, status } = goal;
  if (!branch) return [];
  const rows: Row[] = [
    ["Branch", `${branch.name}, with ${count(commits.length, "new commit")}`],
    ["Worktree", branch.worktree?.path ?? ""],
    ["Reopen", reopenLine(goal) ?? ""],
    ...(status === "complete" ? publishRows(goal) : []),
  ];
  return rows.filter(([, value]) => value);
}
