// The files that pi itself writes inside the project. No snapshot holds them and no restore touches them.
import { realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { ABSENT, unless } from "../disk.ts";
import { isAtOrBelow, isProjectPath, relativeTo } from "../paths.ts";
import { isDraft } from "../write.ts";

/** The path with its links resolved, as far as it exists. */
function realPath(path: string): string {
  const real = unless([...ABSENT, "EACCES"], () => realpathSync.native(path));
  return real ?? (dirname(path) === path ? path : inRealFolder(path));
}

const inRealFolder = (path: string): string => join(realPath(dirname(path)), basename(path));

/** A test for the given files, all in the given folders, and the drafts `<file>.<pid>.tmp`. */
export function ownFileTest(top: string, absolutePaths: string[]): (path: string) => boolean {
  const spellings = absolutePaths.flatMap((path) => [realPath(resolve(path)), inRealFolder(resolve(path))]);
  const own = [...new Set(spellings.map((path) => relativeTo(top, path)).filter(isProjectPath))];
  return (path) =>
    own.some((folder) => isAtOrBelow(folder, path)) ||
    (path.endsWith(".tmp") && (isDraft(path) || own.includes(path.replace(/\.\d+\.tmp$/, ""))));
}
