// What a git tree cannot say about a state of the files. The notes of all captures with one tree add up.
import { join } from "node:path";
import { textOf, writePrivately } from "./disk.ts";
import { readBlobs } from "./read.ts";
import { checkedId, type Store } from "./store.ts";

export interface Notes {
  /** Files and folders that existed and that the tree does not hold, such as ignored and large ones. */
  unrecorded: string[];
  /** Files that only their owner could read. */
  ownerOnly: string[];
}

export type NoteSets = Record<keyof Notes, Set<string>>;

const fileOf = (store: Store, tree: string): string => join(store.folder, "notes", checkedId(tree));
const idsOf = (store: Store, tree: string): string[] => textOf(fileOf(store, tree))?.split("\n") ?? [];

/** `id` names a blob with the notes as JSON, which many trees can share. */
export function attachNotes(store: Store, tree: string, id: string): void {
  const ids = idsOf(store, tree);
  if (!ids.includes(id)) writePrivately(fileOf(store, tree), [...ids, id].join("\n"));
}

export async function notesOn(store: Store, tree: string): Promise<NoteSets> {
  const all = { unrecorded: new Set<string>(), ownerOnly: new Set<string>() };
  await readBlobs(store, idsOf(store, tree), (data) => {
    const notes: Notes = JSON.parse(String(data));
    for (const path of notes.unrecorded) all.unrecorded.add(path);
    for (const path of notes.ownerOnly) all.ownerOnly.add(path);
  });
  return all;
}
