// Remembers each file's id, so that a capture reads only the files that changed. An entry proves itself against the
// file's ctime, which no program can set back, so a cache that is old or lost costs only time.
import type { Stats } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import { statOf, unless } from "../disk.ts";
import { onDisk, parentOf } from "../paths.ts";
import type { TreeEntry } from "../snapshots.ts";
import { writePrivately } from "../write.ts";
import { paced } from "./pace.ts";
import type { Store } from "./store.ts";

/** A second edit within one tick of the file system's clock keeps the ctime. The coarsest clocks tick this often. */
export const TICK_MS = 2000;
/** Saving takes time in proportion to the project, so it waits until it would spare this much reading. */
const SAVE_AFTER_BYTES = 16 * 2 ** 20;
const COST_OF_OPENING_BYTES = 16 * 1024;

export interface FoundFile extends Pick<Stats, "ctimeMs" | "mtimeMs" | "size" | "ino"> {
  path: string;
  folder: string;
  mode: TreeEntry["mode"];
  permissions: number;
  id: string | undefined;
}

export type HashedFile = FoundFile & { id: string };

export function foundFile(path: string, mode: TreeEntry["mode"], stats: Stats): FoundFile {
  const { ctimeMs, mtimeMs, size, ino } = stats;
  return {
    path,
    folder: parentOf(path),
    mode,
    permissions: stats.mode & 0o777,
    id: undefined,
    ctimeMs,
    mtimeMs,
    size,
    ino,
  };
}

function isUnchanged(file: FoundFile, now: Stats | undefined): boolean {
  return (
    file.ctimeMs === now?.ctimeMs && file.mtimeMs === now.mtimeMs && file.size === now.size && file.ino === now.ino
  );
}

export class StatCache {
  readonly #top: string;
  readonly #savedAt: string;
  readonly #files = new Map<string, HashedFile>();
  #unsavedBytes = 0;
  #isLoaded = false;

  constructor(store: Store) {
    this.#top = store.project.top;
    this.#savedAt = join(store.folder, "stat-cache-2");
  }

  /** Forget the files that have changed. */
  async refresh(signal?: AbortSignal): Promise<void> {
    if (!this.#isLoaded) await this.#load();
    this.#isLoaded = true;
    const check = (file: HashedFile): void => {
      const now = unless(["EACCES"], () => statOf(onDisk(this.#top, file.path)));
      if (!isUnchanged(file, now)) this.#files.delete(file.path);
    };
    await paced(this.#files.values(), check, signal);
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
    this.#unsavedBytes += file.size + COST_OF_OPENING_BYTES;
  }

  async saveIfWorthwhile(): Promise<void> {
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
