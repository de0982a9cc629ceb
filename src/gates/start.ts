// The files that a goal's work is measured from.
import type { Goal } from "../goal/state.ts";

/** Undefined if the goal has no snapshots. */
export function findStartTree(goal: Goal): string | undefined {
  return goal.snapshots[0]?.tree;
}
