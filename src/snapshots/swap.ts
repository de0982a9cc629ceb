// Swapping other files into the checkout for the length of one run. The caller holds the checkout's lock (lock.ts).
// A record is written before the first file is touched, so the user's files come back even if this process is killed.

import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isSpelledSo } from "../util/files.ts";
import { paced } from "../util/pace.ts";
import { foldersAbove } from "../util/paths.ts";
import { thisProcess } from "../util/processes.ts";
import { oneLine } from "../util/text.ts";
import { writePrivately } from "../util/write.ts";
import { findStaleOutputs } from "./build-output.ts";
import { outdateStaleBytecode } from "./bytecode.ts";
import { findIndexLock, lockIndex, runWithIndexLocked } from "./index-lock.ts";
import { readCheckoutHead } from "./project.ts";
import { type Difference, requireReadable } from "./read.ts";
import { applyChanges, hashFileOnDisk, loadWriteRules } from "./restore.ts";
import { setOutputsAside } from "./set-aside.ts";
import type { Snapshots, TreeEntry } from "./snapshots.ts";
import { flushObject, type Store } from "./store.ts";
import { type Conflict, explainFailedRestore, type FullSwapRecord, restoreSwappedFiles } from "./swap-back.ts";
import { identifyCheckout, listSwaps, swapRecordsDir } from "./swap-records.ts";
import { WorkTree } from "./work-tree.ts";

export type { Conflict };

export interface Swap {
  /** A capture of the files as they are. Inside another swap, the capture that was given to that one will do. */
  present: string;
  /** A snapshot's tree, or a commit or its tree. */
  target: string;
  /** These become what they are in `target`. One that it lacks is taken away. */
  paths: string[];
  /** For those of `paths` that get other contents than the target's, the ids of those contents in the store. */
  contents?: Record<string, string> | undefined;
  /** Files that were there earlier. The build output of those that are gone is set aside, like that of `paths`. */
  formerPaths?: string[] | undefined;
}

/** The stores of the goals whose tests have been seen to write to git's index. */
const needingIndex = new WeakSet<Store>();

export const isSameEntry = (a: TreeEntry | undefined, b: TreeEntry | undefined): boolean =>
  a?.id === b?.id && a?.mode === b?.mode;

const refuseToSwap = (path: string, why: string): Error =>
  new Error(`${oneLine(path)} cannot be set aside for the run: ${why}.`);

/** What the swap changes on the disk. It throws if that would replace a file whose contents the store lacks. */
async function planChanges(snapshots: Snapshots, swap: Swap, outerSwaps: FullSwapRecord[]): Promise<Difference[]> {
  const { store, repoRoot } = snapshots;
  const present = await snapshots.list(swap.present);
  const target = await snapshots.list(swap.target);
  const swappedIn = new Map(outerSwaps.flatMap(({ changes }) => changes).map(({ path, to }) => [path, to]));
  const contents = new Map(Object.entries(swap.contents ?? {}));
  const files = new WorkTree(store.project);

  // Where case is ignored, a file that was renamed from a.js to A.js still answers to a.js.
  const removed = swap.paths.filter((path) => present.has(path) && !target.has(path));
  const removedInLowerCase = new Set(removed.map((path) => path.toLowerCase()));
  const isFormerSpelling = (path: string): boolean =>
    removedInLowerCase.has(path.toLowerCase()) && !isSpelledSo(repoRoot, path);

  const changes: Difference[] = [];
  await paced(new Set(swap.paths), (path) => {
    const storedVersions = [present.get(path), swappedIn.get(path)].filter((entry) => entry !== undefined);
    const isStored = storedVersions.length > 0;
    let to = target.get(path);
    const id = contents.get(path);
    if (id) to = { mode: to?.mode ?? storedVersions[0]?.mode ?? "100644", id };
    if (!to && !isStored) return;

    const stats = !isStored && isFormerSpelling(path) ? undefined : files.stat(path);
    const from = stats && hashFileOnDisk(store, path, stats);
    if (isSameEntry(from, to)) return;
    if (from && !isStored) throw refuseToSwap(path, "no snapshot holds it");
    if (from && !storedVersions.some((entry) => entry.id === from.id)) {
      throw refuseToSwap(path, "it has changed since the files were recorded");
    }
    changes.push({ path, from, to });
  });
  return changes;
}

async function statOriginals(store: Store, changes: Difference[]): Promise<FullSwapRecord["before"]> {
  const files = new WorkTree(store.project);
  const originals: FullSwapRecord["before"] = [];
  await paced(new Set(changes.flatMap(({ path }) => [path, ...foldersAbove(path)])), (path) => {
    const stats = files.stat(path);
    if (!stats) return;
    const { mode, uid, gid, mtimeMs, ino, birthtimeMs } = stats;
    originals.push([path, { mode, uid, gid, mtimeMs, ino, birthtimeMs }]);
  });
  return originals;
}

/** The ignored files that were built from a file which is absent once `changes` are made. */
async function planOutputs(snapshots: Snapshots, swap: Swap, changes: Difference[]): Promise<string[]> {
  const removed = changes.filter(({ to }) => !to).map(({ path }) => path);
  const { formerPaths = [] } = swap;
  if (removed.length === 0 && formerPaths.length === 0) return [];
  const present = new Set((await snapshots.list(swap.present)).keys());
  for (const { path, to } of changes) {
    if (to) present.add(path);
    else present.delete(path);
  }
  // A former file may still be on the disk, and only be ignored now or too large to record.
  const files = new WorkTree(snapshots.store.project);
  const gone = formerPaths.filter((path) => !present.has(path) && !files.stat(path));
  return findStaleOutputs(snapshots.store, new Set([...removed, ...gone]), present);
}

async function planSwap(snapshots: Snapshots, dataDir: string, swap: Swap): Promise<FullSwapRecord> {
  const { store, repoRoot } = snapshots;
  const swapsInPlace = listSwaps({ dataDir, cwd: repoRoot });
  const outerSwaps = swapsInPlace.filter(({ owner }) => owner.pid === process.pid) as FullSwapRecord[];
  const changes = await planChanges(snapshots, swap, outerSwaps);
  // The name sorts an inner swap after the one around it.
  const depth = String(swapsInPlace.length).padStart(3, "0");
  const locksIndex = changes.length > 0 && !needingIndex.has(store);
  return {
    file: join(swapRecordsDir(dataDir), `${depth}-${randomUUID()}`),
    owner: thisProcess(),
    top: repoRoot,
    identity: identifyCheckout(repoRoot),
    store: basename(store.folder),
    head: (await readCheckoutHead(store.project)).commit,
    changes,
    before: await statOriginals(store, changes),
    outputs: await planOutputs(snapshots, swap, changes),
    indexLock: locksIndex ? await findIndexLock(repoRoot) : undefined,
  };
}

/** After this, the user's files can be restored whatever happens, even a power cut. */
async function saveWayBack(store: Store, { file, ...record }: FullSwapRecord): Promise<void> {
  await requireReadable(store, record.changes);
  await paced(record.changes, ({ from }) => {
    if (from) flushObject(store, from.id);
  });
  writePrivately(file, JSON.stringify(record), { flush: true });
}

/** Apply the swap, run, and restore the present files however the run ends. */
export async function withTree<Result>(
  snapshots: Snapshots,
  swap: Swap,
  run: () => Promise<Result>,
): Promise<{ result: Result; conflict: Conflict | undefined }> {
  const { store } = snapshots;
  const dataDir = dirname(dirname(store.folder));
  const record = await planSwap(snapshots, dataDir, swap);
  if (record.changes.length === 0 && !record.outputs?.length) return { result: await run(), conflict: undefined };
  const rules = await loadWriteRules(store, swap.present, swap.target, "namedPaths");
  await saveWayBack(store, record);
  const { indexLock } = record;
  const stopLocking = indexLock ? await lockIndex(indexLock, record.file) : undefined;

  function noteNeedOfIndex(): void {
    needingIndex.add(store);
    store.warn?.(
      "The tests write to git's index, so it cannot be locked while older files are swapped in. Do not commit until they end.",
    );
  }
  async function applyAndRun(): Promise<Result> {
    await setOutputsAside(store.project, record);
    const { kept, written } = await applyChanges(store, record.changes, { ...rules, guessLastMtime: Date.now });
    if (kept[0]) throw refuseToSwap(kept[0].path, kept[0].why);
    outdateStaleBytecode(record.top, written);
    const result = indexLock ? await runWithIndexLocked({ ...record, indexLock }, run, noteNeedOfIndex) : await run();
    if (existsSync(record.file)) return result;
    throw new Error("Another process put the files back during the run, so it shows nothing.");
  }
  const [outcome] = await Promise.allSettled([applyAndRun()]);
  stopLocking?.();

  const conflict = await restoreSwappedFiles(store, dataDir, record).catch((error: Error) => {
    throw explainFailedRestore(record, error);
  });
  // The run may have been cancelled, and then nobody reads its error.
  if (conflict) store.warn?.(conflict.text);
  if (outcome.status === "fulfilled") return { result: outcome.value, conflict };
  if (conflict) throw new Error(`${outcome.reason.message} ${conflict.text}`, { cause: outcome.reason });
  throw outcome.reason;
}
