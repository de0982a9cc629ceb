import { readdir, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { statOf } from "../disk.ts";
import { overlayRecords } from "../overlay-records.ts";
import { USAGE_FILE } from "./store.ts";

const KEEP_MS = 30 * 24 * 60 * 60_000;

async function isExpired(folder: string, now: number): Promise<boolean> {
  const lastCapture = statOf(join(folder, USAGE_FILE)) ?? statOf(folder);
  return lastCapture !== undefined && now - lastCapture.mtimeMs > KEEP_MS;
}

/** Delete the stores whose last capture is over 30 days old. One that cannot be deleted is tried again next time. */
export async function pruneStores(home: string, now: number): Promise<void> {
  const entries = await readdir(home, { withFileTypes: true }).catch(() => []);
  // Files that an overlay has set aside may exist nowhere else.
  const needed = new Set(overlayRecords(dirname(home)).map(({ store }) => store));
  for (const entry of entries.filter((entry) => entry.isDirectory() && !needed.has(entry.name))) {
    const folder = join(home, entry.name);
    if (await isExpired(folder, now).catch(() => false))
      await rm(folder, { recursive: true, force: true }).catch(() => {});
  }
}
