// Moving ignored files out of the checkout for one run, and back. No snapshot holds them, and they keep their times,
// by which builds tell what is out of date.
import { randomUUID } from "node:crypto";
import { copyFileSync, mkdirSync, renameSync, rmSync, type Stats, utimesSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { readContents, statIfExists } from "../util/files.ts";
import { paced } from "../util/pace.ts";
import { listPaths } from "../util/text.ts";
import { makeDraftName, setAccess, writePrivately, writeThroughDraft } from "../util/write.ts";
import type { SnapshotProject } from "./project.ts";
import type { SwapRecord } from "./swap-records.ts";
import { WorkTree } from "./work-tree.ts";

/** Larger files are taken to differ. */
const MOST_BYTES_COMPARED = 2 ** 28;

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

function hasSameBytes(a: string, b: string): boolean {
  const [first, second] = [a, b].map((path) => readContents(path, "100644", MOST_BYTES_COMPARED));
  return first !== undefined && second !== undefined && first.equals(second);
}

/**
 * Either version of a file that was written anew meanwhile may be the user's own, so the original comes back and the
 * new one is saved. Returns what to tell the user, if anything was saved.
 */
export async function putOutputsBack(project: SnapshotProject, record: SwapRecord): Promise<string | undefined> {
  const { outputs = [] } = record;
  if (outputs.length === 0) return undefined;
  const folder = findAsideFolder(record);
  const savedFolder = join(dirname(dirname(folder)), "saved", randomUUID());
  function save(from: string, path: string, stats: Stats): void {
    mkdirSync(dirname(join(savedFolder, path)), { recursive: true, mode: 0o700 });
    moveFile(from, join(savedFolder, path), stats);
  }

  const files = new WorkTree(project);
  const rewritten: string[] = [];
  const blocked: string[] = [];
  await paced(outputs.entries(), ([index, path]) => {
    const waiting = join(folder, String(index));
    const stats = statIfExists(waiting);
    if (!stats) return;
    const place = join(project.repoRoot, path);
    const found = files.stat(path);
    if ((found && !found.isFile()) || files.findObstacleAbove(path) !== undefined) {
      save(waiting, path, stats);
      blocked.push(path);
      return;
    }
    if (found && !hasSameBytes(waiting, place)) {
      save(place, path, found);
      rewritten.push(path);
    }
    files.makeFoldersAbove(path, () => undefined);
    moveFile(waiting, place, stats);
  });
  rmSync(folder, { recursive: true, force: true });

  const sentences: string[] = [];
  if (rewritten.length > 0) {
    sentences.push(
      `${listPaths(rewritten)} was written anew while it was set aside for a run. The original is back, and the new version is in ${savedFolder}.`,
    );
  }
  if (blocked.length > 0) {
    sentences.push(
      `${listPaths(blocked)} was set aside for a run, and something else is now in its way. The original is in ${savedFolder}.`,
    );
  }
  return sentences.join(" ") || undefined;
}
