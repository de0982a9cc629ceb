// What a git tree cannot say about a state of the files. The notes of all captures with one tree add up.
import { join } from "node:path";
import { readTextIfExists } from "../util/files.ts";
import { writePrivately } from "../util/write.ts";
import { readBlobs } from "./read.ts";
import type { TreeEntry } from "./snapshots.ts";
import type { FoundFile } from "./stat-cache.ts";
import { checkedId, type Store } from "./store.ts";

type Mode = TreeEntry["mode"] | "folder";

export interface Notes {
  /** Files and folders that existed and that the tree does not hold, such as ignored and large ones. */
  unrecorded: string[];
  /** Those of most files, and the files and folders that depart from them. */
  permissions?: { usual: number; others: [path: string, permissions: number][] };
  /** All that release 1.1 noted of permissions. */
  ownerOnly?: string[];
}

/** The permissions with the right to execute given to all who may read, or taken from all. */
export function withExecute(permissions: number, mode: Mode): number {
  if (mode === "100644") return permissions & ~0o111;
  return permissions & 0o100 ? permissions : permissions | 0o100 | ((permissions & 0o444) >> 2);
}

/** The wanted permissions, less what `limit` denies to the group and to others. */
export const narrowed = (wanted: number, limit: number): number => wanted & (limit | 0o7700);

export function permissionsOf(files: FoundFile[], folders: Map<string, number>): Notes["permissions"] {
  const counts = new Uint32Array(0o1000);
  // It decides when there is no plain file to go by.
  counts[0o644] = 1;
  for (const { mode, permissions } of files) if (mode === "100644") (counts[permissions] as number)++;
  const usual = counts.indexOf(Math.max(...counts));
  const others = [...folders].filter(([, permissions]) => permissions !== withExecute(usual, "folder"));
  for (const { path, mode, permissions } of files)
    if (mode !== "120000" && permissions !== withExecute(usual, mode)) others.push([path, permissions]);
  return { usual, others };
}

const fileOf = (store: Store, tree: string): string => join(store.folder, "notes", checkedId(tree));
const idsOf = (store: Store, tree: string): string[] => readTextIfExists(fileOf(store, tree))?.split("\n") ?? [];

/** `id` names a blob with the notes as JSON, which many trees can share. */
export function attachNotes(store: Store, tree: string, id: string): void {
  const ids = idsOf(store, tree);
  if (!ids.includes(id)) writePrivately(fileOf(store, tree), [...ids, id].join("\n"));
}

export async function notesOn(
  store: Store,
  tree: string,
): Promise<{ unrecorded: Set<string>; permissionsOf(path: string, mode: Mode): number | undefined }> {
  const unrecorded = new Set<string>();
  const states: { usual: number | undefined; others: Map<string, number> }[] = [];
  await readBlobs(store, idsOf(store, tree), (data) => {
    const { permissions, ownerOnly, ...notes }: Notes = JSON.parse(String(data));
    for (const path of notes.unrecorded) unrecorded.add(path);
    const others = permissions?.others ?? ownerOnly?.map((path): [string, number] => [path, 0o600]);
    states.push({ usual: permissions?.usual, others: new Map(others) });
  });
  return {
    unrecorded,
    permissionsOf(path, mode) {
      const all = states.flatMap(({ usual, others }) => others.get(path) ?? usual ?? []);
      return all.length ? all.map((each) => withExecute(each, mode)).reduceRight(narrowed) : undefined;
    },
  };
}
