// Reading folders for a walk that can follow links. Paths are relative to the working directory, ".", and use "/".
// A glob library cannot do this walk: it would enter ignored folders, and leave out links that lead nowhere.
import { readdir, realpath, stat } from "node:fs/promises";
import { posix, resolve } from "node:path";
import { ABSENT } from "../util/files.ts";
import { projectPath } from "../util/paths.ts";

export interface FolderEntry {
  path: string;
  isFolder: boolean;
  /** The real paths of the walk's start and of the links that led here, so that no link is followed round a loop. */
  linkTargets: string[];
}

/** A way that leads up and back into the working directory is shortened, so that each file has one name. */
export const joinChildPath = (cwd: string, folder: string, name: string): string =>
  folder.startsWith("..") ? projectPath(cwd, `${folder}/${name}`) : posix.join(folder, name);

/** A path that leads nowhere, as a broken or looping link does, is just not there. */
function ignoreAbsence(error: NodeJS.ErrnoException): undefined {
  if (!ABSENT.includes(error.code ?? "")) throw error;
}

/** What the path leads to, through any link. */
export async function readEntry(cwd: string, path: string): Promise<FolderEntry | undefined> {
  const stats = await stat(resolve(cwd, path)).catch(ignoreAbsence);
  if (!stats) return undefined;
  return { path, isFolder: stats.isDirectory(), linkTargets: [await realpath(resolve(cwd, path))] };
}

/** What is in a folder, less `.git`. A link that is not followed is a file, as it is to git. */
export async function listChildren(
  cwd: string,
  folder: FolderEntry,
  followsLink: (path: string) => boolean,
): Promise<FolderEntry[]> {
  const children = await readdir(resolve(cwd, folder.path), { withFileTypes: true }).catch(ignoreAbsence);
  const entries: FolderEntry[] = [];
  for (const child of children ?? []) {
    if (child.name === ".git") continue;
    const path = joinChildPath(cwd, folder.path, child.name);
    const target = child.isSymbolicLink() && followsLink(path) ? await readEntry(cwd, path) : undefined;
    if (target?.isFolder) {
      const isLoop = target.linkTargets.some((real) => folder.linkTargets.includes(real));
      if (!isLoop) entries.push({ ...target, linkTargets: [...folder.linkTargets, ...target.linkTargets] });
    } else {
      entries.push({ path, isFolder: child.isDirectory(), linkTargets: folder.linkTargets });
    }
  }
  return entries;
}
