// The inline card of each event. It is stored with the event, so that it reads the same after a reload.
import type { GoalEvent } from "../../goal/events.ts";
import type { BranchState, Goal, Stopped } from "../../goal/state.ts";
import {
  formatUsage,
  listAwaitedRows,
  listChecklistLines,
  listClosingRows,
  listSpecRows,
  type Row,
  suggestNextStep,
} from "../../report/status.ts";
import { clock, compact, count, duration, oneLine, plain, truncate } from "../../util/text.ts";

export type Tone = "accent" | "success" | "warning" | "error" | "muted";

export interface Card {
  tone: Tone;
  title: string;
  rows: Row[];
}

const STOP_TITLES: Record<Stopped, string> = {
  paused: "Goal paused",
  blocked: "Goal blocked",
  stalled: "Goal stalled",
  budgetLimited: "Goal stopped at its limit",
};

export function chooseTone(goal: Goal): Tone {
  if (goal.status === "active") return "accent";
  if (goal.status === "complete") return goal.commitFailure ? "warning" : "success";
  const hasFailed = goal.status === "stalled" || (goal.status === "paused" && goal.cause === "error");
  return hasFailed ? "error" : "warning";
}

const listChecklistRows = (goal: Goal): Row[] =>
  goal.checklist.length ? [["Checklist", listChecklistLines(goal).join("\n")]] : [];

/** `branch` is the state after the event. */
export function buildCard(event: GoalEvent, { goal, queue }: BranchState, now: number): Card | undefined {
  const queued = count(queue.length, "goal");
  if (event.type === "clearQueue") return { tone: "muted", title: "Queue emptied", rows: [] };
  if (event.type === "enqueue")
    return { tone: "muted", title: `Queued (${queued} waiting)`, rows: listSpecRows(event.terms) };
  if (!goal) {
    const rows: Row[] = queue.length ? [["Next", `/goal resume starts the queue (${queued})`]] : [];
    return { tone: "muted", title: "Goal cleared", rows };
  }
  const tone = chooseTone(goal);
  const why: Row = ["Why", oneLine(goal.reason ?? "", 500)];
  const next: Row = ["Next", suggestNextStep(goal) ?? ""];
  const used: Row = ["Used", formatUsage(goal, now)];
  switch (event.type) {
    case "start": {
      // The user has not seen an objective that the agent wrote.
      const drafted: Row[] = event.by === "agent" ? [["Goal", truncate(plain(goal.objective), 2000)]] : [];
      return { tone, title: "Goal started", rows: [...drafted, ...listChecklistRows(goal), ...listSpecRows(goal)] };
    }
    case "advance":
      return { tone, title: "Next goal started", rows: [["Goal", oneLine(goal.objective, 80)], ...listSpecRows(goal)] };
    case "resume":
      return { tone, title: "Goal resumed", rows: listSpecRows(goal) };
    case "configure":
      return { tone: "accent", title: "Goal changed", rows: listSpecRows(goal) };
    case "freshAfter":
      return {
        tone: "accent",
        title: event.tokens ? `Items start afresh past ${compact(event.tokens)} tokens` : "Items keep their context",
        rows: [],
      };
    case "edit":
      return { tone: "accent", title: "Objective edited", rows: [] };
    case "wait":
      return {
        tone,
        title: `Goal waiting ${event.command ? "up to " : ""}${duration(event.until - now)}, until ${clock(event.until, now)}`,
        rows: [why, ...listAwaitedRows(goal)],
      };
    case "wake":
      return event.by === "compaction" ? { tone, title: "Goal goes on after the compaction", rows: [] } : undefined;
    case "refuse":
      return { tone: "warning", title: "Claim refused", rows: [["Why", truncate(plain(event.reason), 500)]] };
    case "stop":
      return { tone, title: STOP_TITLES[event.status], rows: [why, ...listClosingRows(goal), used, next] };
    case "complete":
      if (goal.commitFailure)
        return { tone, title: "Goal complete, but not committed", rows: [why, ...listClosingRows(goal), used, next] };
      return { tone, title: "Goal complete", rows: [...listClosingRows(goal), used] };
    case "setup":
      return event.isDone
        ? undefined
        : { tone: "accent", title: `Set-up: ${oneLine(event.command ?? "none")}`, rows: [] };
    case "approve":
      return { tone: "accent", title: "Approved", rows: [] };
    case "restore":
      return {
        tone: "accent",
        title: `Files restored to snapshot ${event.to}${event.by === "goal" ? ", the best attempt" : ""}`,
        rows: [["Undo", `/goal restore ${event.undo}`]],
      };
    default:
      return undefined;
  }
}
