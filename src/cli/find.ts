// From the ID that the user typed to a goal's record.
import { type GoalRecord, goalsHere, readIndex } from "../engine/goal-index.ts";
import { oneLine } from "../util/text.ts";
import { findDataDir } from "./home.ts";
import { UsageError } from "./terminal.ts";

const MOST_CANDIDATES = 10;

/** Any unique start of an ID will do. With none, it is the latest goal here. */
export function findGoal(typed: string | undefined): GoalRecord {
  if (typed === undefined) {
    const [latest] = goalsHere(findDataDir(), process.cwd());
    if (latest) return latest;
    throw new UsageError("No goals are on record here. goalpost list --all shows those elsewhere.");
  }
  const prefix = typed.trim().toLowerCase();
  if (!prefix) throw new UsageError("The ID is empty. goalpost list shows the IDs.");
  const found = readIndex(findDataDir()).filter(({ id }) => id.startsWith(prefix));
  const [only, other] = found;
  if (!only) throw new UsageError(`No goal's ID starts with "${oneLine(typed)}". goalpost list --all shows the IDs.`);
  if (!other) return only;
  const lines = found.slice(0, MOST_CANDIDATES).map(({ id, objective }) => `\n  ${id}  ${oneLine(objective, 60)}`);
  throw new UsageError(`"${prefix}" is ambiguous: it starts the IDs of ${found.length} goals.${lines.join("")}`);
}
