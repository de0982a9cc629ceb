// The records of overlays that are in place. Every start of pi looks here, so this file imports next to nothing.

import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { findRepoRoot } from "../git/git.ts";
import { isAlive, type Owner } from "../util/processes.ts";

export interface Place {
  /** Our folder in pi's agent folder. */
  dataDir: string;
  cwd: string;
}

/** Finds a checkout under another path. */
interface Identity {
  /** Outlasts a rename. The device is left out, since its number can change when the machine restarts. */
  inode: string;
  /** When HEAD was last switched. Outlasts a move to another disk, but a copy has it too. */
  switchedAt: number;
}

export interface SwapRecord {
  file: string;
  owner: Owner;
  top: string;
  /** Release 1.1 did not record it. */
  identity?: Identity;
  /** The name of the store that holds the files. */
  store: string;
  /** The files that it has replaced. Release 1.1 did not record them here. */
  changes?: { path: string }[];
}

export function identityOf(repoRoot: string): Identity {
  const { ino, birthtimeNs } = statSync(repoRoot, { bigint: true });
  const head = join(repoRoot, ".git", "HEAD");
  return { inode: `${ino}-${birthtimeNs}`, switchedAt: statSync(existsSync(head) ? head : dirname(head)).mtimeMs };
}

/** Whether another checkout, such as a fresh clone, has taken the path of the record's. */
export function isReplaced({ identity }: SwapRecord, repoRoot: string): boolean {
  const { inode, switchedAt } = identityOf(repoRoot);
  return identity !== undefined && identity.inode !== inode && identity.switchedAt !== switchedAt;
}

export const recordsFolder = (dataDir: string): string => join(dataDir, "overlays");

function recordsIn(folder: string): SwapRecord[] {
  return (existsSync(folder) ? readdirSync(folder).sort() : []).flatMap((name) => {
    const file = join(folder, name);
    try {
      const record = JSON.parse(readFileSync(file, "utf8"));
      const { id, top } = record.store;
      return name.startsWith(".") ? [] : [{ ...record, file, ...(id && { store: id, top }) }];
    } catch {
      // It has just been removed.
      return [];
    }
  });
}

/** Those of every checkout, oldest first. The first folder is where release 1.1 kept them. */
export const listSwapRecords = (dataDir: string): SwapRecord[] =>
  [join(dataDir, "gates-running"), recordsFolder(dataDir)].flatMap(recordsIn);

export function listSwaps({ dataDir, cwd }: Place): SwapRecord[] {
  const records = listSwapRecords(dataDir);
  const repoRoot = records.length ? findRepoRoot(cwd) : undefined;
  if (!repoRoot) return [];
  const { inode, switchedAt } = identityOf(repoRoot);
  // A checkout that has moved may have left a link at its old path.
  const hasMovedHere = (record: SwapRecord): boolean =>
    record.identity?.switchedAt === switchedAt && (findRepoRoot(record.top) ?? repoRoot) === repoRoot;
  return records.filter(
    (record) => record.top === repoRoot || record.identity?.inode === inode || hasMovedHere(record),
  );
}

/** Whether a process died with other files in this checkout. `withCheckout` brings the right ones back. */
export const hasInterruptedSwap = (place: Place): boolean => listSwaps(place).some(({ owner }) => !isAlive(owner));
