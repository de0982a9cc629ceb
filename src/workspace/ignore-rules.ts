// Git's ignore rules, read once and then frozen: a rule that the agent adds later hides nothing.
import { realpath } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { childPath, type Entry, entriesIn, entryAt, statOf } from "./folders.ts";
import { repositoryAt } from "./git.ts";
import { type Layout, withLayout } from "./ignore-layout.ts";
import { gitignoreIn, repositoryRules } from "./ignore-sources.ts";
import { isWithin, projectPath } from "./paths.ts";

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
  const top = (await repositoryAt(cwd))?.top;
  const wanted = (options.paths ?? [top ?? "."]).map((path) => resolve(cwd, path));
  const leadsToWanted = (path: string): boolean => wanted.some((goal) => isWithin(resolve(cwd, path), goal));
  const follows = (path: string): boolean => options.followLinks === true || leadsToWanted(path);
  const enters = (path: string): boolean =>
    leadsToWanted(path) ||
    (wanted.some((goal) => isWithin(goal, resolve(cwd, path))) && options.enters?.(path) !== false);

  const rules = new Map<string, string>();
  /** For each folder, the names in it that are or hold a file that is tracked but ignored. */
  const tracked = new Map<string, Set<string>>();
  function noteTracked(root: string, path: string): void {
    let folder = root;
    for (const name of path.split("/")) {
      tracked.set(folder, (tracked.get(folder) ?? new Set<string>()).add(name));
      folder = resolve(folder, name);
    }
  }

  type Visit = Entry & { isInRepository?: boolean; isIgnored?: boolean };

  async function addRules(layout: Layout, folder: string, texts: string[]): Promise<void> {
    if (!texts.some(Boolean)) return;
    const text = [rules.get(folder), ...texts].filter(Boolean).join("\n");
    rules.set(folder, text);
    await layout.setRules(folder, text);
  }

  async function read(folder: Visit): Promise<{ folder: Visit; texts: string[]; children: Visit[] }> {
    const path = resolve(cwd, folder.path);
    const repository = await repositoryRules(path, top);
    for (const file of repository?.trackedButIgnored ?? []) noteTracked(path, file);
    const isInRepository = folder.isInRepository === true || repository !== undefined;
    const texts = repository ? [folder.isInRepository ? IGNORE_NONE : "", ...repository.texts] : [];
    if (isInRepository) texts.push(folder.isIgnored && !repository ? IGNORE_ALL : await gitignoreIn(path));
    const children = (await entriesIn(cwd, folder, follows)).filter((entry) => entry.isFolder && enters(entry.path));
    return { folder, texts, children: children.map((entry) => ({ ...entry, isInRepository })) };
  }

  async function readFrom(layout: Layout, root: Entry): Promise<void> {
    for (let level: Visit[] = [root]; level.length; ) {
      const visited = await Promise.all(level.map(read));
      for (const { folder, texts } of visited) await addRules(layout, folder.path, texts);
      const children = visited.flatMap((visit) => visit.children);
      const ignored = await layout.ignored(children);
      const kept = new Set<string>();
      for (const { folder } of visited) {
        const names = [...(tracked.get(resolve(cwd, folder.path)) ?? [])];
        for (const name of names) kept.add(childPath(cwd, folder.path, name));
        await addRules(layout, folder.path, names.map(keepRule));
      }
      level = children
        .map((child) => ({ ...child, isIgnored: ignored.has(child) }))
        .filter((child) => !child.isIgnored || kept.has(child.path));
    }
  }

  const roots = new Set(await Promise.all(wanted.map((path) => rootFor(path, top))));
  await withLayout(cwd, async (layout) => {
    for (const root of roots) {
      const isReachedAnyway = [...roots].some((other) => other !== root && isWithin(other, root));
      const entry = isReachedAnyway ? undefined : await entryAt(cwd, projectPath(cwd, root));
      if (entry) await readFrom(layout, entry);
    }
  });
  return Object.fromEntries(rules);
}

/** The outermost folder whose rules bear on the path. */
async function rootFor(path: string, top: string | undefined): Promise<string> {
  if (top && isWithin(top, path)) return top;
  if (!(await statOf(path))?.isDirectory()) return rootFor(dirname(path), top);
  const own = (await repositoryAt(path))?.top;
  return own && isWithin(own, path) ? own : path;
}

function withRules<Result>(cwd: string, rules: IgnoreRules, use: (layout: Layout) => Promise<Result>): Promise<Result> {
  return withLayout(cwd, async (layout) => {
    for (const [folder, text] of Object.entries(rules)) await layout.setRules(folder, text);
    return use(layout);
  });
}

export interface ListOptions {
  /** Otherwise a link to a folder is a file, as it is to git. */
  followLinks?: boolean;
  /** Whether to list a file, or to look into a folder. It is asked before git is. */
  wants?(path: string, isFolder: boolean): boolean;
  /** Stop as soon as more files than this are found. */
  most?: number;
  signal?: AbortSignal | undefined;
}

/** Every file at or below the folder, or folders, that the rules do not ignore, in order. */
export function listFiles(
  cwd: string,
  rules: IgnoreRules,
  folder: string | string[],
  { followLinks = false, wants = () => true, most = Number.POSITIVE_INFINITY, signal }: ListOptions = {},
): Promise<string[]> {
  return withRules(cwd, rules, async (layout) => {
    const files = new Set<string>();
    const starts = await Promise.all([folder].flat().map((path) => entryAt(cwd, projectPath(cwd, path))));
    // Git is asked once for each level of folders, so that no ignored folder is ever read.
    for (let level = starts.filter((entry) => entry !== undefined); level.length; ) {
      signal?.throwIfAborted();
      const candidates = level.filter(({ path, isFolder }) => wants(path, isFolder));
      const ignored = await layout.ignored(candidates);
      const kept = candidates.filter((entry) => !ignored.has(entry));
      for (const { path, isFolder } of kept) if (!isFolder) files.add(path);
      if (files.size > most) break;
      const folders = kept.filter(({ isFolder }) => isFolder);
      level = (await Promise.all(folders.map((entry) => entriesIn(cwd, entry, () => followLinks)))).flat();
    }
    return [...files].sort();
  });
}

/** Those of the files that the rules do not ignore. They need not exist. */
export function notIgnored(cwd: string, rules: IgnoreRules, files: string[]): Promise<string[]> {
  return withRules(cwd, rules, async (layout) => {
    const entries = files.map((path) => ({ path, isFolder: false }));
    const ignored = await layout.ignored(entries);
    return entries.filter((entry) => !ignored.has(entry)).map(({ path }) => path);
  });
}
