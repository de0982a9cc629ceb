// The only code that changes the user's files, apart from the git commands of --commit and --worktree:
// - `replaceFile` writes a file that the user named: a plan's ticks, and a receipt.
// - `WorkTree` writes the project's files for `applyChanges` (store/restore.ts), which serves a restore and an overlay.
// Each step is synchronous, so nothing comes between a check and its write, and a reader never sees half a file.
import { randomUUID } from "node:crypto";
import fs, { type PathLike, type Stats } from "node:fs";
import { dirname, join } from "node:path";
import { ABSENT, type FileMode, listNames, statIfExists, unless } from "./files.ts";
import { decodePath, foldersAbove, onDisk, parentFolder, relativeTo } from "./paths.ts";

const draftName = (): string => `.goalpost-${randomUUID()}.tmp`;

export const isDraft = (path: string): boolean =>
  path.endsWith(".tmp") && /(^|\/)\.goalpost-[\w-]{36}\.tmp$/.test(path);

/** Have `make` create the draft, then give it its final name in one step. */
function throughDraft(path: PathLike, draft: PathLike, make: () => void): void {
  try {
    make();
    fs.renameSync(draft, path);
  } catch (error) {
    if (statIfExists(draft)) fs.unlinkSync(draft);
    (error as Error).message = (error as Error).message.replace(String(draft), String(path));
    throw error;
  }
}

/** Who owns a file or folder, and who else may use it. Without `mode`, the umask decides. */
export interface Access {
  mode?: number | undefined;
  owner?: Pick<Stats, "uid" | "gid"> | undefined;
}

function grant(path: PathLike, { mode, owner }: Access): void {
  // Only root can give a file away, but its owner can give it to any of their groups. Some file systems do neither.
  const REFUSED = ["EPERM", "EACCES", "EINVAL", "ENOTSUP", "ENOSYS"];
  if (owner) for (const uid of [-1, owner.uid]) unless(REFUSED, () => fs.lchownSync(path, uid, owner.gid));
  if (mode !== undefined) fs.chmodSync(path, mode);
}

/** Write a new file that nobody else can read until it has its access. */
function create(path: PathLike, data: string | Uint8Array, access: Access, flush = false): void {
  fs.writeFileSync(path, data, { flag: "wx", mode: access.mode === undefined ? 0o666 : 0o600, flush });
  grant(path, access);
}

/** Write or replace a file in one step. A link stays a link, the owner and permissions stay, and a read-only file is refused. */
export function replaceFile(path: string, data: string | Uint8Array): void {
  const target = unless(ABSENT, () => fs.realpathSync(path)) ?? path;
  const old = statIfExists(target);
  if (old && !old.isFile()) throw new Error("it is not a regular file");
  if (old) fs.accessSync(target, fs.constants.W_OK);
  const draft = join(dirname(target), draftName());
  throughDraft(target, draft, () => create(draft, data, { mode: old?.mode, owner: old }));
}

/** Write one of our own files, and any folder that it needs, for the user alone. `flush` makes it outlast a power cut. */
export function writePrivately(path: string, data: string | Uint8Array, { flush = false } = {}): void {
  const draft = join(dirname(path), draftName());
  fs.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  throughDraft(path, draft, () => create(draft, data, { mode: 0o600 }, flush));
}

export class WorkTree {
  readonly #top: string;
  readonly #keepsFolder: (folder: string) => boolean;
  /** The folders that were made, with the permissions that they get once nothing more is written in them. */
  readonly #unfinished = new Map<string, number>();

  constructor({ repoRoot, cwd }: { repoRoot: string; cwd: string }, keepsFolder?: (folder: string) => boolean) {
    this.#top = repoRoot;
    this.#keepsFolder = (folder) => folder === relativeTo(repoRoot, cwd) || Boolean(keepsFolder?.(folder));
  }

  #at(path: string): string | Buffer {
    return onDisk(this.#top, path);
  }

  /** The file or link that stands where one of the path's folders should be. */
  obstacleAbove(path: string): string | undefined {
    return foldersAbove(path).findLast((folder) => statIfExists(this.#at(folder))?.isDirectory() === false);
  }

  /** What is at the path. Nothing is ever found through a link. */
  stat(path: string): Stats | undefined {
    return this.obstacleAbove(path) === undefined ? statIfExists(this.#at(path)) : undefined;
  }

  /** Root works in other people's checkouts, as in a container, and must not leave them files that they cannot edit. */
  #ownerFor(path: string): Stats | undefined {
    return (
      statIfExists(this.#at(path)) ??
      (process.geteuid?.() === 0 ? statIfExists(this.#at(parentFolder(path))) : undefined)
    );
  }

  grant(path: string, access: Access): void {
    grant(this.#at(path), access);
  }

  delete(path: string): void {
    fs.unlinkSync(this.#at(path));
  }

  /** Delete what a process left in the folder when it was killed in the middle of a write. */
  deleteDrafts(folder: string): void {
    for (const name of listNames(this.#at(folder)).filter(isDraft)) this.delete(`${folder}/${name}`);
  }

  makeFoldersAbove(path: string, permissionsOf: (folder: string) => number | undefined): void {
    for (const folder of foldersAbove(path).reverse().slice(1)) {
      if (statIfExists(this.#at(folder))) continue;
      const permissions = permissionsOf(folder);
      const owner = this.#ownerFor(folder);
      fs.mkdirSync(this.#at(folder), (permissions ?? 0o777) | 0o700);
      grant(this.#at(folder), { owner });
      if (permissions !== undefined) this.#unfinished.set(folder, permissions);
    }
  }

  finishFolders(): void {
    for (const [folder, permissions] of this.#unfinished)
      if (this.stat(folder)?.isDirectory()) fs.chmodSync(this.#at(folder), permissions);
  }

  /** The file's mtime falls in a later second than `lastMtime`, since caches such as Python's compare whole seconds. */
  write(path: string, mode: FileMode, data: Buffer, permissions: number | undefined, lastMtime: number): void {
    const draft = this.#at(`${parentFolder(path)}/${draftName()}`);
    throughDraft(this.#at(path), draft, () => {
      const isLink = mode === "120000";
      const atFirst = permissions === undefined ? (mode === "100755" ? 0o777 : 0o666) : 0o600;
      if (isLink) fs.symlinkSync(data, draft);
      else fs.writeFileSync(draft, data, { flag: "wx", mode: atFirst });
      grant(draft, { mode: isLink ? undefined : permissions, owner: this.#ownerFor(path) });
      const now = Date.now() / 1000;
      fs.lutimesSync(draft, now, Math.max(now, Math.floor(lastMtime / 1000) + 1));
    });
  }

  #removeIfEmpty(folder: string): boolean {
    if (this.#keepsFolder(folder) || !this.stat(folder)?.isDirectory()) return false;
    try {
      fs.rmdirSync(this.#at(folder));
      return true;
    } catch {
      return false;
    }
  }

  removeEmptyFoldersAbove(path: string): void {
    const folder = parentFolder(path);
    if (folder && this.#removeIfEmpty(folder)) this.removeEmptyFoldersAbove(folder);
  }

  /** Remove the folder if there are only empty folders in it. */
  removeIfHollow(folder: string): boolean {
    const entries = fs.readdirSync(this.#at(folder), { withFileTypes: true, encoding: "buffer" });
    const isHollow =
      entries.every((entry) => entry.isDirectory()) &&
      entries.every(({ name }) => this.removeIfHollow(`${folder}/${decodePath(name)}`));
    return isHollow && this.#removeIfEmpty(folder);
  }
}
