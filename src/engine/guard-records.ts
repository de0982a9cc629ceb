// The record of how the shared hooks and git config were before a command in a worktree. Every start of pi looks for one.
import { createHash } from "node:crypto";
import { join } from "node:path";
import type { LinkedWorktree, SharedSetup } from "../git/shared-setup.ts";
import { listNames, readTextIfExists } from "../util/files.ts";
import { isAlive, type Owner } from "../util/processes.ts";

/** Written before the command and deleted after it, so one whose owner is dead was left by a kill. */
export interface GuardRecord {
  worktree: LinkedWorktree;
  before: SharedSetup;
  startedAt: number;
  owner: Owner;
  /** Every change counts as a set-up's. Any other command answers only for those that point at its worktree. */
  isSetup: boolean;
}

/** `gitFolder` is the shared one for a set-up, and the worktree's own for any other command. */
export function locateGuardRecord(dataDir: string, gitFolder: string): string {
  return join(dataDir, "setups", `${createHash("sha256").update(gitFolder).digest("hex").slice(0, 16)}.json`);
}

/** Undefined if it is missing or damaged. */
export function readGuardRecord(file: string): GuardRecord | undefined {
  try {
    const record: GuardRecord = JSON.parse(readTextIfExists(file) ?? "");
    return record.owner ? record : undefined;
  } catch {
    return undefined;
  }
}

/** The files of the records that killed processes have left. */
export function listKilledGuards(dataDir: string): string[] {
  const folder = join(dataDir, "setups");
  const files = listNames(folder).map((name) => join(folder, name));
  return files.filter((file) => {
    const record = file.endsWith(".json") ? readGuardRecord(file) : undefined;
    return record !== undefined && !isAlive(record.owner);
  });
}
