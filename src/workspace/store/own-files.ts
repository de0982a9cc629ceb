// The files that pi itself writes inside the project. No snapshot or commit holds them, and no restore touches them.
import { basename, dirname, join, resolve } from "node:path";
import { realPathOf } from "../disk.ts";
import { isAtOrBelow, isProjectPath, relativeTo } from "../paths.ts";
import { isDraft } from "../write.ts";

/** A test for the given files, all in the given folders, and our drafts. A link counts, and so does what it leads to. */
export function ownFileTest(top: string, absolutePaths: string[]): (path: string) => boolean {
  const spellings = absolutePaths
    .map((path) => resolve(path))
    .flatMap((path) => [realPathOf(path), join(realPathOf(dirname(path)), basename(path))]);
  const own = [...new Set(spellings.map((path) => relativeTo(top, path)).filter(isProjectPath))];
  return (path) => isDraft(path) || own.some((folder) => isAtOrBelow(folder, path));
}
