// The goal's log: a line for each snapshot, and one for each thing that the user would want to find between them.
import type { GoalEvent } from "../goal/events.ts";
import type { Goal, LineCounts, LogEntry } from "../goal/state.ts";
import { aligned, dollars, duration, exact, listSome, oneLine, timeOfDay } from "../util/text.ts";
import { changesText, gateList, limitList, resultsText, statusWord } from "./status.ts";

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

function textOf({ event, at }: LogEntry, goal: Goal): string | undefined {
  switch (event.type) {
    case "refuse":
      return `claim refused: ${event.reason}`;
    case "complete":
      return "complete";
    case "stop":
      return `${statusWord(event.status)}: ${event.reason}`;
    case "wait":
      if (event.command) return `waiting up to ${duration(event.until - at)} for \`${event.command}\`: ${event.reason}`;
      return `waiting ${duration(event.until - at)}: ${event.reason}`;
    case "resume":
      return `resumed by the ${event.by}`;
    case "declare":
      return `the agent declared changed tests: ${listSome(
        event.tests.map(({ name }) => name),
        5,
      )}`;
    case "setup":
      if (event.isDone) return "the set-up ran";
      return event.command ? `the set-up is to run: ${event.command}` : "the user removed the set-up";
    case "commit": {
      const commits = event.commits.map(({ sha, subject }) => `${sha.slice(0, 7)} ${oneLine(subject, 60)}`);
      return (
        [commits.length > 0 && `committed ${listSome(commits, 3)}`, event.failure].filter(Boolean).join("; ") ||
        undefined
      );
    }
    case "approve":
      return "approved by the user";
    case "edit":
      return "the user edited the objective";
    case "configure": {
      const gates =
        Object.keys(event.gates).length || event.plan === null
          ? gateList({ ...goal, gates: event.gates, plan: undefined })
          : undefined;
      const removed = Object.keys(event.gates).filter((id) => event.gates[id] === null);
      if (event.plan === null) removed.push("plan");
      if (gates) return `the user changed the gates: ${[...gates, ...removed.map((id) => `no ${id}`)].join("; ")}`;
      return `the user changed the limits: ${limitList(event.limits).join(", ") || "none"}`;
    }
    case "restore":
      return `the ${event.by} restored snapshot ${event.to} (/goal restore ${event.undo} undoes it)`;
    case "remark":
      return event.text;
    default:
      return undefined;
  }
}

function lineOf({ event, at, turn, cost, snapshot, model }: LogEntry, text: string, results: string[] = []): LogLine {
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
function resultOf(event: GoalEvent, { checklist }: Goal): string {
  if (event.type !== "tick") return "proof" in event ? resultsText(event) : "";
  const [first, ...others] = Object.keys(event.done);
  if (!first) return "";
  if (others.length) return `✓ ${[first, ...others].join(", ")}`;
  return `✓ ${first} ${oneLine(checklist.find(({ id }) => id === first)?.description ?? "", 40)}`;
}

/** The agent's last note, unless the snapshot at this place in the log is not of the agent's work. */
function noteFor(log: LogEntry[], index: number, earlier: LogEntry): string {
  const [before, entry, after] = [log[index - 1], log[index], log[index + 1]];
  if (before?.event.type === "restore") return `as in snapshot ${before.event.to}`;
  if (after?.event.type === "restore" && after.event.by === "user") return "the files before the restore";
  if (before?.event.type === "resume" && before.turn === entry?.turn) return "changed while the goal was stopped";
  if (entry?.event.type === "snapshot" && entry.event.isOutside) return "changed while the agent was not working";
  return entry?.checkpoint === earlier.checkpoint ? "" : oneLine(entry?.checkpoint ?? "");
}

export function logOf(goal: Goal): LogLine[] {
  const lines: LogLine[] = [];
  /** The latest snapshot, whose line takes in the items checked at it and the first results of the gates on it. */
  let latest: { line: LogLine; entry: LogEntry; leftAlone: string | undefined; gates?: string } | undefined;
  for (const [index, entry] of goal.log.entries()) {
    const { event } = entry;
    if (event.type === "snapshot") {
      const line = lineOf(entry, latest ? noteFor(goal.log, index, latest.entry) : "start");
      lines.push(line);
      if (event.leftAlone && event.leftAlone !== latest?.leftAlone)
        lines.push({ ...lineOf(entry, `left alone: ${event.leftAlone}`), type: "remark", changes: null });
      latest = { line, entry, leftAlone: event.leftAlone };
      continue;
    }
    const result = resultOf(event, goal);
    const joinsSnapshot = result !== "" && latest && (event.type === "tick" || latest.gates === undefined);
    if (latest && joinsSnapshot) {
      latest.line.results.push(result);
      if (event.type !== "tick") latest.gates = result;
    }
    const own = result && !joinsSnapshot && result !== latest?.gates ? [result] : [];
    const text = textOf(entry, goal) ?? (latest && own.length ? "the same files again" : "");
    if (text || own.length) lines.push(lineOf(entry, text, own));
  }
  return lines;
}

export const LOG_COLUMNS = ["#", "time", "turn", "cost", "changes", "what happened"];

export function logCells(line: LogLine, now: number): string[] {
  const isSnapshot = line.type === "snapshot";
  return [
    isSnapshot ? String(line.snapshot) : "",
    timeOfDay(Date.parse(line.at), now),
    exact(line.turn),
    dollars(line.costUsd),
    line.changes?.files ? changesText(line.changes) : "",
    [...line.results, line.text].filter(Boolean).join(" · "),
  ];
}

/** Which models did the work, in their order. It is empty before the first response. */
export function modelsLine(lines: LogLine[]): string[] {
  const models = new Set(lines.flatMap(({ model }) => model ?? []));
  return models.size ? [`Worked on by ${oneLine([...models].join(", then "), 500)}.`] : [];
}

export function logText(lines: LogLine[], now: number): string {
  const table = aligned([LOG_COLUMNS, ...lines.map((line) => logCells(line, now))]);
  return [...table.map((row) => row.join("  ").trimEnd()), ...modelsLine(lines)].join("\n");
}
