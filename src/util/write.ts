// Writing a file in one step: a draft is written beside it and then renamed, so a reader never sees half of it.
import { randomUUID } from "node:crypto";
import fs, { type PathLike, type Stats } from "node:fs";
import { dirname, join } from "node:path";
import { ABSENT, ignoreErrors, statIfExists } from "./files.ts";

export const makeDraftName = (): string => `.goalpost-${randomUUID()}.tmp`;

export const isDraft = (path: string): boolean =>
  path.endsWith(".tmp") && /(^|\/)\.goalpost-[\w-]{36}\.tmp$/.test(path);

/** After a failure no draft is left, and the error names the real file. */
export function writeThroughDraft(path: PathLike, draft: PathLike, createDraft: () => void): void {
  try {
    createDraft();
    fs.renameSync(draft, path);
  } catch (error) {
    if (statIfExists(draft)) fs.unlinkSync(draft);
    (error as Error).message = (error as Error).message.replace(String(draft), String(path));
    throw error;
  }
}

/** Who owns a file or folder, and who else may use it. Without `mode`, the umask decides. */
export interface FileAccess {
  mode?: number | undefined;
  owner?: Pick<Stats, "uid" | "gid"> | undefined;
}

const CHOWN_REFUSED = ["EPERM", "EACCES", "EINVAL", "ENOTSUP", "ENOSYS"];

export function setAccess(path: PathLike, { mode, owner }: FileAccess): void {
  if (owner) {
    // A file's owner can give it to any of their groups, but only root can give it away. Some file systems do neither.
    ignoreErrors(CHOWN_REFUSED, () => fs.lchownSync(path, -1, owner.gid));
    ignoreErrors(CHOWN_REFUSED, () => fs.lchownSync(path, owner.uid, owner.gid));
  }
  if (mode !== undefined) fs.chmodSync(path, mode);
}

function writeWithAccess(path: string, data: string | Uint8Array, access: FileAccess, flush = false): void {
  const draft = join(dirname(path), makeDraftName());
  writeThroughDraft(path, draft, () => {
    // Nobody else can read the file until it has its access.
    fs.writeFileSync(draft, data, { flag: "wx", mode: access.mode === undefined ? 0o666 : 0o600, flush });
    setAccess(draft, access);
  });
}

/** Write a file that the user named. A link stays a link, its owner and permissions stay, and a read-only file is refused. */
export function replaceFile(path: string, data: string | Uint8Array): void {
  const target = ignoreErrors(ABSENT, () => fs.realpathSync(path)) ?? path;
  const old = statIfExists(target);
  if (old && !old.isFile()) throw new Error("it is not a regular file");
  if (old) fs.accessSync(target, fs.constants.W_OK);
  writeWithAccess(target, data, { mode: old?.mode, owner: old });
}

/** Write one of our own files, and any folder that it needs, for the user alone. `flush` makes it outlast a power cut. */
export function writePrivately(path: string, data: string | Uint8Array, { flush = false } = {}): void {
  fs.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeWithAccess(path, data, { mode: 0o600 }, flush);
}
