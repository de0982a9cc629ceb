// Putting other files in the checkout for the length of one run. A record is written before the first file is touched,
// so that the right files come back even if this process is killed. The caller holds the checkout (lock.ts).
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { oneLine, someOf } from "../text/format.ts";
import { isSpelledSo, textOf } from "./disk.ts";
import { identityOf, type OverlayRecord, overlaysAt, recordsFolder } from "./overlay-records.ts";
import { thisProcess } from "./owner.ts";
import { foldersAbove, parentOf } from "./paths.ts";
import type { Snapshots, TreeEntry } from "./snapshots.ts";
import { openSnapshots } from "./store/open.ts";
import { paced } from "./store/pace.ts";
import { headOf } from "./store/project.ts";
import type { Difference } from "./store/read.ts";
import { applyChanges, entryOnDisk, rulesBetween, verifyChanges, type WriteRules } from "./store/restore.ts";
import { ensureStore, type Store } from "./store/store.ts";
import { WorkTree, writePrivately } from "./write.ts";

export interface Overlay {
  /** A capture of the files. Inside another overlay, the capture that it was given will do. */
  present: string;
  /** A snapshot's tree, or a commit or its tree. */
  target: string;
  /** These become what they are in `target`. One that it lacks is taken away. */
  paths: string[];
  /** For those of `paths` that get other contents than the target's, their ids in the store. */
  contents?: Record<string, string> | undefined;
}

/** Files that were not put back. Their versions from before the run are in `folder`. */
export interface Conflict {
  paths: string[];
  folder: string;
  /** Nothing was put back, because the files may now belong to another commit. */
  hasHeadMoved?: boolean;
}

/** All that putting back needs. */
interface Journal extends OverlayRecord {
  head: string | undefined;
  changes: Difference[];
  /** The files of `changes` and the folders above them, as far as they existed. */
  before: [path: string, { permissions: number; mtimeMs: number }][];
}

const named = (paths: string[]): string =>
  someOf(
    paths.map((path) => oneLine(path)),
    10,
  );

export const isSameEntry = (a: TreeEntry | undefined, b: TreeEntry | undefined): boolean =>
  a?.id === b?.id && a?.mode === b?.mode;

export const describeConflict = ({ paths, folder, hasHeadMoved }: Conflict): string =>
  hasHeadMoved
    ? `HEAD moved while other versions of ${named(paths)} were in place for a run, so they were not put back. The version from before the run is in ${folder}.`
    : `${named(paths)} changed while other versions were in place for a run. That change is kept, and the version from before the run is in ${folder}.`;

const cannotLay = (path: string, why: string): Error =>
  new Error(`${oneLine(path)} cannot be set aside for the run: ${why}.`);

async function journalFor(snapshots: Snapshots, home: string, overlay: Overlay): Promise<Journal> {
  const { store, top } = snapshots;
  const recorded: Map<string, TreeEntry | undefined> = await snapshots.list(overlay.present);
  const target = await snapshots.list(overlay.target);
  const outer = overlaysAt({ home, cwd: top }).filter(({ owner }) => owner.pid === process.pid) as Journal[];
  const laid = new Map(outer.flatMap(({ changes }) => changes.map(({ path, to }) => [path, to])));
  const contents = new Map(Object.entries(overlay.contents ?? {}));
  const files = new WorkTree(store.project);
  const leaving = new Set(
    overlay.paths.filter((path) => recorded.has(path) && !target.has(path)).map((path) => path.toLowerCase()),
  );
  const changes: Difference[] = [];
  await paced(new Set(overlay.paths), (path) => {
    const known = [recorded.get(path), laid.get(path)].filter((entry) => entry !== undefined);
    const id = contents.get(path);
    const to = id ? { mode: (target.get(path) ?? known[0])?.mode ?? "100644", id } : target.get(path);
    if (!to && !known.length) return;
    const isOldName = !known.length && leaving.has(path.toLowerCase()) && !isSpelledSo(top, path);
    const stats = isOldName ? undefined : files.stat(path);
    const from = stats && entryOnDisk(store, path, stats);
    if (isSameEntry(from, to)) return;
    if (from && !known.some((entry) => entry.id === from.id))
      throw cannotLay(path, known.length ? "it has changed since the files were recorded" : "no snapshot holds it");
    changes.push({ path, from, to });
  });
  const before: Journal["before"] = [];
  await paced(new Set(changes.flatMap(({ path }) => [path, ...foldersAbove(path)])), (path) => {
    const stats = files.stat(path);
    if (stats) before.push([path, { permissions: stats.mode & 0o7777, mtimeMs: stats.mtimeMs }]);
  });
  return {
    // The name sorts an inner overlay after the one around it.
    file: join(
      recordsFolder(home),
      `${String(overlaysAt({ home, cwd: top }).length).padStart(3, "0")}-${randomUUID()}`,
    ),
    owner: thisProcess(),
    top,
    identity: identityOf(top),
    store: basename(store.folder),
    head: (await headOf(store.project)).commit,
    changes,
    before,
  };
}

async function putBack(store: Store, home: string, journal: Journal): Promise<Conflict | undefined> {
  const before = new Map(journal.before);
  const changes = journal.changes.map(({ path, from, to }) => ({ path, from: to, to: from }));
  const paths = new Set(changes.map(({ path }) => path));
  const hasHeadMoved = (await headOf(store.project)).commit !== journal.head;
  const rules: WriteRules = {
    permissions: (path) => before.get(path)?.permissions,
    // The run may have deleted the version that was laid, which was up to a second later than these.
    lastMtime: (path) => Math.max(before.get(path)?.mtimeMs ?? 0, Date.now()) + 1000,
    keepsFolder: (folder) => before.has(folder) && !paths.has(folder),
  };
  const kept = hasHeadMoved ? changes : (await applyChanges(store, changes, { ...rules, isPersistent: true })).kept;

  const left = new Set(kept.map(({ path }) => path));
  const folder = join(home, "saved", randomUUID());
  if (left.size) {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const aside = { ...store, project: { ...store.project, top: folder } };
    await applyChanges(
      aside,
      changes.filter(({ path, to }) => to && left.has(path)),
      rules,
    );
  }
  rmSync(journal.file, { force: true });
  return left.size ? { paths: [...left], folder, hasHeadMoved } : undefined;
}

const stillAside = ({ changes = [], file }: Journal, error: Error): Error =>
  new Error(
    `${named(changes.map(({ path }) => path)) || "Files"} could not be put back after a run: ${error.message} ` +
      `The next start of pi or goalpost here tries again. To give up on them, delete ${file}.`,
    { cause: error },
  );

/** Run with the files of the overlay in place, and put the present ones back however it ends. */
export async function withOverlay<Result>(
  snapshots: Snapshots,
  overlay: Overlay,
  run: () => Promise<Result>,
): Promise<{ result: Result; conflict: Conflict | undefined }> {
  const { store } = snapshots;
  const home = dirname(dirname(store.folder));
  const journal = await journalFor(snapshots, home, overlay);
  const rules = await rulesBetween(store, overlay.present, overlay.target, false);
  await verifyChanges(store, journal.changes);
  const { file, ...stored } = journal;
  writePrivately(file, JSON.stringify(stored), { flush: true });

  const attempt = async (): Promise<Result> => {
    const [stuck] = (await applyChanges(store, journal.changes, { ...rules, lastMtime: Date.now })).kept;
    if (stuck) throw cannotLay(stuck.path, stuck.why);
    const result = await run();
    if (!existsSync(file)) throw new Error("Another process put the files back during the run, so it shows nothing.");
    return result;
  };
  const [outcome] = await Promise.allSettled([attempt()]);
  const conflict = await putBack(store, home, journal).catch((error) => Promise.reject(stillAside(journal, error)));
  if (outcome.status === "fulfilled") return { result: outcome.value, conflict };
  throw conflict
    ? new Error(`${outcome.reason.message} ${describeConflict(conflict)}`, { cause: outcome.reason })
    : outcome.reason;
}

/** Release 1.1 kept two trees and the paths in the store, and only while the files were aside. */
async function fromOldRelease(snapshots: Snapshots, record: OverlayRecord, text = '{"paths":[]}'): Promise<Journal> {
  const { agent, start, paths, blends } = JSON.parse(text);
  const [from, to] = paths.length ? [await snapshots.list(agent), await snapshots.list(start)] : [];
  const changes = (paths as string[]).map((path) => {
    const entry = to?.get(path);
    return { path, from: from?.get(path), to: entry && { ...entry, id: blends?.[path] ?? entry.id } };
  });
  return { ...record, head: (await headOf(snapshots.store.project)).commit, changes, before: [] };
}

/** Put back the files of an overlay whose run was cut short. Returns what to tell the user. */
export async function recoverOverlay(home: string, top: string, record: OverlayRecord): Promise<string | undefined> {
  let journal = record as Journal;
  try {
    const snapshots = await openSnapshots({
      home: join(home, "snapshots"),
      id: record.store,
      cwd: top,
      ownFiles: () => [],
    });
    if (!snapshots || !existsSync(snapshots.folder)) {
      rmSync(record.file, { force: true });
      const paths = journal.changes?.map(({ path }) => path);
      return (
        paths && `A run was cut short, and its snapshots have been deleted since. ${named(paths)} cannot be put back.`
      );
    }
    // The store borrows from the repository, which may have moved.
    await ensureStore(snapshots.store);
    const oldJournal = join(snapshots.folder, "recovery-tests.json");
    if (!record.identity) journal = await fromOldRelease(snapshots, record, textOf(oldJournal));
    const files = new WorkTree(snapshots.store.project);
    for (const folder of new Set(journal.changes.map(({ path }) => parentOf(path)))) files.deleteDrafts(folder);
    const conflict = await putBack(snapshots.store, home, journal);
    rmSync(oldJournal, { force: true });
    const left = new Set(conflict?.paths);
    const back = journal.changes.map(({ path }) => path).filter((path) => !left.has(path));
    const told = [
      back.length && `These files are back: ${named(back)}.`,
      conflict && describeConflict(conflict),
    ].filter(Boolean);
    return told.length ? ["A run with other files in place was cut short.", ...told].join(" ") : undefined;
  } catch (error) {
    throw stillAside(journal, error as Error);
  }
}
