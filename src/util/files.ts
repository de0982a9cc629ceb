// Reading files that may be absent, or may change while they are read.
import fs, { constants, type PathLike, type Stats } from "node:fs";
import { basename, dirname, join } from "node:path";
import { onDisk, parentFolder } from "./paths.ts";

/** As git has it: a plain file, an executable one, or a link. */
export type FileMode = "100644" | "100755" | "120000";

/** The result of the action, or undefined if it fails with one of these codes. */
export function ignoreErrors<Result>(codes: string[], action: () => Result): Result | undefined {
  try {
    return action();
  } catch (error) {
    if (codes.includes((error as NodeJS.ErrnoException).code ?? "")) return undefined;
    throw error;
  }
}

/** ELOOP comes from a link that leads to itself, or from one that O_NOFOLLOW refuses. */
export const ABSENT = ["ENOENT", "ENOTDIR", "ELOOP"];

export const statIfExists = (path: PathLike): Stats | undefined =>
  ignoreErrors(ABSENT, () => fs.lstatSync(path, { throwIfNoEntry: false }));

export const readTextIfExists = (path: string): string | undefined =>
  ignoreErrors(ABSENT, () => fs.readFileSync(path, "utf8"));

/** Where a write to the path would land, whether or not it exists yet. */
export function realPathIfExists(path: string): string {
  const real = ignoreErrors([...ABSENT, "EACCES"], () => fs.realpathSync.native(path));
  if (real !== undefined) return real;
  const parent = dirname(path);
  return parent === path ? path : join(realPathIfExists(parent), basename(path));
}

export const listNames = (folder: PathLike): string[] => ignoreErrors(ABSENT, () => fs.readdirSync(folder)) ?? [];

/** Whether the folders list the path as it is spelled. Where case is ignored, a file answers to its old name too. */
export function isSpelledSo(repoRoot: string, path: string): boolean {
  if (path === "") return true;
  const folder = parentFolder(path);
  const isListed = listNames(onDisk(repoRoot, folder)).some((name) => name.normalize() === basename(path).normalize());
  return isListed && isSpelledSo(repoRoot, folder);
}

/** Undefined for what git cannot hold: folders, FIFOs, sockets and devices. */
export function toFileMode(stats: Stats): FileMode | undefined {
  if (stats.isFile()) return stats.mode & 0o100 ? "100755" : "100644";
  return stats.isSymbolicLink() ? "120000" : undefined;
}

/** A file's bytes or a link's target. Undefined if it has vanished, changed its kind or outgrown `maxBytes`. */
export function readContents(path: PathLike, mode: FileMode, maxBytes: number): Buffer | undefined {
  if (mode === "120000") return ignoreErrors([...ABSENT, "EINVAL"], () => fs.readlinkSync(path, "buffer"));
  // Without O_NONBLOCK, opening a file that has just become a FIFO would wait for ever.
  const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
  const descriptor = ignoreErrors(ABSENT, () => fs.openSync(path, flags));
  if (descriptor === undefined) return undefined;
  try {
    const opened = fs.fstatSync(descriptor);
    return opened.isFile() && opened.size <= maxBytes ? fs.readFileSync(descriptor) : undefined;
  } finally {
    fs.closeSync(descriptor);
  }
}
