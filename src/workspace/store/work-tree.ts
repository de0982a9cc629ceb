// The only code that changes the user's files. Each step is synchronous, so nothing comes between a check and its write.
import {
  chmodSync,
  mkdirSync,
  readdirSync,
  rmdirSync,
  type Stats,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { decode, foldersAbove, onDisk, parentOf, relativeTo } from "../paths.ts";
import type { TreeEntry } from "../snapshots.ts";
import { contentsOf, draftName, modeOf, replaceWithDraft, statOf } from "./disk.ts";
import { idOf } from "./objects.ts";
import type { Store } from "./store.ts";

/** Permission bits with the right to execute given to all who may read, or taken from all. */
function withExecute(bits: number, mode: TreeEntry["mode"]): number {
  return mode === "100755" ? bits | 0o100 | ((bits & 0o444) >> 2) : bits & ~0o111;
}

export class WorkTree {
  readonly #store: Store;
  readonly #isOwn: (path: string) => boolean;
  readonly #maxFileBytes: number;

  constructor(store: Store, isOwn: (path: string) => boolean, maxFileBytes: number) {
    this.#store = store;
    this.#isOwn = isOwn;
    this.#maxFileBytes = maxFileBytes;
  }

  #at(path: string): string | Buffer {
    return onDisk(this.#store.project.top, path);
  }

  /** The file or link that stands where one of the path's folders should be. */
  obstacleAbove(path: string): string | undefined {
    return foldersAbove(path).findLast((folder) => statOf(this.#at(folder))?.isDirectory() === false);
  }

  /** What is at the path. Nothing is ever found through a link. */
  stat(path: string): Stats | undefined {
    return this.obstacleAbove(path) === undefined ? statOf(this.#at(path)) : undefined;
  }

  /** Undefined unless it is a file or link that a snapshot could hold. */
  entryAt(path: string, stats: Stats): TreeEntry | undefined {
    const mode = modeOf(stats);
    const data = mode && contentsOf(this.#at(path), mode, this.#maxFileBytes);
    return mode && data && { mode, id: idOf(this.#store, "blob", data) };
  }

  delete(path: string): void {
    unlinkSync(this.#at(path));
  }

  /** `old` is the file or link that is replaced. A file passes on its permissions. */
  write(path: string, mode: TreeEntry["mode"], data: Buffer, old: Stats | undefined, isOwnerOnly: boolean): void {
    const draft = this.#at(`${parentOf(path)}/${draftName()}`);
    const allowed = isOwnerOnly ? 0o700 : 0o777;
    const inherited = old?.isFile() ? old.mode & allowed : undefined;
    const bits = withExecute(inherited ?? 0o666 & allowed, mode);
    mkdirSync(this.#at(parentOf(path)), { recursive: true });
    replaceWithDraft(this.#at(path), draft, () => {
      if (mode === "120000") return symlinkSync(data, draft);
      writeFileSync(draft, data, { flag: "wx", mode: bits });
      // The umask is for new files only.
      if (inherited !== undefined) chmodSync(draft, bits);
    });
  }

  /** Remove the folder if it is empty, unless pi needs it. */
  #removeIfEmpty(folder: string): boolean {
    const { top, cwd } = this.#store.project;
    if (folder === relativeTo(top, cwd) || this.#isOwn(folder) || !this.stat(folder)?.isDirectory()) return false;
    try {
      rmdirSync(this.#at(folder));
      return true;
    } catch {
      return false;
    }
  }

  removeEmptyFoldersAbove(path: string): void {
    const folder = parentOf(path);
    if (folder && this.#removeIfEmpty(folder)) this.removeEmptyFoldersAbove(folder);
  }

  /** Remove the folder if there are only empty folders in it. */
  removeIfHollow(folder: string): boolean {
    const entries = readdirSync(this.#at(folder), { withFileTypes: true, encoding: "buffer" });
    const isHollow =
      entries.every((entry) => entry.isDirectory()) &&
      entries.every(({ name }) => this.removeIfHollow(`${folder}/${decode(name)}`));
    return isHollow && this.#removeIfEmpty(folder);
  }
}
