// Putting the files back to a snapshot.
import { findBestSnapshot, metric } from "../gates/metric/gate.ts";
import { readGateState } from "../gates/state.ts";
import type { Goal, Snapshot } from "../goal/state.ts";
import type { Snapshots } from "../snapshots/snapshots.ts";
import { listPaths, listSome, oneLine } from "../util/text.ts";
import { locateRepository, readIndex } from "./goal-index.ts";
import type { EngineOptions } from "./options.ts";
import type { Recorded, Recorder } from "./recorder.ts";

export function requireSnapshot({ snapshots }: Goal, number: number): Snapshot {
  const snapshot = snapshots[number];
  if (snapshot) return snapshot;
  if (!snapshots.length)
    throw new Error(
      "This goal has no snapshots. They are kept in a git repository, unless the setting goal.snapshots is false.",
    );
  throw new Error(`There is no snapshot ${number}. They run from 0 to ${snapshots.length - 1}.`);
}

/** The snapshot that a goal with a metric should end on, if it stops short. */
export const findBestAttempt = (goal: Goal): number | undefined =>
  goal.gates[metric.id] ? findBestSnapshot(readGateState(metric, goal)) : undefined;

/** The goal's store, which must be that of the project that pi is in now. */
export async function requireStore(recorder: Recorder, goal: Goal): Promise<Snapshots> {
  requireSnapshot(goal, 0);
  const snapshots = await recorder.openStore(goal);
  if (snapshots && snapshots.repoRoot === goal.store?.top) return snapshots;
  throw new Error(`The goal's snapshots are of the repository at ${goal.store?.top}, and pi is not in it.`);
}

/** Going back would take with it what the user has done, so only they may ask for it. */
export class UsersWorkAtStake extends Error {}

function hasAnotherGoalWorked({ dataDir, cwd }: EngineOptions, { log, store }: Goal, since: number): boolean {
  const takenAt = log.find(({ event }) => event.type === "snapshot" && event.number === since)?.at ?? 0;
  const { checkout } = locateRepository(cwd);
  return readIndex(dataDir)
    .filter((other) => other.checkout === checkout && other.store !== store?.id)
    .some(({ status, updatedAt }) => status === "active" || updatedAt > takenAt);
}

function requireNoWorkAtStake(options: EngineOptions, goal: Goal, to: number, present: Recorded): void {
  const { snapshots } = goal;
  const branches = [snapshots[0]?.branch, snapshots[to]?.branch].filter((branch) => branch !== undefined);
  if (branches.some((branch) => branch !== (present.branch ?? "")))
    throw new UsersWorkAtStake("HEAD has moved to another branch");
  if (snapshots.slice(to + 1).some(({ isOutside }) => isOutside))
    throw new UsersWorkAtStake("files have changed since, while the agent was not working");
  if (hasAnotherGoalWorked(options, goal, to))
    throw new UsersWorkAtStake("another goal has worked in this checkout since");
}

export type Actor = "user" | "agent" | "goal";

/** Returns the snapshot that undoes it, or undefined if the files were already as wanted. */
export async function restoreFiles(
  options: EngineOptions,
  recorder: Recorder,
  to: number,
  by: Actor,
): Promise<number | undefined> {
  const { journal, warnings } = options;
  const goal = journal.goal as Goal;
  const { tree } = requireSnapshot(goal, to);
  const snapshots = await requireStore(recorder, goal);
  const present = await recorder.record(goal).catch((error: Error) => {
    throw new Error(`Nothing was restored, because the present files could not be recorded first: ${error.message}`);
  });
  if (!present) throw new Error("The goal changed meanwhile, so nothing was restored.");
  if (present.tree === tree) return undefined;
  if (by !== "user") {
    requireNoWorkAtStake(options, journal.goal ?? goal, to, present);
    recorder.noteWork();
  }
  const restored = await snapshots.restore(present.tree, tree).catch((error: Error) => {
    throw new Error(
      `${error.message}\n/goal restore ${present.number} brings back the files as they were before this.`,
    );
  });
  journal.append({ files: { event: { type: "restore", to, undo: present.number, by } } });
  const kept = restored.kept.map(({ path, why }) => `${oneLine(path)} (${why})`);
  const { deleted } = restored;
  if (by !== "user" && deleted.length)
    warnings.remark(`Going back to snapshot ${to} deleted ${listPaths(deleted, 20)}.`);
  if (kept.length) warnings.remark(`These were not restored: ${listSome(kept, 20)}.`);
  await recorder.tryRecord();
  return present.number;
}
