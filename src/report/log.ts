// The goal's log: a line for each snapshot, and one for each thing that the user would want to find between them.
import type { GoalEvent } from "../goal/events.ts";
import type { Goal, LineCounts, LogEntry } from "../goal/state.ts";
import { aligned, dollars, duration, exact, formatTimeOfDay, listSome, oneLine } from "../util/text.ts";
import { describeGates, describeLimits, describeStatus, formatChanges, formatResults } from "./status.ts";

/** Part of the receipt. */
export interface LogLine {
  /** `snapshot`, or the type of the event. */
  type: GoalEvent["type"];
  /** The snapshot's number, or for any other line that of the latest. */
  snapshot: number | null;
  at: string;
  turn: number;
  costUsd: number;
  model: string | null;
  /** Since the snapshot before. */
  changes: LineCounts | null;
  /** The gates' results and the items checked at this snapshot. */
  results: string[];
  text: string;
}

function describeCommits({ commits, failure }: Extract<GoalEvent, { type: "commit" }>): string | undefined {
  const names = commits.map(({ sha, subject }) => `${sha.slice(0, 7)} ${oneLine(subject, 60)}`);
  const parts: string[] = [];
  if (names.length) parts.push(`committed ${listSome(names, 3)}`);
  if (failure) parts.push(failure);
  return parts.join("; ") || undefined;
}

function describeConfigure({ gates, plan, limits }: Extract<GoalEvent, { type: "configure" }>, goal: Goal): string {
  const ids = Object.keys(gates);
  if (!ids.length && plan !== null)
    return `the user changed the limits: ${describeLimits(limits).join(", ") || "none"}`;
  const removed = ids.filter((id) => gates[id] === null);
  if (plan === null) removed.push("plan");
  const changes = [...describeGates({ ...goal, gates, plan: undefined }), ...removed.map((id) => `no ${id}`)];
  return `the user changed the gates: ${changes.join("; ")}`;
}

/** It is undefined for an event that needs no line of its own. */
function describeEvent({ event, at }: LogEntry, goal: Goal): string | undefined {
  switch (event.type) {
    case "refuse":
      return `claim refused: ${event.reason}`;
    case "complete":
      return "complete";
    case "stop":
      return `${describeStatus(event.status)}: ${event.reason}`;
    case "wait":
      if (event.command) return `waiting up to ${duration(event.until - at)} for \`${event.command}\`: ${event.reason}`;
      return `waiting ${duration(event.until - at)}: ${event.reason}`;
    case "resume":
      return `resumed by the ${event.by}`;
    case "declare": {
      const names = event.tests.map(({ name }) => name);
      return `the agent declared changed tests: ${listSome(names, 5)}`;
    }
    case "setup":
      if (event.isDone) return "the set-up ran";
      return event.command ? `the set-up is to run: ${event.command}` : "the user removed the set-up";
    case "commit":
      return describeCommits(event);
    case "approve":
      return "approved by the user";
    case "edit":
      return "the user edited the objective";
    case "configure":
      return describeConfigure(event, goal);
    case "restore":
      return `the ${event.by} restored snapshot ${event.to} (/goal restore ${event.undo} undoes it)`;
    case "remark":
      return event.text;
    default:
      return undefined;
  }
}

function toLogLine(
  { event, at, turn, cost, snapshot, model }: LogEntry,
  text: string,
  results: string[] = [],
): LogLine {
  return {
    type: event.type,
    snapshot: snapshot ?? null,
    at: new Date(at).toISOString(),
    turn,
    costUsd: Number(cost.toFixed(8)),
    model: model ?? null,
    changes: event.type === "snapshot" ? event.step : null,
    results,
    text: oneLine(text, 500),
  };
}

/** The items that an event checked, or the gates' results in it. */
function describeResult(event: GoalEvent, { checklist }: Goal): string {
  if (event.type !== "tick") return "proof" in event ? formatResults(event) : "";
  const [first, ...others] = Object.keys(event.done);
  if (!first) return "";
  if (others.length) return `✓ ${[first, ...others].join(", ")}`;
  return `✓ ${first} ${oneLine(checklist.find(({ id }) => id === first)?.description ?? "", 40)}`;
}

/** Why the snapshot at `index` was taken, if it is not of the agent's work. Otherwise the agent's note, if that is new. */
function describeSnapshot(log: LogEntry[], index: number, previousSnapshot: LogEntry): string {
  const before = log[index - 1];
  const entry = log[index];
  const after = log[index + 1];
  if (before?.event.type === "restore") return `as in snapshot ${before.event.to}`;
  if (after?.event.type === "restore" && after.event.by === "user") return "the files before the restore";
  if (before?.event.type === "resume" && before.turn === entry?.turn) return "changed while the goal was stopped";
  if (entry?.event.type === "snapshot" && entry.event.isOutside) return "changed while the agent was not working";
  return entry?.checkpoint === previousSnapshot.checkpoint ? "" : oneLine(entry?.checkpoint ?? "");
}

/** The latest snapshot while the log is built. Later events add their results to its line. */
interface LoggedSnapshot {
  line: LogLine;
  entry: LogEntry;
  /** The files that it could not record. */
  leftAlone: string | undefined;
  /** The results of the first run of the gates on it. */
  gateResults?: string;
}

/**
 * Checked items, and the first results of the gates, are added to the snapshot's line. Later results that differ
 * are returned, to go on the event's own line.
 */
function placeResult(event: GoalEvent, result: string, snapshot: LoggedSnapshot | undefined): string[] {
  if (!result) return [];
  if (!snapshot) return [result];
  if (event.type !== "tick") {
    if (snapshot.gateResults !== undefined) return result === snapshot.gateResults ? [] : [result];
    snapshot.gateResults = result;
  }
  snapshot.line.results.push(result);
  return [];
}

export function buildLog(goal: Goal): LogLine[] {
  const lines: LogLine[] = [];
  let latest: LoggedSnapshot | undefined;
  for (const [index, entry] of goal.log.entries()) {
    const { event } = entry;
    if (event.type === "snapshot") {
      const line = toLogLine(entry, latest ? describeSnapshot(goal.log, index, latest.entry) : "start");
      lines.push(line);
      if (event.leftAlone && event.leftAlone !== latest?.leftAlone)
        lines.push({ ...toLogLine(entry, `left alone: ${event.leftAlone}`), type: "remark", changes: null });
      latest = { line, entry, leftAlone: event.leftAlone };
      continue;
    }
    const ownResults = placeResult(event, describeResult(event, goal), latest);
    const isRerun = latest !== undefined && ownResults.length > 0;
    const text = describeEvent(entry, goal) ?? (isRerun ? "the same files again" : "");
    if (text || ownResults.length) lines.push(toLogLine(entry, text, ownResults));
  }
  return lines;
}

export const LOG_COLUMNS = ["#", "time", "turn", "cost", "changes", "what happened"];

export function toLogCells(line: LogLine, now: number): string[] {
  const isSnapshot = line.type === "snapshot";
  return [
    isSnapshot ? String(line.snapshot) : "",
    formatTimeOfDay(Date.parse(line.at), now),
    exact(line.turn),
    dollars(line.costUsd),
    line.changes?.files ? formatChanges(line.changes) : "",
    [...line.results, line.text].filter(Boolean).join(" · "),
  ];
}

/** Which models did the work, in their order. It is empty before the first response. */
export function describeModels(lines: LogLine[]): string[] {
  const models = new Set(lines.flatMap(({ model }) => model ?? []));
  return models.size ? [`Worked on by ${oneLine([...models].join(", then "), 500)}.`] : [];
}

export function formatLog(lines: LogLine[], now: number): string {
  const table = aligned([LOG_COLUMNS, ...lines.map((line) => toLogCells(line, now))]);
  return [...table.map((row) => row.join("  ").trimEnd()), ...describeModels(lines)].join("\n");
}
