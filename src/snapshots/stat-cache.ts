// Remembers each file's id, so that a capture reads only the files that changed. An entry proves itself against the
// file's ctime, which no program can set back, so a cache that is old or lost costs only time.
import type { Stats } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import { statIfExists, unless } from "../util/files.ts";
import { paced } from "../util/pace.ts";
import { onDisk, parentFolder } from "../util/paths.ts";
import { writePrivately } from "../util/write.ts";
import type { TreeEntry } from "./snapshots.ts";
import { type FileStats, isUnchanged, suspectsIn, writeIndex } from "./stat-index.ts";
import type { Store } from "./store.ts";

/** A second edit within one tick of the file system's clock keeps the ctime. The coarsest clocks tick this often. */
export const TICK_MS = 2000;
/** Saving takes time in proportion to the project, so it waits until it would spare this much reading. */
const SAVE_AFTER_BYTES = 16 * 2 ** 20;
const COST_OF_OPENING_BYTES = 16 * 1024;
/** Fewer files than this are looked at sooner than git starts. */
const INDEX_AFTER_FILES = 2000;

export interface FoundFile extends FileStats {
  path: string;
  folder: string;
  mode: TreeEntry["mode"];
  permissions: number;
  id: string | undefined;
}

export type HashedFile = FoundFile & { id: string };

export function foundFile(path: string, mode: TreeEntry["mode"], stats: Stats): FoundFile {
  const { ctimeMs, mtimeMs, size, ino, uid, gid } = stats;
  return {
    path,
    folder: parentFolder(path),
    mode,
    permissions: stats.mode & 0o777,
    id: undefined,
    ctimeMs,
    mtimeMs,
    size,
    ino,
    uid,
    gid,
  };
}

export class StatCache {
  readonly #store: Store;
  readonly #savedAt: string;
  readonly #files = new Map<string, HashedFile>();
  #index: Stats | undefined;
  /** The files that the index does not have as they are here. */
  #unindexed = new Set<string>();
  #unsavedBytes = 0;
  #isLoaded = false;

  constructor(store: Store) {
    this.#store = store;
    this.#savedAt = join(store.folder, "stat-cache-3");
  }

  /** Forget the files that have changed. */
  async refresh(signal?: AbortSignal): Promise<void> {
    if (!this.#isLoaded) await this.#load();
    this.#isLoaded = true;
    const suspects = this.#index && (await suspectsIn(this.#store, this.#index));
    if (!suspects) this.#unindexed = new Set(this.#files.keys());
    const check = (path: string): void => {
      const file = this.#files.get(path);
      const now = file && unless(["EACCES"], () => statIfExists(onDisk(this.#store.project.repoRoot, path)));
      if (file && !isUnchanged(file, now)) this.#files.delete(path);
    };
    await paced([...this.#unindexed, ...(suspects ?? [])], check, signal);
  }

  /** Forget the files whose contents can no longer be read back. */
  async keepOnly(isStored: (id: string) => boolean): Promise<void> {
    await paced(this.#files.values(), ({ id, path }) => isStored(id) || this.#files.delete(path));
  }

  /** The file as it was at the last `refresh`. */
  get(path: string): HashedFile | undefined {
    return this.#files.get(path);
  }

  /** `readAt` is a time before the file was read. */
  remember(file: HashedFile, readAt: number): void {
    if (readAt - file.ctimeMs < TICK_MS) return;
    this.#files.set(file.path, file);
    this.#unindexed.add(file.path);
    this.#unsavedBytes += file.size + COST_OF_OPENING_BYTES;
  }

  async saveIfWorthwhile(): Promise<void> {
    if (this.#unindexed.size >= INDEX_AFTER_FILES) {
      this.#index = await writeIndex(this.#store, this.#files.values());
      this.#unindexed.clear();
    }
    if (this.#unsavedBytes < SAVE_AFTER_BYTES) return;
    const lines: string[] = [];
    await paced(this.#files.values(), (file) => lines.push(JSON.stringify(file)));
    writePrivately(this.#savedAt, await promisify(gzip)(lines.join("\n")));
    this.#unsavedBytes = 0;
  }

  async #load(): Promise<void> {
    try {
      const text = String(await promisify(gunzip)(await readFile(this.#savedAt)));
      await paced(text.split("\n"), (line) => {
        const file: HashedFile = JSON.parse(line);
        this.#files.set(file.path, file);
      });
    } catch {
      // The files are read again.
    }
  }
}
