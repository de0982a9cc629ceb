// A goal's branch in words: its title, where its work is, and the commands that lead to a pull request.

import type { GitBranch, Goal, GoalSpec, Publishing } from "../goal/state.ts";
import { count, listSome, oneLine, plain, shellQuote, truncate } from "../util/text.ts";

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

/** The plan's own title, or else the subject of the goal's commit, which is the objective's first line by default. */
export function buildTitle({ plan, commitMessage, commits, checklist, objective }: Goal): string {
  if (plan?.title) return toSubject(plan.title);
  // A hook may have reworded the message. With a checklist, a single commit may be about one task alone.
  const soleSubject = commits.length === 1 && !checklist.length ? commits[0]?.subject : undefined;
  return toSubject(takeFirstLine(soleSubject || commitMessage || objective).replace(/^#+ /, ""));
}

/** A follow-up leaves the pull request the title that it has. */
export const buildBranchTitle = (goal: Goal): string => goal.branch?.earlier?.title ?? buildTitle(goal);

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

/** To git, a name that starts with "+" means force. */
const toRefspec = (name: string): string => (name.startsWith("+") ? `refs/heads/${name}` : name);

function listPushRows({ name, remote, worktree }: GitBranch, pushed: Publishing["pushed"]): Row[] {
  // With the commit named, the push fails if anybody has pushed since.
  const force = pushed?.state === "rewritten" ? [`--force-with-lease=${name}:${pushed.tip}`] : [];
  const push: Row = ["Push", formatCommand("git", "push", "-u", ...force, remote, toRefspec(name))];
  if (pushed?.state !== "foreign") return [push];
  const inWorktree = worktree ? ["-C", worktree.path] : [];
  return [
    [
      "Note",
      `${remote}/${name} has commits that this branch lacks, and no gate has seen them. Pull them before you push.`,
    ],
    ["Pull", formatCommand("git", ...inWorktree, "pull", "--rebase", remote, toRefspec(name))],
    push,
  ];
}

/** What would make the pull request fail to open, or hold more than the goal's work. */
function listBaseNotes({ from, remote }: GitBranch, { baseRemote, lacksBase, unpushed }: Publishing): Row[] {
  if (!baseRemote) return [["Note", `This repository has no remote yet. Add one with git remote add ${remote} URL.`]];
  const notes: Row[] = [];
  if (from && lacksBase) {
    const push = formatCommand("git", "push", baseRemote, toRefspec(from));
    notes.push([
      "Note",
      `${baseRemote} has no branch ${from}. Choose another --base for gh, or push it first: ${push}`,
    ]);
  }
  if (unpushed.length) {
    const subjects = listSome(
      unpushed.map((subject) => `"${oneLine(subject, 60)}"`),
      5,
    );
    notes.push([
      "Note",
      `The branch also carries ${count(unpushed.length, "unpushed commit")} from before the goal: ${subjects}.`,
    ]);
  }
  return notes;
}

function listPullRequestRows(goal: Goal, branch: GitBranch, bodyFile: string): Row[] {
  const { fork, pushed } = goal.publishing ?? {};
  const repository = fork ? ["--repo", fork.upstream] : [];
  const head = fork ? `${fork.owner}:${branch.name}` : branch.name;
  const base = branch.from ? ["--base", branch.from] : [];
  const body = ["--body-file", bodyFile];
  const title = ["--title", buildBranchTitle(goal)];
  const create = formatCommand("gh", "pr", "create", ...repository, "--head", head, ...base, ...title, ...body);
  // Only a text that has the earlier goals' in it may replace that of an open pull request.
  if (!pushed || !branch.earlier) return [["Open PR", create]];
  return [
    ["Update PR", formatCommand("gh", "pr", "edit", head, ...repository, ...body)],
    ["Or open PR", create],
  ];
}

function listPublishRows(goal: Goal): Row[] {
  const { branch, pullRequest, commitFailure, commits, publishing } = goal;
  if (!branch || !pullRequest || commitFailure) return [];
  if (!commits.length && !branch.earlier) return [];
  const push = listPushRows(branch, publishing?.pushed);
  // Pull requests go into these, and not out of them.
  const isTrunk = !branch.from && ["main", "master"].includes(branch.name);
  if (isTrunk) return push;
  const notes = publishing && branch.worktree ? listBaseNotes(branch, publishing) : [];
  return [...notes, ...push, ...listPullRequestRows(goal, branch, pullRequest)];
}

/** For the card of a goal that has stopped or completed. */
export function listBranchRows(goal: Goal): Row[] {
  const { branch, commits, status } = goal;
  if (!branch) return [];
  const rows: Row[] = [
    ["Branch", `${branch.name}, with ${count(commits.length, "new commit")}`],
    ["Worktree", branch.worktree?.path ?? ""],
  ];
  if (status === "complete") {
    const followUp = branch.worktree ? `/goal --worktree ${shellQuote(branch.name)} <what the review asks>` : "";
    rows.push(["Follow up", followUp], ["Reopen", formatReopenCommand(goal) ?? ""], ...listPublishRows(goal));
  }
  return rows.filter(([, value]) => value);
}
