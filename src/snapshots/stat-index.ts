// Having git look for changed files. It does that on every core, and in a large project it is most of a capture's work.
// Git compares whole seconds, so it may only be given files whose next change must fall in a later one.
import { createHash } from "node:crypto";
import type { Stats } from "node:fs";
import { join } from "node:path";
import { statIfExists } from "../util/files.ts";
import { paced } from "../util/pace.ts";
import { encodePath, splitPaths } from "../util/paths.ts";
import { writePrivately } from "../util/write.ts";
import type { TreeEntry } from "./snapshots.ts";
import { readStore, type Store } from "./store.ts";

export type FileStats = Pick<Stats, "ctimeMs" | "mtimeMs" | "size" | "ino" | "uid" | "gid">;
type IndexedFile = FileStats & TreeEntry & { path: string };

export const isUnchanged = (file: FileStats, now: Stats | undefined): boolean =>
  file.ctimeMs === now?.ctimeMs && file.mtimeMs === now.mtimeMs && file.size === now.size && file.ino === now.ino;

/** An entry of version 2 in `man gitformat-index`. */
function encode({ ctimeMs, mtimeMs, ino, mode, uid, gid, size, id }: IndexedFile, name: Buffer): Buffer {
  const numbers = [ctimeMs / 1000, 0, mtimeMs / 1000, 0, 0, ino, Number.parseInt(mode, 8), uid, gid, size];
  const entry = Buffer.allocUnsafe((42 + id.length / 2 + name.length + 8) & ~7).fill(0);
  let offset = 0;
  for (const number of numbers) offset = entry.writeUInt32BE(number >>> 0, offset);
  offset += entry.write(id, offset, "hex");
  name.copy(entry, entry.writeUInt16BE(Math.min(name.length, 0xfff), offset));
  return entry;
}

/** Returns the index's own stats, for `suspectsIn`. */
export async function writeIndex(store: Store, files: Iterable<IndexedFile>): Promise<Stats | undefined> {
  const rows: { name: Buffer; entry: Buffer }[] = [];
  await paced(files, (file) => {
    const name = encodePath(file.path);
    rows.push({ name, entry: encode(file, name) });
  });
  rows.sort((a, b) => a.name.compare(b.name));
  const header = Buffer.from("DIRC\0\0\0\x02size");
  header.writeUInt32BE(rows.length, 8);
  const body = Buffer.concat([header, ...rows.map(({ entry }) => entry)]);
  const index = join(store.folder, "index");
  writePrivately(index, Buffer.concat([body, createHash(store.project.hash).update(body).digest()]));
  return statIfExists(index);
}

/** The files of the index that may have changed. Undefined if git cannot tell, or the index is no longer that one. */
export async function suspectsIn(store: Store, written: Stats): Promise<string[] | undefined> {
  const args = [`--work-tree=${store.project.repoRoot}`, "diff-files", "--name-only", "-z"];
  // Git only warns of a file that it may not look at.
  const output = await readStore(store, args, { failsOnWarning: true }).catch(() => undefined);
  return output && isUnchanged(written, statIfExists(join(store.folder, "index"))) ? splitPaths(output) : undefined;
}
