// What a git tree cannot say about the files: their permissions, and what existed beside them.
// Several captures may have the same tree and different notes, so a tree's notes add up.
import { join } from "node:path";
import { type FileMode, readTextIfExists } from "../util/files.ts";
import { writePrivately } from "../util/write.ts";
import { readBlobs } from "./read.ts";
import { requireObjectId, type Store, writeBlob } from "./store.ts";
import type { FoundFile } from "./survey.ts";

export type PathKind = FileMode | "folder";

/** What one capture notes, as it is stored. */
export interface CaptureNotes {
  /** Files and folders that existed and that the tree does not hold, such as ignored and large ones. */
  unrecorded: string[];
  /** The permissions of most files, and the files and folders that have others. */
  permissions?: { usual: number; others: [path: string, permissions: number][] };
  /** Release 1.1 noted only which files were private. */
  ownerOnly?: string[];
}

/** The notes of all captures with one tree. */
export interface TreeNotes {
  unrecorded: Set<string>;
  /** The narrowest that any of the captures saw. Undefined if none noted them. */
  findPermissions(path: string, kind: PathKind): number | undefined;
}

/** Take the right to execute from a plain file. Give it to anything else that lacks it, for all who may read. */
export function fitExecuteBits(permissions: number, kind: PathKind): number {
  if (kind === "100644") return permissions & ~0o111;
  if (permissions & 0o100) return permissions;
  return permissions | 0o100 | ((permissions & 0o444) >> 2);
}

/** The wanted permissions, less what `limit` denies to the group and to others. */
export const narrowPermissions = (wanted: number, limit: number): number => wanted & (limit | 0o7700);

function findUsualPermissions(files: FoundFile[]): number {
  // The first entry decides when there is no plain file to go by.
  const counts = new Map([[0o644, 1]]);
  for (const { mode, permissions } of files) {
    if (mode === "100644") counts.set(permissions, (counts.get(permissions) ?? 0) + 1);
  }
  const highest = Math.max(...counts.values());
  return Math.min(...[...counts.keys()].filter((permissions) => counts.get(permissions) === highest));
}

export function summarizePermissions(files: FoundFile[], folders: Map<string, number>): CaptureNotes["permissions"] {
  const usual = findUsualPermissions(files);
  const others = [...folders].filter(([, permissions]) => permissions !== fitExecuteBits(usual, "folder"));
  for (const { path, mode, permissions } of files) {
    if (mode !== "120000" && permissions !== fitExecuteBits(usual, mode)) others.push([path, permissions]);
  }
  return { usual, others };
}

/** The file lists the ids of blobs, each with one capture's notes as JSON. Many trees share the same blob. */
const notesFile = (store: Store, tree: string): string => join(store.folder, "notes", requireObjectId(tree));

const listNoteIds = (store: Store, tree: string): string[] =>
  readTextIfExists(notesFile(store, tree))?.split("\n") ?? [];

export async function attachNotes(store: Store, tree: string, notes: CaptureNotes): Promise<void> {
  const id = await writeBlob(store, JSON.stringify(notes));
  const ids = listNoteIds(store, tree);
  if (!ids.includes(id)) writePrivately(notesFile(store, tree), [...ids, id].join("\n"));
}

export async function readNotes(store: Store, tree: string): Promise<TreeNotes> {
  const unrecorded = new Set<string>();
  const captures: { usual: number | undefined; others: Map<string, number> }[] = [];
  await readBlobs(store, listNoteIds(store, tree), (data) => {
    const notes: CaptureNotes = JSON.parse(String(data));
    for (const path of notes.unrecorded) unrecorded.add(path);
    const others = new Map(notes.permissions?.others);
    for (const path of notes.ownerOnly ?? []) others.set(path, 0o600);
    captures.push({ usual: notes.permissions?.usual, others });
  });

  function findPermissions(path: string, kind: PathKind): number | undefined {
    const seen = captures.map(({ usual, others }) => others.get(path) ?? usual).filter((each) => each !== undefined);
    if (seen.length === 0) return undefined;
    // The latest capture decides what the owner may do.
    return seen.map((each) => fitExecuteBits(each, kind)).reduceRight(narrowPermissions);
  }
  return { unrecorded, findPermissions };
}
