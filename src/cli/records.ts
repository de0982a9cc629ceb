// Finding a goal's record by the ID that the user typed, and reading the goal from its session's file.

import { open } from "node:fs/promises";
import { join } from "node:path";
import { type GoalRecord, listGoalsHere } from "../engine/goal-index.ts";
import { findGoalById } from "../engine/goal-list.ts";
import { foldEntries, type StoredEntry } from "../engine/session-entries.ts";
import { ENTRY_TYPE } from "../goal/names.ts";
import { EMPTY_BRANCH, type Goal } from "../goal/state.ts";
import { resolveUserPath } from "../util/paths.ts";
import { UsageError } from "./terminal.ts";

/** Any unique start of an ID will do. With none, it is the latest goal here. */
export function findGoal(typed: string | undefined): GoalRecord {
  if (typed === undefined) {
    const [latest] = listGoalsHere(findDataDir(), process.cwd());
    if (latest) return latest;
    throw new UsageError("No goals are on record here. goalpost list --all shows those elsewhere.");
  }
  try {
    return findGoalById(findDataDir(), typed, "goalpost list --all");
  } catch (error) {
    throw new UsageError((error as Error).message);
  }
}

/** Our folder in pi's agent folder. */
export const findDataDir = (): string =>
  join(resolveUserPath(process.cwd(), process.env.PI_CODING_AGENT_DIR || "~/.pi/agent"), "goalpost");

// We read the session's file ourselves, since pi's own reader takes seconds to load and writes to the file.

type LinkedEntry = StoredEntry & { id: string; parentId: string | null };

/** As in pi, a line that is no JSON is passed over. A crash or a writer at work leaves one. */
function parseEntry(line: string): LinkedEntry | undefined {
  try {
    const entry = JSON.parse(line);
    return typeof entry.id === "string" && entry.type !== "session" ? entry : undefined;
  } catch {
    return undefined;
  }
}

function endsGoal({ type, customType, data }: LinkedEntry): boolean {
  if (type !== "custom" || customType !== ENTRY_TYPE) return false;
  const eventType = (data as { type?: string } | undefined)?.type ?? "";
  return ["start", "advance", "clear"].includes(eventType);
}

/** The latest branch through the entry, up to where its goal gives way to another or is cleared. */
async function readBranch(file: string, id: string): Promise<LinkedEntry[]> {
  const entries = new Map<string, LinkedEntry>();
  const goalEntryIds = new Set<string | null>();
  let leaf: LinkedEntry | undefined;
  for await (const line of (await open(file)).readLines()) {
    const entry = parseEntry(line);
    if (!entry) continue;
    entries.set(entry.id, entry);
    const continuesGoal = goalEntryIds.has(entry.parentId) && !endsGoal(entry);
    if (entry.id !== id && !continuesGoal) continue;
    goalEntryIds.add(entry.id);
    leaf = entry;
  }
  // A set, so that entries which name each other as parents end the walk.
  const branch = new Set(leaf ? [leaf] : []);
  for (const { parentId } of branch) {
    const parent = entries.get(parentId ?? "");
    if (parent) branch.add(parent);
  }
  return [...branch].reverse();
}

export async function readGoal({ id, session, entry }: GoalRecord): Promise<Goal> {
  if (!session)
    throw new Error(`Goal ${id} ran in a session that pi did not save, so only its line in goalpost list is left.`);
  const branch = await readBranch(session, entry).catch((error: NodeJS.ErrnoException) => {
    const problem = error.code === "ENOENT" ? `is not at ${session}` : `cannot be read: ${error.message}`;
    throw new Error(
      `The session of goal ${id} ${problem}. Put that file back, or drop the goal with: goalpost remove ${id}`,
    );
  });
  const { goal } = foldEntries(branch, EMPTY_BRANCH);
  if (!goal) throw new Error(`Goal ${id} is not in its session, ${session}.`);
  return goal;
}
