// Reading trees, contents and differences out of the store.

import { paced } from "../util/pace.ts";
import { ESCAPED_BYTE, splitPaths } from "../util/paths.ts";
import { discardIfCorrupt, idOf } from "./objects.ts";
import type { FileChange, TreeEntry } from "./snapshots.ts";
import { checkedId, damaged, readStore, type Store } from "./store.ts";

const BATCH_BYTES = 32 * 2 ** 20;

export interface Difference {
  path: string;
  from: TreeEntry | undefined;
  to: TreeEntry | undefined;
}

function entryOf(mode: string | undefined, id: string | undefined): TreeEntry | undefined {
  return id && (mode === "100644" || mode === "100755" || mode === "120000") ? { mode, id } : undefined;
}

export async function listTree(store: Store, tree: string): Promise<Map<string, TreeEntry>> {
  const entries = new Map<string, TreeEntry>();
  await paced(splitPaths(await readStore(store, ["ls-tree", "-r", "-z", checkedId(tree)])), (record) => {
    const tab = record.indexOf("\t");
    const [mode, , id] = record.slice(0, tab).split(" ");
    const entry = entryOf(mode, id);
    if (entry) entries.set(record.slice(tab + 1), entry);
  });
  return entries;
}

function diffTree(store: Store, from: string, to: string, format: string[], pathspecs: string[] = []): Promise<Buffer> {
  const trees = [checkedId(from), checkedId(to)];
  return readStore(store, ["diff-tree", "-r", "--no-renames", ...format, ...trees, "--", ...pathspecs]);
}

/** With --numstat too, a line of counts for each file follows the last difference. */
async function readDifferences(
  store: Store,
  from: string,
  to: string,
  more: string[],
): Promise<[Difference[], string[]]> {
  const records = splitPaths(await diffTree(store, from, to, ["--raw", "-z", ...more])).values();
  const found: Difference[] = [];
  const counts: string[] = [];
  await paced(records, (record) => {
    if (!record.startsWith(":")) return counts.push(record);
    const [fromMode, toMode, fromId, toId] = record.slice(1).split(" ");
    return found.push({ path: records.next().value ?? "", from: entryOf(fromMode, fromId), to: entryOf(toMode, toId) });
  });
  return [found, counts];
}

export const differences = async (store: Store, from: string, to: string): Promise<Difference[]> =>
  (await readDifferences(store, from, to, []))[0];

export async function changesBetween(store: Store, from: string, to: string): Promise<FileChange[]> {
  const [found, counts] = await readDifferences(store, from, to, ["--numstat"]);
  return found.map((difference, index) => {
    const [insertions = 0, deletions = 0] = (counts[index] ?? "").split("\t", 2).map((count) => Number(count) || 0);
    const status = !difference.from ? "added" : difference.to ? "changed" : "deleted";
    return { path: difference.path, status, insertions, deletions };
  });
}

/** An argument cannot carry a byte that is not UTF-8, so a wildcard stands in for it. */
function pathspecOf(path: string): string {
  if (path.isWellFormed()) return `:(literal)${path}`;
  return `:(glob)${path.replace(/[\\*?[]/g, "\\$&").replace(ESCAPED_BYTE, "[! -~]")}`;
}

export function patchBetween(store: Store, from: string, to: string, path?: string): Promise<Buffer> {
  return diffTree(store, from, to, ["--patch", "--binary"], path === undefined ? [] : [pathspecOf(path)]);
}

type Batch = { id: string; size: number }[];

async function batchesOf(store: Store, ids: string[]): Promise<Batch[]> {
  const input = ids.map((id) => `${checkedId(id)}\n`).join("");
  const sizes = String(
    await readStore(store, ["cat-file", "--buffer", "--batch-check=%(objectsize)"], { input }),
  ).split("\n");
  const batches: Batch[] = [];
  let room = 0;
  for (const [index, id] of ids.entries()) {
    const size = Number(sizes[index]);
    if (Number.isNaN(size)) throw damaged(store, `object ${id} is missing`);
    if (size >= room) {
      batches.push([]);
      room = BATCH_BYTES;
    }
    batches.at(-1)?.push({ id, size });
    room -= size;
  }
  return batches;
}

/** Visit the contents in the order of their ids, with few of them in memory at a time. */
export async function readBlobs(
  store: Store,
  ids: string[],
  visit: (data: Buffer, index: number) => void,
): Promise<void> {
  if (ids.length === 0) return;
  let index = 0;
  for (const batch of await batchesOf(store, ids)) {
    const output = await readStore(store, ["cat-file", "--buffer", "--batch"], {
      input: batch.map(({ id }) => `${id}\n`).join(""),
    });
    let offset = 0;
    await paced(batch, ({ id, size }) => {
      const start = output.indexOf("\n", offset) + 1;
      const data = output.subarray(start, start + size);
      offset = start + size + 1;
      if (idOf(store, "blob", data) !== id) throw damaged(store, `object ${id} is corrupt`);
      visit(data, index++);
    });
  }
}

export async function readBlob(store: Store, id: string): Promise<Buffer> {
  let contents: Buffer = Buffer.alloc(0);
  await readBlobs(store, [id], (data) => {
    contents = data;
  });
  return contents;
}

/** Throw unless all of the contents can be read. */
export async function verifyBlobs(store: Store, ids: string[]): Promise<void> {
  try {
    await readBlobs(store, ids, () => {});
  } catch (error) {
    await paced(ids, (id) => discardIfCorrupt(store, id));
    throw error;
  }
}
