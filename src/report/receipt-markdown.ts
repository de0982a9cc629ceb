// The receipt as Markdown, written for whoever reviews the change: it is the text of the pull request.

import type { GateView } from "../gates/gate.ts";
import type { Commit } from "../git/branches.ts";
import { type Goal, hasGates, openItems } from "../goal/state.ts";
import { block, prose, span } from "../util/markdown.ts";
import { hideValues, listAssignedNames } from "../util/secrets.ts";
import { count, dollars, duration, exact, listSome, plain, sentence } from "../util/text.ts";
import { buildBranchTitle, buildTitle, isOnlyPlan, toSubject } from "./branch.ts";
import { listChangedHookItems } from "./commits.ts";
import { formatDescription } from "./description.ts";
import { fitMarkdown, MAX_BODY_CHARS } from "./fit-markdown.ts";
import { formatLog } from "./log.ts";
import type { Receipt } from "./receipt.ts";
import { describeStatus, formatChanges, formatChecked, listShown } from "./status.ts";
import { listViews } from "./views.ts";

type GateMarkdown = GateView["markdown"];

// GitHub takes 65,536 characters, so long lists are cut. The JSON receipt has them whole.
const MAX_PATHS = 200;
const MAX_COMMITS = 100;
const MAX_LOG_LINES = 100;

const ATTENTION_HEADING = "## Look at this first";
const EARLIER_GOALS = "Before the latest follow-up";
const FOLLOW_UP_RULE = "\n---\n\n";
/** The words with which GitHub closes an issue when the pull request is merged. */
const CLOSING_REFERENCE =
  /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +(?:(?:[a-z\d][\w-]*\/[a-z\d][\w.-]*)?#|https:\/\/github\.com\/[\w-]+\/[\w.-]+\/issues\/)\d+\b/gi;

const formatPaths = (paths: string[]): string => listSome(paths.map(span), MAX_PATHS);

const formatSubject = ({ subject }: Commit): string => prose(subject) || "(no subject)";

const formatWithHash = (commit: Commit): string => `${commit.sha.slice(0, 10)} ${formatSubject(commit)}`;

function formatList(items: string[]): string {
  const formatItem = (item: string): string => `- ${item.replace(/\n(?=.)/g, "\n  ")}`;
  return items.filter(Boolean).map(formatItem).join("\n");
}

/** A heading and its body, or nothing if the body is empty. */
const formatSection = (heading: string, body: string): string[] => (body ? [heading, body] : []);

const formatFolded = (summary: string, body: string): string =>
  `<details>\n<summary>${summary}</summary>\n\n${body}\n\n</details>`;

/** One line becomes a quotation, so that it wraps. Several lines keep their layout, as a command's output must. */
function quote(text: string): string {
  return plain(text).trim().includes("\n") ? block(text) : `> ${prose(text, text.length * 2)}`;
}

function describeState({ status }: Goal, { awaitingApproval }: Receipt): string {
  if (awaitingApproval) return "awaiting approval";
  return status === "waiting" ? "active" : describeStatus(status);
}

/** The result in one line. */
function writeHeadline(goal: Goal, { changes }: Receipt, result: string): string {
  const { branch, commitFailure, commits, checklist } = goal;
  const facts = [commitFailure ? `**${result}, but not committed**` : `**${result}**`];
  facts.push(...listShown(goal).map((words) => prose(words)));
  if (checklist.length) facts.push(`${formatChecked(goal)} tasks`);
  if (changes) facts.push(changes.files ? formatChanges(changes) : "no file changed");
  if (branch) facts.push(`${count(commits.length, "commit")} on ${span(branch.name)}`);
  return facts.filter(Boolean).join(" · ");
}

/** What no gate has shown, and what could have made a gate pass for the wrong reason. */
function listCaveats(goal: Goal, { verdict, gateFilesChanged }: Receipt): string[] {
  const caveats: string[] = [];
  if (gateFilesChanged?.length)
    caveats.push(`**A check depends on these changed files:** ${formatPaths(gateFilesChanged)}`);
  if (verdict?.changedSince?.length && (hasGates(goal.gates) || goal.plan !== undefined)) {
    const uncommitted = goal.pullRequest ? ", and not committed" : "";
    caveats.push(`**Changed after the gates last ran${uncommitted}:** ${formatPaths(verdict.changedSince)}`);
  }
  if (goal.runsHooks === false) caveats.push("The repository's git hooks were skipped (`--no-verify`).");
  if (goal.status === "complete" && !hasGates(goal.gates))
    caveats.push("**Nobody verified this.** The goal had no test, check or review, so it rests on the agent's word.");

  const open = openItems(goal).length;
  const done = goal.checklist.length - open;
  if (done > 0) {
    const leftOpen = open ? `, and left ${open} open` : "";
    const claim = sentence(`The agent checked off ${count(done, "task")} on its own word${leftOpen}`);
    caveats.push(`${claim} No gate looks at them one by one.`);
  }
  return caveats;
}

/** What a reviewer must see first. */
function writeAttention(goal: Goal, receipt: Receipt, gates: GateMarkdown[], isVerify: boolean): string {
  const items = listChangedHookItems(goal);
  if (receipt.reason && !isVerify) {
    const problem = goal.status === "complete" ? "The branch lacks proven work" : "The goal is not complete";
    items.push(`**${problem}:** ${prose(receipt.reason)}`);
  }
  items.push(...gates.flatMap(({ attention }) => attention ?? []));
  if (isVerify) {
    // With no agent, the log has nothing to tell but its remarks.
    const remarks = receipt.log.filter(({ type }) => type === "remark");
    items.push(...remarks.map(({ text }) => span(text)));
  }
  return formatList([...items, ...listCaveats(goal, receipt)]);
}

function writeGateSections(gates: GateMarkdown[]): string[] {
  const shown = formatList(gates.flatMap(({ items }) => items));
  const sections = gates.flatMap((gate) => Object.entries(gate.sections ?? {}));
  return [
    ...formatSection("## What was shown", shown),
    ...sections.flatMap(([title, body]) => formatSection(`### ${title}`, body)),
  ];
}

function formatCommits(commits: Commit[], format = formatSubject): string {
  const shown = commits.slice(0, MAX_COMMITS);
  const lines = shown.map(format);
  if (commits.length > MAX_COMMITS) lines.push(`and ${exact(commits.length - MAX_COMMITS)} more`);
  return formatList(lines);
}

/** Each task is listed by the subject of its commit, with the agent's evidence. Only the other commits have a list of their own. */
function writeTasksAndCommits({ checklist, commits, plan, publishing }: Goal): string[] {
  const otherCommits = [...commits];
  function takeCommit(subject: string): Commit | undefined {
    const index = otherCommits.findIndex((commit) => commit.subject === subject);
    return index < 0 ? undefined : otherCommits.splice(index, 1)[0];
  }
  const tasks = checklist.map(({ description, evidence }) => {
    if (!evidence) return `[ ] ${prose(description, 300)}`;
    const commit = takeCommit(toSubject(description));
    // The commit's message has the rest of a long task.
    const task = commit ? formatSubject(commit) : prose(description, 300);
    return `[x] ${task}\n- The agent: ${prose(evidence, 300)}`;
  });
  const tasksHeading = plan ? `## Tasks of ${span(plan.path)}` : "## Tasks";
  const commitsHeading = otherCommits.length < commits.length ? "## Other commits" : "## Commits";
  return [
    ...formatSection(tasksHeading, formatList(tasks)),
    ...formatSection(commitsHeading, formatCommits(otherCommits)),
    ...formatSection("## All commits of the branch", formatCommits(publishing?.branchCommits ?? [])),
  ];
}

function writeFileFacts({ changes, verdict, git, startedAt, setup }: Receipt): string {
  const facts: string[] = [];
  if (changes?.files) facts.push(`Files: ${formatPaths(changes.paths)}`);
  if (setup) facts.push(`Set-up: ${span(setup)}`);
  if (verdict) {
    const since = verdict.changedSince ? formatPaths(verdict.changedSince) || "nothing" : "not known";
    facts.push(`The gates last ran on snapshot ${verdict.snapshot} (tree ${verdict.tree}). Changed since: ${since}.`);
  }
  if (git) facts.push(`Git: ${git.head ?? "no commit"}, ${git.dirty ? "with uncommitted changes" : "clean"}`);
  facts.push(`Started: ${startedAt}`);
  return formatList(facts);
}

function writeLog({ branch }: Goal, { log }: Receipt): string[] {
  // On a branch, the rest of the text has already told what these lines would.
  const events = branch ? log.filter(({ type }) => !["setup", "snapshot", "commit", "complete"].includes(type)) : log;
  const shown = branch ? events.slice(-MAX_LOG_LINES) : events;
  if (!shown.length) return [];
  const table = block(formatLog(shown, Date.now()));
  return shown.length < events.length
    ? [`The last ${shown.length} of ${exact(events.length)} events:`, table]
    : [table];
}

function writeDetails(goal: Goal, receipt: Receipt, isVerify: boolean): string {
  if (isVerify) return formatFolded("Files", writeFileFacts({ ...receipt, verdict: null }));
  const parts = [
    writeCost(receipt),
    writeFileFacts(receipt),
    ...formatSection("Commits:", formatCommits(goal.commits, formatWithHash)),
    ...writeLog(goal, receipt),
  ];
  return formatFolded("Cost, files and log", parts.filter(Boolean).join("\n\n"));
}

function writeCost({ turns, tokens, costUsd, elapsedMs, model }: Receipt): string {
  // `goalpost verify` asks no model.
  if (!turns && !tokens) return "";
  const ofModel = model ? ` of ${span(model)}` : "";
  return `${dollars(costUsd)} for ${count(turns, "turn")} and ${exact(tokens)} tokens${ofModel}, in ${duration(elapsedMs)}.`;
}

/** Everywhere else an issue's number is only text. The user's own objective may close one, outside its code. */
function writeClosingReferences({ objective, isDrafted }: Goal): string {
  if (isDrafted) return "";
  const words = objective.replace(/(`+)[\s\S]*?\1/g, "");
  return [...new Set(words.match(CLOSING_REFERENCE))].join("\n");
}

/** A name in lower case is hidden too, if one of the goal's own commands gives it a value. */
function hideCommandValues(markdown: string, receipt: Receipt): string {
  const names = new Set<string>();
  JSON.stringify(receipt, (key, value) => {
    const isCommand = typeof value === "string" && (key === "command" || key === "setup");
    if (isCommand) for (const name of listAssignedNames(value)) names.add(name);
    return value;
  });
  return hideValues(markdown, (name) => names.has(name));
}

/** `goalpost verify` has no agent, and gives its `verifyResult` to be shown in place of the goal's status. */
export function formatReceiptMarkdown(goal: Goal | undefined, receipt: Receipt, verifyResult?: string): string {
  if (!goal) return "# No goal\n";
  const isVerify = verifyResult !== undefined;
  const title = buildTitle(goal);
  const gates = listViews(goal).map(({ markdown }) => markdown);

  const kind = goal.branch?.earlier ? "Follow-up" : "Goal";
  const result = verifyResult ?? `${kind} ${describeState(goal, receipt)}`;
  const parts = [`# ${prose(title)}`, formatDescription(goal.prDescription ?? "")];
  if (!isVerify) parts.push(writeClosingReferences(goal));
  parts.push(writeHeadline(goal, receipt, result));
  if (isVerify && receipt.reason && !receipt.awaitingApproval) parts.push(block(receipt.reason));
  parts.push(...formatSection(ATTENTION_HEADING, writeAttention(goal, receipt, gates, isVerify)));
  const titleSaysAll = plain(goal.objective).trim() === title || isOnlyPlan(goal);
  if (!titleSaysAll) parts.push("## Objective", quote(goal.objective));
  parts.push(...writeGateSections(gates));
  if (receipt.evidence) parts.push("## What the agent says", quote(receipt.evidence));
  parts.push(...writeTasksAndCommits(goal));
  parts.push(writeDetails(goal, receipt, isVerify));
  return fitMarkdown(hideCommandValues(`${parts.filter(Boolean).join("\n\n")}\n`, receipt));
}

export const dropTitle = (markdown: string): string => markdown.replace(/^# .*\n\n/, "");

/**
 * The text for the whole branch. `earlier` is that of the goals before this one. The latest description opens the text,
 * so a follow-up that has none comes last.
 */
export function formatBranchMarkdown(goal: Goal | undefined, receipt: Receipt, earlier: string | undefined): string {
  const own = formatReceiptMarkdown(goal, receipt);
  if (!goal || !earlier) return own;
  const title = `# ${prose(buildBranchTitle(goal))}\n\n`;
  // Each gets at least half of the room, so that many rounds of review cannot push out the latest.
  const room = MAX_BODY_CHARS - FOLLOW_UP_RULE.length;
  const ownRoom = Math.max(room / 2, room - earlier.length);
  if (!goal.prDescription) {
    const followUp = fitMarkdown(own.replace("# ", "# Follow-up: "), ownRoom);
    return fitMarkdown(title + dropTitle(earlier), room - followUp.length) + FOLLOW_UP_RULE + followUp;
  }
  const latest = fitMarkdown(title + dropTitle(own), ownRoom);
  // What a reviewer must look at is never folded away.
  const before = earlier.includes(ATTENTION_HEADING)
    ? `# ${EARLIER_GOALS}\n\n${dropTitle(earlier)}`
    : `${formatFolded(EARLIER_GOALS, dropTitle(earlier))}\n`;
  return latest + FOLLOW_UP_RULE + fitMarkdown(before, room - latest.length);
}
