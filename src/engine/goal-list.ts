// The index in words, for `goalpost list` and `/goal list`.
import { existsSync } from "node:fs";
import { aligned, dollars, duration, oneLine } from "../text/format.ts";
import { shellWord } from "../text/shell-word.ts";
import type { GoalRecord } from "./goal-index.ts";

const DAY_MS = 24 * 60 * 60_000;

function age(ms: number): string {
  const unit = [DAY_MS, 60 * 60_000, 60_000].find((size) => ms >= size) ?? 1000;
  const whole = Math.max(0, Math.floor(ms / unit));
  return unit === DAY_MS ? `${whole}d` : duration(whole * unit);
}

const COLUMNS = ["id", "status", "age", "cost", "branch", "objective"];

const cellsOf = ({ id, status, updatedAt, costUsd, branch, objective }: GoalRecord, now: number): string[] => [
  id,
  status,
  age(now - updatedAt),
  dollars(costUsd),
  branch ? oneLine(branch, 40) : "-",
  oneLine(objective.slice(0, 120), 80),
];

/** The headings, and then a row for each goal. */
export const listTable = (records: GoalRecord[], now: number): string[][] =>
  aligned([COLUMNS, ...records.map((record) => cellsOf(record, now))]);

/** Scripts read it: a field may be added, and never removed or changed. */
export function listItem({ id, status, objective, cwd, session, branch, updatedAt, costUsd }: GoalRecord) {
  return { id, status, objective, cwd, session, branch, updatedAt: new Date(updatedAt).toISOString(), costUsd };
}

/** For a folder that is gone, pi offers to go on in the present one. */
export const reopenLine = ({ cwd, session }: GoalRecord): string =>
  `${existsSync(cwd) ? `cd ${shellWord(cwd)} && ` : ""}pi --session ${shellWord(session ?? "")}`;
