// Sorting the listed paths by what is on the disk, without reading any file.

import { statIfExists, toFileMode } from "../util/files.ts";
import { paced } from "../util/pace.ts";
import { foldersAbove, onDisk, parentFolder } from "../util/paths.ts";
import { checkFileCount, mostBytesOf, type StoreLimits } from "./limits.ts";
import type { Capture } from "./snapshots.ts";
import { type FoundFile, foundFile, type StatCache } from "./stat-cache.ts";

export interface Survey {
  files: FoundFile[];
  /** The permissions of the folders that the files are in. */
  folders: Map<string, number>;
  leftAlone: Capture["leftAlone"];
  /** Other files and folders that exist and are left out, such as pi's own. */
  skipped: Set<string>;
}

export interface SurveyOptions {
  cache: StatCache;
  limits: StoreLimits;
  isOwn(path: string): boolean;
  signal: AbortSignal | undefined;
}

export const isRepository = (repoRoot: string, folder: string): boolean =>
  Boolean(statIfExists(onDisk(repoRoot, `${folder}/.git`)));

/** The paths are in git's order, with untracked ones first, and any others after them. */
export async function survey(
  repoRoot: string,
  paths: string[],
  { cache, limits, isOwn, signal }: SurveyOptions,
): Promise<Survey> {
  const found: Survey = { files: [], folders: new Map(), leftAlone: [], skipped: new Set() };
  const enterable = new Map([["", true]]);

  // Git still lists a tracked file whose folder has become a link, and that link may lead anywhere.
  const mayEnter = (folder: string): boolean => {
    const known = enterable.get(folder);
    if (known !== undefined) return known;
    const stats = mayEnter(parentFolder(folder)) ? statIfExists(onDisk(repoRoot, folder)) : undefined;
    const isReal = stats?.isDirectory() === true;
    if (isReal) found.folders.set(folder, stats.mode & 0o7777);
    enterable.set(folder, isReal);
    return isReal;
  };

  const add = (file: FoundFile): void => {
    if (file.size > mostBytesOf(file.path, limits)) found.leftAlone.push({ path: file.path, why: "large" });
    else checkFileCount(found.files.push(file), limits);
  };

  const look = (path: string): void => {
    if (isOwn(path)) found.skipped.add(foldersAbove(path).findLast(isOwn) ?? path);
    else {
      const unchanged = cache.get(path);
      if (!mayEnter(unchanged?.folder ?? parentFolder(path))) return;
      if (unchanged) add(unchanged);
      else lookOnDisk(path);
    }
  };

  const lookOnDisk = (path: string): void => {
    const stats = statIfExists(onDisk(repoRoot, path));
    const mode = stats && toFileMode(stats);
    if (mode) add(foundFile(path, mode, stats));
    else if (stats?.isDirectory()) lookAtFolder(path);
  };

  const lookAtFolder = (path: string): void => {
    if (isRepository(repoRoot, path)) {
      found.leftAlone.push({ path, why: "repository" });
      enterable.set(path, false);
    } else if (!enterable.has(path)) {
      // Git does not report an ignored folder that has taken the place of a tracked file.
      found.skipped.add(path);
    }
  };

  await paced(paths, look, signal);
  return found;
}
