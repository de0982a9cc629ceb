// Putting other files in the checkout for the length of one run. A record is written before the first file is touched,
// so that the right files come back even if this process is killed. The caller holds the checkout (lock.ts).
import { randomUUID } from "node:crypto";
import { constants, existsSync, mkdirSync, rmSync, type Stats } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isSpelledSo, readTextIfExists, unless } from "../util/files.ts";
import { paced } from "../util/pace.ts";
import { foldersAbove, parentFolder } from "../util/paths.ts";
import { thisProcess } from "../util/processes.ts";
import { listPaths, oneLine } from "../util/text.ts";
import { WorkTree, writePrivately } from "../util/write.ts";
import { flushObject } from "./objects.ts";
import { openSnapshots } from "./open.ts";
import { headOf } from "./project.ts";
import type { Difference } from "./read.ts";
import { applyChanges, entryOnDisk, rulesBetween, verifyChanges, type WriteRules } from "./restore.ts";
import type { Restored, Snapshots, TreeEntry } from "./snapshots.ts";
import { ensureStore, type Store } from "./store.ts";
import { identityOf, isReplaced, listSwaps, recordsFolder, type SwapRecord } from "./swap-records.ts";

export interface Swap {
  /** A capture of the files. Inside another overlay, the capture that it was given will do. */
  present: string;
  /** A snapshot's tree, or a commit or its tree. */
  target: string;
  /** These become what they are in `target`. One that it lacks is taken away. */
  paths: string[];
  /** For those of `paths` that get other contents than the target's, their ids in the store. */
  contents?: Record<string, string> | undefined;
}

/** Files that were not put back. */
export interface Conflict {
  paths: string[];
  /** For the user: why, and where the versions from before the run are. */
  text: string;
  /** Nothing was put back, because the files may now belong to another commit. */
  hasHeadMoved: boolean;
}

type Before = Pick<Stats, "mode" | "uid" | "gid" | "mtimeMs" | "ino" | "birthtimeMs">;

/** All that putting back needs. */
interface FullRecord extends SwapRecord {
  head: string | undefined;
  changes: Difference[];
  /** The files of `changes` and the folders above them, as far as they existed. */
  before: [path: string, Before][];
}

export const isSameEntry = (a: TreeEntry | undefined, b: TreeEntry | undefined): boolean =>
  a?.id === b?.id && a?.mode === b?.mode;

const cannotLay = (path: string, why: string): Error =>
  new Error(`${oneLine(path)} cannot be set aside for the run: ${why}.`);

async function recordFor(snapshots: Snapshots, dataDir: string, overlay: Swap): Promise<FullRecord> {
  const { store, repoRoot } = snapshots;
  const recorded: Map<string, TreeEntry | undefined> = await snapshots.list(overlay.present);
  const target = await snapshots.list(overlay.target);
  const inPlace = listSwaps({ dataDir, cwd: repoRoot });
  const outer = inPlace.filter(({ owner }) => owner.pid === process.pid) as FullRecord[];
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
    const isOldName = !known.length && leaving.has(path.toLowerCase()) && !isSpelledSo(repoRoot, path);
    const stats = isOldName ? undefined : files.stat(path);
    const from = stats && entryOnDisk(store, path, stats);
    if (isSameEntry(from, to)) return;
    if (from && !known.some((entry) => entry.id === from.id))
      throw cannotLay(path, known.length ? "it has changed since the files were recorded" : "no snapshot holds it");
    changes.push({ path, from, to });
  });
  const before: FullRecord["before"] = [];
  await paced(new Set(changes.flatMap(({ path }) => [path, ...foldersAbove(path)])), (path) => {
    const stats = files.stat(path);
    if (!stats) return;
    const { mode, uid, gid, mtimeMs, ino, birthtimeMs } = stats;
    before.push([path, { mode, uid, gid, mtimeMs, ino, birthtimeMs }]);
  });
  return {
    // The name sorts an inner overlay after the one around it.
    file: join(recordsFolder(dataDir), `${String(inPlace.length).padStart(3, "0")}-${randomUUID()}`),
    owner: thisProcess(),
    top: repoRoot,
    identity: identityOf(repoRoot),
    store: basename(store.folder),
    head: (await headOf(store.project)).commit,
    changes,
    before,
  };
}

/** Whoever made a file or folder anew, be it the run or `putBack`, it gets the owner and permissions that it had. */
async function renewAccess(store: Store, before: FullRecord["before"]): Promise<void> {
  const files = new WorkTree(store.project);
  const renew = (path: string, { mode, ino, birthtimeMs, ...owner }: Before): void => {
    const now = files.stat(path);
    const isSameKind = now && ((now.mode ^ mode) & constants.S_IFMT) === 0;
    if (!isSameKind || (now.ino === ino && now.birthtimeMs === birthtimeMs)) return;
    files.grant(path, { mode: now.isSymbolicLink() ? undefined : mode & 0o7777, owner });
  };
  // The run may have made it as another user, or closed the folder that it is in.
  await paced(before, ([path, old]) => unless(["EPERM", "EACCES"], () => renew(path, old)));
}

/** Write out the versions that could not go back, and say where they are. */
async function save(store: Store, dataDir: string, changes: Difference[], rules: WriteRules): Promise<string> {
  const [versions, absent] = [changes.filter(({ to }) => to), changes.filter(({ to }) => !to)];
  const said = absent.length ? [`Before the run there was no ${listPaths(absent)}.`] : [];
  if (!versions.length) return said.join(" ");
  const repoRoot = join(dataDir, "saved", randomUUID());
  mkdirSync(repoRoot, { recursive: true, mode: 0o700 });
  await applyChanges(
    { ...store, project: { ...store.project, repoRoot }, ownFileTest: () => () => false },
    versions,
    rules,
  );
  return [...said, `The version from before the run is in ${repoRoot}.`].join(" ");
}

function whyKept(kept: Restored["kept"]): string {
  const [failed, changed] = [kept.filter(({ hasFailed }) => hasFailed), kept.filter(({ hasFailed }) => !hasFailed)];
  return [
    changed.length &&
      `${listPaths(changed)} changed while other versions were in place for a run. That change is kept.`,
    failed.length && `${listPaths(failed)} could not be put back after a run (${oneLine(failed[0]?.why ?? "")}).`,
  ]
    .filter(Boolean)
    .join(" ");
}

async function putBack(
  store: Store,
  dataDir: string,
  record: FullRecord,
  isOther = false,
): Promise<Conflict | undefined> {
  const before = new Map(record.before);
  const changes = record.changes.map(({ path, from, to }) => ({ path, from: to, to: from }));
  const paths = new Set(changes.map(({ path }) => path));
  const rules: WriteRules = {
    permissions: (path) => before.get(path) && (before.get(path) as Before).mode & 0o7777,
    // The run may have deleted the version that was laid, which was up to a second later than these.
    lastMtime: (path) => Math.max(before.get(path)?.mtimeMs ?? 0, Date.now()) + 1000,
    keepsFolder: (folder) => before.has(folder) && !paths.has(folder),
  };
  const hasHeadMoved = isOther || (await headOf(store.project)).commit !== record.head;
  const kept = hasHeadMoved ? [] : (await applyChanges(store, changes, { ...rules, isPersistent: true })).kept;
  const left = hasHeadMoved ? paths : new Set(kept.map(({ path }) => path));
  const areBack = hasHeadMoved ? [] : record.before.filter(([path]) => !left.has(path));
  await renewAccess(store, areBack);
  const stayed = changes.filter(({ path }) => left.has(path));
  const where = await save(store, dataDir, stayed, rules);
  rmSync(record.file, { force: true });
  if (!left.size) return undefined;
  const moved = isOther ? "Another folder took this one's place" : "HEAD moved";
  const why = hasHeadMoved
    ? `${moved} while other versions of ${listPaths(stayed)} were in place for a run, so they were not put back.`
    : whyKept(kept);
  return { paths: [...left], text: `${why} ${where}`, hasHeadMoved };
}

const stillAside = ({ changes = [], file }: FullRecord, error: Error): Error =>
  new Error(
    `${listPaths(changes) || "Files"} could not be put back after a run: ${error.message} ` +
      `The next start of pi or goalpost here tries again. To give up on them, delete ${file}.`,
    { cause: error },
  );

/** Run with the files of the overlay in place, and put the present ones back however it ends. */
export async function withTree<Result>(
  snapshots: Snapshots,
  overlay: Swap,
  run: () => Promise<Result>,
): Promise<{ result: Result; conflict: Conflict | undefined }> {
  const { store } = snapshots;
  const dataDir = dirname(dirname(store.folder));
  const record = await recordFor(snapshots, dataDir, overlay);
  const rules = await rulesBetween(store, overlay.present, overlay.target, false);
  await verifyChanges(store, record.changes);
  await paced(record.changes, ({ from }) => from && flushObject(store, from.id));
  const { file, ...stored } = record;
  writePrivately(file, JSON.stringify(stored), { flush: true });

  const attempt = async (): Promise<Result> => {
    const [stuck] = (await applyChanges(store, record.changes, { ...rules, lastMtime: Date.now })).kept;
    if (stuck) throw cannotLay(stuck.path, stuck.why);
    const result = await run();
    if (!existsSync(file)) throw new Error("Another process put the files back during the run, so it shows nothing.");
    return result;
  };
  const [outcome] = await Promise.allSettled([attempt()]);
  const conflict = await putBack(store, dataDir, record).catch((error) => Promise.reject(stillAside(record, error)));
  // The run may have been cancelled, and then nobody reads its error.
  if (conflict) store.warn?.(conflict.text);
  if (outcome.status === "fulfilled") return { result: outcome.value, conflict };
  throw conflict ? new Error(`${outcome.reason.message} ${conflict.text}`, { cause: outcome.reason }) : outcome.reason;
}

/** Release 1.1 kept two trees and the paths in the store, and only while the files were aside. */
async function fromOldRelease(snapshots: Snapshots, record: SwapRecord, text = '{"paths":[]}'): Promise<FullRecord> {
  const { agent, start, paths, blends } = JSON.parse(text);
  const [from, to] = paths.length ? [await snapshots.list(agent), await snapshots.list(start)] : [];
  const changes = (paths as string[]).map((path) => {
    const entry = to?.get(path);
    return { path, from: from?.get(path), to: entry && { ...entry, id: blends?.[path] ?? entry.id } };
  });
  return { ...record, head: (await headOf(snapshots.store.project)).commit, changes, before: [] };
}

/** Put back the files of an overlay whose run was cut short. Returns what to tell the user. */
export async function recoverSwap(dataDir: string, repoRoot: string, found: SwapRecord): Promise<string | undefined> {
  let record = found as FullRecord;
  try {
    const snapshots = await openSnapshots({
      home: join(dataDir, "snapshots"),
      id: record.store,
      cwd: repoRoot,
      ownFiles: () => [],
    });
    if (!snapshots || !existsSync(snapshots.folder)) {
      rmSync(record.file, { force: true });
      const paths = found.changes && listPaths(found.changes);
      return paths && `A run was cut short, and its snapshots have been deleted since. ${paths} cannot be put back.`;
    }
    // The store borrows from the repository, which may have moved.
    await ensureStore(snapshots.store);
    const oldFile = join(snapshots.folder, "recovery-tests.json");
    if (!record.identity) record = await fromOldRelease(snapshots, found, readTextIfExists(oldFile));
    const files = new WorkTree(snapshots.store.project);
    for (const folder of new Set(record.changes.map(({ path }) => parentFolder(path)))) files.deleteDrafts(folder);
    const conflict = await putBack(snapshots.store, dataDir, record, isReplaced(record, repoRoot));
    rmSync(oldFile, { force: true });
    const left = new Set(conflict?.paths);
    const back = record.changes.filter(({ path }) => !left.has(path));
    const told = [back.length && `These files are back: ${listPaths(back)}.`, conflict?.text].filter(Boolean);
    return told.length ? ["A run with other files in place was cut short.", ...told].join(" ") : undefined;
  } catch (error) {
    throw stillAside(record, error as Error);
  }
}
