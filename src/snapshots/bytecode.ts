// Making sure that Python loads a changed file as it is now. It trusts cached bytecode whose source had the same size
// and the same second of change, so it overlooks the second of two quick edits.
import { lutimesSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { ignoreErrors, listNames, readContents, statIfExists } from "../util/files.ts";

const MOST_BYTES = 2 ** 26;
const HEADER = { length: 16, sourceSecondAt: 8 };

/** The second of change that the bytecode expects of its source. */
function readSourceSecond(cacheFile: string): number | undefined {
  const data = ignoreErrors(["EACCES"], () => readContents(cacheFile, "100644", MOST_BYTES));
  return data && data.length >= HEADER.length ? data.readUInt32LE(HEADER.sourceSecondAt) : undefined;
}

function outdateIfStale(source: string): void {
  const stats = statIfExists(source);
  if (!stats) return;
  const folder = join(dirname(source), "__pycache__");
  const caches = listNames(folder)
    .filter((name) => name.startsWith(`${basename(source, ".py")}.`))
    .map((name) => join(folder, name));
  // No program can set a ctime back, so it tells which caches were made before the last edit.
  const older = caches.filter((cache) => (statIfExists(cache)?.mtimeMs ?? Infinity) <= stats.ctimeMs);
  const expectedSeconds = older.flatMap((cache) => readSourceSecond(cache) ?? []);
  if (!expectedSeconds.includes(Math.floor(stats.mtimeMs / 1000))) return;
  const laterSecond = Math.max(...expectedSeconds, Math.floor(Date.now() / 1000)) + 1;
  ignoreErrors(["EPERM", "EACCES", "EROFS"], () => lutimesSync(source, stats.atime, laterSecond));
}

/** Give a later mtime to each of these files for which Python would load bytecode from before its last edit. */
export function outdateStaleBytecode(repoRoot: string, paths: string[]): void {
  for (const path of paths) {
    if (path.endsWith(".py")) outdateIfStale(join(repoRoot, path));
  }
}
