// Opening the snapshots of one goal, and deleting the stores of goals that are long past.
import { readdir, rm } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { statIfExists } from "../util/files.ts";
import { Queue } from "../util/queue.ts";
import { Capturer, DEFAULT_LIMITS, type StoreLimits } from "./capture.ts";
import { findCheckout } from "./project.ts";
import { listChanges, listTree, makePatch, readBlob } from "./read.ts";
import { restoreTree } from "./restore.ts";
import type { Snapshots } from "./snapshots.ts";
import { ensureStore, makeOwnFileTest, type Store, USAGE_FILE, writeBlob } from "./store.ts";
import { listAllSwaps } from "./swap-records.ts";

export { TooLargeError } from "./capture.ts";

const KEEP_MS = 30 * 24 * 60 * 60_000;

export interface StoreOptions {
  /** The folder of all stores. */
  storesDir: string;
  /** The name of this goal's store. */
  id: string;
  cwd: string;
  /** Absolute files and folders that no snapshot holds and no restore touches. */
  ownFiles: () => string[];
  warn?: Store["warn"];
  limits?: Partial<StoreLimits>;
}

/** Undefined outside a repository. Nothing is written until the first `capture` or `put`. */
export async function openSnapshots(options: StoreOptions): Promise<Snapshots | undefined> {
  const { id, ownFiles, warn } = options;
  const storesDir = options.storesDir;
  if (!/^\w[\w.-]*$/.test(id)) throw new Error(`${JSON.stringify(id)} cannot be the name of a snapshot store.`);
  const project = await findCheckout(options.cwd);
  if (!project) return undefined;
  const folder = resolve(storesDir, id);
  const store: Store = {
    folder,
    project,
    warn,
    makeOwnFileTest: () => makeOwnFileTest(project.repoRoot, [storesDir, folder, ...ownFiles()]),
  };
  const capturer = new Capturer(store, { ...DEFAULT_LIMITS, ...options.limits });
  const queue = new Queue();
  return {
    repoRoot: project.repoRoot,
    folder,
    store,
    capture: (captureOptions) => queue.add(() => capturer.capture(captureOptions)),
    changes: (from, to) => queue.add(() => listChanges(store, from, to)),
    patch: (from, to, path) => queue.add(() => makePatch(store, from, to, path)),
    list: (tree) => queue.add(() => listTree(store, tree)),
    restore: (present, target, paths) => queue.add(() => restoreTree(store, present, target, paths)),
    put: (data) =>
      queue.add(async () => {
        await ensureStore(store);
        return writeBlob(store, data);
      }),
    get: (blob) => queue.add(() => readBlob(store, blob)),
  };
}

async function deleteIfOld(folder: string, now: number): Promise<void> {
  const lastCapture = statIfExists(join(folder, USAGE_FILE)) ?? statIfExists(folder);
  if (lastCapture && now - lastCapture.mtimeMs > KEEP_MS) await rm(folder, { recursive: true, force: true });
}

/** Delete the stores whose last capture is over 30 days old. One that cannot be deleted is tried again next time. */
export async function pruneStores(storesDir: string, now: number): Promise<void> {
  const entries = await readdir(storesDir, { withFileTypes: true }).catch(() => []);
  // Files that a swap has set aside may exist nowhere else.
  const needed = new Set(listAllSwaps(dirname(storesDir)).map(({ store }) => store));
  for (const entry of entries) {
    if (!entry.isDirectory() || needed.has(entry.name)) continue;
    await deleteIfOld(join(storesDir, entry.name), now).catch(() => {});
  }
}
