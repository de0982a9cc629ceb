// Git's ignore rules, read once and then frozen: a rule that the agent adds later hides nothing.
import { realpath } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { paced } from "../util/pace.ts";
import { isWithin, projectPath } from "../util/paths.ts";
import { childPath, entriesIn, entryAt, type FolderEntry } from "./folders.ts";
import { findRepository } from "./git.ts";
import { IgnoreMatcher } from "./ignore-matcher.ts";
import { gitignoreIn, repositoryRules } from "./ignore-sources.ts";

/**
 * The text of a .gitignore for each folder, which is relative to the working directory and uses "/". All else that git
 * goes by is written as such rules too: the excludes, the edge of a nested repository, and the files that it tracks.
 */
export type IgnoreRules = Record<string, string>;

const IGNORE_ALL = "*";
/** The innermost rule wins, so this one cancels those of all the folders above. */
const IGNORE_NONE = "!*";
const keepRule = (name: string): string => `!/${name.replace(/[\\*?[ ]/g, "\\$&").replace(/[\r\n]/g, "?")}`;

export interface FreezeOptions {
  /** Read only the rules that bear on these paths. By default, those of the whole repository. */
  paths?: string[];
  followLinks?: boolean;
  /** Whether to read on into a folder that lies below one of the paths. */
  enters?(folder: string): boolean;
}

export async function freezeIgnoreRules(workingDirectory: string, options: FreezeOptions = {}): Promise<IgnoreRules> {
  const cwd = await realpath(workingDirectory);
  const repoRoot = (await findRepository(cwd))?.repoRoot;
  const wanted = (options.paths ?? [repoRoot ?? "."]).map((path) => resolve(cwd, path));
  const leadsToWanted = (path: string): boolean => wanted.some((goal) => isWithin(resolve(cwd, path), goal));
  const follows = (path: string): boolean => options.followLinks === true || leadsToWanted(path);
  const enters = (path: string): boolean =>
    leadsToWanted(path) ||
    (wanted.some((goal) => isWithin(goal, resolve(cwd, path))) && options.enters?.(path) !== false);

  const rules = new Map<string, string>();
  const matcher = new IgnoreMatcher(cwd);
  /** For each folder, the names in it that are or hold a file that is tracked but ignored. */
  const tracked = new Map<string, Set<string>>();
  function noteTracked(root: string, path: string): void {
    let folder = root;
    for (const name of path.split("/")) {
      tracked.set(folder, (tracked.get(folder) ?? new Set<string>()).add(name));
      folder = resolve(folder, name);
    }
  }

  function addRules(folder: string, texts: string[]): void {
    if (!texts.some(Boolean)) return;
    const text = [rules.get(folder), ...texts].filter(Boolean).join("\n");
    rules.set(folder, text);
    matcher.setRules(folder, text);
  }

  async function read(folder: FolderEntry, isBelowRepository = false, isIgnored = false): Promise<void> {
    const path = resolve(cwd, folder.path);
    const repository = await repositoryRules(path, repoRoot);
    for (const file of repository?.trackedButIgnored ?? []) noteTracked(path, file);
    const isInRepository = isBelowRepository || repository !== undefined;
    if (repository) addRules(folder.path, [isBelowRepository ? IGNORE_NONE : "", ...repository.texts]);
    if (isInRepository) addRules(folder.path, [isIgnored && !repository ? IGNORE_ALL : gitignoreIn(path)]);
    const children = (await entriesIn(cwd, folder, follows)).filter((entry) => entry.isFolder && enters(entry.path));
    const ignored = new Set(children.filter((child) => matcher.ignores(child.path, true)));
    const names = [...(tracked.get(path) ?? [])];
    addRules(folder.path, names.map(keepRule));
    const kept = new Set(names.map((name) => childPath(cwd, folder.path, name)));
    for (const child of children)
      if (!ignored.has(child) || kept.has(child.path)) await read(child, isInRepository, ignored.has(child));
  }

  const roots = new Set(await Promise.all(wanted.map((path) => rootFor(path, repoRoot))));
  for (const root of roots) {
    const isReachedAnyway = [...roots].some((other) => other !== root && isWithin(other, root));
    const entry = isReachedAnyway ? undefined : await entryAt(cwd, projectPath(cwd, root));
    if (entry) await read(entry);
  }
  return Object.fromEntries(rules);
}

/** The outermost folder whose rules bear on the path. */
async function rootFor(path: string, repoRoot: string | undefined): Promise<string> {
  if (repoRoot && isWithin(repoRoot, path)) return repoRoot;
  if (!(await entryAt(path, "."))?.isFolder) return rootFor(dirname(path), repoRoot);
  const own = (await findRepository(path))?.repoRoot;
  return own && isWithin(own, path) ? own : path;
}

export interface ListOptions {
  /** Otherwise a link to a folder is a file, as it is to git. */
  followLinks?: boolean;
  /** Whether to list a file, or to look into a folder. */
  wants?(path: string, isFolder: boolean): boolean;
  /** Stop as soon as more files than this are found. */
  most?: number;
  signal?: AbortSignal | undefined;
}

/** Every file at or below the folder, or folders, that the rules do not ignore, in order. */
export async function listFiles(
  cwd: string,
  rules: IgnoreRules,
  folder: string | string[],
  { followLinks = false, wants = () => true, most = Number.POSITIVE_INFINITY, signal }: ListOptions = {},
): Promise<string[]> {
  const matcher = new IgnoreMatcher(cwd, rules);
  const files = new Set<string>();
  const starts = await Promise.all([folder].flat().map((path) => entryAt(cwd, projectPath(cwd, path))));
  for (let level = starts.filter((entry) => entry !== undefined); level.length; ) {
    const folders: FolderEntry[] = [];
    const sort = (entry: FolderEntry): unknown =>
      wants(entry.path, entry.isFolder) &&
      !matcher.ignores(entry.path, entry.isFolder) &&
      (entry.isFolder ? folders.push(entry) : files.add(entry.path));
    await paced(level, sort, signal);
    if (files.size > most) break;
    level = (await Promise.all(folders.map((entry) => entriesIn(cwd, entry, () => followLinks)))).flat();
  }
  return [...files].sort();
}
