// The receipt as Markdown, written for whoever reviews the change: it is the text of the pull request.

import type { Commit } from "../git/branches.ts";
import { type Goal, hasGates, openItems } from "../goal/state.ts";
import { block, prose, span } from "../util/markdown.ts";
import { count, dollars, duration, exact, listSome, plain, sentence } from "../util/text.ts";
import { isOnlyPlan, subjectOf, titleOf } from "./branch.ts";
import { logText } from "./log.ts";
import type { Receipt } from "./receipt.ts";
import { changesText, checked, shownWords, statusWord } from "./status.ts";
import { listViews } from "./views.ts";

/** GitHub takes 65,536 characters, and the JSON receipt has the rest. */
const MOST = { paths: 200, commits: 100, logLines: 100 };

const pathList = (paths: string[]): string => listSome(paths.map(span), MOST.paths);
const list = (items: (string | false | null | undefined)[]): string =>
  items.flatMap((item) => (item ? [`- ${item.replace(/\n(?=.)/g, "\n  ")}`] : [])).join("\n");
const folded = (summary: string, body: string): string =>
  body && `<details>\n<summary>${summary}</summary>\n\n${body}\n\n</details>`;

/** The result in one line. */
function headline(goal: Goal, { changes, awaitingApproval }: Receipt, verdict?: string): string {
  const { status, branch, commitFailure, commits, checklist } = goal;
  const state = awaitingApproval ? "awaiting approval" : status === "waiting" ? "active" : statusWord(status);
  const facts = [
    `**${verdict ?? `Goal ${state}`}${commitFailure ? ", but not committed" : ""}**`,
    ...shownWords(goal).map((words) => prose(words)),
    checklist.length > 0 && `${checked(goal)} tasks`,
    changes && (changes.files ? changesText(changes) : "no file changed"),
    branch && `${count(commits.length, "commit")} on ${span(branch.name)}`,
  ];
  return facts.filter(Boolean).join(" · ");
}

/** What no gate has shown, and what could have made a gate pass for the wrong reason. */
function attention(goal: Goal, { reason, verdict, gateFilesChanged }: Receipt, ofGates: string[]): string {
  const open = openItems(goal).length;
  const done = goal.checklist.length - open;
  const since = verdict?.changedSince;
  return list([
    reason &&
      `**${goal.status === "complete" ? "The branch lacks proven work" : "The goal is not complete"}:** ${prose(reason)}`,
    ...ofGates,
    !!gateFilesChanged?.length && `**A check depends on these changed files:** ${pathList(gateFilesChanged)}`,
    !!since?.length &&
      (hasGates(goal.gates) || goal.plan !== undefined) &&
      `**Changed after the gates last ran${goal.pullRequest ? ", and not committed" : ""}:** ${pathList(since)}`,
    goal.status === "complete" &&
      !hasGates(goal.gates) &&
      "**Nobody verified this.** The goal had no test, check or review, so it rests on the agent's word.",
    done > 0 &&
      `${sentence(`The agent checked off ${count(done, "task")} on its own word${open ? `, and left ${open} open` : ""}`)} No gate looks at them one by one.`,
  ]);
}

const shortId = ({ sha }: Commit): string => sha.slice(0, 10);

/** Each task stands once, with its commit and the agent's evidence. Only the other commits have a list of their own. */
function tasksAndCommits({ checklist, commits, plan }: Goal): Record<string, string> {
  const others = [...commits];
  const tasks = checklist.map(({ description, evidence }) => {
    const subject = subjectOf(description);
    const at = evidence ? others.findIndex((commit) => commit.subject === subject) : -1;
    const [commit] = at < 0 ? [] : others.splice(at, 1);
    // The commit has the rest of a long task.
    const task = commit ? `${prose(subject)} (${shortId(commit)})` : prose(description, 300);
    return evidence ? `[x] ${task}\n- The agent: ${prose(evidence, 300)}` : `[ ] ${task}`;
  });
  const lines = others
    .slice(0, MOST.commits)
    .map((commit) => `${shortId(commit)} ${prose(commit.subject) || "(no subject)"}`);
  return {
    [plan ? `Tasks of ${span(plan.path)}` : "Tasks"]: list(tasks),
    [others.length < commits.length ? "Other commits" : "Commits"]: list([
      ...lines,
      others.length > MOST.commits && `and ${exact(others.length - MOST.commits)} more`,
    ]),
  };
}

/** A line is quoted, so that it wraps. More than that may be laid out, as a command's output is. */
const quoted = (text: string): string =>
  plain(text).trim().includes("\n") ? block(text) : `> ${prose(text, text.length * 2)}`;

function record({ branch }: Goal, { changes, verdict, git, startedAt, setup, log }: Receipt): string {
  const since = verdict?.changedSince ? pathList(verdict.changedSince) || "nothing" : "not known";
  const facts = list([
    !!changes?.files && `Files: ${pathList(changes.paths)}`,
    setup && `Set-up: ${span(setup)}`,
    verdict && `The gates last ran on snapshot ${verdict.snapshot} (tree ${verdict.tree}). Changed since: ${since}.`,
    git && `Git: ${git.head ?? "no commit"}, ${git.dirty ? "with uncommitted changes" : "clean"}`,
    `Started: ${startedAt}`,
  ]);
  // On a branch, the rest of the text has told what these lines would.
  const news = branch ? log.filter(({ type }) => !["setup", "snapshot", "commit", "complete"].includes(type)) : log;
  const lines = branch ? news.slice(-MOST.logLines) : news;
  const omitted = lines.length < news.length && `The last ${lines.length} of ${exact(news.length)} events:`;
  return [facts, omitted, lines.length > 0 && block(logText(lines, Date.now()))].filter(Boolean).join("\n\n");
}

function cost({ turns, tokens, costUsd, elapsedMs, model }: Receipt): string {
  // `goalpost verify` asks no model.
  if (!turns && !tokens) return "";
  return `${dollars(costUsd)} for ${count(turns, "turn")} and ${exact(tokens)} tokens${model ? ` of ${span(model)}` : ""}, in ${duration(elapsedMs)}.`;
}

/** `verdict` stands for the goal's status where no agent worked, as in `goalpost verify`. */
export function receiptMarkdown(goal: Goal | undefined, receipt: Receipt, verdict?: string): string {
  if (!goal) return "# No goal\n";
  const title = titleOf(goal);
  const ofGates = listViews(goal).map(({ markdown }) => markdown);
  const sections = (all: Record<string, string | false>, marks = "##"): string[] =>
    Object.entries(all).flatMap(([name, body]) => (body ? [`${marks} ${name}`, body] : []));
  // With no agent, the log has nothing to tell but its remarks.
  const remarks = verdict ? receipt.log.filter(({ type }) => type === "remark") : [];
  const parts = [
    `# ${prose(title)}`,
    headline(goal, receipt, verdict),
    ...(verdict && receipt.reason && !receipt.awaitingApproval ? [block(receipt.reason)] : []),
    ...sections({
      "Look at this first": attention(goal, verdict ? { ...receipt, reason: null } : receipt, [
        ...ofGates.flatMap((gate) => gate.attention ?? []),
        ...remarks.map(({ text }) => span(text)),
      ]),
      Objective: plain(goal.objective).trim() !== title && !isOnlyPlan(goal) && quoted(goal.objective),
      "What was shown": list(ofGates.flatMap(({ items }) => items)),
    }),
    ...ofGates.flatMap((gate) => sections(gate.sections ?? {}, "###")),
    ...sections({ "What the agent says": !!receipt.evidence && quoted(receipt.evidence), ...tasksAndCommits(goal) }),
    verdict
      ? folded("Files", record(goal, { ...receipt, log: [], verdict: null }))
      : folded("Files and log", record(goal, receipt)),
    ...sections({ Cost: cost(receipt) }),
  ];
  return `${parts.join("\n\n")}\n`;
}
