// The receipt as Markdown, written for whoever reviews the change: it is the text of the pull request.
import { fromEachGate } from "../gates/state.ts";
import { type Goal, hasGates, openItems } from "../goal/state.ts";
import { count, cut, dollars, duration, exact, plain, sentence, someOf } from "../text/format.ts";
import { block, span } from "../text/markdown.ts";
import { isOnlyPlan, titleOf } from "./branch.ts";
import { logText } from "./log.ts";
import type { Receipt } from "./receipt.ts";
import { changesText, statusWord } from "./status.ts";

/** GitHub takes 65,536 characters, and the JSON receipt has the rest. */
const MOST = { paths: 200, commits: 100, logLines: 100 };

const pathList = (paths: string[]): string => someOf(paths.map(span), MOST.paths);
const list = (items: (string | false | null | undefined)[]): string =>
  items.flatMap((item) => (item ? [`- ${item.replace(/\n(?=.)/g, "\n  ")}`] : [])).join("\n");
const folded = (summary: string, body: string): string =>
  body && `<details>\n<summary>${summary}</summary>\n\n${body}\n\n</details>`;

/** The user's words as they read. Code spans stay, and nothing else in them is markup. */
const literal = (text: string): string =>
  text.replace(
    /(?<!`)(`[^`]+`)(?!`)|[\\`*[\]<>~$]|&(?=#?\w+;)|(?<![a-z\d])_|_(?![a-z\d])|#$/gi,
    (mark, code) => code ?? `\\${mark}`,
  );

function headline(
  { status, branch, commitFailure }: Goal,
  { changes, awaitingApproval }: Receipt,
  verdict?: string,
): string {
  const state = awaitingApproval ? "awaiting approval" : status === "waiting" ? "active" : statusWord(status);
  const amount = changes && (changes.files ? changesText(changes) : "no file changed");
  const facts = [
    `**${verdict ?? `Goal ${state}`}${commitFailure ? ", but not committed" : ""}**`,
    amount,
    branch && `on ${span(branch.name)}`,
  ];
  return facts.filter(Boolean).join(" · ");
}

/** What no gate has shown, and what could have made a gate pass for the wrong reason. */
function attention(goal: Goal, { reason, verdict, gateFilesChanged }: Receipt, ofGates: string[]): string {
  const checked = goal.checklist.length - openItems(goal).length;
  const open = openItems(goal).length;
  const since = verdict?.changedSince;
  return list([
    reason &&
      `**${goal.status === "complete" ? "The branch lacks proven work" : "The goal is not complete"}:** ${span(reason)}`,
    ...ofGates,
    !!gateFilesChanged?.length && `**A check depends on these changed files:** ${pathList(gateFilesChanged)}`,
    !!since?.length &&
      hasGates(goal.gates) &&
      `**Changed after the gates last ran${goal.pullRequest ? ", and not committed" : ""}:** ${pathList(since)}`,
    goal.status === "complete" &&
      !hasGates({ ...goal.gates, plan: null }) &&
      "**Nobody verified this.** The goal had no test, check or review, so it rests on the agent's word.",
    checked > 0 &&
      `${sentence(`The agent checked off ${count(checked, "task")} on its own word${open ? `, and left ${open} open` : ""}`)} No gate looks at them one by one.`,
  ]);
}

function agentsWord({ checklist, evidence }: Receipt): string {
  const items = checklist.map(
    (item) =>
      `[${item.evidence ? "x" : " "}] ${span(item.description)}${item.evidence ? `: ${span(cut(item.evidence, 300))}` : ""}`,
  );
  return [list(items), evidence && block(evidence)].filter(Boolean).join("\n\n");
}

function commitList({ commits }: Goal): string {
  const lines = commits
    .slice(0, MOST.commits)
    .map(({ sha, subject }) => `${sha.slice(0, 10)} ${span(subject || "(no subject)")}`);
  return list([...lines, commits.length > MOST.commits && `and ${exact(commits.length - MOST.commits)} more`]);
}

function record({ branch }: Goal, { changes, verdict, git, startedAt, setup, log }: Receipt): string {
  const since = verdict?.changedSince ? pathList(verdict.changedSince) || "nothing" : "not known";
  const facts = list([
    !!changes?.files && `Files: ${pathList(changes.paths)}`,
    setup && `Set-up: ${span(setup)}`,
    verdict && `The gates last ran on snapshot ${verdict.snapshot} (tree ${verdict.tree}). Changed since: ${since}.`,
    git && `Git: ${git.head ?? "no commit"}, ${git.dirty ? "with uncommitted changes" : "clean"}`,
    `Started: ${startedAt}`,
  ]);
  const lines = branch ? log.slice(-MOST.logLines) : log;
  const omitted = lines.length < log.length && `The last ${lines.length} of the log's ${exact(log.length)} lines:`;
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
  const ofGates = fromEachGate(goal, (gate, state) => [gate.markdown(state)]);
  const sections = (all: Record<string, string | false>, marks = "##"): string[] =>
    Object.entries(all).flatMap(([name, body]) => (body ? [`${marks} ${name}`, body] : []));
  // With no agent, the log has nothing to tell but its remarks.
  const remarks = verdict ? receipt.log.filter(({ type }) => type === "remark") : [];
  const parts = [
    `# ${literal(title)}`,
    headline(goal, receipt, verdict),
    ...(verdict && receipt.reason && !receipt.awaitingApproval ? [block(receipt.reason)] : []),
    ...sections({
      "Look at this first": attention(goal, verdict ? { ...receipt, reason: null } : receipt, [
        ...ofGates.flatMap((gate) => gate.attention ?? []),
        ...remarks.map(({ text }) => span(text)),
      ]),
      Objective: plain(goal.objective).trim() !== title && !isOnlyPlan(goal) && block(goal.objective),
      "What was shown": list(ofGates.flatMap(({ items }) => items)),
    }),
    ...ofGates.flatMap((gate) => sections(gate.sections ?? {}, "###")),
    ...sections({ "What the agent says": agentsWord(receipt), Commits: commitList(goal) }),
    verdict
      ? folded("Files", record(goal, { ...receipt, log: [], verdict: null }))
      : folded("Files and log", record(goal, receipt)),
    ...sections({ Cost: cost(receipt) }),
  ];
  return `${parts.join("\n\n")}\n`;
}
