// The snapshots of one goal, in a private git store.
import { resolve } from "node:path";
import { Queue } from "../../queue.ts";
import type { Snapshots } from "../snapshots.ts";
import { Recorder } from "./capture.ts";
import { LIMITS, type Limits } from "./limits.ts";
import { writeObject } from "./objects.ts";
import { ownFileTest } from "./own-files.ts";
import { projectAt } from "./project.ts";
import { changesBetween, listTree, patchBetween, readBlob } from "./read.ts";
import { restore } from "./restore.ts";
import { ensureStore, type Store } from "./store.ts";

export { TooLargeError } from "./limits.ts";
export { pruneStores } from "./prune.ts";

export interface StoreOptions {
  /** The folder of all stores. */
  home: string;
  /** The name of this goal's store. */
  id: string;
  cwd: string;
  /** Absolute files and folders that no capture holds and no restore touches. A file's `.<pid>.tmp` drafts count too. */
  ownFiles: () => string[];
  limits?: Partial<Limits>;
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
    ownFileTest: () => ownFileTest(project.top, [home, store.folder, ...ownFiles()]),
  };
  const recorder = new Recorder(store, limits);
  const queue = new Queue();
  const inTurn = queue.add.bind(queue);
  return {
    top: project.top,
    folder: store.folder,
    store,
    capture: ({ alsoPaths = [], signal } = {}) =>
      inTurn(() => recorder.capture({ alsoPaths, isOwn: store.ownFileTest(), signal })),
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
