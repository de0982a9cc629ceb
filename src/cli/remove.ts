// goalpost remove: a goal's snapshots, its worktree and its record. Its branch and its session stay.
import { existsSync } from "node:fs";
import { copyFile, link, mkdir, mkdtemp, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { type GoalRecord, isRunningNow, isUnfinishedRecord, readIndex, recordFile } from "../engine/goal-index.ts";
import { listDoubtfulFiles, listReasonsToKeepWorktree } from "../git/worktree-losses.ts";
import { findOwnGitDir } from "../git/worktree-pointer.ts";
import {
  deleteWorktreeFolder,
  deleteWorktreeRecord,
  isPlaceTaken,
  locateWorktreeRecord,
  readWorktreeRecord,
  saveWorktree,
} from "../git/worktrees.ts";
import { withCheckout } from "../snapshots/lock.ts";
import { hasInterruptedSwap } from "../snapshots/swap-records.ts";
import { listPaths, plain } from "../util/text.ts";
import { findDataDir, findGoal } from "./records.ts";
import { answer, note } from "./terminal.ts";

function requireNoneRunning(records: GoalRecord[]): void {
  const running = records.find(isRunningNow);
  if (running)
    throw new Error(
      `Goal ${running.id} is running, in process ${running.owner?.pid}. Stop it first, with /goal pause in that pi.`,
    );
}

const listWorktreeGoals = (path: string): GoalRecord[] =>
  readIndex(findDataDir()).filter(({ checkout }) => checkout === path);

async function requireNothingLost({ id, branch, isUncommitted }: GoalRecord, path: string): Promise<void> {
  const unfinished = listWorktreeGoals(path).filter(isUnfinishedRecord);
  const reasons = unfinished.map(({ id, status }) => `goal ${id}, which is ${status}, still uses it`);
  if (isUncommitted && !existsSync(path))
    reasons.push(
      "its folder is gone and its last commit fell short, so its snapshots may be the only copy: see goalpost diff",
    );
  reasons.push(...(await listReasonsToKeepWorktree(path, branch ?? "")));
  if (!reasons.length) return;
  const lines = reasons.map((reason) => `  ${reason}\n`).join("");
  throw new Error(
    `Nothing was removed. The worktree at ${path} stays, because\n${lines}Move what you want to keep, or remove it anyway: goalpost remove ${id} --force`,
  );
}

/** Save the files that may be somebody's outside the worktree, and say where. */
async function keepDoubtfulFiles({ id }: GoalRecord, path: string): Promise<void> {
  const files = existsSync(path) ? await listDoubtfulFiles(path) : [];
  if (!files.length) return;
  const parent = join(findDataDir(), "kept");
  await mkdir(parent, { recursive: true, mode: 0o700 });
  const folder = await mkdtemp(join(parent, `${id}-`));
  for (const file of files) {
    const from = join(path, file);
    const to = join(folder, file);
    await mkdir(dirname(to), { recursive: true });
    // A hard link costs nothing, but cannot lead to another disk.
    await link(from, to).catch(() => copyFile(from, to));
  }
  note(
    `These files are probably generated, but may be yours: ${listPaths(files, 5)}. They are kept in ${folder}, which you can delete.`,
  );
}

/** The worktree's record stays if a goal completed on its branch, so that a follow-up knows the branch for ours. */
async function deleteWorktree({ repository, branch, status }: GoalRecord, path: string): Promise<void> {
  const known = readWorktreeRecord(locateWorktreeRecord(findDataDir(), repository, branch ?? ""));
  // Even --force spares what the user has put where the worktree was. A deleted repository leaves only the `.git` file.
  const isOrphan = !existsSync(repository) && findOwnGitDir(path) !== undefined;
  if (!isOrphan && (await isPlaceTaken({ path, commonDir: repository })))
    throw new Error(`${path} is no longer the goal's worktree, so it is left as it is. Move it away, and try again.`);
  await deleteWorktreeFolder(path, repository);
  if (known?.path !== path) return;
  if (known.completed) saveWorktree({ ...known, session: undefined });
  else if (status !== "complete") await deleteWorktreeRecord(known);
}

async function removeGoalWorktree(record: GoalRecord, path: string, force: boolean): Promise<void> {
  requireNoneRunning(listWorktreeGoals(path));
  const onWait = (pid: number): void => note(`Waiting for process ${pid}, which is using the worktree`);
  async function removeIfUnused(): Promise<void> {
    // A goal may have started there while we waited for the lock.
    requireNoneRunning(listWorktreeGoals(path));
    if (!force) {
      await requireNothingLost(record, path);
      await keepDoubtfulFiles(record, path);
    }
    await deleteWorktree(record, path);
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
  if (worktree) await removeGoalWorktree(record, worktree, force);
  // A session that was forked into another project has the same store.
  if (store && !others.some((other) => other.store === store))
    await rm(join(findDataDir(), "snapshots", store), { recursive: true, force: true });
  await rm(recordFile(findDataDir(), id), { force: true });
  const removed = hadWorktree ? `Removed goal ${id} and its worktree, ${worktree}.` : `Removed goal ${id}.`;
  answer(plain(branch ? `${removed} The branch ${branch} stays.` : removed));
  const left = hadWorktree ? others.filter((other) => other.worktree === worktree).map((other) => other.id) : [];
  if (left.length) note(`Other goals of that worktree are still listed, and can be removed too: ${left.join(", ")}`);
}
