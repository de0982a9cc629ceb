// The records of the swaps that are in place. Every start of pi looks here, so this file imports very little.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { findRepoRoot } from "../git/git.ts";
import { isAlive, type Owner } from "../util/processes.ts";

export interface CheckoutLocation {
  /** Our folder in pi's agent folder. */
  dataDir: string;
  /** Any folder of the checkout. */
  cwd: string;
}

/** Two marks by which a checkout is recognized under another path. */
interface CheckoutIdentity {
  /** Outlasts a rename. The device is left out, since its number can change when the machine restarts. */
  inode: string;
  /** When HEAD was last switched. Outlasts a move to another disk, but a copy has it too. */
  switchedAt: number;
}

/** All fields but `file` are stored under these names. */
export interface SwapRecord {
  /** Where the record is. */
  file: string;
  owner: Owner;
  /** The root of the checkout. */
  top: string;
  /** Release 1.1 did not record it. */
  identity?: CheckoutIdentity;
  /** The name of the store that holds the files. */
  store: string;
  /** The files that were swapped. Release 1.1 did not record them here. */
  changes?: { path: string }[];
  /** The ignored build output that was set aside. */
  outputs?: string[];
  /** Where git's index lock was, if the swap takes it. */
  indexLock?: string | undefined;
}

export function identifyCheckout(repoRoot: string): CheckoutIdentity {
  const { ino, birthtimeNs } = statSync(repoRoot, { bigint: true });
  const head = join(repoRoot, ".git", "HEAD");
  // In a linked worktree, .git is a file.
  const switchedAt = statSync(existsSync(head) ? head : dirname(head)).mtimeMs;
  return { inode: `${ino}-${birthtimeNs}`, switchedAt };
}

/** Whether another checkout, such as a fresh clone, has taken the path of the record's. */
export function isCheckoutReplaced({ identity }: SwapRecord, repoRoot: string): boolean {
  const { inode, switchedAt } = identifyCheckout(repoRoot);
  return identity !== undefined && identity.inode !== inode && identity.switchedAt !== switchedAt;
}

export const swapRecordsDir = (dataDir: string): string => join(dataDir, "overlays");

function readRecord(file: string): SwapRecord | undefined {
  try {
    const record = JSON.parse(readFileSync(file, "utf8"));
    // Release 1.1 wrote `store: {id, top}`.
    if (record.store.id) return { ...record, file, store: record.store.id, top: record.store.top };
    return { ...record, file };
  } catch {
    // It has just been removed.
    return undefined;
  }
}

function readRecords(folder: string): SwapRecord[] {
  if (!existsSync(folder)) return [];
  // A name that starts with a dot is a record that is still being written.
  const names = readdirSync(folder).filter((name) => !name.startsWith("."));
  return names.sort().flatMap((name) => readRecord(join(folder, name)) ?? []);
}

/** The swaps of every checkout, oldest first. Release 1.1 kept them in gates-running. */
export const listAllSwaps = (dataDir: string): SwapRecord[] =>
  [join(dataDir, "gates-running"), swapRecordsDir(dataDir)].flatMap(readRecords);

/** The swaps of one checkout, oldest first, even if it has been moved or renamed since. */
export function listSwaps({ dataDir, cwd }: CheckoutLocation): SwapRecord[] {
  const records = listAllSwaps(dataDir);
  if (records.length === 0) return [];
  const repoRoot = findRepoRoot(cwd);
  if (!repoRoot) return [];
  const { inode, switchedAt } = identifyCheckout(repoRoot);
  return records.filter(({ top, identity }) => {
    if (top === repoRoot || identity?.inode === inode) return true;
    if (identity?.switchedAt !== switchedAt) return false;
    // This is a copy if the original is still there. After a move, the old path is gone or is a link to this one.
    const checkoutAtOldPath = findRepoRoot(top);
    return checkoutAtOldPath === undefined || checkoutAtOldPath === repoRoot;
  });
}

/** Whether a process died with other files swapped into this checkout. `withCheckout` restores the right ones. */
export const hasInterruptedSwap = (location: CheckoutLocation): boolean =>
  listSwaps(location).some(({ owner }) => !isAlive(owner));
