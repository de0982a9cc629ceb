// Changing the project's files to those of a tree. A file is deleted or overwritten only while the store holds it.
import type { Stats } from "node:fs";
import { readContents, toFileMode } from "../util/files.ts";
import { paced } from "../util/pace.ts";
import { covers, foldersAbove, isProjectPath, onDisk } from "../util/paths.ts";
import { fitExecuteBits, narrowPermissions, type PathKind, readNotes } from "./notes.ts";
import { type Difference, listDifferences, readBlobs, requireReadable } from "./read.ts";
import type { Restored, TreeEntry } from "./snapshots.ts";
import { hashBlob, type Store } from "./store.ts";
import { isNestedRepository } from "./survey.ts";
import { WorkTree } from "./work-tree.ts";

interface ReasonToKeep {
  why: string;
}

type WriteOutcome = "written" | "deleted" | "unchanged" | ReasonToKeep;

export interface WriteRules {
  /** Undefined leaves them to the umask. `old` is the file that is replaced. */
  choosePermissions(path: string, kind: PathKind, old?: Stats): number | undefined;
  /** A reason to leave the path alone. */
  findReasonToKeep?(change: Difference): ReasonToKeep | undefined;
  /** Whether the folder stays even when it is emptied. */
  keepsFolder?(folder: string): boolean;
  /** The latest mtime that a file which is now absent may have had. */
  guessLastMtime?(path: string): number;
  /** Go on after a file that cannot be changed, and report it as kept. */
  continuesAfterError?: boolean;
}

/** No snapshot holds a larger file, but a commit may. */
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

/** The entry that a snapshot would have for the path now. Undefined unless it is a file or a link. */
export function hashFileOnDisk(store: Store, path: string, stats: Stats): TreeEntry | undefined {
  const mode = toFileMode(stats);
  if (!mode) return undefined;
  const data = readContents(onDisk(store.project.repoRoot, path), mode, MOST_BYTES_COMPARED);
  return data ? { mode, id: hashBlob(store, data) } : undefined;
}

/** Make each change whose file is still what the change starts from. `done` is filled in as it goes. */
export async function applyChanges(
  store: Store,
  changes: Difference[],
  rules: WriteRules,
  done: Restored = { written: [], deleted: [], kept: [] },
): Promise<Restored> {
  const isOwn = store.makeOwnFileTest();
  const files = new WorkTree(store.project, (folder) => isOwn(folder) || rules.keepsFolder?.(folder) === true);

  function deleteFile({ path, from }: Difference): WriteOutcome {
    const stats = files.stat(path);
    if (!stats || !from) return "unchanged";
    if (hashFileOnDisk(store, path, stats)?.id !== from.id) return KEPT.changed;
    files.delete(path);
    return "deleted";
  }

  function writeFile({ path, from }: Difference, to: TreeEntry, data: Buffer): WriteOutcome {
    const obstacle = files.findObstacleAbove(path);
    if (obstacle !== undefined) return { why: `${obstacle} is not a folder` };
    const stats = files.stat(path);
    if (stats?.isDirectory()) {
      if (!files.removeIfNoFiles(path)) return KEPT.folder;
    } else if (stats) {
      const found = hashFileOnDisk(store, path, stats);
      if (found?.id === to.id && found.mode === to.mode) return "unchanged";
      if (!from) return KEPT.unrecorded;
      if (found?.id !== from.id) return KEPT.changed;
    }
    files.makeFoldersAbove(path, (folder) => rules.choosePermissions(folder, "folder"));
    const permissions = rules.choosePermissions(path, to.mode, stats?.isFile() ? stats : undefined);
    const lastMtime = stats?.mtimeMs ?? rules.guessLastMtime?.(path) ?? 0;
    // A build that compares whole seconds must find the file newer than the output that it has just made.
    files.write(path, to.mode, data, permissions, Math.max(lastMtime, Date.now()));
    return "written";
  }

  function findReasonToKeep(change: Difference): ReasonToKeep | undefined {
    if (!isProjectPath(change.path)) return KEPT.foreign;
    if (isOwn(change.path)) return KEPT.own;
    return rules.findReasonToKeep?.(change);
  }

  function attempt(change: Difference, makeChange: () => WriteOutcome): void {
    const { path } = change;
    try {
      const outcome = findReasonToKeep(change) ?? makeChange();
      if (typeof outcome === "object") done.kept.push({ path, why: outcome.why });
      else if (outcome !== "unchanged") done[outcome].push(path);
    } catch (error) {
      if (!rules.continuesAfterError) throw error;
      done.kept.push({ path, why: (error as Error).message, hasFailed: true });
    }
  }

  const deletions = changes.filter(({ to }) => !to);
  const writes = changes.filter((change): change is Difference & { to: TreeEntry } => change.to !== undefined);
  const ids = writes.map(({ to }) => to.id);
  try {
    // Deletions go first, because a file may have to make way for a folder, or a folder for a file.
    await paced(deletions, (change) => attempt(change, () => deleteFile(change)));
    await readBlobs(store, ids, (data, index) => {
      const change = writes[index];
      if (change) attempt(change, () => writeFile(change, change.to, data));
    });
    await paced(done.deleted, (path) => files.removeEmptyFoldersAbove(path));
  } finally {
    files.finishFolders();
  }
  return done;
}

/** The rules for going from one tree to another. Nobody gains access that they lacked in either state. */
export async function loadWriteRules(
  store: Store,
  present: string,
  target: string,
  scope: "wholeTree" | "namedPaths",
): Promise<WriteRules> {
  const [presentNotes, targetNotes] = await Promise.all([readNotes(store, present), readNotes(store, target)]);
  const isNested = (folder: string): boolean =>
    presentNotes.unrecorded.has(folder) && isNestedRepository(store.project.repoRoot, folder);
  return {
    choosePermissions(path, kind, old) {
      const recorded = targetNotes.findPermissions(path, kind);
      if (!old) return recorded;
      const current = fitExecuteBits(old.mode & 0o777, kind);
      return narrowPermissions(recorded ?? current, current);
    },
    findReasonToKeep({ path, to }) {
      if (foldersAbove(path).some(isNested)) return KEPT.repository;
      // A caller that names the paths has chosen what each tree holds of them.
      if (scope === "wholeTree" && !to && covers(targetNotes.unrecorded, path)) return KEPT.older;
      return undefined;
    },
  };
}

export async function restoreTree(store: Store, present: string, target: string, paths?: string[]): Promise<Restored> {
  const [differences, rules] = await Promise.all([
    listDifferences(store, present, target),
    loadWriteRules(store, present, target, paths ? "namedPaths" : "wholeTree"),
  ]);
  const named = new Set(paths);
  const changes = paths ? differences.filter(({ path }) => named.has(path)) : differences;
  await requireReadable(store, changes);
  const done: Restored = { written: [], deleted: [], kept: [] };
  try {
    return await applyChanges(store, changes, rules, done);
  } catch (error) {
    const progress = `${done.written.length + done.deleted.length} of ${changes.length} files`;
    throw new Error(
      `The restore stopped after ${progress}: ${(error as Error).message}. ` +
        `The files as they were before it are tree ${present} in ${store.folder}.`,
      { cause: error },
    );
  }
}
