// Putting files back. A file is deleted or overwritten only while its contents can be read back from the store.

import { covers, foldersAbove, isProjectPath } from "../paths.ts";
import type { Restored, TreeEntry } from "../snapshots.ts";
import { type NoteSets, notesOn } from "./notes.ts";
import { paced } from "./pace.ts";
import { type Difference, differences, readBlobs, verifyBlobs } from "./read.ts";
import type { Store } from "./store.ts";
import { isRepository } from "./survey.ts";
import { WorkTree } from "./work-tree.ts";

export interface RestoreRequest {
  present: string;
  target: string;
  paths: string[] | undefined;
  isOwn(path: string): boolean;
  maxFileBytes: number;
}

interface RestoreContext extends RestoreRequest {
  top: string;
  files: WorkTree;
  presentNotes: NoteSets;
  targetNotes: NoteSets;
}

type Write = Difference & { to: TreeEntry };
type Outcome = "written" | "deleted" | "already so" | { why: string };

const KEPT = {
  foreign: { why: "it is not a file of the project" },
  own: { why: "pi is using it" },
  repository: { why: "it is in a nested repository" },
  changed: { why: "it has changed since the files were recorded" },
  unrecorded: { why: "no snapshot holds what is there now, which is ignored, too large or new" },
  older: { why: "it may have existed then too, ignored or too large to record" },
  folder: { why: "a folder that could not be emptied is in its place" },
};

function offLimits(path: string, { top, isOwn, presentNotes }: RestoreContext): Outcome | undefined {
  if (!isProjectPath(path)) return KEPT.foreign;
  if (isOwn(path)) return KEPT.own;
  const isNested = (folder: string) => presentNotes.unrecorded.has(folder) && isRepository(top, folder);
  return foldersAbove(path).some(isNested) ? KEPT.repository : undefined;
}

function remove({ path, from }: Difference, { files, paths, targetNotes }: RestoreContext): Outcome {
  const stats = files.stat(path);
  if (!stats) return "already so";
  // A caller that names the paths has chosen what each tree holds of them.
  if (!paths && covers(targetNotes.unrecorded, path)) return KEPT.older;
  if (files.entryAt(path, stats)?.id !== from?.id) return KEPT.changed;
  files.delete(path);
  return "deleted";
}

function write({ path, from, to }: Write, data: Buffer, { files, targetNotes }: RestoreContext): Outcome {
  const obstacle = files.obstacleAbove(path);
  if (obstacle !== undefined) return { why: `${obstacle} is not a folder` };
  const stats = files.stat(path);
  if (stats?.isDirectory()) {
    if (!files.removeIfHollow(path)) return KEPT.folder;
  } else if (stats) {
    const found = files.entryAt(path, stats);
    if (found?.id === to.id && found.mode === to.mode) return "already so";
    if (!from) return KEPT.unrecorded;
    if (found?.id !== from.id) return KEPT.changed;
  }
  files.write(path, to.mode, data, stats, targetNotes.ownerOnly.has(path));
  return "written";
}

export async function restore(store: Store, request: RestoreRequest): Promise<Restored> {
  const [all, presentNotes, targetNotes] = await Promise.all([
    differences(store, request.present, request.target),
    notesOn(store, request.present),
    notesOn(store, request.target),
  ]);
  const named = request.paths && new Set(request.paths);
  const wanted = named ? all.filter(({ path }) => named.has(path)) : all;
  const deletions = wanted.filter(({ to }) => !to);
  const writes = wanted.filter((difference): difference is Write => Boolean(difference.to));
  const newIds = writes.map(({ to }) => to.id);
  // The present contents are checked too, since they are the way back.
  await verifyBlobs(store, newIds.concat(wanted.flatMap(({ from }) => from?.id ?? [])));

  const files = new WorkTree(store, request.isOwn, request.maxFileBytes);
  const context: RestoreContext = { ...request, top: store.project.top, files, presentNotes, targetNotes };
  const result: Restored = { written: [], deleted: [], kept: [] };
  const attempt = (path: string, change: () => Outcome): void => {
    const outcome = offLimits(path, context) ?? change();
    if (typeof outcome === "object") result.kept.push({ path, ...outcome });
    else if (outcome !== "already so") result[outcome].push(path);
  };
  try {
    // Deletions go first, because a file may have to make way for a folder, or a folder for a file.
    await paced(deletions, (deletion) => attempt(deletion.path, () => remove(deletion, context)));
    await readBlobs(store, newIds, (data, index) => {
      const next = writes[index] as Write;
      attempt(next.path, () => write(next, data, context));
    });
    await paced(result.deleted, (path) => files.removeEmptyFoldersAbove(path));
  } catch (error) {
    const count = result.written.length + result.deleted.length;
    throw new Error(
      `The restore stopped after ${count} of ${wanted.length} files: ${(error as Error).message}. ` +
        `The files as they were before it are tree ${request.present} in ${store.folder}.`,
      { cause: error },
    );
  }
  return result;
}
