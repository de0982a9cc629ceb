// The index in words, for `goalpost list` and `/goal list`, and the line about a goal in another session.
import { existsSync } from "node:fs";
import { count, dollars, duration, oneLine } from "../text/format.ts";
import { type GoalRecord, isRunningNow, isUnfinishedRecord } from "./goal-index.ts";

const DAY_MS = 24 * 60 * 60_000;

function age(ms: number): string {
  const unit = [DAY_MS, 60 * 60_000, 60_000].find((size) => ms >= size) ?? 1000;
  const whole = Math.max(0, Math.floor(ms / unit));
  return unit === DAY_MS ? `${whole}d` : duration(whole * unit);
}

export const LIST_COLUMNS = ["id", "status", "age", "cost", "branch", "objective"];

export const listCells = ({ id, status, updatedAt, costUsd, branch, objective }: GoalRecord, now: number): string[] => [
  id,
  oneLine(status),
  age(now - updatedAt),
  dollars(costUsd),
  oneLine(branch ?? "-", 40),
  oneLine(objective.slice(0, 1000), 80),
];

/** Scripts read it: a field may be added, and never removed or changed. */
export function listItem({ id, status, objective, cwd, session, branch, updatedAt, costUsd }: GoalRecord) {
  return { id, status, objective, cwd, session, branch, updatedAt: new Date(updatedAt).toISOString(), costUsd };
}

/** One line, if any of these goals has stopped short in a session that can be opened. */
export function needsUserLine(records: GoalRecord[]): string | undefined {
  const [first, ...others] = records.filter(
    (record) => isUnfinishedRecord(record) && !isRunningNow(record) && record.session && existsSync(record.session),
  );
  if (!first) return undefined;
  const more = others.length ? `, and ${count(others.length, "other goal")}` : "";
  return `Another goal here needs you: "${oneLine(first.objective, 40)}" (${oneLine(first.status)})${more}. See /goal list.`;
}
