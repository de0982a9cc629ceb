// The index in words, for `goalpost list`, `/goal list` and the start of pi's terminal.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { aligned, count, dollars, duration, oneLine, shellQuote } from "../util/text.ts";
import { type GoalRecord, isRunningNow, isUnfinishedRecord, listGoalsHere, readIndex } from "./goal-index.ts";

const DAY_MS = 24 * 60 * 60_000;

function age(ms: number): string {
  const unit = [DAY_MS, 60 * 60_000, 60_000].find((size) => ms >= size) ?? 1000;
  const whole = Math.max(0, Math.floor(ms / unit));
  return unit === DAY_MS ? `${whole}d` : duration(whole * unit);
}

const COLUMNS = ["id", "status", "age", "cost", "branch", "objective"];

const formatRow = (
  { id, status, updatedAt, costUsd, branch, isUncommitted, objective }: GoalRecord,
  now: number,
): string[] => [
  id,
  status,
  age(now - updatedAt),
  dollars(costUsd),
  branch ? `${oneLine(branch, 40)}${isUncommitted ? " (not committed)" : ""}` : "-",
  oneLine(objective.slice(0, 120), 80),
];

/** The headings, and then a row for each goal. */
export const buildGoalTable = (records: GoalRecord[], now: number): string[][] =>
  aligned([COLUMNS, ...records.map((record) => formatRow(record, now))]);

const MAX_CANDIDATES = 10;

/** Any unique start of an ID will do. `listCommand` is what the user types to see the IDs. */
export function findGoalById(dataDir: string, typed: string, listCommand: string): GoalRecord {
  const prefix = typed.trim().toLowerCase();
  if (!prefix) throw new Error(`The ID is empty. ${listCommand} shows the IDs.`);
  const found = readIndex(dataDir).filter(({ id }) => id.startsWith(prefix));
  const [only, other] = found;
  if (!only) throw new Error(`No goal's ID starts with "${oneLine(typed)}". ${listCommand} shows the IDs.`);
  if (!other) return only;
  const lines = found.slice(0, MAX_CANDIDATES).map(({ id, objective }) => `\n  ${id}  ${oneLine(objective, 60)}`);
  throw new Error(`"${prefix}" is ambiguous: it starts the IDs of ${found.length} goals.${lines.join("")}`);
}

const isStopped = (record: GoalRecord): boolean => isUnfinishedRecord(record) && !isRunningNow(record);

/** The command that takes a stopped goal further, from any session of its repository. */
export const formatNextCommand = ({ id, awaitsApproval }: GoalRecord): string =>
  `/goal ${awaitsApproval ? "approve" : "resume"} ${id}`;

/** What a stopped goal needs from the user. */
function describeNeed({ status, reason, awaitsApproval }: GoalRecord): string {
  const why = reason ? ` (${oneLine(reason, 160)})` : "";
  if (awaitsApproval) return `approval${why}`;
  if (status === "budgetLimited") return `a new limit${why}`;
  return status === "paused" ? `resuming${why}` : `your help${why}`;
}

/** A line for each stopped goal, which ends with what to type, in pi or else in a shell. */
export function listNeeds(records: GoalRecord[], place: "pi" | "shell"): string[] {
  return records.filter(isStopped).map((record) => {
    const need = `${record.id} needs ${describeNeed(record)}`;
    if (!record.session) return `${need}, but pi did not save its session.`;
    const command = formatNextCommand(record);
    return `${need}. Next: ${place === "pi" ? command : `pi -p '${command}'`}`;
  });
}

/** Scripts read it: a field may be added, and never removed or changed. */
export function toListedGoal(record: GoalRecord) {
  const { id, status, objective, cwd, session, branch, costUsd, isUncommitted } = record;
  const updatedAt = new Date(record.updatedAt).toISOString();
  return {
    id,
    status,
    objective,
    cwd,
    session,
    branch,
    updatedAt,
    costUsd,
    ...(isUncommitted && { uncommitted: true }),
    ...(isStopped(record) && { needs: describeNeed(record), next: formatNextCommand(record) }),
  };
}

/** For a folder that is gone, pi offers to go on in the present one. */
export const formatSessionCommand = ({ cwd, session }: GoalRecord): string =>
  `${existsSync(cwd) ? `cd ${shellQuote(cwd)} && ` : ""}pi --session ${shellQuote(session ?? "")}`;

/** `pi --continue` in the checkout does not find a goal that ended in a worktree, so it is named for this long. */
const NEWS_MS = DAY_MS;

/** The goal in another session here that has stopped short, or has just ended in a worktree, and how to reopen it. */
export function describeOtherGoals(dataDir: string, cwd: string, ownSession: string | undefined): string | undefined {
  const records = listGoalsHere(dataDir, cwd);
  const isNews = (record: GoalRecord): boolean =>
    record === records[0] &&
    record.status === "complete" &&
    !!record.worktree &&
    Date.now() - record.updatedAt < NEWS_MS;
  const [first, ...others] = records
    .filter((record) => (isUnfinishedRecord(record) ? !isRunningNow(record) : isNews(record)))
    .filter(({ session }) => session !== null && session !== resolve(ownSession ?? "") && existsSync(session));
  if (!first) return undefined;
  const name = `"${oneLine(first.objective, 40)}"`;
  const branch = first.branch ? ` on ${oneLine(first.branch, 40)}` : "";
  const more = others.length ? ` /goal list has ${count(others.length, "other")} in need of you.` : "";
  if (!isUnfinishedRecord(first)) {
    const state = first.isUncommitted ? "complete but not committed" : "complete";
    return `The goal ${name} is ${state}, in a worktree${branch}.${more}\nReopen it: ${formatSessionCommand(first)}`;
  }
  const news = `Another goal here needs you: ${name} (${first.status})${branch}.`;
  // Nobody should approve what they have not seen, so the line names where to look first.
  const look = first.awaitsApproval ? ` goalpost show ${first.id} has the details.` : "";
  return `${news}${more}\nIt needs ${describeNeed(first)}.${look} Next: ${formatNextCommand(first)}`;
}
