// Putting files back. A file is deleted or overwritten only while its contents can be read back from the store.
import type { Stats } from "node:fs";
import { readContents, toFileMode } from "../util/files.ts";
import { paced } from "../util/pace.ts";
import { covers, foldersAbove, isProjectPath, onDisk } from "../util/paths.ts";
import { WorkTree } from "../util/write.ts";
import { narrowed, notesOn, withExecute } from "./notes.ts";
import { idOf } from "./objects.ts";
import { type Difference, differences, readBlobs, verifyBlobs } from "./read.ts";
import type { Restored, TreeEntry } from "./snapshots.ts";
import type { Store } from "./store.ts";
import { isRepository } from "./survey.ts";

type Kept = Omit<Restored["kept"][number], "path">;
type Outcome = "written" | "deleted" | "already so" | Kept;

export interface WriteRules {
  /** Undefined leaves them to the umask. `old` is the file that is replaced. */
  permissions(path: string, mode: TreeEntry["mode"] | "folder", old?: Stats): number | undefined;
  /** A reason to leave the path alone. */
  spare?(change: Difference): Kept | undefined;
  /** Whether the folder stays even when it is emptied. */
  keepsFolder?(folder: string): boolean;
  /** The latest mtime that a file which is now absent may have had. */
  lastMtime?(path: string): number;
  /** Go on after a file that cannot be changed, and report it as kept. */
  isPersistent?: boolean;
}

/** No snapshot holds more, but a commit may. */
const MOST_BYTES_COMPARED = 2 ** 30;

const KEPT = {
  foreign: { why: "it is not a file of the project" },
  own: { why: "pi is using it" },
  repository: { why: "it is in a nested repository" },
  changed: { why: "it has changed since the files were recorded" },
  unrecorded: { why: "no snapshot holds what is there now, which is ignored, too large or new" },
  older: { why: "it may have existed then too, ignored or too large to record" },
  folder: { why: "a folder that could not be emptied is in its place" },
};

/** Undefined unless it is a file or a link. */
export function entryOnDisk(store: Store, path: string, stats: Stats): TreeEntry | undefined {
  const mode = toFileMode(stats);
  const data = mode && readContents(onDisk(store.project.repoRoot, path), mode, MOST_BYTES_COMPARED);
  return mode && data && { mode, id: idOf(store, "blob", data) };
}

/** Make each change whose file still is what the change starts from. `done` is filled in as it goes. */
export async function applyChanges(
  store: Store,
  changes: Difference[],
  rules: WriteRules,
  done: Restored = { written: [], deleted: [], kept: [] },
): Promise<Restored> {
  const isOwn = store.ownFileTest();
  const files = new WorkTree(store.project, (folder) => isOwn(folder) || Boolean(rules.keepsFolder?.(folder)));

  function remove({ path, from }: Difference): Outcome {
    const stats = files.stat(path);
    if (!stats || !from) return "already so";
    if (entryOnDisk(store, path, stats)?.id !== from.id) return KEPT.changed;
    files.delete(path);
    return "deleted";
  }

  function write({ path, from }: Difference, to: TreeEntry, data: Buffer): Outcome {
    const obstacle = files.obstacleAbove(path);
    if (obstacle !== undefined) return { why: `${obstacle} is not a folder` };
    const stats = files.stat(path);
    if (stats?.isDirectory()) {
      if (!files.removeIfHollow(path)) return KEPT.folder;
    } else if (stats) {
      const found = entryOnDisk(store, path, stats);
      if (found?.id === to.id && found.mode === to.mode) return "already so";
      if (!from) return KEPT.unrecorded;
      if (found?.id !== from.id) return KEPT.changed;
    }
    files.makeFoldersAbove(path, (folder) => rules.permissions(folder, "folder"));
    const permissions = rules.permissions(path, to.mode, stats?.isFile() ? stats : undefined);
    files.write(path, to.mode, data, permissions, stats?.mtimeMs ?? rules.lastMtime?.(path) ?? 0);
    return "written";
  }

  function attempt(change: Difference, make: () => Outcome): void {
    const { path } = change;
    try {
      const outcome = !isProjectPath(path) ? KEPT.foreign : isOwn(path) ? KEPT.own : (rules.spare?.(change) ?? make());
      if (typeof outcome === "object") done.kept.push({ path, ...outcome });
      else if (outcome !== "already so") done[outcome].push(path);
    } catch (error) {
      if (!rules.isPersistent) throw error;
      done.kept.push({ path, why: (error as Error).message, hasFailed: true });
    }
  }

  const deletions = changes.filter(({ to }) => !to);
  const writes = changes.flatMap((change) => (change.to ? [{ change, to: change.to }] : []));
  const ids = writes.map(({ to }) => to.id);
  try {
    // Deletions go first, because a file may have to make way for a folder, or a folder for a file.
    await paced(deletions, (change) => attempt(change, () => remove(change)));
    await readBlobs(store, ids, (data, index) => {
      const { change, to } = writes[index] as (typeof writes)[number];
      attempt(change, () => write(change, to, data));
    });
    await paced(done.deleted, (path) => files.removeEmptyFoldersAbove(path));
  } finally {
    files.finishFolders();
  }
  return done;
}

/** The rules for going from one tree to another. Nobody gains access that they lacked in either state. */
export async function rulesBetween(
  store: Store,
  present: string,
  target: string,
  isWhole: boolean,
): Promise<WriteRules> {
  const [now, then] = await Promise.all([notesOn(store, present), notesOn(store, target)]);
  const isNested = (folder: string): boolean =>
    now.unrecorded.has(folder) && isRepository(store.project.repoRoot, folder);
  return {
    permissions(path, mode, old) {
      const recorded = then.permissionsOf(path, mode);
      if (!old) return recorded;
      const current = withExecute(old.mode & 0o777, mode);
      return narrowed(recorded ?? current, current);
    },
    spare({ path, to }) {
      if (foldersAbove(path).some(isNested)) return KEPT.repository;
      // A caller that names the paths has chosen what each tree holds of them.
      return isWhole && !to && covers(then.unrecorded, path) ? KEPT.older : undefined;
    },
  };
}

/** Throw unless both sides of each change can be read. The old side is the way back. */
export const verifyChanges = (store: Store, changes: Difference[]): Promise<void> =>
  verifyBlobs(
    store,
    changes.flatMap(({ from, to }) => [from, to].flatMap((entry) => entry?.id ?? [])),
  );

export async function restore(store: Store, present: string, target: string, paths?: string[]): Promise<Restored> {
  const [all, rules] = await Promise.all([
    differences(store, present, target),
    rulesBetween(store, present, target, !paths),
  ]);
  const named = paths && new Set(paths);
  const wanted = named ? all.filter(({ path }) => named.has(path)) : all;
  await verifyChanges(store, wanted);
  const done: Restored = { written: [], deleted: [], kept: [] };
  return applyChanges(store, wanted, rules, done).catch((error: Error) => {
    throw new Error(
      `The restore stopped after ${done.written.length + done.deleted.length} of ${wanted.length} files: ${error.message}. ` +
        `The files as they were before it are tree ${present} in ${store.folder}.`,
      { cause: error },
    );
  });
}
