// Sorting the paths that git lists by what is on the disk, without reading any file.
import { type FileMode, statIfExists, toFileMode } from "../util/files.ts";
import { paced } from "../util/pace.ts";
import { foldersAbove, onDisk, parentFolder } from "../util/paths.ts";
import type { Capture } from "./snapshots.ts";

export interface FoundFile {
  path: string;
  mode: FileMode;
  permissions: number;
  size: number;
  ctimeMs: number;
}

export interface Survey {
  /** The files and links that belong in the snapshot, by path. */
  files: Map<string, FoundFile>;
  /** Those of them that were not known to be unchanged. */
  changed: FoundFile[];
  /** The permissions of the folders that the files are in. */
  folders: Map<string, number>;
  leftAlone: Capture["leftAlone"];
  /** Other files and folders that exist and are left out, such as pi's own. */
  skipped: Set<string>;
}

export interface SurveyOptions {
  /** These need not be looked at again. */
  unchanged: Map<string, FoundFile>;
  isOwn(path: string): boolean;
  isLarge(path: string, size: number): boolean;
  signal: AbortSignal | undefined;
}

export const isNestedRepository = (repoRoot: string, folder: string): boolean =>
  statIfExists(onDisk(repoRoot, `${folder}/.git`)) !== undefined;

/** The paths must be in git's order, with untracked ones first, and any that git did not list at the end. */
export async function surveyPaths(repoRoot: string, paths: string[], options: SurveyOptions): Promise<Survey> {
  const { unchanged, isOwn, isLarge, signal } = options;
  const survey: Survey = { files: new Map(), changed: [], folders: new Map(), leftAlone: [], skipped: new Set() };
  const enterable = new Map([["", true]]);

  // Git still lists a tracked file whose folder has become a link, and that link may lead anywhere.
  function mayEnter(folder: string): boolean {
    const known = enterable.get(folder);
    if (known !== undefined) return known;
    const stats = mayEnter(parentFolder(folder)) ? statIfExists(onDisk(repoRoot, folder)) : undefined;
    const isRealFolder = stats?.isDirectory() === true;
    if (isRealFolder) survey.folders.set(folder, stats.mode & 0o7777);
    enterable.set(folder, isRealFolder);
    return isRealFolder;
  }

  function visitFolder(path: string): void {
    if (isNestedRepository(repoRoot, path)) {
      survey.leftAlone.push({ path, why: "repository" });
      enterable.set(path, false);
    } else if (!enterable.has(path)) {
      // Git does not report an ignored folder that has taken the place of a tracked file.
      survey.skipped.add(path);
    }
  }

  function statFile(path: string): FoundFile | undefined {
    const stats = statIfExists(onDisk(repoRoot, path));
    if (!stats) return undefined;
    if (stats.isDirectory()) visitFolder(path);
    const mode = toFileMode(stats);
    if (!mode) return undefined;
    return { path, mode, permissions: stats.mode & 0o777, size: stats.size, ctimeMs: stats.ctimeMs };
  }

  function visit(path: string): void {
    if (isOwn(path)) {
      survey.skipped.add(foldersAbove(path).findLast(isOwn) ?? path);
      return;
    }
    if (!mayEnter(parentFolder(path))) return;
    const known = unchanged.get(path);
    const file = known ?? statFile(path);
    if (!file) return;
    if (isLarge(path, file.size)) {
      survey.leftAlone.push({ path, why: "large" });
      return;
    }
    survey.files.set(file.path, file);
    if (!known) survey.changed.push(file);
  }

  await paced(paths, visit, signal);
  return survey;
}
