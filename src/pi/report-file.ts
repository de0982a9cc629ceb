import { renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { git, gitHead, gitPaths } from "../gates/git.ts";
import { type Receipt, receiptOf } from "../gates/receipt.ts";
import type { Goal } from "../goal/state.ts";
import { userPath } from "../input/path.ts";
import { reportOf } from "../ui/report.ts";

/** The receipt with the state of the repository. The receipt's own file does not make that dirty. */
export function fullReceipt(goal: Goal | undefined, cwd: string, path: string | undefined): Receipt {
  const receipt = receiptOf(goal, Date.now());
  const up = git(cwd, "rev-parse", "--show-cdup")?.trim();
  const changes = up === undefined ? undefined : gitPaths(cwd, "status", "--porcelain", "--untracked-files=all");
  if (!changes) return receipt;
  const dirty = changes.some((change) => resolve(cwd, up ?? "", change.slice(3)) !== path);
  return { ...receipt, git: { head: gitHead(cwd) ?? null, dirty } };
}

/** A reader sees the old receipt or the new one, never a part. */
export function writeReport(goal: Goal | undefined, cwd: string, path: string): void {
  const receipt = fullReceipt(goal, cwd, path);
  const draft = `${path}.${process.pid}.tmp`;
  try {
    if (statSync(path, { throwIfNoEntry: false })?.isFile() === false) throw new Error("it is not a regular file");
    writeFileSync(draft, /\.md$/i.test(path) ? reportOf(receipt) : `${JSON.stringify(receipt, null, 2)}\n`);
  } catch (error) {
    throw new Error(`--goal-report ${path} cannot be written: ${(error as Error).message.replace(draft, path)}`);
  }
  try {
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}

/** No session will start, and an earlier run's receipt must not be left to be read as this one's. */
export function voidReport(typed: string | undefined): void {
  const path = typed && userPath(process.cwd(), typed);
  if (path && statSync(path, { throwIfNoEntry: false })?.isFile()) writeReport(undefined, process.cwd(), path);
}
