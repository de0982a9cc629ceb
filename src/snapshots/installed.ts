// A note of the ignored files and installed packages at the start. No snapshot holds them, so only it can show their loss.
import { basename, join } from "node:path";
import { listNames, readTextIfExists, statIfExists } from "../util/files.ts";
import { writePrivately } from "../util/write.ts";
import { listIgnoredPaths } from "./project.ts";
import type { Snapshots } from "./snapshots.ts";

/** Paths start at the repository's root. */
interface InstalledFiles {
  /** An ignored folder is one path. */
  ignored: string[];
  /** The packages and programs inside those folders. */
  packages: string[];
}

/** The folders that hold packages or programs and are none themselves, in node_modules and in a virtual environment. */
const NODE_FOLDER = /^(@.+|\.bin)$/;
const PYTHON_FOLDER = /^(bin|Scripts|[Ll]ib|python[\d.]+t?|site-packages)$/;
/** A run of the tests writes these. */
const CACHE = /^(\.(?!bin$)|__pycache__$)/;

const findNoteFile = ({ folder }: Snapshots): string => join(folder, "installed.json");

function listPackages(repoRoot: string, folder: string, holdsPackages: RegExp): string[] {
  const names = listNames(join(repoRoot, folder)).filter((name) => !CACHE.test(name));
  return names.flatMap((name) => {
    const path = `${folder}/${name}`;
    return holdsPackages.test(name) ? listPackages(repoRoot, path, holdsPackages) : path;
  });
}

export async function noteInstalledFiles(snapshots: Snapshots): Promise<void> {
  const { repoRoot, store } = snapshots;
  const paths = await listIgnoredPaths(store.project);
  const ignored = paths.filter((path) => !path.includes("__pycache__"));
  // A virtual environment may ignore its contents itself, and git then lists them one by one.
  const folders = ignored.map((path) => path.replace(/\/pyvenv\.cfg$/, ""));
  const packages = folders.flatMap((folder) => {
    if (basename(folder) === "node_modules") return listPackages(repoRoot, folder, NODE_FOLDER);
    return statIfExists(join(repoRoot, folder, "pyvenv.cfg")) ? listPackages(repoRoot, folder, PYTHON_FOLDER) : [];
  });
  const note: InstalledFiles = { ignored, packages };
  writePrivately(findNoteFile(snapshots), JSON.stringify(note));
}

function isWrittenSince(path: string, time: number): boolean {
  const stats = statIfExists(path);
  if (!stats?.isDirectory()) return stats !== undefined && stats.mtimeMs > time;
  const isNewer = (name: string): boolean => isWrittenSince(join(path, name), time);
  const { caches = [], others = [] } = Object.groupBy(listNames(path), (name) =>
    CACHE.test(name) ? "caches" : "others",
  );
  // A folder's time shows that it has lost a file, unless a new cache in it explains that time.
  return (stats.mtimeMs > time && !caches.some(isNewer)) || others.some(isNewer);
}

/** Whether the text has the file's name as a word of its own. A module is named without its extension. */
function isNamed(path: string, text: string): boolean {
  const name = basename(path).replace(/(?<=.)\.(py|[cm]?[jt]s|json)$/, "");
  return text.includes(name) && new RegExp(`(?<![\\w-])${name.replace(/\W/g, "\\$&")}(?![\\w-])`).test(text);
}

/**
 * The noted paths that may be why a run has failed: those that are gone and that `failures` names, and the packages
 * that were written since and that `loadErrors` names. A mere reinstall writes every package, so that takes more evidence.
 */
export function listDamagedFiles(snapshots: Snapshots, failures: string, loadErrors: string): string[] {
  const file = findNoteFile(snapshots);
  const notedAt = statIfExists(file)?.mtimeMs;
  if (notedAt === undefined) return [];
  const { ignored, packages }: InstalledFiles = JSON.parse(readTextIfExists(file) ?? "");
  const locate = (path: string): string => join(snapshots.repoRoot, path);
  const gone = [...ignored, ...packages].filter((path) => isNamed(path, failures) && !statIfExists(locate(path)));
  const written = packages.filter((path) => isNamed(path, loadErrors) && isWrittenSince(locate(path), notedAt));
  return [...new Set([...gone, ...written])];
}
