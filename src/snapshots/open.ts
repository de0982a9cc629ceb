// Opening the snapshots of one goal, which are in a private git store, and deleting old stores.
import { readdir, rm } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { statIfExists } from "../util/files.ts";
import { Queue } from "../util/queue.ts";
import { Capturer } from "./capture.ts";
import { LIMITS, type StoreLimits } from "./limits.ts";
import { writeObject } from "./objects.ts";
import { projectAt } from "./project.ts";
import { changesBetween, listTree, patchBetween, readBlob } from "./read.ts";
import { restore } from "./restore.ts";
import type { Snapshots } from "./snapshots.ts";
import { ensureStore, ownFileTest, type Store, USAGE_FILE } from "./store.ts";
import { listSwapRecords } from "./swap-records.ts";

export { TooLargeError } from "./limits.ts";

const KEEP_MS = 30 * 24 * 60 * 60_000;

export interface StoreOptions {
  /** The folder of all stores. */
  home: string;
  /** The name of this goal's store. */
  id: string;
  cwd: string;
  /** Absolute files and folders that no capture holds and no restore touches. */
  ownFiles: () => string[];
  warn?: Store["warn"];
  limits?: Partial<StoreLimits>;
}

/** Undefined outside a repository. Nothing is written until the first `capture` or `put`. */
export async function openSnapshots({
  home,
  id,
  cwd,
  ownFiles,
  ...options
}: StoreOptions): Promise<Snapshots | undefined> {
  if (!/^\w[\w.-]*$/.test(id)) throw new Error(`${JSON.stringify(id)} cannot be the name of a snapshot store.`);
  const project = await projectAt(cwd);
  if (!project) return undefined;
  const limits = { ...LIMITS, ...options.limits };
  const store: Store = {
    folder: resolve(home, id),
    project,
    warn: options.warn,
    ownFileTest: () => ownFileTest(project.repoRoot, [home, store.folder, ...ownFiles()]),
  };
  const capturer = new Capturer(store, limits);
  const queue = new Queue();
  const inTurn = queue.add.bind(queue);
  return {
    repoRoot: project.repoRoot,
    folder: store.folder,
    store,
    capture: ({ alsoPaths = [], signal } = {}) =>
      inTurn(() => capturer.capture({ alsoPaths, isOwn: store.ownFileTest(), signal })),
    changes: (from, to) => inTurn(() => changesBetween(store, from, to)),
    patch: (from, to, path) => inTurn(() => patchBetween(store, from, to, path)),
    list: (tree) => inTurn(() => listTree(store, tree)),
    restore: (present, target, paths) => inTurn(() => restore(store, present, target, paths)),
    put: (data) =>
      inTurn(async () => {
        await ensureStore(store);
        return writeObject(store, "blob", Buffer.from(data));
      }),
    get: (blob) => inTurn(() => readBlob(store, blob)),
  };
}

/** Delete the stores whose last capture is over 30 days old. One that cannot be deleted is tried again next time. */
export async function pruneStores(home: string, now: number): Promise<void> {
  const entries = await readdir(home, { withFileTypes: true }).catch(() => []);
  // Files that an overlay has set aside may exist nowhere else.
  const needed = new Set(listSwapRecords(dirname(home)).map(({ store }) => store));
  async function prune(folder: string): Promise<void> {
    const lastCapture = statIfExists(join(folder, USAGE_FILE)) ?? statIfExists(folder);
    if (lastCapture && now - lastCapture.mtimeMs > KEEP_MS) await rm(folder, { recursive: true, force: true });
  }
  for (const entry of entries)
    if (entry.isDirectory() && !needed.has(entry.name)) await prune(join(home, entry.name)).catch(() => {});
}
