// Moving ignored files out of the checkout for one run, and back. No snapshot holds them, and they keep their times,
// by which builds tell what is out of date.
import { copyFileSync, renameSync, rmSync, type Stats, utimesSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { statIfExists } from "../util/files.ts";
import { paced } from "../util/pace.ts";
import { makeDraftName, setAccess, writePrivately, writeThroughDraft } from "../util/write.ts";
import type { SnapshotProject } from "./project.ts";
import type { SwapRecord } from "./swap-records.ts";
import { WorkTree } from "./work-tree.ts";

/** Each file waits here under its place in the record's list. */
function findAsideFolder({ file }: SwapRecord): string {
  const dataDir = dirname(dirname(file));
  return join(dataDir, "set-aside", basename(file));
}

/** At every moment, one of the two paths has the whole file. */
function moveFile(from: string, to: string, stats: Stats): void {
  try {
    renameSync(from, to);
    return;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EXDEV") throw error;
  }
  const draft = join(dirname(to), makeDraftName());
  writeThroughDraft(to, draft, () => {
    copyFileSync(from, draft);
    setAccess(draft, { mode: stats.mode & 0o7777, owner: stats });
    utimesSync(draft, stats.atimeMs / 1000, stats.mtimeMs / 1000);
  });
  rmSync(from);
}

export async function setOutputsAside(project: SnapshotProject, record: SwapRecord): Promise<void> {
  const { outputs = [] } = record;
  if (outputs.length === 0) return;
  const folder = findAsideFolder(record);
  writePrivately(join(folder, "paths.txt"), outputs.map((path, index) => `${index} ${path}\n`).join(""));
  const files = new WorkTree(project);
  await paced(outputs.entries(), ([index, path]) => {
    const stats = files.stat(path);
    if (stats?.isFile()) moveFile(join(project.repoRoot, path), join(folder, String(index)), stats);
  });
}

/** A file that has been written anew meanwhile stays, since that write would have replaced the old one anyway. */
export async function putOutputsBack(project: SnapshotProject, record: SwapRecord): Promise<void> {
  const { outputs = [] } = record;
  if (outputs.length === 0) return;
  const folder = findAsideFolder(record);
  const files = new WorkTree(project);
  let isAnyLeft = false;
  await paced(outputs.entries(), ([index, path]) => {
    const waiting = join(folder, String(index));
    const stats = statIfExists(waiting);
    if (!stats || files.stat(path)?.isFile()) return;
    if (files.stat(path) || files.findObstacleAbove(path) !== undefined) {
      isAnyLeft = true;
      return;
    }
    files.makeFoldersAbove(path, () => undefined);
    moveFile(waiting, join(project.repoRoot, path), stats);
  });
  if (!isAnyLeft) rmSync(folder, { recursive: true, force: true });
}
