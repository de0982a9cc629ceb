// Running a set-up in a linked worktree so that it cannot take over the checkout's hooks or git config.
import { createHash } from "node:crypto";
import { rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import {
  findLinkedWorktree,
  type LinkedWorktree,
  moveChangesToWorktree,
  readSharedSetup,
  type SharedSetup,
  stopUsingOwnHooks,
} from "../git/shared-setup.ts";
import { ProcessLock } from "../snapshots/lock.ts";
import { readTextIfExists, statIfExists } from "../util/files.ts";
import { writePrivately } from "../util/write.ts";

const POLL_MS = 200;
/** A set-up outlives a killed pi, but is not expected to run for longer than a command may. */
const LONGEST_SETUP_MS = 30 * 60_000;

/** Written before a set-up and deleted after it, so one that is found was left by a killed process. */
interface RunningSetup {
  worktree: LinkedWorktree;
  before: SharedSetup;
  startedAt: number;
}

export interface SetupGuardOptions {
  dataDir: string;
  /** A folder in the worktree. In a main checkout or a clone, nothing is guarded. */
  cwd: string;
  signal?: AbortSignal | undefined;
  /** Called with the config keys and hook files that now apply to the worktree alone, if there are any. */
  onMoved?(names: string[]): void;
}

function locateSetupRecord(dataDir: string, commonDir: string): string {
  return join(dataDir, "setups", `${createHash("sha256").update(commonDir).digest("hex").slice(0, 16)}.json`);
}

/** The user may have made changes of their own since the kill, and those stay. */
async function undoKilledSetup(recordFile: string): Promise<void> {
  const text = readTextIfExists(recordFile);
  if (!text) return;
  const { worktree, before, startedAt }: RunningSetup = JSON.parse(text);
  await moveChangesToWorktree(worktree, before, (file, value) => {
    const changedAt = (statIfExists(file) ?? statIfExists(dirname(file)))?.mtimeMs ?? startedAt;
    return changedAt < startedAt + LONGEST_SETUP_MS || value.includes(worktree.repoRoot);
  });
  rmSync(recordFile);
}

/**
 * Run `setUp`, and then move whatever it wrote to the repository's shared config and hooks to this worktree, where it
 * goes on working. The set-ups of one repository take turns, so that none mistakes another's changes for the user's.
 */
export async function guardSetup<Result>(
  { dataDir, cwd, signal, onMoved }: SetupGuardOptions,
  setUp: () => Promise<Result>,
): Promise<Result> {
  const worktree = await findLinkedWorktree(cwd);
  if (!worktree) return setUp();
  const recordFile = locateSetupRecord(dataDir, worktree.commonDir);
  const lock = new ProcessLock(`${recordFile}.lock`);
  while (lock.take()) await sleep(POLL_MS, undefined, { signal });
  try {
    await undoKilledSetup(recordFile);
    await stopUsingOwnHooks(worktree);
    const before = await readSharedSetup(worktree);
    const running: RunningSetup = { worktree, before, startedAt: Date.now() };
    writePrivately(recordFile, JSON.stringify(running));
    try {
      return await setUp();
    } finally {
      const moved = await moveChangesToWorktree(worktree, before);
      rmSync(recordFile, { force: true });
      if (moved.length) onMoved?.(moved);
    }
  } finally {
    lock.release();
  }
}

/** Put back the hooks and config that a killed set-up left changed. A set-up that still runs does that itself. */
export async function recoverFromKilledSetup(dataDir: string, commonDir: string): Promise<void> {
  const recordFile = locateSetupRecord(dataDir, commonDir);
  const lock = new ProcessLock(`${recordFile}.lock`);
  if (!statIfExists(recordFile) || lock.take()) return;
  try {
    await undoKilledSetup(recordFile);
  } finally {
    lock.release();
  }
}
