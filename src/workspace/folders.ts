// Reading folders. Paths are relative to the working directory, which is ".", and use "/".
import type { Stats } from "node:fs";
import { readdir, realpath, stat } from "node:fs/promises";
import { posix, resolve } from "node:path";
import { projectPath } from "./paths.ts";

export interface Entry {
  path: string;
  isFolder: boolean;
  /** Where the links that lead here point, so that none is followed round a loop. */
  links: string[];
}

/** A way that leads up and back into the working directory is shortened, so that each file has one name. */
export const childPath = (cwd: string, folder: string, name: string): string =>
  folder.startsWith("..") ? projectPath(cwd, `${folder}/${name}`) : posix.join(folder, name);

/** For `catch`: a path that leads nowhere, as a broken or looping link does, is just not there. */
export function ifMissing(error: unknown): undefined {
  if (["ENOENT", "ENOTDIR", "ELOOP"].includes((error as NodeJS.ErrnoException).code ?? "")) return undefined;
  throw error;
}

export const statOf = (path: string): Promise<Stats | undefined> => stat(path).catch(ifMissing);

export async function entryAt(cwd: string, path: string): Promise<Entry | undefined> {
  const stats = await statOf(resolve(cwd, path));
  return stats && { path, isFolder: stats.isDirectory(), links: [await realpath(resolve(cwd, path))] };
}

/** What is in a folder, less `.git`. A link that is not followed is a file, as it is to git. */
export async function entriesIn(cwd: string, folder: Entry, follows: (path: string) => boolean): Promise<Entry[]> {
  const entries: Entry[] = [];
  for (const child of (await readdir(resolve(cwd, folder.path), { withFileTypes: true }).catch(ifMissing)) ?? []) {
    if (child.name === ".git") continue;
    const path = childPath(cwd, folder.path, child.name);
    const target = child.isSymbolicLink() && follows(path) ? await entryAt(cwd, path) : undefined;
    if (!target?.isFolder) entries.push({ path, isFolder: child.isDirectory(), links: folder.links });
    else if (!target.links.some((link) => folder.links.includes(link)))
      entries.push({ ...target, links: [...folder.links, ...target.links] });
  }
  return entries;
}
