// The SHA-256 of files.
import { createHash } from "node:crypto";
import { closeSync, openSync, readSync, type Stats, statSync } from "node:fs";
import { resolve } from "node:path";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { ifMissing } from "./folders.ts";

const SLICE_MS = 30;

function statOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch (error) {
    return ifMissing(error);
  }
}

/**
 * The digest of each path that exists. Promised reads are several times slower on many small files, so these are direct,
 * and the event loop gets a turn between short slices of them.
 */
export async function digestFiles(
  cwd: string,
  paths: Iterable<string>,
  signal?: AbortSignal,
): Promise<Map<string, string>> {
  const block = Buffer.allocUnsafe(1 << 20);
  let yieldAt = performance.now() + SLICE_MS;
  async function shareTime(): Promise<void> {
    if (performance.now() < yieldAt) return;
    await yieldToEventLoop(undefined, { signal });
    yieldAt = performance.now() + SLICE_MS;
  }

  async function digestOf(file: string): Promise<string> {
    const hash = createHash("sha256");
    const descriptor = openSync(file, "r");
    try {
      for (let size = readSync(descriptor, block); size > 0; size = readSync(descriptor, block)) {
        hash.update(block.subarray(0, size));
        await shareTime();
      }
    } finally {
      closeSync(descriptor);
    }
    return hash.digest("base64url");
  }

  const digests = new Map<string, string>();
  for (const path of paths) {
    const file = resolve(cwd, path);
    const stats = statOf(file);
    // Opening a named pipe would hang.
    if (stats) digests.set(path, stats.isFile() ? await digestOf(file) : "not a file");
    await shareTime();
  }
  return digests;
}
