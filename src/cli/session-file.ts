// Reading a goal out of pi's session file. pi's own reader takes seconds to load, and writes to the file.
import { open } from "node:fs/promises";
import type { GoalRecord } from "../engine/goal-index.ts";
import { foldEntries, type SessionEntry } from "../engine/session-entries.ts";
import { ENTRY_TYPE } from "../goal/names.ts";
import { EMPTY_BRANCH, type Goal } from "../goal/state.ts";

type Entry = SessionEntry & { id: string; parentId: string | null };

/** As in pi, a line that is no JSON is passed over. A crash or a writer at work leaves one. */
function parse(line: string): Entry | undefined {
  try {
    const entry = JSON.parse(line);
    return typeof entry.id === "string" && entry.type !== "session" ? entry : undefined;
  } catch {
    return undefined;
  }
}

const endsGoal = ({ type, customType, data }: Entry): boolean =>
  type === "custom" &&
  customType === ENTRY_TYPE &&
  ["start", "advance", "clear"].includes((data as { type?: string } | undefined)?.type ?? "");

/** The latest branch through the entry, up to where its goal gives way to another or is cleared. */
async function branchThrough(file: string, id: string): Promise<Entry[]> {
  const entries = new Map<string, Entry>();
  const ofGoal = new Set<string | null>();
  let leaf: Entry | undefined;
  for await (const line of (await open(file)).readLines()) {
    const entry = parse(line);
    if (!entry) continue;
    entries.set(entry.id, entry);
    if (entry.id !== id && (!ofGoal.has(entry.parentId) || endsGoal(entry))) continue;
    ofGoal.add(entry.id);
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
  if (!session) throw new Error(`Goal ${id} ran in a session that pi did not save.`);
  const branch = await branchThrough(session, entry).catch((error: NodeJS.ErrnoException) => {
    throw new Error(
      `The session of goal ${id} ${error.code === "ENOENT" ? `is not at ${session}` : `cannot be read: ${error.message}`}.`,
    );
  });
  const { goal } = foldEntries(branch, EMPTY_BRANCH);
  if (!goal) throw new Error(`Goal ${id} is not in its session, ${session}.`);
  return goal;
}
