// The index of goals: a small file for each, which says where its session is and how it last stood. It only helps to find
// a goal. The session stays the state, and opening it writes a lost record again. Every start of pi loads this file,
// so it imports nothing heavy.
import { readdirSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { findRepoRoot } from "../git/git.ts";
import type { Status } from "../goal/state.ts";
import { isAlive, type Owner } from "../util/processes.ts";

export interface GoalRecord {
  id: string;
  /** `cleared`: it was cleared or replaced before it was complete. */
  status: Status | "cleared";
  objective: string;
  cwd: string;
  /** The root of its working tree, and what all worktrees of its repository share. Outside a repository, both are `cwd`. */
  checkout: string;
  repository: string;
  /** Null if pi did not save the session. */
  session: string | null;
  /** An entry on the goal's branch of the session, from while it was the goal there. */
  entry: string;
  branch: string | null;
  worktree: string | null;
  /** It is complete, but its last commit failed or left something out. */
  isUncommitted?: boolean;
  /** Why it stopped, and whether approval is all that it lacks. Release 1.2 wrote neither. */
  reason?: string | undefined;
  awaitsApproval?: boolean;
  /** The id of its store of snapshots. */
  store: string | null;
  updatedAt: number;
  costUsd: number;
  /** The process that was running it. */
  owner: Owner | null;
}

const indexFolder = (dataDir: string): string => join(dataDir, "goals");

/** Each goal has its own, which is replaced in one step, so writers need no lock. */
export const recordFile = (dataDir: string, id: string): string => join(indexFolder(dataDir), `${id}.json`);

function attempt<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** Read off the disk, because starting git would cost more than all the rest of a listing. */
export function locateRepository(cwd: string): Pick<GoalRecord, "checkout" | "repository"> {
  const real = (path: string): string => attempt(() => realpathSync.native(path)) ?? path;
  const readPathFile = (file: string): string | undefined =>
    attempt(() => resolve(dirname(file), readFileSync(file, "utf8").replace("gitdir:", "").trim()));
  const checkout = findRepoRoot(cwd);
  if (!checkout) return { checkout: real(cwd), repository: real(cwd) };
  const gitDir = readPathFile(join(checkout, ".git")) ?? join(checkout, ".git");
  return { checkout, repository: real(readPathFile(join(gitDir, "commondir")) ?? gitDir) };
}

export const isRunningNow = ({ status }: GoalRecord): boolean => status === "active" || status === "waiting";

export const isUnfinishedRecord = ({ status }: GoalRecord): boolean => status !== "complete" && status !== "cleared";

const TEXTS = ["status", "objective", "cwd", "checkout", "repository", "entry"] as const;
const TEXTS_OR_NULL = ["session", "branch", "worktree", "store"] as const;
/** Safe to print, and as the name of a file that `goalpost remove` deletes. */
const NAME = /^\w[\w.-]*$/;

const isSound = (record: GoalRecord): boolean =>
  TEXTS.every((field) => typeof record[field] === "string") &&
  TEXTS_OR_NULL.every((field) => record[field] === null || typeof record[field] === "string") &&
  typeof (record.reason ?? "") === "string" &&
  NAME.test(record.id) &&
  NAME.test(record.status) &&
  NAME.test(record.store ?? "none") &&
  Number.isFinite(record.costUsd) &&
  !Number.isNaN(new Date(record.updatedAt).getTime());

/** Undefined if it is missing or damaged. A goal whose process is gone is paused, as it will be when its session opens. */
export function readRecord(file: string): GoalRecord | undefined {
  try {
    const record: GoalRecord = JSON.parse(readFileSync(file, "utf8"));
    if (!isSound(record) || !file.endsWith(`${record.id}.json`)) return undefined;
    const hasDied = isRunningNow(record) && !(record.owner && isAlive(record.owner));
    return hasDied ? { ...record, status: "paused", reason: "its pi process ended while it ran", owner: null } : record;
  } catch {
    return undefined;
  }
}

/** Newest first. `home` is the goalpost folder in pi's agent folder. */
export function readIndex(dataDir: string): GoalRecord[] {
  const folder = indexFolder(dataDir);
  return (attempt(() => readdirSync(folder)) ?? [])
    .map((name) => readRecord(`${folder}/${name}`))
    .filter((record) => record !== undefined)
    .sort((a, b) => b.updatedAt - a.updatedAt);
}

/** The goals of this repository and all of its worktrees, newest first. */
export function listGoalsHere(dataDir: string, cwd: string): GoalRecord[] {
  const { repository } = locateRepository(cwd);
  return readIndex(dataDir).filter((record) => record.repository === repository);
}
