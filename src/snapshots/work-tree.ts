// The writes to the project's files that a restore and a swap are made of. None follows a link.
// Each is synchronous, so nothing comes between a check and its write, and a reader never sees half a file.
import fs, { type Stats } from "node:fs";
import { type FileMode, listNames, statIfExists } from "../util/files.ts";
import { decodePath, foldersAbove, onDisk, parentFolder, relativeTo } from "../util/paths.ts";
import { type FileAccess, isDraft, makeDraftName, setAccess, writeThroughDraft } from "../util/write.ts";
import type { SnapshotProject } from "./project.ts";

/** Paths are relative to the repository's root. */
export class WorkTree {
  readonly #repoRoot: string;
  readonly #keepsFolder: (folder: string) => boolean;
  /** The folders that were made, with the permissions that they get once nothing more is written in them. */
  readonly #unfinishedFolders = new Map<string, number>();

  /** The working directory is never removed, and neither is a folder that `keepsFolder` names. */
  constructor({ repoRoot, cwd }: SnapshotProject, keepsFolder: (folder: string) => boolean = () => false) {
    this.#repoRoot = repoRoot;
    this.#keepsFolder = (folder) => folder === relativeTo(repoRoot, cwd) || keepsFolder(folder);
  }

  #resolve(path: string): string | Buffer {
    return onDisk(this.#repoRoot, path);
  }

  /** The file or link that stands where one of the path's folders should be. */
  findObstacleAbove(path: string): string | undefined {
    return foldersAbove(path).findLast((folder) => statIfExists(this.#resolve(folder))?.isDirectory() === false);
  }

  stat(path: string): Stats | undefined {
    return this.findObstacleAbove(path) === undefined ? statIfExists(this.#resolve(path)) : undefined;
  }

  /** Root works in other people's checkouts, as in a container, and must not leave them files that they cannot edit. */
  #chooseOwner(path: string): Stats | undefined {
    const existing = statIfExists(this.#resolve(path));
    if (existing) return existing;
    return process.geteuid?.() === 0 ? statIfExists(this.#resolve(parentFolder(path))) : undefined;
  }

  setAccess(path: string, access: FileAccess): void {
    setAccess(this.#resolve(path), access);
  }

  delete(path: string): void {
    fs.unlinkSync(this.#resolve(path));
  }

  /** Delete what a process left in the folder when it was killed in the middle of a write. */
  deleteDrafts(folder: string): void {
    for (const name of listNames(this.#resolve(folder)).filter(isDraft)) this.delete(`${folder}/${name}`);
  }

  /** Call `finishFolders` after the last write. */
  makeFoldersAbove(path: string, choosePermissions: (folder: string) => number | undefined): void {
    const outermostFirst = foldersAbove(path).reverse();
    for (const folder of outermostFirst) {
      if (folder === "" || statIfExists(this.#resolve(folder))) continue;
      const permissions = choosePermissions(folder);
      const owner = this.#chooseOwner(folder);
      fs.mkdirSync(this.#resolve(folder), (permissions ?? 0o777) | 0o700);
      this.setAccess(folder, { owner });
      if (permissions !== undefined) this.#unfinishedFolders.set(folder, permissions);
    }
  }

  finishFolders(): void {
    for (const [folder, permissions] of this.#unfinishedFolders) {
      if (this.stat(folder)?.isDirectory()) fs.chmodSync(this.#resolve(folder), permissions);
    }
  }

  /** The file's mtime falls in a later second than `lastMtime`, since caches such as Python's compare whole seconds. */
  write(path: string, mode: FileMode, data: Buffer, permissions: number | undefined, lastMtime: number): void {
    const draft = this.#resolve(`${parentFolder(path)}/${makeDraftName()}`);
    const owner = this.#chooseOwner(path);
    writeThroughDraft(this.#resolve(path), draft, () => {
      if (mode === "120000") {
        fs.symlinkSync(data, draft);
        setAccess(draft, { owner });
      } else {
        const beforeUmask = mode === "100755" ? 0o777 : 0o666;
        // Nobody else can read the file until it has its permissions.
        fs.writeFileSync(draft, data, { flag: "wx", mode: permissions === undefined ? beforeUmask : 0o600 });
        setAccess(draft, { mode: permissions, owner });
      }
      const now = Date.now() / 1000;
      fs.lutimesSync(draft, now, Math.max(now, Math.floor(lastMtime / 1000) + 1));
    });
  }

  #removeIfEmpty(folder: string): boolean {
    if (this.#keepsFolder(folder) || !this.stat(folder)?.isDirectory()) return false;
    try {
      fs.rmdirSync(this.#resolve(folder));
      return true;
    } catch {
      return false;
    }
  }

  removeEmptyFoldersAbove(path: string): void {
    const folder = parentFolder(path);
    if (folder && this.#removeIfEmpty(folder)) this.removeEmptyFoldersAbove(folder);
  }

  /** Remove the folder if there are only empty folders in it. Returns whether it is gone. */
  removeIfNoFiles(folder: string): boolean {
    const entries = fs.readdirSync(this.#resolve(folder), { withFileTypes: true, encoding: "buffer" });
    if (!entries.every((entry) => entry.isDirectory())) return false;
    for (const { name } of entries) {
      if (!this.removeIfNoFiles(`${folder}/${decodePath(name)}`)) return false;
    }
    return this.#removeIfEmpty(folder);
  }
}
