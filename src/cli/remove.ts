// goalpost remove: a goal's snapshots, its worktree and its record. Its branch and its session stay.
import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { type GoalRecord, isRunningNow, isUnfinishedRecord, readIndex, recordFile } from "../engine/goal-index.ts";
import { reasonsToKeepWorktree, removeWorktree } from "../git/worktrees.ts";
import { withCheckout } from "../snapshots/lock.ts";
import { hasInterruptedSwap } from "../snapshots/swap-records.ts";
import { plain } from "../util/text.ts";
import { findGoal } from "./find.ts";
import { findDataDir } from "./home.ts";
import { answer, note } from "./terminal.ts";

function requireNoneRunning(records: GoalRecord[]): void {
  const running = records.find(isRunningNow);
  if (running) throw new Error(`Goal ${running.id} is running, in process ${running.owner?.pid}. Stop it first.`);
}

async function removeWorktreeOf({ branch, isUncommitted }: GoalRecord, path: string, force: boolean): Promise<void> {
  const users = (): GoalRecord[] => readIndex(findDataDir()).filter((other) => other.checkout === path);
  requireNoneRunning(users());
  const onWait = (pid: number): void => note(`Waiting for process ${pid}, which is using the worktree`);
  async function removeIfUnused(): Promise<void> {
    requireNoneRunning(users());
    const unfinished = users().filter(isUnfinishedRecord);
    const reasons = force
      ? []
      : [
          ...unfinished.map(({ id, status }) => `goal ${id}, which is ${status}, still uses it`),
          ...(isUncommitted && !existsSync(path)
            ? [
                "its folder is gone and its last commit fell short, so its snapshots may be the only copy: see goalpost diff",
              ]
            : []),
          ...(await reasonsToKeepWorktree(path, branch ?? "")),
        ];
    if (reasons.length)
      throw new Error(
        `Nothing was removed. The worktree at ${path} stays, because\n${reasons.map((reason) => `  ${reason}\n`).join("")}--force removes it anyway.`,
      );
    await removeWorktree(path);
  }
  await withCheckout({ dataDir: findDataDir(), cwd: path }, removeIfUnused, { onWait, warn: note });
}

export async function remove(typed: string, { force = false }: { force?: boolean }): Promise<void> {
  const record = findGoal(typed);
  const { id, store, worktree, branch } = record;
  requireNoneRunning([record]);
  // The snapshots may hold the only copy of files that a killed run had set aside.
  const place = { dataDir: findDataDir(), cwd: record.checkout };
  if (hasInterruptedSwap(place)) await withCheckout(place, async () => {}, { warn: note });

  const others = readIndex(findDataDir()).filter((other) => other.id !== id);
  const hadWorktree = worktree !== null && existsSync(worktree);
  if (worktree) await removeWorktreeOf(record, worktree, force);
  // A session that was forked into another project has the same store.
  if (store && !others.some((other) => other.store === store))
    await rm(join(findDataDir(), "snapshots", store), { recursive: true, force: true });
  await rm(recordFile(findDataDir(), id), { force: true });
  const parts = [`Removed goal ${id}${hadWorktree ? ` and its worktree, ${worktree}` : ""}.`];
  answer(plain([...parts, ...(branch ? [`The branch ${branch} stays.`] : [])].join(" ")));
}
