// A snapshot as it would be had other people's commits been there already.
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { askGit, GitError, runGit } from "../git/git.ts";
import { covers, encodePath, onDisk, splitPaths } from "../util/paths.ts";
import { type Difference, listDifferences } from "./read.ts";
import type { Snapshots, TreeEntry } from "./snapshots.ts";
import { readStore, requireObjectId, writeStore } from "./store.ts";
import { SUBMODULE_MODE } from "./submodules.ts";
import { isSameEntry } from "./swap.ts";

/** Lets git fetch, because a partial clone may not have a commit's files yet. */
export const MAY_FETCH = { GIT_NO_LAZY_FETCH: undefined };

async function inTemporaryFolder<Result>(job: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = await mkdtemp(join(tmpdir(), "goalpost-base-"));
  try {
    return await job(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/**
 * Stores the files as a checkout of the commit would write them, through its own attributes, autocrlf and filters such
 * as LFS. Returns the store's id for each path.
 */
export async function storeCheckedOutFiles(
  snapshots: Snapshots,
  commit: string,
  paths: string[],
  signal?: AbortSignal,
): Promise<Record<string, string>> {
  const ids: Record<string, string> = Object.create(null);
  if (paths.length === 0) return ids;
  return inTemporaryFolder(async (folder) => {
    const options = {
      env: { ...MAY_FETCH, GIT_INDEX_FILE: join(folder, "index") },
      settings: { "core.sparseCheckout": "false", "core.splitIndex": "false" },
      signal,
    };
    await runGit(snapshots.repoRoot, ["read-tree", commit], options);
    const checkOut = ["checkout-index", `--prefix=${folder}/files/`, "-z", "--stdin"];
    await runGit(snapshots.repoRoot, checkOut, { ...options, input: encodePath(paths.join("\0")) });
    for (const path of paths) ids[path] = await snapshots.put(await readFile(onDisk(`${folder}/files`, path)));
    return ids;
  });
}

type Files = Map<string, TreeEntry | undefined>;

/** One side of the differences, as it would be on disk. An entry that is the same in `known` is in the store already. */
async function storeSide(
  snapshots: Snapshots,
  commit: string,
  side: [path: string, entry: TreeEntry | undefined][],
  known: Files,
): Promise<Files> {
  const missing = side.filter(([path, entry]) => entry && entry.id !== known.get(path)?.id);
  const plainFiles = missing.filter(([, entry]) => entry?.mode !== "120000").map(([path]) => path);
  const ids = await storeCheckedOutFiles(snapshots, commit, plainFiles);
  return new Map(side.map(([path, entry]) => [path, entry && { mode: entry.mode, id: ids[path] ?? entry.id }]));
}

/** Where both sides changed the same lines, or the file is not text, what came in wins. */
async function mergeFile(
  snapshots: Snapshots,
  ours: TreeEntry | undefined,
  base: TreeEntry | undefined,
  theirs: TreeEntry | undefined,
): Promise<TreeEntry | undefined> {
  if (!ours || !base || !theirs || isSameEntry(ours, base) || isSameEntry(ours, theirs)) return theirs;
  return inTemporaryFolder(async (folder) => {
    for (const [name, { id }] of Object.entries({ ours, base, theirs }))
      await writeFile(join(folder, name), await snapshots.get(id));
    try {
      const merged = await runGit(folder, ["merge-file", "--stdout", "--theirs", "ours", "base", "theirs"]);
      return { mode: theirs.mode, id: await snapshots.put(merged) };
    } catch (error) {
      if (error instanceof GitError) return theirs;
      throw error;
    }
  });
}

/** `entries` are lines for `git update-index --index-info`, which take the place of the tree's own. */
function amendTree({ store }: Snapshots, tree: string, entries: string[]): Promise<string> {
  return inTemporaryFolder(async (folder) => {
    const env = { GIT_INDEX_FILE: join(folder, "index") };
    const ownEntries = splitPaths(await readStore(store, ["ls-tree", "-r", "-z", requireObjectId(tree)]));
    const input = encodePath([...ownEntries, ...entries].map((entry) => `${entry}\0`).join(""));
    await writeStore(store, ["update-index", "-z", "--index-info"], { env, input });
    return String(await writeStore(store, ["write-tree", "--missing-ok"], { env })).trim();
  });
}

/** The entries of those submodules that the commit has just as `present` does. */
async function listSharedSubmodules({ store }: Snapshots, commit: string, present: string): Promise<string[]> {
  async function listSubmodules(tree: string): Promise<string[]> {
    const entries = splitPaths(await readStore(store, ["ls-tree", "-r", "-z", requireObjectId(tree)]));
    return entries.filter((entry) => entry.startsWith(SUBMODULE_MODE));
  }
  const inCommit = await listSubmodules(commit);
  return (await listSubmodules(present)).filter((entry) => inCommit.includes(entry));
}

/** The paths that no snapshot holds although a commit may: those that are too large, or outside a sparse checkout. */
async function listUnrecordable(snapshots: Snapshots, leftAlone: { path: string }[]): Promise<Set<string>> {
  const tagged = splitPaths(await runGit(snapshots.repoRoot, ["ls-files", "-z", "-t"]));
  const skipped = tagged.filter((line) => line.startsWith("S ")).map((line) => line.slice(2));
  return new Set([...skipped, ...leftAlone.map(({ path }) => path)]);
}

/** `head` is the commit that `tree` was recorded on. It returns the same tree if that had all of `incoming` already. */
export async function addIncoming(
  snapshots: Snapshots,
  { tree, head }: { tree: string; head?: string | undefined },
  incoming: string[],
): Promise<string> {
  if (!head || incoming.length === 0) return tree;
  const capture = await snapshots.capture();
  const present = await snapshots.list(capture.tree);
  const unrecordable = await listUnrecordable(snapshots, capture.leftAlone);
  const isRecordable = ({ path, from, to }: Difference): boolean =>
    (from ?? to) !== undefined && (present.has(path) || !covers(unrecordable, path));

  const files: Files = await snapshots.list(tree);
  const entries: string[] = [];
  const included = [head];
  for (const commit of incoming) {
    const base = await askGit(snapshots.repoRoot, "merge-base", commit, ...included).catch(() => "");
    if (!base || base === commit) continue;
    included.push(commit);
    const differences = (await listDifferences(snapshots.store, base, commit)).filter(isRecordable);
    const before = await storeSide(
      snapshots,
      base,
      differences.map(({ path, from }) => [path, from]),
      files,
    );
    const after = await storeSide(
      snapshots,
      commit,
      differences.map(({ path, to }) => [path, to]),
      present,
    );
    for (const { path } of differences) {
      const merged = await mergeFile(snapshots, files.get(path), before.get(path), after.get(path));
      files.set(path, merged);
      // The mode 0 removes a path.
      entries.push(merged ? `${merged.mode} ${merged.id}\t${path}` : `0 ${"0".repeat(commit.length)}\t${path}`);
    }
    entries.push(...(await listSharedSubmodules(snapshots, commit, capture.tree)));
  }
  return included.length > 1 ? amendTree(snapshots, tree, entries) : tree;
}
