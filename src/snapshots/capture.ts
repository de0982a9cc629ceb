// Recording the project's files as a tree.
import { join } from "node:path";
import { readContents, readTextIfExists } from "../util/files.ts";
import { paced } from "../util/pace.ts";
import { isProjectPath, onDisk } from "../util/paths.ts";
import { writePrivately } from "../util/write.ts";
import { type Borrowed, borrowedFrom } from "./borrowed.ts";
import { checkStoredBytes, mostBytesOf, type StoreLimits } from "./limits.ts";
import { attachNotes, type Notes, permissionsOf } from "./notes.ts";
import { Inventory, idOf, type ObjectKind, writeObject } from "./objects.ts";
import { headOf, ignoredPaths, visiblePaths } from "./project.ts";
import type { Capture } from "./snapshots.ts";
import { type FoundFile, type HashedFile, StatCache } from "./stat-cache.ts";
import { ensureStore, type Store, USAGE_FILE } from "./store.ts";
import { survey } from "./survey.ts";
import { type FolderTrees, writeTrees } from "./trees.ts";

export interface CaptureRequest {
  alsoPaths: string[];
  isOwn(path: string): boolean;
  signal: AbortSignal | undefined;
}

/** Holds what makes a later capture fast. It takes one capture at a time. */
export class Capturer {
  readonly #store: Store;
  readonly #limits: StoreLimits;
  readonly #inventory: Inventory;
  readonly #cache: StatCache;
  #borrowed: Borrowed = { stamp: "", ids: new Set(), paths: new Set() };
  #folders: FolderTrees = new Map();
  #storedBytes = 0;
  /** Changes when contents may have been lost. Until then, all that the cache names is stored. */
  #holdings = "";

  constructor(store: Store, limits: StoreLimits) {
    this.#store = store;
    this.#limits = limits;
    this.#inventory = new Inventory(store);
    this.#cache = new StatCache(store);
  }

  async capture({ alsoPaths, isOwn, signal }: CaptureRequest): Promise<Capture> {
    const { project, folder } = this.#store;
    const stray = alsoPaths.find((path) => !isProjectPath(path));
    if (stray !== undefined) throw new Error(`${JSON.stringify(stray)} is not the path of a file in the project.`);
    const base = await ensureStore(this.#store);
    const [paths, head, borrowed] = await Promise.all([
      visiblePaths(project, alsoPaths, signal),
      headOf(project),
      borrowedFrom(this.#store, base, this.#borrowed),
      this.#inventory.refresh(),
      this.#cache.refresh(signal),
    ]).finally(() => signal?.throwIfAborted());
    this.#borrowed = borrowed;
    const holdings = `${this.#inventory.losses} ${borrowed.stamp}`;
    if (holdings !== this.#holdings) await this.#cache.keepOnly((id) => this.has(id));
    this.#holdings = holdings;
    const [found, ignored] = await Promise.all([
      survey(project.repoRoot, paths, { cache: this.#cache, limits: this.#limits, isOwn, signal }),
      ignoredPaths(project, signal),
    ]).finally(() => signal?.throwIfAborted());
    this.#storedBytes = Number(readTextIfExists(join(folder, USAGE_FILE))) || 0;
    try {
      const { files, missed } = await this.#storeFiles(found.files, signal);
      const { tree, folders } = await writeTrees(files, this.#folders, this);
      this.#folders = folders;
      const notes: Notes = {
        unrecorded: ignored.concat(
          [...found.skipped],
          missed,
          found.leftAlone.map(({ path }) => path),
        ),
        permissions: permissionsOf(files, found.folders),
      };
      attachNotes(this.#store, tree, await this.add("blob", Buffer.from(JSON.stringify(notes))));
      await this.#cache.saveIfWorthwhile();
      return { tree, head: head.commit, branch: head.branch, leftAlone: found.leftAlone };
    } finally {
      writePrivately(join(folder, USAGE_FILE), String(this.#storedBytes));
    }
  }

  has(id: string): boolean {
    return this.#borrowed.ids.has(id) || this.#inventory.has(id);
  }

  async add(kind: ObjectKind, data: Buffer): Promise<string> {
    const id = idOf(this.#store, kind, data);
    if (this.has(id)) return id;
    checkStoredBytes(this.#storedBytes + data.length, this.#limits);
    this.#inventory.add(await writeObject(this.#store, kind, data, id));
    this.#storedBytes += data.length;
    return id;
  }

  /** `missed` are the files that vanished or changed their kind before they could be read. */
  async #storeFiles(found: FoundFile[], signal?: AbortSignal): Promise<{ files: HashedFile[]; missed: string[] }> {
    const files: HashedFile[] = [];
    const missed: string[] = [];
    const unread: FoundFile[] = [];
    const isStored = (file: FoundFile): file is HashedFile => file.id !== undefined;
    for (const file of found) (isStored(file) ? files : unread).push(file);
    // Only hashing tells whether a committed file has changed, so `add` counts those.
    const uncommitted = unread.filter(({ path }) => !this.#borrowed.paths.has(path));
    const uncommittedBytes = uncommitted.reduce((sum, { size }) => sum + size, 0);
    checkStoredBytes(uncommittedBytes, this.#limits);
    const read = async (file: FoundFile): Promise<void> => {
      const readAt = Date.now();
      const data = readContents(
        onDisk(this.#store.project.repoRoot, file.path),
        file.mode,
        mostBytesOf(file.path, this.#limits),
      );
      if (!data) return void missed.push(file.path);
      const hashed = { ...file, id: await this.add("blob", data) };
      this.#cache.remember(hashed, readAt);
      files.push(hashed);
    };
    await paced(unread, read, signal);
    return { files, missed };
  }
}
