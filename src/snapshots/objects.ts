// Writing loose objects. Git would skip any that the user's repository has, however briefly, and touch it there.
import { createHash } from "node:crypto";
import { closeSync, fsyncSync, openSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { constants, deflate, deflateSync, inflateSync } from "node:zlib";
import { ABSENT, listNames, statIfExists, unless } from "../util/files.ts";
import { paced } from "../util/pace.ts";
import { writePrivately } from "../util/write.ts";
import type { Store } from "./store.ts";

export type ObjectKind = "blob" | "tree";

const COMPRESSION = { level: constants.Z_BEST_SPEED };
const BLOCKING_BYTES = 128 * 1024;

const headerOf = (kind: ObjectKind, data: Uint8Array): Buffer => Buffer.from(`${kind} ${data.length}\0`);
const fileOf = (store: Store, id: string): string => join(store.folder, "objects", id.slice(0, 2), id.slice(2));

export function idOf(store: Store, kind: ObjectKind, data: Uint8Array): string {
  return createHash(store.project.hash).update(headerOf(kind, data)).update(data).digest("hex");
}

export async function writeObject(
  store: Store,
  kind: ObjectKind,
  data: Uint8Array,
  id = idOf(store, kind, data),
): Promise<string> {
  const whole = Buffer.concat([headerOf(kind, data), data]);
  const packed =
    whole.length > BLOCKING_BYTES ? await promisify(deflate)(whole, COMPRESSION) : deflateSync(whole, COMPRESSION);
  writePrivately(fileOf(store, id), packed);
  return id;
}

/** Make the store's copy of an object, if it has one, outlast a power cut. */
export function flushObject(store: Store, id: string): void {
  const descriptor = unless(ABSENT, () => openSync(fileOf(store, id), "r+"));
  if (descriptor === undefined) return;
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Delete the store's copy of an object if it is corrupt, so that a later capture can write it again. */
export function discardIfCorrupt(store: Store, id: string): void {
  const file = fileOf(store, id);
  const whole = unless([...ABSENT, "Z_BUF_ERROR", "Z_DATA_ERROR"], () => inflateSync(readFileSync(file)));
  if (!whole || createHash(store.project.hash).update(whole).digest("hex") !== id) rmSync(file, { force: true });
}

/** The subfolders of an objects folder, each with a time that changes when an object enters or leaves it. */
export function changeTimes(objects: string): Map<string, number | undefined> {
  const names = listNames(objects);
  return new Map(names.map((name) => [name, statIfExists(join(objects, name))?.ctimeMs]));
}

/** The ids of the objects that are in the store itself. */
export class Inventory {
  /** How many objects have been seen to vanish. */
  losses = 0;
  readonly #objects: string;
  readonly #byPrefix = new Map<string, { changedAt?: number | undefined; ids: Set<string> }>();

  constructor(store: Store) {
    this.#objects = join(store.folder, "objects");
  }

  /** Notice what was added or lost. Only the folders that changed are read. */
  async refresh(): Promise<void> {
    const times = changeTimes(this.#objects);
    for (const prefix of this.#byPrefix.keys()) if (!times.has(prefix)) times.set(prefix, 0);
    await paced(times, ([prefix, changedAt]) => {
      if (this.#byPrefix.get(prefix)?.changedAt === changedAt) return;
      const names = listNames(join(this.#objects, prefix));
      const ids = new Set(names.map((name) => prefix + name));
      for (const id of this.#byPrefix.get(prefix)?.ids ?? []) if (!ids.has(id)) this.losses++;
      this.#byPrefix.set(prefix, { changedAt, ids });
    });
  }

  has(id: string): boolean {
    return this.#byPrefix.get(id.slice(0, 2))?.ids.has(id) ?? false;
  }

  add(id: string): void {
    const ids = this.#byPrefix.get(id.slice(0, 2))?.ids ?? new Set<string>();
    this.#byPrefix.set(id.slice(0, 2), { ids: ids.add(id) });
  }
}
