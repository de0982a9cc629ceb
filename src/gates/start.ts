// The files that a goal's work is measured from.
import { type Goal, listIncoming, type Snapshot } from "../goal/state.ts";
import { addIncoming } from "../snapshots/incoming.ts";
import type { Snapshots } from "../snapshots/snapshots.ts";

/** Undefined if the files were not recorded before the work began. What a set-up wrote before it belongs to the start. */
export function findStartSnapshot({ log, snapshots }: Goal): Snapshot | undefined {
  if (log.find(({ event }) => event.type === "snapshot")?.turn !== 0) return undefined;
  const setupIndex = log.findIndex(({ event }) => event.type === "setup" && event.isDone);
  if (log[setupIndex]?.snapshot !== 0) return snapshots[0];
  // The gates run straight after the set-up. If that run is not in the log, it is the one under way.
  const firstRun = log.slice(setupIndex).find(({ event }) => event.type === "run");
  return snapshots[firstRun?.snapshot ?? snapshots.length - 1];
}

/** The snapshots that the commits of finished tasks hold, oldest first. */
export function listTaskSnapshots({ log, snapshots }: Goal): Snapshot[] {
  const numbers = log.filter(({ event }) => event.type === "commit").map(({ snapshot }) => snapshot);
  return [...new Set(numbers)].flatMap((number) => snapshots[number ?? -1] ?? []);
}

/** An earlier state of the files, with the commits of other people that have come in since. */
export function catchUp(goal: Goal, snapshots: Snapshots, earlier: Pick<Snapshot, "tree" | "head">): Promise<string> {
  return addIncoming(snapshots, earlier, listIncoming(goal));
}
