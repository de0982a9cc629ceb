// What was there before a goal's work, and so which changes a commit must not hold.

import { join, posix, resolve } from "node:path";
import { runGit } from "../git/git.ts";
import { listUncommittedPaths } from "../git/status.ts";
import { ignoreErrors, listNames, readContents, statIfExists } from "../util/files.ts";
import { covers, foldersAbove, isWithin, onDisk, parentFolder, splitPaths } from "../util/paths.ts";
import { listIgnoredPaths } from "./project.ts";
import { findSecretFiles, findSecretSource, type SecretFile } from "./secret-values.ts";
import type { Snapshots, TreeEntry } from "./snapshots.ts";
import { hashBlob } from "./store.ts";

/** This is stored, so its names keep their spelling. Paths start at the repository's root. */
export interface CommitBaseline {
  /** The files and folders that git ignored. */
  ignored: string[];
  /** The files that were on the disk while git was told to overlook them: skip-worktree or assume-unchanged. */
  overlooked: string[];
  /** By the id of its contents, each small file of those two kinds. */
  privateContents: Record<string, string>;
  /** Those that hold a password or a key. */
  secrets?: SecretFile[];
  /** The files that git did not track or ignore, such as the user's plan. */
  untracked: string[];
  /** The files and folders that the set-up made. */
  madeBySetup: string[];
  /** Tracked files that the user or the set-up had changed, each with the id of its contents, or "" if it was deleted. */
  modified: Record<string, string>;
}

export interface LeftOut {
  path: string;
  why: string;
  /** The gates judged a change of the agent's to it, so the commit lacks a part of the work. */
  isWork?: boolean;
}

/** This stands for the id of a file that is there, but that no snapshot holds. */
export const UNRECORDED_ID = "unrecorded";
/** A shorter file, such as an empty one, can equal another by chance. */
const PRIVATE_BYTES = { least: 8, most: 10 * 2 ** 20, inAll: 100 * 2 ** 20 };
/** A longer file holds data, and not settings or a key. */
const MOST_SETTINGS_BYTES = 2 ** 16;
/** In a folder that is ignored whole, these are a build of the source. */
const BUILT_FILE = /\.([cm]?[jt]sx?|map|css|html|py)$/;
/** An ignored folder with more entries than this holds dependencies or a build, and is not read. */
const MOST_ENTRIES_PER_FOLDER = 100;
const MOST_PRIVATE_FILES = 5000;
const BACKUP_ENDING = /(\.(bak|backup|orig|old|save|copy)|~)$/;

/** The files and links below a folder. A folder with many entries stands for itself, as a file does. */
function expandSmallFolder(repoRoot: string, start: string): string[] {
  const files: string[] = [];
  const paths = [start];
  for (const path of paths) {
    if (paths.length > MOST_ENTRIES_PER_FOLDER) return [start];
    const stats = statIfExists(onDisk(repoRoot, path));
    if (stats?.isDirectory()) for (const name of listNames(onDisk(repoRoot, path))) paths.push(`${path}/${name}`);
    else files.push(path);
  }
  return files;
}

function readSmallFile(repoRoot: string, path: string, mostBytes: number): Buffer | undefined {
  const file = onDisk(repoRoot, path);
  if (!statIfExists(file)?.isFile()) return undefined;
  return ignoreErrors(["EACCES"], () => readContents(file, "100644", mostBytes));
}

function keepShallowest(paths: string[]): string[] {
  const shallowestFirst = paths.toSorted((one, other) => foldersAbove(one).length - foldersAbove(other).length);
  return shallowestFirst.slice(0, MOST_PRIVATE_FILES);
}

function hashPrivateFiles(snapshots: Snapshots, repoRoot: string, paths: string[]): Record<string, string> {
  const contents: Record<string, string> = {};
  const measure = (path: string): number => statIfExists(onDisk(repoRoot, path))?.size ?? 0;
  const files = keepShallowest(paths).map((path) => ({ path, size: measure(path) }));
  let bytesLeft = PRIVATE_BYTES.inAll;
  for (const { path } of files.toSorted((one, other) => one.size - other.size)) {
    const data = readSmallFile(repoRoot, path, Math.min(PRIVATE_BYTES.most, bytesLeft));
    if (!data || data.length < PRIVATE_BYTES.least) continue;
    contents[hashBlob(snapshots.store, data)] = path;
    bytesLeft -= data.length;
  }
  return contents;
}

/** `paths` are private files and folders below `root`, which is this checkout's or the user's. */
function readSecrets({ repoRoot }: Snapshots, root: string, paths: string[]): Promise<SecretFile[]> {
  const files = paths.flatMap((start) =>
    expandSmallFolder(root, start).filter((path) => path === start || !BUILT_FILE.test(path)),
  );
  const texts = new Map<string, string>();
  for (const path of keepShallowest(files)) {
    const data = readSmallFile(root, path, MOST_SETTINGS_BYTES);
    if (data && !data.includes(0)) texts.set(path, String(data));
  }
  return findSecretFiles(repoRoot, texts);
}

/** By path, the letter that `git ls-files -v` gives each file of the index. "H" is an ordinary one. */
export async function readIndexTags(repoRoot: string): Promise<Map<string, string>> {
  const lines = splitPaths(await runGit(repoRoot, ["ls-files", "-z", "-v"]));
  return new Map(lines.map((line) => [line.slice(2), line.slice(0, 1)]));
}

/** `checkout` is the user's own, if the goal works in a worktree. The agent can copy its ignored files too. */
export async function readCommitBaseline(snapshots: Snapshots, checkout?: string): Promise<CommitBaseline> {
  const { repoRoot, store } = snapshots;
  const [ignoredPaths, tags] = await Promise.all([listIgnoredPaths(store.project), readIndexTags(repoRoot)]);
  // So a new file in such a folder is the agent's, and is committed once git no longer ignores it.
  const ignored = ignoredPaths.flatMap((path) => expandSmallFolder(repoRoot, path));
  const flagged = [...tags.keys()].filter((path) => tags.get(path) !== "H");
  const overlooked = flagged.filter((path) => statIfExists(onDisk(repoRoot, path)));
  const privateContents = hashPrivateFiles(snapshots, repoRoot, [...ignored, ...overlooked]);
  const secrets = await readSecrets(snapshots, repoRoot, [...ignoredPaths, ...overlooked]);
  if (checkout && statIfExists(join(checkout, ".git"))) {
    const ignoredThere = await listIgnoredPaths({ ...store.project, repoRoot: checkout });
    // Its folders are not compared, since one may hold a build of the user's own work on the same files.
    Object.assign(privateContents, hashPrivateFiles(snapshots, checkout, ignoredThere));
    secrets.push(...(await readSecrets(snapshots, checkout, ignoredThere)));
  }
  return { ignored, overlooked, privateContents, secrets, untracked: [], madeBySetup: [], modified: {} };
}

/** Add what is uncommitted now. `tree` holds the present files, and the agent has not worked yet. */
export async function addUncommitted(
  baseline: CommitBaseline,
  snapshots: Snapshots,
  tree: string,
): Promise<CommitBaseline> {
  const paths = await listUncommittedPaths(snapshots.repoRoot);
  if (!paths.length) return baseline;
  const [files, tags] = await Promise.all([snapshots.list(tree), readIndexTags(snapshots.repoRoot)]);
  const modified = paths.filter((path) => tags.has(path)).map((path) => [path, files.get(path)?.id ?? ""]);
  return { ...baseline, untracked: paths.filter((path) => !tags.has(path)), modified: Object.fromEntries(modified) };
}

/** Add what a set-up has done. `ignoredBefore` is what git ignored just before it, when the agent may have worked. */
export async function addSetupOutput(
  baseline: CommitBaseline,
  snapshots: Snapshots,
  trees: { first: string; before: string; after: string },
  ignoredBefore: string[],
): Promise<CommitBaseline> {
  const [first, before, after, changes, ignoredAfter] = await Promise.all([
    snapshots.list(trees.first),
    snapshots.list(trees.before),
    snapshots.list(trees.after),
    snapshots.changes(trees.before, trees.after),
    listIgnoredPaths(snapshots.store.project),
  ]);
  const oldFolders = new Set([...before.keys()].flatMap(foldersAbove)).add("");
  const made = new Set(baseline.madeBySetup);
  const modified = { ...baseline.modified };
  for (const { path } of changes) {
    const old = before.get(path);
    if (!old) made.add(foldersAbove(path).findLast((folder) => !oldFolders.has(folder)) ?? path);
    // Otherwise the file holds the agent's work too.
    else if (old.id === first.get(path)?.id) modified[path] = after.get(path)?.id ?? "";
  }
  const wasIgnored = new Set(ignoredBefore);
  const newlyIgnored = ignoredAfter.filter((path) => !wasIgnored.has(path));
  const ignored = [...new Set([...baseline.ignored, ...newlyIgnored])];
  const privateContents = {
    ...hashPrivateFiles(snapshots, snapshots.repoRoot, newlyIgnored),
    ...baseline.privateContents,
  };
  const secrets = [...(baseline.secrets ?? []), ...(await readSecrets(snapshots, snapshots.repoRoot, newlyIgnored))];
  return { ...baseline, ignored, privateContents, secrets, madeBySetup: [...made], modified };
}

function leadsOutside(repoRoot: string, path: string, target: string): boolean {
  // An absolute link means another place in every other clone.
  if (posix.isAbsolute(target)) return true;
  return !isWithin(repoRoot, resolve(repoRoot, parentFolder(path), target));
}

/** It gives the contents that have this id. */
type ReadBlob = (id: string) => Promise<Buffer>;

/** The rules for one goal. Each is asked about a path that differs from the last commit. */
export class CommitRules {
  readonly #snapshots: Snapshots;
  readonly #baseline: CommitBaseline;
  readonly #atStart: Map<string, TreeEntry>;
  readonly #planFiles: string[];
  readonly #ignored: Set<string>;
  readonly #madeBySetup: Set<string>;
  /** Contents that the repository shows anyway, as when .env is a copy of .env.example. */
  readonly #publicIds: Set<string>;

  constructor(snapshots: Snapshots, baseline: CommitBaseline, atStart: Map<string, TreeEntry>, planFiles: string[]) {
    this.#snapshots = snapshots;
    this.#baseline = baseline;
    this.#atStart = atStart;
    this.#planFiles = planFiles;
    this.#ignored = new Set(baseline.ignored);
    this.#madeBySetup = new Set(baseline.madeBySetup);
    const publicFiles = [...atStart].filter(([path]) => !baseline.overlooked.includes(path));
    this.#publicIds = new Set(publicFiles.map(([, { id }]) => id));
  }

  /** Why the file may hold a secret of the user's. `id` is that of its contents. */
  #findPrivateCause(path: string, id: string): string | undefined {
    const isNew = !this.#atStart.has(path);
    if (isNew && covers(this.#ignored, path)) return "ignored at the start";
    const original = this.#publicIds.has(id) ? undefined : this.#baseline.privateContents[id];
    if (original !== undefined) return original === path ? "the user's own version" : `a copy of ${original}`;
    const backedUp = path.replace(BACKUP_ENDING, "");
    const isPrivate = this.#ignored.has(backedUp) || this.#baseline.overlooked.includes(backedUp);
    return isNew && isPrivate ? `a copy of ${backedUp}` : undefined;
  }

  /** An edited copy is no work, as an exact one is not. Any other file that holds a secret is. */
  async #findSecret(path: string, { id }: TreeEntry, readBlob: ReadBlob): Promise<LeftOut | undefined> {
    const { secrets = [] } = this.#baseline;
    if (!secrets.length || id === UNRECORDED_ID || this.#publicIds.has(id)) return undefined;
    // Reading the disk spares a git process for each file.
    const present = readSmallFile(this.#snapshots.repoRoot, path, PRIVATE_BYTES.most);
    const data = present && hashBlob(this.#snapshots.store, present) === id ? present : await readBlob(id);
    const source = findSecretSource(String(data), secrets);
    if (!source) return undefined;
    if (source.isCopy && !this.#atStart.has(path)) return { path, why: `a copy of ${source.path}` };
    return { path, why: `it holds a secret of ${source.path}`, isWork: true };
  }

  /** Why a commit leaves out the change to this path, if it does. `file` is undefined if it was deleted. */
  async check(
    path: string,
    file: TreeEntry | undefined,
    readBlob: ReadBlob = (id) => this.#snapshots.get(id),
  ): Promise<LeftOut | undefined> {
    const { overlooked, untracked, modified } = this.#baseline;
    const isChanged = file?.id !== this.#atStart.get(path)?.id;
    if (overlooked.includes(path)) return { path, why: "git is told to overlook it", isWork: isChanged };
    if (modified[path] === (file?.id ?? "")) return { path, why: "changed before the work began" };
    if (!file) return undefined;
    if (untracked.includes(path))
      return { path, why: "untracked at the start", isWork: isChanged && !this.#planFiles.includes(path) };
    if (covers(this.#madeBySetup, path)) return { path, why: "made by the set-up" };
    const privateCause = this.#findPrivateCause(path, file.id);
    if (privateCause) return { path, why: privateCause };
    if (file.mode !== "120000") return this.#findSecret(path, file, readBlob);
    const target = String(await readBlob(file.id));
    return leadsOutside(this.#snapshots.repoRoot, path, target)
      ? { path, why: "a link out of the repository" }
      : undefined;
  }
}
