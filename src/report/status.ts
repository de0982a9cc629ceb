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
  openItems,
  type Status,
  summarizeOpenTasks,
  usageAt,
} from "../goal/state.ts";
import { clock, compact, count, dollars, duration, exact, listSome, oneLine, plain } from "../util/text.ts";
import { arrangementRows, branchRows } from "./branch.ts";
import { listViews } from "./views.ts";

export type Row = [label: string, value: string];

const AMOUNT: Record<LimitKind, (amount: number) => string> = {
  turns: exact,
  tokens: compact,
  cost: dollars,
  time: duration,
};

export function withUnit(kind: LimitKind, amount: number): string {
  if (kind === "turns") return count(amount, "turn");
  return kind === "tokens" ? `${compact(amount)} tokens` : AMOUNT[kind](amount);
}

/** A status as it reads in a sentence. Where scripts may read it, it keeps its own name. */
export const statusWord = (status: Status): string => (status === "budgetLimited" ? "stopped" : status);

export const checked = (goal: GoalSpec): string =>
  `${goal.checklist.length - openItems(goal).length}/${goal.checklist.length}`;

export function resultsText({ results, openTasks }: GateRun): string {
  const summaries = Object.values(results).map(({ summary }) => summary);
  return [...summaries, summarizeOpenTasks(openTasks)].filter(Boolean).join(" · ");
}

export const changesText = ({ files, insertions, deletions }: LineCounts): string =>
  `${count(files, "file")} +${exact(insertions)} -${exact(deletions)}`;

/** The latest results, with a warning if the files have moved on since. */
function latestResults(goal: Goal): string {
  const run = latestVerdict(goal);
  const text = run ? resultsText(run) : "";
  const isOld = run?.snapshot !== undefined && goal.snapshots[run.snapshot]?.tree !== goal.snapshots.at(-1)?.tree;
  return text && isOld ? `${text} (before the latest edits)` : text;
}

/** What the goal has done to the files. */
export function filesRows({ snapshots }: Goal): Row[] {
  const { total, gateFiles = [] } = snapshots.at(-1) ?? {};
  const changed = total?.files ? `${changesText(total).replace(/ \+/, " changed, +")} (/goal diff)` : "none changed";
  const suspect = `changed, and a check depends on ${gateFiles.length > 1 ? "them" : "it"}`;
  return [
    ...(total ? [["Files", changed] as Row] : []),
    ...(gateFiles.length ? [["Look at", `${oneLine(listSome(gateFiles, 5), 400)}: ${suspect}`] as Row] : []),
  ];
}

/** What the user is asked to agree to. */
export const approvalRows = ({ pendingApproval }: Goal): Row[] =>
  pendingApproval ? [["Approve", plain(pendingApproval.request.details)]] : [];

function passed(goal: Goal): string {
  const lines = listViews(goal).flatMap(({ card }) => card);
  return lines.join("\n") || "no gates were set";
}

/** What a goal that has ended has to show for itself. */
export const closingRows = (goal: Goal): Row[] => [
  ...approvalRows(goal),
  ...(goal.status === "complete" ? [["Proof", passed(goal)] as Row] : []),
  ...filesRows(goal),
  ...branchRows(goal),
];

/** In a few words, what the gates of a complete goal have shown. */
export const shownWords = (goal: Goal): string[] =>
  goal.status === "complete" ? listViews(goal).flatMap(({ shown }) => shown || []) : [];

export function footer(goal: Goal, now: number): string {
  const usage = usageAt(goal, now);
  const against = (kind: "tokens" | "cost" | "time"): string => {
    const limit = goal.limits[kind];
    return AMOUNT[kind](usage[kind]) + (limit ? `/${AMOUNT[kind](limit.max)}` : "");
  };
  const turn = `turn ${usage.turns}${goal.limits.turns ? `/${goal.limits.turns.max}` : ""}`;
  const awaited = goal.awaited ? ` or \`${oneLine(goal.awaited, 60)}\`` : "";
  const head = goal.until ? `waiting until ${clock(goal.until, now)}${awaited}` : `${goal.status} (${turn})`;
  const tokens = goal.limits.tokens ? against("tokens") : withUnit("tokens", usage.tokens);
  const parts = [
    goal.checklist.length > 0 && checked(goal),
    latestResults(goal),
    tokens,
    goal.limits.cost && against("cost"),
  ];
  return [`goal: ${head}`, ...parts, against("time")].filter(Boolean).join(" · ");
}

export function usageLine(goal: Goal, now: number): string {
  const { turns, tokens, cost, time } = usageAt(goal, now);
  return `${count(turns, "turn")} · ${exact(tokens)} tokens · ${dollars(cost)} · ${duration(time)}`;
}

export const gateList = (goal: GoalSpec | Goal): string[] => [
  ...listViews(goal).flatMap(({ status }) => status),
  ...listUnknownGates(goal.gates).map((id) => `${oneLine(id)}: needs a newer pi-goalpost, and refuses every claim`),
];

export const limitList = (limits: Limits): string[] =>
  LIMIT_KINDS.flatMap((kind) => (limits[kind] ? [withUnit(kind, limits[kind].max)] : []));

export const termsRows = (goal: GoalSpec | Goal): Row[] => [
  ["Gates", gateList(goal).join("\n") || "none (the agent's word is enough)"],
  ["Limits", limitList(goal.limits).join(" · ") || "none"],
  ...arrangementRows(goal),
  ...(goal.freshAfter
    ? [["Context", `fresh for the next item, once past ${withUnit("tokens", goal.freshAfter)}`] as Row]
    : []),
];

export const awaitedRows = ({ awaited }: Goal): Row[] => (awaited ? [["Until", oneLine(awaited, 500)]] : []);

/** What to type next. */
export function nextStep(goal: Goal): string | undefined {
  if (goal.cause === "damage") return "upgrade pi-goalpost, or start again with /goal --replace <objective>";
  switch (goal.status) {
    case "active":
      return undefined;
    case "complete":
      return goal.commitFailure && "the files are kept, so mend the cause and commit them yourself";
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

const MOST_ITEMS_SHOWN = 12;

/** All of a short checklist. Of a long one, the count and the next open items. */
export function checklistLines(goal: GoalSpec): string[] {
  const line = ({ id, description, evidence }: ChecklistItem): string =>
    `${evidence ? "[x]" : "[ ]"} ${id} ${oneLine(description, 100)}`;
  if (goal.checklist.length <= MOST_ITEMS_SHOWN) return goal.checklist.map(line);
  const open = openItems(goal);
  const later = open.length - MOST_ITEMS_SHOWN;
  return [
    `${checked(goal)} checked`,
    ...open.slice(0, MOST_ITEMS_SHOWN).map(line),
    ...(later > 0 ? [`and ${exact(later)} more`] : []),
  ];
}

export function statusRows(goal: Goal, now: number): Row[] {
  const usage = usageAt(goal, now);
  const spent = (kind: keyof Limits, used: string): string => {
    const max = goal.limits[kind]?.max;
    if (max === undefined) return `${used}, no limit`;
    return `${used} of ${AMOUNT[kind](max)}, ${AMOUNT[kind](Math.max(0, max - usage[kind]))} left`;
  };
  const until = goal.until ? ` until ${clock(goal.until, now)}` : "";
  const rows: Row[] = [
    ["Objective", plain(goal.objective)],
    ["Status", goal.status + until + (goal.reason ? `: ${oneLine(goal.reason, 500)}` : "")],
    ...awaitedRows(goal),
    ["Checklist", checklistLines(goal).join("\n")],
    ["Gates", gateList(goal).join("\n") || "none"],
    ["Results", latestResults(goal)],
    ...filesRows(goal),
    ...(goal.status === "complete" ? branchRows(goal) : arrangementRows(goal)),
    ["Turns", spent("turns", AMOUNT.turns(usage.turns))],
    ["Tokens", spent("tokens", exact(usage.tokens))],
    ["Cost", spent("cost", dollars(usage.cost))],
    ["Time", spent("time", duration(usage.time))],
    ["Last note", oneLine(goal.checkpoint ?? "")],
  ];
  return rows.filter(([, value]) => value);
}

export function rowsAsText(rows: Row[]): string {
  return rows.map(([label, value]) => (label ? `${label}: ${value.replaceAll("\n", "\n  ")}` : value)).join("\n");
}
