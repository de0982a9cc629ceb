// Restoring the user's files after a swap: when its run ends, or at the next start if the process was killed.

import { randomUUID } from "node:crypto";
import { constants, existsSync, mkdirSync, rmSync, type Stats } from "node:fs";
import { join } from "node:path";
import { ignoreErrors, readTextIfExists } from "../util/files.ts";
import { paced } from "../util/pace.ts";
import { parentFolder } from "../util/paths.ts";
import { listPaths, oneLine } from "../util/text.ts";
import { findIndexLock, unlockIndex } from "./index-lock.ts";
import { openSnapshots } from "./open.ts";
import { readCheckoutHead } from "./project.ts";
import { type Difference, listTree } from "./read.ts";
import { applyChanges, type WriteRules } from "./restore.ts";
import { putOutputsBack } from "./set-aside.ts";
import type { Restored, Snapshots, TreeEntry } from "./snapshots.ts";
import { ensureStore, type Store } from "./store.ts";
import { isCheckoutReplaced, type SwapRecord } from "./swap-records.ts";
import { WorkTree } from "./work-tree.ts";

/** Files that were not restored. */
export interface Conflict {
  paths: string[];
  /** For the user: why, and where the versions from before the run are. */
  text: string;
  /** Some of them now belong to another commit. */
  hasHeadMoved: boolean;
}

type OriginalStats = Pick<Stats, "mode" | "uid" | "gid" | "mtimeMs" | "ino" | "birthtimeMs">;

/** A record with all that a restore needs. */
export interface FullSwapRecord extends SwapRecord {
  head: string | undefined;
  /** From the user's files to those that were swapped in. */
  changes: Difference[];
  /** The files of `changes` and the folders above them, as far as they existed before the swap. */
  before: [path: string, OriginalStats][];
}

/** Where release 1.1 kept the details of a swap, in the store. */
const OLD_DETAILS_FILE = "recovery-tests.json";

const DISK_FULL = /^(ENOSPC|EDQUOT|EFBIG)\b/;

const reverseChanges = ({ changes }: FullSwapRecord): Difference[] =>
  changes.map(({ path, from, to }) => ({ path, from: to, to: from }));

function makeRestoreRules(record: FullSwapRecord): WriteRules {
  const originals = new Map(record.before);
  const swapped = new Set(record.changes.map(({ path }) => path));
  return {
    choosePermissions(path) {
      const original = originals.get(path);
      return original ? original.mode & 0o7777 : undefined;
    },
    // The run may have deleted the version that was swapped in, whose mtime was up to a second later than these.
    guessLastMtime: (path) => Math.max(originals.get(path)?.mtimeMs ?? 0, Date.now()) + 1000,
    keepsFolder: (folder) => originals.has(folder) && !swapped.has(folder),
  };
}

/** A file or folder that was made anew, by the run or by the restore, gets the owner and permissions that it had. */
async function restoreAccess(store: Store, originals: FullSwapRecord["before"]): Promise<void> {
  const files = new WorkTree(store.project);
  function restoreOne(path: string, original: OriginalStats): void {
    const now = files.stat(path);
    if (!now) return;
    const isSameKind = (now.mode & constants.S_IFMT) === (original.mode & constants.S_IFMT);
    const isMadeAnew = now.ino !== original.ino || now.birthtimeMs !== original.birthtimeMs;
    if (!isSameKind || !isMadeAnew) return;
    files.setAccess(path, { mode: now.isSymbolicLink() ? undefined : original.mode & 0o7777, owner: original });
  }
  // The run may have made it as another user, or closed the folder that it is in.
  await paced(originals, ([path, original]) => ignoreErrors(["EPERM", "EACCES"], () => restoreOne(path, original)));
}

/** Write what each change leads to into a new folder, and return that folder. */
export async function saveVersions(
  store: Store,
  dataDir: string,
  versions: Difference[],
  rules: WriteRules,
): Promise<string> {
  const folder = join(dataDir, "saved", randomUUID());
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const project = { ...store.project, repoRoot: folder };
  await applyChanges({ ...store, project, makeOwnFileTest: () => () => false }, versions, rules);
  return folder;
}

/** Write the user's versions that could not be restored to a folder of their own. Returns sentences that say so. */
async function saveElsewhere(store: Store, dataDir: string, changes: Difference[], rules: WriteRules): Promise<string> {
  const sentences: string[] = [];
  const absent = changes.filter(({ to }) => !to);
  if (absent.length > 0) sentences.push(`Before the run there was no ${listPaths(absent)}.`);
  const versions = changes.filter(({ to }) => to);
  if (versions.length > 0) {
    const folder = await saveVersions(store, dataDir, versions, rules);
    sentences.push(`The version from before the run is in ${folder}.`);
  }
  return sentences.join(" ");
}

function explainKept(kept: Restored["kept"], committed: string[]): string {
  const sentences: string[] = [];
  if (committed.length > 0) {
    sentences.push(
      `HEAD moved while older files were in place for a run, to a commit that changes ${listPaths(committed)}. That is kept, but check that the commit has not undone your work.`,
    );
  }
  const edited = kept.filter(({ hasFailed }) => !hasFailed);
  if (edited.length > 0) {
    sentences.push(`${listPaths(edited)} changed while other versions were in place for a run. That change is kept.`);
  }
  const failed = kept.filter(({ hasFailed }) => hasFailed);
  if (failed[0]) sentences.push(`${listPaths(failed)} could not be put back after a run (${oneLine(failed[0].why)}).`);
  return sentences.join(" ");
}

/** End a swap without touching the folder, which is no longer the checkout that the swap was made in. */
async function abandonSwap(store: Store, dataDir: string, record: FullSwapRecord): Promise<Conflict | undefined> {
  const changes = reverseChanges(record);
  const whereSaved = await saveElsewhere(store, dataDir, changes, makeRestoreRules(record));
  rmSync(record.file, { force: true });
  if (changes.length === 0) return undefined;
  const why = `Another folder took this one's place while other versions of ${listPaths(changes)} were in place for a run, so they were not put back.`;
  return { paths: changes.map(({ path }) => path), text: `${why} ${whereSaved}`, hasHeadMoved: true };
}

/** The swapped files of which HEAD has got a version since the swap began, other than the user's. */
async function listCommittedMeanwhile(store: Store, record: FullSwapRecord): Promise<Set<string>> {
  const { commit } = await readCheckoutHead(store.project);
  if (commit === record.head) return new Set();
  // Before the first commit there are no files, and the old commit may have been pruned.
  const listFiles = (id = ""): Promise<Map<string, TreeEntry>> => listTree(store, id).catch(() => new Map());
  const before = await listFiles(record.head);
  const now = await listFiles(commit);
  const committed = record.changes.filter(({ path, from }) => {
    const id = now.get(path)?.id;
    return id !== before.get(path)?.id && id !== from?.id;
  });
  return new Set(committed.map(({ path }) => path));
}

/** The record goes last, so that a kill before then leaves nothing that the next start would not clean up. */
async function closeRecord({ project, warn }: Store, record: SwapRecord): Promise<void> {
  const warning = await putOutputsBack(project, record);
  if (warning) warn?.(warning);
  if (record.indexLock) {
    const hasCheckoutMoved = record.top !== project.repoRoot;
    unlockIndex(hasCheckoutMoved ? await findIndexLock(project.repoRoot) : record.indexLock, record.file);
  }
  rmSync(record.file, { force: true });
}

/** End a swap. Its record is deleted only once each of the user's files is back, or is saved elsewhere. */
export async function restoreSwappedFiles(
  store: Store,
  dataDir: string,
  record: FullSwapRecord,
): Promise<Conflict | undefined> {
  const committed = await listCommittedMeanwhile(store, record);
  const changes = reverseChanges(record);
  const uncommitted = changes.filter(({ path }) => !committed.has(path));
  const rules = makeRestoreRules(record);
  const { kept } = await applyChanges(store, uncommitted, { ...rules, continuesAfterError: true });
  // The record stays, so the rest goes back once there is room.
  const lacksRoom = kept.find(({ why, hasFailed }) => hasFailed && DISK_FULL.test(why));
  if (lacksRoom) throw new Error(`The disk is full (${oneLine(lacksRoom.why)}), so free some space.`);

  const keptPaths = new Set([...committed, ...kept.map(({ path }) => path)]);
  const restored = record.before.filter(([path]) => !keptPaths.has(path));
  await restoreAccess(store, restored);
  const notRestored = changes.filter(({ path }) => keptPaths.has(path));
  const whereSaved = await saveElsewhere(store, dataDir, notRestored, rules);
  await closeRecord(store, record);
  if (keptPaths.size === 0) return undefined;
  const text = `${explainKept(kept, [...committed])} ${whereSaved}`;
  return { paths: [...keptPaths], text, hasHeadMoved: committed.size > 0 };
}

export function explainFailedRestore({ changes = [], file, indexLock }: SwapRecord, error: Error): Error {
  const leftovers = indexLock && existsSync(indexLock) ? `${file} and ${indexLock}` : file;
  return new Error(
    `${listPaths(changes) || "Files"} could not be put back after a run: ${error.message} ` +
      `The next start of pi here tries again, and so does \`goalpost list\`. To give up on them, delete ${leftovers}.`,
    { cause: error },
  );
}

/** Release 1.1 kept two trees and the paths in the store, and only while the files were swapped. */
async function completeOldRecord(snapshots: Snapshots, record: SwapRecord): Promise<FullSwapRecord> {
  const changes: Difference[] = [];
  const text = readTextIfExists(join(snapshots.folder, OLD_DETAILS_FILE));
  if (text !== undefined) {
    const details: { agent: string; start: string; paths: string[]; blends?: Record<string, string> } =
      JSON.parse(text);
    const present = await snapshots.list(details.agent);
    const target = await snapshots.list(details.start);
    for (const path of details.paths) {
      const entry = target.get(path);
      const to = entry ? { mode: entry.mode, id: details.blends?.[path] ?? entry.id } : undefined;
      changes.push({ path, from: present.get(path), to });
    }
  }
  const { commit } = await readCheckoutHead(snapshots.store.project);
  return { ...record, head: commit, changes, before: [] };
}

function describeRecovery({ changes }: FullSwapRecord, conflict: Conflict | undefined): string | undefined {
  if (changes.length === 0) return undefined;
  const sentences = ["A run with other files in place was cut short."];
  const notRestored = new Set(conflict?.paths);
  const restored = changes.filter(({ path }) => !notRestored.has(path));
  if (restored.length > 0) sentences.push(`These files are back: ${listPaths(restored)}.`);
  if (conflict) sentences.push(conflict.text);
  return sentences.join(" ");
}

async function recoverFromStore(snapshots: Snapshots, dataDir: string, found: SwapRecord): Promise<string | undefined> {
  const { store, repoRoot } = snapshots;
  // The store borrows from the repository, which may have moved.
  await ensureStore(store);
  const record = found.identity ? (found as FullSwapRecord) : await completeOldRecord(snapshots, found);
  const files = new WorkTree(store.project);
  const touched = [...record.changes.map(({ path }) => path), ...(record.outputs ?? [])];
  for (const folder of new Set(touched.map(parentFolder))) files.deleteDrafts(folder);
  const conflict = isCheckoutReplaced(record, repoRoot)
    ? await abandonSwap(store, dataDir, record)
    : await restoreSwappedFiles(store, dataDir, record);
  rmSync(join(store.folder, OLD_DETAILS_FILE), { force: true });
  return describeRecovery(record, conflict);
}

/** Restore the files of a swap whose run was cut short. Returns what to tell the user, if anything. */
export async function recoverSwap(dataDir: string, repoRoot: string, record: SwapRecord): Promise<string | undefined> {
  const messages: (string | undefined)[] = [];
  const warn = (text: string): void => void messages.push(text);
  try {
    const storesDir = join(dataDir, "snapshots");
    const snapshots = await openSnapshots({ storesDir, id: record.store, cwd: repoRoot, ownFiles: () => [], warn });
    if (snapshots && existsSync(snapshots.folder)) {
      messages.unshift(await recoverFromStore(snapshots, dataDir, record));
    } else {
      if (snapshots) await closeRecord(snapshots.store, record);
      else rmSync(record.file, { force: true });
      const paths = listPaths(record.changes ?? []);
      if (paths)
        messages.unshift(
          `A run was cut short, and its snapshots have been deleted since. ${paths} cannot be put back.`,
        );
    }
    return messages.filter(Boolean).join(" ") || undefined;
  } catch (error) {
    throw explainFailedRestore(record, error as Error);
  }
}
