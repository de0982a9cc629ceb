// Whether a goal can commit here, and to which branch. What it cannot do is bad usage, before any request.
import { realpathSync } from "node:fs";
import { NO_IDENTITY } from "../../engine/commits/staging.ts";
import { findPushRemote, readCurrentBranch } from "../../git/branches.ts";
import { findRepository, type Repository, runGit, splitFields } from "../../git/git.ts";
import { listUncommittedPaths } from "../../git/status.ts";
import { listUncommittedWork } from "../../git/worktree-losses.ts";
import { findEnclosingWorktree, type Worktree } from "../../git/worktrees.ts";
import { type GitBranch, isUnfinished } from "../../goal/state.ts";
import { OptionValues } from "../../options/spec.ts";
import { findUnfinishedOperation, readCommitter } from "../../snapshots/commit.ts";
import { makeOwnFileTest } from "../../snapshots/store.ts";
import { listSome, oneLine, shellQuote } from "../../util/text.ts";
import type { Using } from "../session/parts.ts";
import { readWorktreeBranch } from "../worktree/follow-up.ts";
import { locateGoalFiles } from "./goal-files.ts";

type BranchParts = Using<"ctx" | "cwd" | "config" | "journal" | "ownFiles">;

/** The repository that a goal would commit to. `subject` is what asks for that, such as "--commit". */
export async function requireRepository({ cwd, config }: BranchParts, subject: string): Promise<Repository> {
  if (!config.current.keepsSnapshots)
    throw new Error(
      `${subject} needs snapshots, and the setting goal.snapshots turns them off. Remove that setting, and type /reload.`,
    );
  const repository = await findRepository(cwd);
  if (!repository) throw new Error(`${subject} needs a git repository. Run git init first.`);
  if (!(await readCommitter(cwd))) throw new Error(`${subject} needs a git identity: ${NO_IDENTITY}.`);
  return repository;
}

/** The user's uncommitted changes, from the repository's root. */
export async function listUserChanges({ ownFiles }: BranchParts, repoRoot: string): Promise<string[]> {
  const isOwn = makeOwnFileTest(repoRoot, await ownFiles());
  return (await listUncommittedPaths(repoRoot)).filter((path) => !isOwn(path));
}

/** The goal's own plan or goal file, if git does not track it. No commit will hold it. */
async function listUntrackedGoalFiles(
  { cwd }: BranchParts,
  repoRoot: string,
  options: OptionValues,
): Promise<string[]> {
  const { carried } = locateGoalFiles(options, repoRoot, realpathSync(cwd));
  if (!carried.length) return [];
  return splitFields(await runGit(repoRoot, ["--literal-pathspecs", "ls-files", "-z", "--others", "--", ...carried]));
}

/** A commit takes all of the files, so nothing of the user's may be waiting among them. */
export async function requireClean(
  parts: BranchParts,
  subject: string,
  options = new OptionValues(),
): Promise<Repository> {
  const repository = await requireRepository(parts, subject);
  const [operation, changes, goalFiles] = await Promise.all([
    findUnfinishedOperation(repository.repoRoot),
    listUserChanges(parts, repository.repoRoot),
    listUntrackedGoalFiles(parts, repository.repoRoot, options),
  ]);
  const paths = changes.filter((path) => !goalFiles.includes(path));
  if (operation)
    throw new Error(`${subject} cannot start while a ${operation} is under way. Finish or abort it first.`);
  if (!paths.length) return repository;
  throw new Error(
    `${subject} would commit your uncommitted changes too: ${oneLine(listSome(paths, 5), 400)}. Commit or stash them, or use --worktree NAME, which leaves them behind.`,
  );
}

/** The work in one of our worktrees that no commit holds. */
async function listWorktreeChanges({ ownFiles }: BranchParts, worktree: Worktree): Promise<string[]> {
  const isOwn = makeOwnFileTest(worktree.path, await ownFiles());
  return (await listUncommittedWork(worktree)).filter((path) => !isOwn(path));
}

/** A follow-up is judged from the branch's tip, so the worktree must be at that tip. Only the untracked
 * `goalFiles` may be uncommitted. `orElse` is another way on, for the error. */
export async function requireReadyForFollowUp(
  parts: BranchParts,
  worktree: Worktree,
  { goalFiles = [] as string[], orElse = "" } = {},
): Promise<void> {
  const { path, branch } = worktree;
  const operation = await findUnfinishedOperation(path);
  if (operation) throw new Error(`A ${operation} is under way in ${path}. Finish or abort it first.`);
  if ((await readCurrentBranch(path)) !== branch)
    throw new Error(`The worktree has left ${branch}. Run: git -C ${shellQuote(path)} switch ${shellQuote(branch)}`);
  const paths = (await listWorktreeChanges(parts, worktree)).filter((file) => !goalFiles.includes(file));
  if (paths.length)
    throw new Error(
      `A goal on ${branch} would commit the uncommitted changes in ${path} too: ${oneLine(listSome(paths, 5), 400)}. Commit or stash them there${orElse}.`,
    );
}

/** The name of the branch, if these options ask for a worktree. */
export function readWorktreeName(options: OptionValues): string | undefined {
  const name = options.oneUnlessNone("worktree");
  if (name !== undefined && options.isOn("commit") === false)
    throw new Error(`${options.label("worktree")} always commits. Leave out ${options.label("commit")}=false.`);
  if (name === undefined && options.oneUnlessNone("base") !== undefined)
    throw new Error(`${options.label("base")} says where a new branch starts, so it needs --worktree NAME too.`);
  return name;
}

/**
 * In a goal's worktree, a new goal commits to that branch without being told to. The agent cannot be asked to clean up
 * first, so its goal commits only if nothing is uncommitted.
 */
async function commitsByDefault(parts: BranchParts, here: Worktree, by: "user" | "agent"): Promise<boolean> {
  if ((await readCurrentBranch(here.path)) !== here.branch) return false;
  return by === "user" || !(await listWorktreeChanges(parts, here)).length;
}

/** The branch of a new goal that stays in this folder, or undefined if the goal does not commit. */
export async function chooseBranch(
  parts: BranchParts,
  options: OptionValues,
  by: "user" | "agent",
): Promise<GitBranch | undefined> {
  const { goal, queue } = parts.journal.context.branch;
  const worktreeName = readWorktreeName(options);
  const isQueued = options.isOn("next");
  const followsWorktreeGoal = isQueued && goal?.branch?.worktree !== undefined;
  const here = findEnclosingWorktree(realpathSync(parts.cwd));
  const isAsked = worktreeName !== undefined || options.isOn("commit") || followsWorktreeGoal;
  const mayBeImplied = here !== undefined && !isQueued && options.isOn("commit") === undefined;
  if (!isAsked && !(mayBeImplied && (await commitsByDefault(parts, here, by)))) return undefined;

  const subject = options.label(worktreeName === undefined ? "commit" : "worktree");
  if (worktreeName !== undefined && worktreeName !== here?.branch)
    throw new Error(
      isQueued
        ? "A queued goal goes on where the goal before it is, so it cannot have a worktree of its own. Start another pi for it."
        : `${subject} moves the session, which only a goal from /goal or --goal can do. Type /goal --worktree NAME <objective>.`,
    );
  if (isQueued && isUnfinished(goal)) {
    const previous = followsWorktreeGoal ? goal : (queue.at(-1) ?? goal);
    if (previous?.branch) return previous.branch;
    throw new Error(
      `The goal before this one does not commit, so ${subject} would commit its changes too. Start this goal once you have committed them.`,
    );
  }

  if (here && (worktreeName !== undefined || (await readCurrentBranch(here.path)) === here.branch)) {
    await requireRepository(parts, subject);
    await requireReadyForFollowUp(parts, here, {
      goalFiles: await listUntrackedGoalFiles(parts, here.path, options),
      orElse: isAsked ? "" : ", or start the goal with --commit=false",
    });
    return readWorktreeBranch(here, parts.ctx.sessionManager.getSessionFile());
  }
  const { repoRoot } = await requireClean(parts, subject, options);
  const name = await readCurrentBranch(repoRoot);
  if (!name)
    throw new Error(`${subject} needs a branch, and HEAD is detached. Run git switch -c NAME, or use --worktree NAME.`);
  return { name, remote: await findPushRemote(repoRoot, name) };
}

/** The option, if any, that asks for another branch than the goal has. */
function findBranchChange(branch: GitBranch | undefined, options: OptionValues): string | undefined {
  if (options.has("base")) return "base";
  const worktreeName = readWorktreeName(options);
  const currentName = branch?.worktree ? branch.name : undefined;
  if (worktreeName !== undefined && worktreeName !== currentName) return "worktree";
  const commits = options.isOn("commit");
  if (commits !== undefined && commits !== Boolean(branch)) return "commit";
  return undefined;
}

/** Throw if the options would change an existing goal's branch, or if the goal can no longer commit here. */
export async function requireSameBranch(
  parts: BranchParts,
  branch: GitBranch | undefined,
  options: OptionValues,
): Promise<void> {
  const changed = findBranchChange(branch, options);
  if (changed)
    throw new Error(
      `${options.label(changed)} can only be given when a goal starts. Give it with an objective, and with --replace if the goal is unfinished.`,
    );
  if (!branch) return;
  if (branch.worktree) {
    const repository = await findRepository(parts.cwd).catch(() => undefined);
    if (repository?.repoRoot !== branch.worktree.path)
      throw new Error(
        `The goal's worktree, ${branch.worktree.path}, is gone or pi is not in it. In your checkout, /goal list has the line that goes on with it.`,
      );
  }
  await requireRepository(parts, "A goal that commits");
}
