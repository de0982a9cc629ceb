// A run of the files as they are must load those files, and not what was built from an earlier state of them.

import type { Goal } from "../../../goal/state.ts";
import { outdateStaleBytecode } from "../../../snapshots/bytecode.ts";
import type { Snapshots } from "../../../snapshots/snapshots.ts";
import { readStore, requireObjectId } from "../../../snapshots/store.ts";
import { listChangedSubmodules } from "../../../snapshots/submodules.ts";
import { withTree } from "../../../snapshots/swap.ts";
import { findUnseenSources } from "../../../snapshots/unseen-sources.ts";
import { statIfExists } from "../../../util/files.ts";
import { onDisk, splitPaths } from "../../../util/paths.ts";

/** The present files, and how they came about. */
export interface FileHistory {
  snapshots: Snapshots;
  present: string;
  /** Every path that has changed since the start, even if it has since changed back or gone again. */
  touched: string[];
  /** The submodules that differ from the start. No run can have them as they were. */
  submodules: string[];
}

/** `start` and `present` are trees. The goal's snapshots lie between them. */
export async function readFileHistory(
  snapshots: Snapshots,
  start: string,
  present: string,
  goal: Goal,
): Promise<FileHistory> {
  const trees = [start, ...goal.snapshots.map(({ tree }) => tree), present].map(requireObjectId);
  const steps = trees.slice(1).map((tree, index) => `${trees[index]} ${tree}\n`);
  // Git passes over a snapshot that is lost, so the first line compares the two ends.
  const input = [`${start} ${present}\n`, ...steps].join("");
  const output = await readStore(snapshots.store, ["diff-tree", "--stdin", "-r", "--no-renames", "-z"], { input });
  // Each change has two fields, and its path is the second.
  const paths = splitPaths(output).filter((_field, index) => index % 2 === 1);
  const changed = new Set(paths);
  const unseen = await findUnseenSources(snapshots.store, present, { since: goal.startedAt, changed });
  const submodules = await listChangedSubmodules(snapshots.store, start, present);
  return { snapshots, present, touched: [...new Set([...changed, ...unseen])], submodules };
}

/** Run with the ignored output of the source files that are gone set aside. No other file is moved. */
export async function runOnOwnOutput<Result>(
  { snapshots, present, touched }: FileHistory,
  run: () => Promise<Result>,
): Promise<Result> {
  outdateStaleBytecode(snapshots.repoRoot, touched);
  const formerPaths = touched.filter((path) => !statIfExists(onDisk(snapshots.repoRoot, path)));
  if (formerPaths.length === 0) return run();
  const { result } = await withTree(snapshots, { present, target: present, paths: [], formerPaths }, run);
  return result;
}
