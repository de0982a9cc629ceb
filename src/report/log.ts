// The goal's log: a line for each snapshot, and one for each thing that the user would want to find between them.
import type { GoalEvent } from "../goal/events.ts";
import { type Goal, gateIds, type LineCounts } from "../goal/state.ts";
import { dollars, exact, oneLine, timeOfDay } from "../text/format.ts";
import { changesText, gateList, limitList, resultsText } from "./status.ts";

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

function textOf(event: GoalEvent, goal: Goal): string | undefined {
  switch (event.type) {
    case "refuse":
      return `claim refused: ${event.reason}`;
    case "complete":
      return "complete";
    case "stop":
      return `${event.status}: ${event.reason}`;
    case "resume":
      return `resumed by the ${event.by}`;
    case "edit":
      return "the user edited the objective";
    case "configure": {
      const gates = Object.keys(event.gates).length ? gateList({ ...goal, gates: event.gates }) : undefined;
      const removed = Object.keys(event.gates).filter((id) => !gateIds(event.gates).includes(id));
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

export function logOf(goal: Goal): LogLine[] {
  const lines: LogLine[] = [];
  let latest: { line: LogLine; ticks: string[]; gates: string } | undefined;
  const descriptions = new Map(goal.checklist.map(({ id, description }) => [id, description]));
  let lastNote: string | undefined;
  let lastLeftAlone: string | undefined;
  for (const { event, at, turn, cost, snapshot, model, checkpoint } of goal.log) {
    const addLine = (text: string, changes: LineCounts | null = null, type = event.type): LogLine => {
      const when = { at: new Date(at).toISOString(), turn, costUsd: Number(cost.toFixed(8)) };
      const line = { type, snapshot: snapshot ?? null, ...when, model: model ?? null, changes, results: [], text };
      lines.push(line);
      return line;
    };
    if (event.type === "snapshot") {
      const note = snapshot === 0 ? "start" : checkpoint === lastNote ? "" : oneLine(checkpoint ?? "");
      latest = { line: addLine(note, event.step), ticks: [], gates: "" };
      if (event.leftAlone && event.leftAlone !== lastLeftAlone)
        addLine(`left alone: ${event.leftAlone}`, null, "remark");
      [lastNote, lastLeftAlone] = [checkpoint, event.leftAlone];
    }
    const ticks =
      event.type === "tick"
        ? Object.keys(event.done).map((id) => `✓ ${id} ${oneLine(descriptions.get(id) ?? "", 40)}`)
        : [];
    const gates = "proof" in event ? resultsText(event) : "";
    if (latest && (ticks.length || gates)) {
      latest = { line: latest.line, ticks: [...latest.ticks, ...ticks], gates: gates || latest.gates };
      latest.line.results = [...latest.ticks, latest.gates].filter(Boolean);
    }
    const text = textOf(event, goal) ?? (latest ? "" : [...ticks, gates].join(" ").trim());
    if (text) addLine(oneLine(text, 500));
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

/** Pad each cell but the last of its row to the width of its column. */
export function aligned(rows: string[][]): string[][] {
  const widths = rows.reduce<number[]>(
    (widest, row) => row.map((cell, at) => Math.max(cell.length, widest[at] ?? 0)),
    [],
  );
  return rows.map((row) => row.map((cell, at) => (at < row.length - 1 ? cell.padEnd(widths[at] ?? 0) : cell)));
}

export const logText = (lines: LogLine[], now: number): string =>
  aligned([LOG_COLUMNS, ...lines.map((line) => logCells(line, now))])
    .map((row) => row.join("  ").trimEnd())
    .join("\n");
