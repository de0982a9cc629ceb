// Git's ignore rules, read once and then frozen so that a rule which the agent adds later hides nothing, and the
// listing of files by those rules.
import { realpath } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { readTextIfExists, statIfExists } from "../util/files.ts";
import { paced } from "../util/pace.ts";
import { isWithin, projectPath } from "../util/paths.ts";
import { type FolderEntry, joinChildPath, listChildren, readEntry } from "./folders.ts";
import { findRepository, runGit, splitFields, withoutRepositoryVariables } from "./git.ts";
import { IgnoreMatcher } from "./ignore-matcher.ts";

/**
 * The text of a .gitignore for each folder, which is relative to the working directory and uses "/". All else that git
 * goes by is written as such rules too: the excludes, the edge of a nested repository, and the files that it tracks.
 */
export type IgnoreRules = Record<string, string>;

const IGNORE_ALL = "*";
/** The innermost rule wins, so this one cancels those of all the folders above. */
const IGNORE_NONE = "!*";

const makeKeepRule = (name: string): string => `!/${name.replace(/[\\*?[ ]/g, "\\$&").replace(/[\r\n]/g, "?")}`;

/** Comments and blank lines are left out, because the rules are stored in the session. */
function readRules(file: string): string {
  const lines = (readTextIfExists(file) ?? "").replace(/^\uFEFF/, "").split(/\r?\n/);
  return lines.filter((line) => line && !line.startsWith("#")).join("\n");
}

/** Git does not read a .gitignore that is a link. */
function readGitignore(folder: string): string {
  const file = join(folder, ".gitignore");
  return statIfExists(file)?.isFile() ? readRules(file) : "";
}

/** A `.git` that is no repository, as in a fixture, makes its folder none to git either. */
async function isRepositoryRoot(folder: string): Promise<boolean> {
  const dotGit = join(folder, ".git");
  if (!statIfExists(dotGit)) return false;
  return (await runGit(folder, ["rev-parse", "--resolve-git-dir", dotGit], { alsoOk: [128] })).length > 0;
}

interface RepositoryRules {
  /** The user's personal rules and then info/exclude, which is git's order from weak to strong. */
  excludes: string[];
  /** Git never ignores what it tracks, whatever the rules say. These paths are relative to the repository's root. */
  trackedButIgnored: string[];
}

/** Undefined unless the folder is the root of a repository. `projectRoot` is known to be one. */
async function readRepositoryRules(folder: string, projectRoot?: string): Promise<RepositoryRules | undefined> {
  if (folder !== projectRoot && !(await isRepositoryRoot(folder))) return undefined;
  const env = folder === projectRoot ? {} : withoutRepositoryVariables();
  const [configured, exclude, tracked] = await Promise.all([
    runGit(folder, ["config", "--path", "--get", "core.excludesFile"], { env, alsoOk: [1] }),
    runGit(folder, ["rev-parse", "--git-path", "info/exclude"], { env }),
    runGit(folder, ["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"], { env }),
  ]);
  const usual = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git", "ignore");
  const personal = configured.length > 0 ? String(configured).trim() : usual;
  const files = [personal, String(exclude).trim()].filter(Boolean);
  return { excludes: files.map((file) => readRules(resolve(folder, file))), trackedButIgnored: splitFields(tracked) };
}

/** The outermost folder whose rules bear on the path. */
async function findRulesRoot(path: string, repoRoot: string | undefined): Promise<string> {
  if (repoRoot && isWithin(repoRoot, path)) return repoRoot;
  if (!(await readEntry(path, "."))?.isFolder) return findRulesRoot(dirname(path), repoRoot);
  const otherRoot = (await findRepository(path))?.repoRoot;
  return otherRoot && isWithin(otherRoot, path) ? otherRoot : path;
}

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
  const wantedPaths = (options.paths ?? [repoRoot ?? "."]).map((path) => resolve(cwd, path));
  const isAboveWanted = (path: string): boolean => wantedPaths.some((wanted) => isWithin(resolve(cwd, path), wanted));
  const isBelowWanted = (path: string): boolean => wantedPaths.some((wanted) => isWithin(wanted, resolve(cwd, path)));
  const followsLink = (path: string): boolean => options.followLinks === true || isAboveWanted(path);
  const entersFolder = (path: string): boolean =>
    isAboveWanted(path) || (isBelowWanted(path) && options.enters?.(path) !== false);

  const rules = new Map<string, string>();
  const matcher = new IgnoreMatcher(cwd);
  function addRules(folder: string, texts: string[]): void {
    if (!texts.some(Boolean)) return;
    const text = [rules.get(folder), ...texts].filter(Boolean).join("\n");
    rules.set(folder, text);
    matcher.setRules(folder, text);
  }

  /** For each absolute folder, the names in it that are or hold a file that is tracked but ignored. */
  const trackedNames = new Map<string, Set<string>>();
  function noteTrackedFile(root: string, file: string): void {
    let folder = root;
    for (const name of file.split("/")) {
      trackedNames.set(folder, (trackedNames.get(folder) ?? new Set<string>()).add(name));
      folder = resolve(folder, name);
    }
  }

  /** An ignored folder is entered only for the tracked files in it. */
  async function visit(folder: FolderEntry, place: "outsideRepository" | "ignored" | "visible"): Promise<void> {
    const absolute = resolve(cwd, folder.path);
    const repository = await readRepositoryRules(absolute, repoRoot);
    if (repository) {
      if (place !== "outsideRepository") addRules(folder.path, [IGNORE_NONE]);
      addRules(folder.path, [...repository.excludes, readGitignore(absolute)]);
      for (const file of repository.trackedButIgnored) noteTrackedFile(absolute, file);
    } else if (place === "ignored") {
      addRules(folder.path, [IGNORE_ALL]);
    } else if (place === "visible") {
      addRules(folder.path, [readGitignore(absolute)]);
    }

    const children = await listChildren(cwd, folder, followsLink);
    const subfolders = children.filter((child) => child.isFolder && entersFolder(child.path));
    // This is asked before the next rules bring some of these folders back.
    const ignored = new Set(subfolders.filter((child) => matcher.ignores(child.path, true)));
    const names = [...(trackedNames.get(absolute) ?? [])];
    addRules(folder.path, names.map(makeKeepRule));
    const trackedPaths = new Set(names.map((name) => joinChildPath(cwd, folder.path, name)));
    const isInRepository = repository !== undefined || place !== "outsideRepository";
    for (const child of subfolders) {
      if (!ignored.has(child)) await visit(child, isInRepository ? "visible" : "outsideRepository");
      else if (trackedPaths.has(child.path)) await visit(child, "ignored");
    }
  }

  const roots = [...new Set(await Promise.all(wantedPaths.map((path) => findRulesRoot(path, repoRoot))))];
  const outermostRoots = roots.filter((root) => !roots.some((other) => other !== root && isWithin(other, root)));
  for (const root of outermostRoots) {
    const entry = await readEntry(cwd, projectPath(cwd, root));
    if (entry) await visit(entry, "outsideRepository");
  }
  return Object.fromEntries(rules);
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
  const starts = await Promise.all([folder].flat().map((path) => readEntry(cwd, projectPath(cwd, path))));
  // The folders at one depth are all read at the same time.
  let entries = starts.filter((entry) => entry !== undefined);
  while (entries.length > 0) {
    const subfolders: FolderEntry[] = [];
    const visit = (entry: FolderEntry): void => {
      if (!wants(entry.path, entry.isFolder) || matcher.ignores(entry.path, entry.isFolder)) return;
      if (entry.isFolder) subfolders.push(entry);
      else files.add(entry.path);
    };
    await paced(entries, visit, signal);
    if (files.size > most) break;
    const children = await Promise.all(subfolders.map((entry) => listChildren(cwd, entry, () => followLinks)));
    entries = children.flat();
  }
  return [...files].sort();
}
