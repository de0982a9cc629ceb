// Reading trees, contents and differences out of a store.
import { paced } from "../util/pace.ts";
import { ESCAPED_BYTE, splitPaths } from "../util/paths.ts";
import type { FileChange, TreeEntry } from "./snapshots.ts";
import { hashBlob, readStore, reportDamage, requireObjectId, type Store } from "./store.ts";

const BATCH_BYTES = 32 * 2 ** 20;
/** So few blobs are read in one batch, without first asking git for their sizes. */
const FEW_BLOBS = 8;

/** One file that differs between two trees. It has no entry on the side that lacks it. */
export interface Difference {
  path: string;
  from: TreeEntry | undefined;
  to: TreeEntry | undefined;
}

/** By git's letter. Any other letter is a change. */
const STATUSES: Record<string, FileChange["status"]> = { A: "added", D: "deleted" };

interface RawDiff {
  differences: (Difference & Pick<FileChange, "status">)[];
  lineCounts: string[];
}

/** Undefined for an absent file and for a submodule. */
function parseEntry(mode: string | undefined, id: string | undefined): TreeEntry | undefined {
  const isFileOrLink = mode === "100644" || mode === "100755" || mode === "120000";
  return isFileOrLink && id ? { mode, id } : undefined;
}

export async function listTree(store: Store, tree: string): Promise<Map<string, TreeEntry>> {
  const entries = new Map<string, TreeEntry>();
  const output = await readStore(store, ["ls-tree", "-r", "-z", requireObjectId(tree)]);
  await paced(splitPaths(output), (line) => {
    const tab = line.indexOf("\t");
    const [mode, , id] = line.slice(0, tab).split(" ");
    const entry = parseEntry(mode, id);
    if (entry) entries.set(line.slice(tab + 1), entry);
  });
  return entries;
}

function diffTrees(store: Store, from: string, to: string, flags: string[], pathspecs: string[] = []): Promise<Buffer> {
  const trees = [requireObjectId(from), requireObjectId(to)];
  return readStore(store, ["diff-tree", "-r", "--no-renames", ...flags, ...trees, "--", ...pathspecs]);
}

/** Git gives two fields for each file: ":MODE MODE ID ID STATUS" and the path. With --numstat, their counts follow. */
async function parseRawDiff(output: Buffer): Promise<RawDiff> {
  const fields = splitPaths(output).values();
  const differences: RawDiff["differences"] = [];
  const lineCounts: string[] = [];
  await paced(fields, (field) => {
    if (field.startsWith(":")) {
      const [fromMode, toMode, fromId, toId, letter = ""] = field.slice(1).split(" ");
      const path = fields.next().value ?? "";
      const status = STATUSES[letter] ?? "changed";
      differences.push({ path, status, from: parseEntry(fromMode, fromId), to: parseEntry(toMode, toId) });
    } else {
      lineCounts.push(field);
    }
  });
  return { differences, lineCounts };
}

export async function listDifferences(store: Store, from: string, to: string): Promise<Difference[]> {
  const { differences } = await parseRawDiff(await diffTrees(store, from, to, ["--raw", "-z"]));
  return differences;
}

export async function listChanges(store: Store, from: string, to: string): Promise<FileChange[]> {
  const { differences, lineCounts } = await parseRawDiff(
    await diffTrees(store, from, to, ["--raw", "--numstat", "-z"]),
  );
  return differences.map((difference, index) => {
    // Both counts are "-" for a binary file.
    const [insertions, deletions] = (lineCounts[index] ?? "").split("\t");
    return {
      path: difference.path,
      status: difference.status,
      insertions: Number(insertions) || 0,
      deletions: Number(deletions) || 0,
    };
  });
}

/** An argument cannot carry a byte that is not UTF-8, so a wildcard stands in for it. */
function toPathspec(path: string): string {
  if (path.isWellFormed()) return `:(literal)${path}`;
  return `:(glob)${path.replace(/[\\*?[]/g, "\\$&").replace(ESCAPED_BYTE, "[! -~]")}`;
}

export function makePatch(store: Store, from: string, to: string, path?: string): Promise<Buffer> {
  return diffTrees(store, from, to, ["--patch", "--binary"], path === undefined ? [] : [toPathspec(path)]);
}

function catFile(store: Store, flag: string, ids: string[]): Promise<Buffer> {
  const input = ids.map((id) => `${requireObjectId(id)}\n`).join("");
  return readStore(store, ["cat-file", "--buffer", flag], { input });
}

/** Group the blobs so that each group fits in memory. */
async function splitIntoBatches(store: Store, ids: string[]): Promise<string[][]> {
  if (ids.length <= FEW_BLOBS) return [ids];
  const sizes = String(await catFile(store, "--batch-check=%(objectsize)", ids)).split("\n");
  const batches: string[][] = [];
  let room = 0;
  for (const [index, id] of ids.entries()) {
    const size = Number(sizes[index]);
    if (Number.isNaN(size)) return reportDamage(store, `object ${id} is missing`);
    if (size >= room) {
      batches.push([]);
      room = BATCH_BYTES;
    }
    batches.at(-1)?.push(id);
    room -= size;
  }
  return batches;
}

/** Visit the contents in the order of `ids`. Each is checked against its id first, which git does not do. */
export async function readBlobs(
  store: Store,
  ids: string[],
  visit: (data: Buffer, index: number) => void,
): Promise<void> {
  if (ids.length === 0) return;
  let index = 0;
  for (const batch of await splitIntoBatches(store, ids)) {
    const output = await catFile(store, "--batch=%(objectsize)", batch);
    let offset = 0;
    await paced(batch, (id) => {
      // Each blob has a line with its size before it, and a line break after it.
      const start = output.indexOf("\n", offset) + 1;
      const size = Number(output.toString("latin1", offset, start));
      if (Number.isNaN(size)) return reportDamage(store, `object ${id} is missing`);
      const data = output.subarray(start, start + size);
      offset = start + size + 1;
      if (hashBlob(store, data) !== id) return reportDamage(store, `object ${id} is corrupt`);
      return visit(data, index++);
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

/** Throw unless both sides of each difference can be read. The old side is the way back. */
export function requireReadable(store: Store, differences: Difference[]): Promise<void> {
  const entries = differences.flatMap(({ from, to }) => [from, to]).filter((entry) => entry !== undefined);
  const ids = entries.map(({ id }) => id);
  return readBlobs(store, ids, () => {});
}
