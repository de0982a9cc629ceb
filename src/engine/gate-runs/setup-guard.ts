// Running commands in a linked worktree so that they cannot take over the checkout's hooks or git config.
import { existsSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import {
  findLinkedWorktree,
  type LinkedWorktree,
  moveChangesToWorktree,
  readSharedSetup,
  stopUsingOwnHooks,
  undoReferencesToWorktree,
} from "../../git/shared-setup.ts";
import { ProcessLock } from "../../snapshots/lock.ts";
import { statIfExists } from "../../util/files.ts";
import { thisProcess } from "../../util/processes.ts";
import { listPaths, shellQuote } from "../../util/text.ts";
import { writePrivately } from "../../util/write.ts";
import { type GuardRecord, listKilledGuards, locateGuardRecord, readGuardRecord } from "../guard-records.ts";

const POLL_MS = 200;
/** A command outlives a killed pi, but is not expected to run for longer than this. */
const LONGEST_COMMAND_MS = 30 * 60_000;

export interface SetupGuardOptions {
  dataDir: string;
  /** A folder in the worktree. In a main checkout or a clone, nothing is guarded. */
  cwd: string;
  signal?: AbortSignal | undefined;
  /** Called with the config keys and hook files that were put back in the checkout, if there are any. */
  onMoved?(names: string[]): void;
}

/** It returns the config keys and hook files that were put back. The user's own later changes stay. */
async function undoKilledCommand(recordFile: string): Promise<string[]> {
  const record = readGuardRecord(recordFile);
  if (!record || !existsSync(record.worktree.commonDir)) {
    rmSync(recordFile, { force: true });
    return [];
  }
  const { worktree, before, startedAt, isSetup } = record;
  const endsBy = startedAt + LONGEST_COMMAND_MS;
  const isFromSetup = (file: string): boolean =>
    ((statIfExists(file) ?? statIfExists(dirname(file)))?.mtimeMs ?? startedAt) < endsBy;
  const moved = isSetup ? await moveChangesToWorktree(worktree, before, isFromSetup) : [];
  const undone = await undoReferencesToWorktree(worktree, before);
  // The command may still be running, so the record stays for what it has yet to write.
  if (Date.now() < endsBy) writePrivately(recordFile, JSON.stringify({ ...record, isSetup: false }));
  else rmSync(recordFile);
  return [...moved, ...undone];
}

async function writeGuardRecord(recordFile: string, worktree: LinkedWorktree, isSetup: boolean): Promise<GuardRecord> {
  const before = await readSharedSetup(worktree);
  const record: GuardRecord = { worktree, before, startedAt: Date.now(), owner: thisProcess(), isSetup };
  writePrivately(recordFile, JSON.stringify(record));
  return record;
}

/** If pi is killed, the command's own shell starts the recovery when the command ends. Any goalpost command does that. */
function addRecovery(dataDir: string, command: string): string {
  const goalpost = fileURLToPath(new URL("../../cli/goalpost.js", import.meta.url));
  const recover = `PI_CODING_AGENT_DIR=${shellQuote(dirname(dataDir))} node ${shellQuote(goalpost)} list`;
  const onExit = `{ kill -0 ${process.pid} || (cd / && ${recover}); } >/dev/null 2>&1 || :`;
  return `trap ${shellQuote(onExit)} EXIT\n(\n${command}\n)`;
}

/**
 * Run the set-up's command, and then move whatever it wrote to the repository's shared config and hooks to this worktree,
 * where it goes on working. The set-ups of one repository take turns, so that none mistakes another's changes for the user's.
 */
export async function guardSetup<Result>(
  { dataDir, cwd, signal, onMoved }: SetupGuardOptions,
  command: string,
  shell: (command: string) => Promise<Result>,
): Promise<Result> {
  const worktree = await findLinkedWorktree(cwd);
  if (!worktree) return shell(command);
  const recordFile = locateGuardRecord(dataDir, worktree.commonDir);
  const lock = new ProcessLock(`${recordFile}.lock`);
  while (lock.take()) await sleep(POLL_MS, undefined, { signal });
  try {
    await undoKilledCommand(recordFile);
    await stopUsingOwnHooks(worktree);
    const { before } = await writeGuardRecord(recordFile, worktree, true);
    try {
      return await shell(addRecovery(dataDir, command));
    } finally {
      const moved = await moveChangesToWorktree(worktree, before);
      rmSync(recordFile, { force: true });
      if (moved.length) onMoved?.(moved);
    }
  } finally {
    lock.release();
  }
}

/** Guard any other command. Call the returned function after it, to undo what it pointed at the worktree. */
export async function startGuard({ dataDir, cwd, onMoved }: SetupGuardOptions): Promise<() => Promise<void>> {
  const worktree = await findLinkedWorktree(cwd);
  if (!worktree) return async () => {};
  const recordFile = locateGuardRecord(dataDir, worktree.gitDir);
  await undoKilledCommand(recordFile);
  const { before } = await writeGuardRecord(recordFile, worktree, false);
  return async () => {
    const undone = await undoReferencesToWorktree(worktree, before);
    rmSync(recordFile, { force: true });
    if (undone.length) onMoved?.(undone);
  };
}

/** Put back the hooks and config that the commands of killed processes have changed, in any repository. */
export async function recoverFromKilledCommands(dataDir: string, tell: (text: string) => void): Promise<void> {
  for (const recordFile of listKilledGuards(dataDir)) {
    const lock = new ProcessLock(`${recordFile}.lock`);
    // Whoever has the lock does this too.
    if (lock.take()) continue;
    try {
      const names = await undoKilledCommand(recordFile);
      if (names.length)
        tell(`A killed goal had left git's hooks or config changed. These are put back: ${listPaths(names, 5)}.`);
    } finally {
      lock.release();
    }
  }
}
