// Whether a goal can commit here, and to which branch. What it cannot do is bad usage, before any request.
import { realpathSync } from "node:fs";
import { NO_IDENTITY } from "../../engine/commits.ts";
import { currentBranch, pushRemote } from "../../git/branches.ts";
import { readCommitter, unfinishedOperation } from "../../git/commits.ts";
import { findRepository, type Repository } from "../../git/git.ts";
import { uncommittedPaths } from "../../git/status.ts";
import { type Worktree, worktreeAround } from "../../git/worktrees.ts";
import { type GitBranch, isUnfinished } from "../../goal/state.ts";
import type { OptionValues } from "../../options/spec.ts";
import { ownFileTest } from "../../snapshots/store.ts";
import { listSome, oneLine } from "../../util/text.ts";
import type { Using } from "../session/parts.ts";

type BranchParts = Using<"ctx" | "cwd" | "config" | "journal" | "ownFiles">;

/** The repository that a goal would commit to. `subject` is what asks for that, such as "--commit". */
export async function requireRepository({ cwd, config }: BranchParts, subject: string): Promise<Repository> {
  if (!config.current.keepsSnapshots)
    throw new Error(`${subject} needs snapshots, and the setting goal.snapshots turns them off.`);
  const repository = await findRepository(cwd);
  if (!repository) throw new Error(`${subject} needs a git repository. Run git init first.`);
  if (!(await readCommitter(cwd))) throw new Error(`${subject} needs a git identity: ${NO_IDENTITY}.`);
  return repository;
}

/** The user's uncommitted changes, from the repository's root. */
export async function usersChanges({ ownFiles }: BranchParts, repoRoot: string): Promise<string[]> {
  const isOwn = ownFileTest(repoRoot, await ownFiles());
  return (await uncommittedPaths(repoRoot)).filter((path) => !isOwn(path));
}

/** A commit takes all of the files, so nothing of the user's may be waiting among them. */
export async function requireClean(parts: BranchParts, subject: string): Promise<Repository> {
  const repository = await requireRepository(parts, subject);
  const [operation, paths] = await Promise.all([
    unfinishedOperation(repository.repoRoot),
    usersChanges(parts, repository.repoRoot),
  ]);
  if (operation)
    throw new Error(`${subject} cannot start while a ${operation} is under way. Finish or abort it first.`);
  if (!paths.length) return repository;
  throw new Error(
    `${subject} would commit your uncommitted changes too: ${oneLine(listSome(paths, 5), 400)}. Commit or stash them, or use --worktree NAME, which leaves them behind.`,
  );
}

export async function branchOfWorktree(worktree: Worktree, session: string | undefined): Promise<GitBranch> {
  const { branch: name, from, path, checkout } = worktree;
  return { name, from, remote: await pushRemote(path, name), worktree: { path, checkout, session } };
}

/** The branch of a new goal that commits, and stays in this folder. `named` is the value of --worktree. */
export async function branchHere(
  parts: BranchParts,
  options: OptionValues,
  named: string | undefined,
): Promise<GitBranch> {
  const { goal, queue } = parts.journal.context.branch;
  const here = worktreeAround(realpathSync(parts.cwd));
  const subject = options.label(named === undefined ? "commit" : "worktree");
  if (named !== undefined && named !== here?.branch)
    throw new Error(
      options.isOn("next")
        ? "A queued goal goes on where the goal before it is, so it cannot have a worktree of its own. Start another pi for it."
        : `${subject} moves the session, which only a goal from /goal or --goal can do.`,
    );
  if (options.isOn("next") && isUnfinished(goal)) {
    const before = goal?.branch?.worktree ? goal.branch : (queue.at(-1) ?? goal)?.branch;
    if (before) return before;
    throw new Error(`The goal before this one does not commit, so ${subject} would commit its changes too.`);
  }
  const { repoRoot } = await requireClean(parts, subject);
  const name = await currentBranch(repoRoot);
  if (!name)
    throw new Error(`${subject} needs a branch, and HEAD is detached. Run git switch -c NAME, or use --worktree NAME.`);
  if (name === here?.branch) return branchOfWorktree(here, parts.ctx.sessionManager.getSessionFile());
  return { name, remote: await pushRemote(repoRoot, name) };
}

/** Throw unless a goal that has this branch can go on here. */
export async function requireCommittable(parts: BranchParts, { worktree }: GitBranch): Promise<void> {
  if (worktree && (await findRepository(parts.cwd).catch(() => undefined))?.repoRoot !== worktree.path)
    throw new Error(
      `The goal's worktree, ${worktree.path}, is gone or pi is not in it. In your checkout, give the same --worktree and objective again.`,
    );
  await requireRepository(parts, "A goal that commits");
}
