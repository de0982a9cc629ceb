// Reading folders. Paths are relative to the working directory, which is ".", and use "/".
import { readdir, realpath, stat } from "node:fs/promises";
import { posix, resolve } from "node:path";
import { ABSENT } from "../util/files.ts";
import { projectPath } from "../util/paths.ts";

export interface FolderEntry {
  path: string;
  isFolder: boolean;
  /** Where the links that lead here point, so that none is followed round a loop. */
  links: string[];
}

/** A way that leads up and back into the working directory is shortened, so that each file has one name. */
export const childPath = (cwd: string, folder: string, name: string): string =>
  folder.startsWith("..") ? projectPath(cwd, `${folder}/${name}`) : posix.join(folder, name);

/** A path that leads nowhere, as a broken or looping link does, is just not there. */
const ifAbsent = (error: NodeJS.ErrnoException): Promise<never> | undefined =>
  ABSENT.includes(error.code ?? "") ? undefined : Promise.reject(error);

export async function entryAt(cwd: string, path: string): Promise<FolderEntry | undefined> {
  const stats = await stat(resolve(cwd, path)).catch(ifAbsent);
  return stats && { path, isFolder: stats.isDirectory(), links: [await realpath(resolve(cwd, path))] };
}

/** What is in a folder, less `.git`. A link that is not followed is a file, as it is to git. */
export async function entriesIn(
  cwd: string,
  folder: FolderEntry,
  follows: (path: string) => boolean,
): Promise<FolderEntry[]> {
  const entries: FolderEntry[] = [];
  for (const child of (await readdir(resolve(cwd, folder.path), { withFileTypes: true }).catch(ifAbsent)) ?? []) {
    if (child.name === ".git") continue;
    const path = childPath(cwd, folder.path, child.name);
    const target = child.isSymbolicLink() && follows(path) ? await entryAt(cwd, path) : undefined;
    if (!target?.isFolder) entries.push({ path, isFolder: child.isDirectory(), links: folder.links });
    else if (!target.links.some((link) => folder.links.includes(link)))
      entries.push({ ...target, links: [...folder.links, ...target.links] });
  }
  return entries;
}
