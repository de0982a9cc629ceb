// A goal's branch in words: its title, where its work is, and the commands that lead to a pull request.

import type { Goal, GoalSpec } from "../goal/state.ts";
import { count, oneLine, plain, shellQuote, truncate } from "../util/text.ts";

/** A labelled line of a card or of the status view. */
export type Row = [label: string, value: string];

const takeFirstLine = (text: string): string => plain(text).trim().split("\n", 1)[0] ?? "";

/** A line of up to this many characters is a subject as it is. */
const MAX_WHOLE_SUBJECT = 100;
/** A longer line is cut to what git's tools show. */
const MAX_CUT_SUBJECT = 72;
const MIN_CUT_SUBJECT = 20;
/** The full stop of an abbreviation such as "e.g.", or one before a lower-case letter, ends no sentence. */
const FIRST_SENTENCE = new RegExp(`^.{${MIN_CUT_SUBJECT},}?(?:(?<!\\.\\p{L})[.!?](?= \\P{Ll})|[。！？])`, "u");
const LAST_WORD = new RegExp(`(?<=.{${MIN_CUT_SUBJECT}})[,;:]? \\S*$`);

/** A line as the subject of a commit or a title: all of it, or else its first sentence or its first words. */
export function toSubject(text: string): string {
  const line = oneLine(text, MAX_WHOLE_SUBJECT);
  if ([...line].length <= MAX_WHOLE_SUBJECT) return line;
  const firstSentence = FIRST_SENTENCE.exec(line)?.[0];
  if (firstSentence) return firstSentence.replace(/[.。]$/, "");
  return truncate(line, MAX_CUT_SUBJECT - 1).replace(LAST_WORD, "…");
}

/** The user gave a plan and no objective. */
export const isOnlyPlan = ({ objective, plan }: GoalSpec): boolean =>
  plan !== undefined && /^Every task in .* is done\.$/.test(objective);

/** The objective's first line, or the plan's title if the user gave only a plan. */
export function buildTitle(spec: GoalSpec): string {
  if (isOnlyPlan(spec) && spec.plan?.title) return toSubject(spec.plan.title);
  return toSubject(takeFirstLine(spec.objective).replace(/^#+ /, ""));
}

/** The set-up command and the branch, if the goal has them. */
export function listSetupRows({ setup, branch }: GoalSpec): Row[] {
  const rows: Row[] = [];
  if (setup) rows.push(["Set-up", oneLine(setup, 400)]);
  if (branch) rows.push(["Branch", branch.worktree ? `${branch.name}, in ${branch.worktree.path}` : branch.name]);
  return rows;
}

/** The command that reopens the session of a goal in a worktree. */
export function formatReopenCommand({ branch }: GoalSpec): string | undefined {
  const session = branch?.worktree?.session;
  if (!session) return session;
  return `pi --session ${shellQuote(session)}`;
}

const formatCommand = (...words: string[]): string => words.map(shellQuote).join(" ");

function listPublishRows(goal: Goal): Row[] {
  const { branch, pullRequest, commitFailure, commits, earlierPullRequest } = goal;
  if (!branch || !pullRequest || commitFailure) return [];
  if (!commits.length && !earlierPullRequest) return [];
  // To git push, a name that starts with "+" means force.
  const refspec = branch.name.startsWith("+") ? `refs/heads/${branch.name}` : branch.name;
  const push: Row = ["Push", formatCommand("git", "push", "-u", branch.remote, refspec)];
  // Pull requests go into these, and not out of them.
  const isTrunk = !branch.from && ["main", "master"].includes(branch.name);
  if (isTrunk) return [push];

  const create = ["gh", "pr", "create", "--head", branch.name];
  if (branch.from) create.push("--base", branch.from);
  create.push("--title", buildTitle(goal), "--body-file", pullRequest);
  return [push, ["Open PR", formatCommand(...create)]];
}

/** For the card of a goal that has stopped or completed. */
export function listBranchRows(goal: Goal): Row[] {
  const { branch, commits, status } = goal;
  if (!branch) return [];
  const rows: Row[] = [
    ["Branch", `${branch.name}, with ${count(commits.length, "new commit")}`],
    ["Worktree", branch.worktree?.path ?? ""],
    ["Reopen", formatReopenCommand(goal) ?? ""],
  ];
  if (status === "complete") rows.push(...listPublishRows(goal));
  return rows.filter(([, value]) => value);
}
