// A goal in words, as the user and the model both read it.

import { listUnknownGates } from "../gates/state.ts";
import {
  type ChecklistItem,
  type GateRun,
  type Goal,
  type GoalSpec,
  LIMIT_KINDS,
  type LimitKind,
  type Limits,
  type LineCounts,
  latestVerdict,
  measureUsage,
  openItems,
  type Status,
  summarizeOpenTasks,
} from "../goal/state.ts";
import { clock, compact, count, dollars, duration, exact, listSome, oneLine, plain } from "../util/text.ts";
import { listBranchRows, listSetupRows, type Row } from "./branch.ts";
import { listChangedHookRows, listCommitProof, listLeftOutRows } from "./commits.ts";
import { listViews } from "./views.ts";

export type { Row };

const FORMAT_AMOUNT: Record<LimitKind, (amount: number) => string> = {
  turns: exact,
  tokens: compact,
  cost: dollars,
  time: duration,
};

export function formatWithUnit(kind: LimitKind, amount: number): string {
  if (kind === "turns") return count(amount, "turn");
  return kind === "tokens" ? `${compact(amount)} tokens` : FORMAT_AMOUNT[kind](amount);
}

/** A status as it reads in a sentence. Where scripts may read it, it keeps its own name. */
export const describeStatus = (status: Status): string => (status === "budgetLimited" ? "stopped" : status);

export const formatChecked = (goal: GoalSpec): string =>
  `${goal.checklist.length - openItems(goal).length}/${goal.checklist.length}`;

export function formatResults({ results, openTasks }: GateRun): string {
  const summaries = Object.values(results).map(({ summary }) => summary);
  return [...summaries, summarizeOpenTasks(openTasks)].filter(Boolean).join(" · ");
}

export const formatChanges = ({ files, insertions, deletions }: LineCounts): string =>
  `${count(files, "file")} +${exact(insertions)} -${exact(deletions)}`;

/** The latest results, with a warning if the files have moved on since. */
function describeLatestResults(goal: Goal): string {
  const run = latestVerdict(goal);
  const text = run ? formatResults(run) : "";
  const isOld = run?.snapshot !== undefined && goal.snapshots[run.snapshot]?.tree !== goal.snapshots.at(-1)?.tree;
  return text && isOld ? `${text} (before the latest edits)` : text;
}

/** What the goal has done to the files. */
export function listFileRows({ snapshots }: Goal): Row[] {
  const { total, gateFiles = [] } = snapshots.at(-1) ?? {};
  const rows: Row[] = [];
  if (total?.files) rows.push(["Files", `${formatChanges(total).replace(/ \+/, " changed, +")} (/goal diff)`]);
  else if (total) rows.push(["Files", "none changed"]);
  if (gateFiles.length) {
    const names = oneLine(listSome(gateFiles, 5), 400);
    rows.push(["Look at", `${names}: changed, and a check depends on ${gateFiles.length > 1 ? "them" : "it"}`]);
  }
  return rows;
}

/** What the user is asked to agree to. */
export const listApprovalRows = ({ pendingApproval }: Goal): Row[] =>
  pendingApproval ? [["Approve", plain(pendingApproval.request.details)]] : [];

/** The rows for a goal that has stopped or completed. */
export function listClosingRows(goal: Goal): Row[] {
  const rows = [...listChangedHookRows(goal), ...listApprovalRows(goal)];
  if (goal.status === "complete") {
    const results = listViews(goal).flatMap(({ card }) => card);
    rows.push(["Proof", [results.join("\n") || "no gates were set", ...listCommitProof(goal)].join("\n")]);
  }
  return [...rows, ...listFileRows(goal), ...listLeftOutRows(goal), ...listBranchRows(goal)];
}

/** In a few words, what the gates of a complete goal have shown. */
export const listShown = (goal: Goal): string[] =>
  goal.status === "complete" ? listViews(goal).flatMap(({ shown }) => shown || []) : [];

function describeActivity({ status, until, awaited, limits }: Goal, turns: number, now: number): string {
  if (until) {
    const orCommand = awaited ? ` or \`${oneLine(awaited, 60)}\`` : "";
    return `waiting until ${clock(until, now)}${orCommand}`;
  }
  return limits.turns ? `${status} (turn ${turns}/${limits.turns.max})` : `${status} (turn ${turns})`;
}

export function formatFooter(goal: Goal, now: number): string {
  const usage = measureUsage(goal, now);
  function formatAgainstLimit(kind: LimitKind): string {
    const format = FORMAT_AMOUNT[kind];
    const limit = goal.limits[kind];
    return limit ? `${format(usage[kind])}/${format(limit.max)}` : format(usage[kind]);
  }
  const parts = [`goal: ${describeActivity(goal, usage.turns, now)}`];
  if (goal.checklist.length) parts.push(formatChecked(goal));
  parts.push(describeLatestResults(goal));
  parts.push(goal.limits.tokens ? formatAgainstLimit("tokens") : formatWithUnit("tokens", usage.tokens));
  if (goal.limits.cost) parts.push(formatAgainstLimit("cost"));
  parts.push(formatAgainstLimit("time"));
  return parts.filter(Boolean).join(" · ");
}

export function formatUsage(goal: Goal, now: number): string {
  const { turns, tokens, cost, time } = measureUsage(goal, now);
  return `${count(turns, "turn")} · ${exact(tokens)} tokens · ${dollars(cost)} · ${duration(time)}`;
}

export const describeGates = (goal: GoalSpec | Goal): string[] => [
  ...listViews(goal).flatMap(({ status }) => status),
  ...listUnknownGates(goal.gates).map((id) => `${oneLine(id)}: needs a newer pi-goalpost, and refuses every claim`),
];

export const describeLimits = (limits: Limits): string[] =>
  LIMIT_KINDS.flatMap((kind) => (limits[kind] ? [formatWithUnit(kind, limits[kind].max)] : []));

/** What the user asked of the goal, besides its objective and its checklist. */
export function listSpecRows(goal: GoalSpec | Goal): Row[] {
  const rows: Row[] = [
    ["Gates", describeGates(goal).join("\n") || "none (the agent's word is enough)"],
    ["Limits", describeLimits(goal.limits).join(" · ") || "none"],
    ...listSetupRows(goal),
  ];
  if (goal.runsHooks === false) rows.push(["Hooks", "skipped (--no-verify)"]);
  if (goal.freshAfter)
    rows.push(["Context", `fresh for the next item, once past ${formatWithUnit("tokens", goal.freshAfter)}`]);
  return rows;
}

export const listAwaitedRows = ({ awaited }: Goal): Row[] => (awaited ? [["Until", oneLine(awaited, 500)]] : []);

/** What to type next. */
export function suggestNextStep(goal: Goal): string | undefined {
  if (goal.cause === "damage") return "upgrade pi-goalpost, or start again with /goal --replace <objective>";
  switch (goal.status) {
    case "active":
      return undefined;
    case "complete":
      return goal.commitFailure ? "the files are kept, so fix the cause and commit them yourself" : undefined;
    case "waiting":
      return "/goal resume to go on now, /goal resume cancel to pause";
    case "blocked":
      if (goal.pendingApproval) return "/goal approve, or say what to do instead";
      return "give the agent what it needs, then /goal resume";
    case "budgetLimited":
      return "/goal resume grants the limit again";
    case "stalled":
      return "give a hint or /goal edit, then /goal resume";
    case "paused":
      return goal.cause === "error" ? "fix the cause, then /goal resume" : "/goal resume";
  }
}

const MAX_ITEMS_SHOWN = 12;

/** A short checklist is shown whole. A long one is shown as its count and its next open items. */
export function listChecklistLines(goal: GoalSpec): string[] {
  const formatItem = ({ id, description, evidence }: ChecklistItem): string =>
    `${evidence ? "[x]" : "[ ]"} ${id} ${oneLine(description, 100)}`;
  if (goal.checklist.length <= MAX_ITEMS_SHOWN) return goal.checklist.map(formatItem);
  const open = openItems(goal);
  const lines = [`${formatChecked(goal)} checked`, ...open.slice(0, MAX_ITEMS_SHOWN).map(formatItem)];
  if (open.length > MAX_ITEMS_SHOWN) lines.push(`and ${exact(open.length - MAX_ITEMS_SHOWN)} more`);
  return lines;
}

export function listStatusRows(goal: Goal, now: number): Row[] {
  const usage = measureUsage(goal, now);
  const formatSpent = (kind: keyof Limits, used: string): string => {
    const max = goal.limits[kind]?.max;
    if (max === undefined) return `${used}, no limit`;
    return `${used} of ${FORMAT_AMOUNT[kind](max)}, ${FORMAT_AMOUNT[kind](Math.max(0, max - usage[kind]))} left`;
  };
  const until = goal.until ? ` until ${clock(goal.until, now)}` : "";
  const rows: Row[] = [
    ["Objective", plain(goal.objective)],
    ["Status", goal.status + until + (goal.reason ? `: ${oneLine(goal.reason, 500)}` : "")],
    ...listAwaitedRows(goal),
    ["Checklist", listChecklistLines(goal).join("\n")],
    ["Gates", describeGates(goal).join("\n") || "none"],
    ["Results", describeLatestResults(goal)],
    ...listFileRows(goal),
    ...(goal.status === "complete" ? listBranchRows(goal) : listSetupRows(goal)),
    ["Turns", formatSpent("turns", FORMAT_AMOUNT.turns(usage.turns))],
    ["Tokens", formatSpent("tokens", exact(usage.tokens))],
    ["Cost", formatSpent("cost", dollars(usage.cost))],
    ["Time", formatSpent("time", duration(usage.time))],
    ["Last note", oneLine(goal.checkpoint ?? "")],
  ];
  return rows.filter(([, value]) => value);
}

export function formatRows(rows: Row[]): string {
  return rows.map(([label, value]) => (label ? `${label}: ${value.replaceAll("\n", "\n  ")}` : value)).join("\n");
}
