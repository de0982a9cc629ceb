// A worktree that lasts for one job, and that is taken away even if this process is killed.
import { createHash } from "node:crypto";
import { runIfWeDie } from "../util/exec.ts";
import { shellQuote } from "../util/text.ts";
import { findRepository, type GitOptions } from "./git.ts";
import { checkOutWorktree, deleteWorktreeFolder } from "./worktrees.ts";

export interface TemporaryWorktree {
  path: string;
  /** A command outlives a killed pi, and may make the folder again. Wrapped in this, it then deletes what it made. */
  guardCommand(command: string): string;
}

export interface TemporaryWorktreeOptions {
  /** The root of the checkout beside which it lies, so that `../` means the same in both. */
  beside: string;
  /** The root of the user's checkout, from which the submodules and the files of .worktreeinclude come. */
  checkout: string;
  commit: string;
  settings: GitOptions["settings"];
}

/** Git forgets the worktree once its folder is gone. */
const CLEAN_UP = `rm -rf "$1" || { sleep 2; rm -rf "$1"; }
git -C "$2" worktree remove --force --force "$1"`;

export async function withTemporaryWorktree<Result>(
  { beside, checkout, commit, settings }: TemporaryWorktreeOptions,
  job: (worktree: TemporaryWorktree) => Promise<Result>,
): Promise<Result> {
  const repository = await findRepository(beside);
  if (!repository) throw new Error(`${beside} is no longer a git checkout`);
  const { commonDir } = repository;
  // The name is the same each time, and no other folder has it, so one that is there is left over from a crash.
  const path = `${beside}.fresh-${createHash("sha256").update(beside).digest("hex").slice(0, 8)}`;
  const folder = shellQuote(path);
  const guardCommand = (command: string): string =>
    `trap ${shellQuote(`[ -e ${folder}/.git ] || rm -rf ${folder}`)} EXIT\n(\n${command}\n)`;

  // Without `sh`, what a kill leaves is cleared away by the next job.
  const cancelCleanUp = runIfWeDie(CLEAN_UP, [path, commonDir]);
  try {
    await deleteWorktreeFolder(path, commonDir);
    await checkOutWorktree({ checkout, path }, ["--detach", path, commit], settings);
    return await job({ path, guardCommand });
  } finally {
    await deleteWorktreeFolder(path, commonDir).finally(cancelCleanUp);
  }
}
