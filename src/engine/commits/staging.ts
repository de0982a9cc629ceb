// A goal's change in git's index: what may go there, staging it for a hook or a check, and committing it.
import { join } from "node:path";
import { listCommitsSince } from "../../git/branches.ts";
import { listWrittenFiles } from "../../git/earlier-commits.ts";
import { findHeadCommit, runGit } from "../../git/git.ts";
import { compareDigests, type InstalledHooks, readInstalledHooks } from "../../git/hooks.ts";
import { disableAgentFilters } from "../../git/status.ts";
import { readWorktree } from "../../git/worktrees.ts";
import { findStartTree, type Goal, isSameGoal, listIncoming } from "../../goal/state.ts";
import { listPlanFiles } from "../../plan/checklist.ts";
import { type Committer, commitIndex, pinSettings, readCommitter, requireOnBranch } from "../../snapshots/commit.ts";
import {
  addSetupOutput,
  addUncommitted,
  type CommitBaseline,
  CommitRules,
  type LeftOut,
  readCommitBaseline,
} from "../../snapshots/commit-baseline.ts";
import { listIgnoredPaths } from "../../snapshots/project.ts";
import type { Snapshots } from "../../snapshots/snapshots.ts";
import { resetIndex, stageSnapshot, writeIndexTree } from "../../snapshots/stage.ts";
import { makeOwnFileTest } from "../../snapshots/store.ts";
import { realPathIfExists } from "../../util/files.ts";
import { relativeTo } from "../../util/paths.ts";
import { listSome, oneLine } from "../../util/text.ts";
import type { EngineOptions } from "../options.ts";
import type { Recorder } from "../recorder.ts";

export const NO_IDENTITY =
  'git does not know who commits. Run git config --global user.name "Your Name", and the same for user.email';

/** One state of the files, in the goal's store. */
export interface StoredFiles {
  snapshots: Snapshots;
  tree: string;
}

/** This is kept in the snapshot store, so its names keep their spelling. */
interface StoredBaseline extends CommitBaseline {
  hooks: Pick<InstalledHooks, "digests" | "projectFiles" | "awaitsInstall">;
}

interface Staged {
  /** The tree that the index held before. */
  indexBefore: string;
  head: string | undefined;
  leftOut: LeftOut[];
}

export function describeLeftOut(files: LeftOut[]): string | undefined {
  const names = files.map(({ path, why }) => `${oneLine(path)} (${oneLine(why)})`);
  return listSome(names, 5) || undefined;
}

/** The commits that the branch has gained since the goal's own last one, oldest first, without those of other people. */
export async function listAgentCommits(goal: Goal, repoRoot: string): Promise<string[]> {
  if (!goal.branch) return [];
  const known = new Set(goal.commits.map(({ sha }) => sha));
  const commits = await listCommitsSince(repoRoot, goal.head, goal.branch.name, listIncoming(goal));
  return commits.map(({ sha }) => sha).filter((sha) => !known.has(sha));
}

/** The caller holds the checkout, and has no other tree swapped in. */
export class Staging {
  readonly #options: EngineOptions;
  readonly #recorder: Recorder;
  #committer: Committer | undefined;

  constructor(options: EngineOptions, recorder: Recorder) {
    this.#options = options;
    this.#recorder = recorder;
  }

  /** The agent can change git's settings, so they are read before it works. */
  async readCommitter(): Promise<void> {
    this.#committer = await readCommitter(this.#options.cwd);
  }

  /** Note how things are before the agent works. When the user resumes a goal, they accept the hooks as they are. */
  async takeBaseline(): Promise<void> {
    const { journal, warnings } = this.#options;
    const { goal } = journal;
    const snapshots = goal?.branch && (await this.#recorder.openStore(goal));
    if (!goal || !snapshots) return;
    const known = await warnings.ifFails(() => this.#loadBaseline(goal, snapshots));
    const hooks = await readInstalledHooks(snapshots.repoRoot);
    const changed = known && goal.runsHooks ? compareDigests(known.hooks.digests, hooks.digests) : [];
    if (changed.length)
      warnings.remark(`The goal goes on with git hooks that have changed: ${oneLine(listSome(changed, 5), 400)}.`);
    await this.#saveBaseline(goal, snapshots, known ?? (await this.#readFirstBaseline(goal, snapshots)), hooks);
  }

  async #readFirstBaseline(goal: Goal, snapshots: Snapshots): Promise<CommitBaseline> {
    const baseline = await readCommitBaseline(snapshots, goal.branch?.worktree?.checkout);
    if (goal.commitsEverything) return baseline;
    // After any work, what is uncommitted is the agent's.
    const { tree } = await snapshots.capture();
    return tree === goal.snapshots[0]?.tree ? addUncommitted(baseline, snapshots, tree) : baseline;
  }

  async #loadBaseline({ commitBaseline }: Goal, snapshots: Snapshots): Promise<StoredBaseline | undefined> {
    return commitBaseline && JSON.parse(String(await snapshots.get(commitBaseline.record)));
  }

  /** The baseline is taken now if that has failed before. */
  async requireBaseline(snapshots: Snapshots): Promise<StoredBaseline> {
    const { journal } = this.#options;
    if (!journal.goal?.commitBaseline) await this.takeBaseline();
    const baseline = journal.goal && (await this.#loadBaseline(journal.goal, snapshots));
    if (!baseline) throw new Error("what was there before the work could not be recorded");
    return baseline;
  }

  async #saveBaseline(goal: Goal, snapshots: Snapshots, files: CommitBaseline, hooks: InstalledHooks): Promise<void> {
    const { journal } = this.#options;
    const { digests, projectFiles, awaitsInstall } = hooks;
    const stored: StoredBaseline = { ...files, hooks: { digests, projectFiles, awaitsInstall } };
    const record = await snapshots.put(JSON.stringify(stored));
    if (isSameGoal(journal.goal, goal) && record !== journal.goal?.commitBaseline?.record)
      journal.append({ files: { event: { type: "commitBaseline", record, hasHooks: hooks.names.length > 0 } } });
  }

  /** A hook manager may write its own hooks anew when it runs. That is not the agent's doing. */
  async acceptHooks(goal: Goal, snapshots: Snapshots): Promise<void> {
    const baseline = await this.requireBaseline(snapshots);
    await this.#saveBaseline(goal, snapshots, baseline, await readInstalledHooks(snapshots.repoRoot));
  }

  /** Run the set-up, and note the files and the hooks that it makes, even if it fails. */
  async watchSetup<Result>(goal: Goal, setUp: () => Promise<Result>): Promise<Result> {
    const { warnings } = this.#options;
    const before = goal.branch && !goal.commitsEverything ? await this.#recorder.tryRecord() : undefined;
    if (!before) return setUp();
    const { snapshots } = before;
    const baseline = await this.requireBaseline(snapshots);
    const ignoredBefore = await listIgnoredPaths(snapshots.store.project);
    try {
      return await setUp();
    } finally {
      await warnings.ifFails(async () => {
        const { tree: after } = await snapshots.capture();
        const trees = { first: findStartTree(goal) ?? before.tree, before: before.tree, after };
        const files = await addSetupOutput(baseline, snapshots, trees, ignoredBefore);
        await this.#saveBaseline(goal, snapshots, files, await readInstalledHooks(snapshots.repoRoot));
      });
    }
  }

  async #loadRules(goal: Goal, { snapshots, tree }: StoredFiles): Promise<CommitRules> {
    const baseline = await this.requireBaseline(snapshots);
    const atStart = await snapshots.list(findStartTree(goal) ?? tree);
    const planFiles = goal.plan ? listPlanFiles(goal.plan, this.#options.cwd) : [];
    const planPaths = planFiles.map((file) => relativeTo(snapshots.repoRoot, realPathIfExists(file)));
    return new CommitRules(snapshots, baseline, atStart, planPaths);
  }

  /** Stage these files, and return the changes that are left out. */
  async stage(goal: Goal, files: StoredFiles): Promise<LeftOut[]> {
    const { snapshots, tree } = files;
    const { repoRoot } = snapshots;
    const ownFiles = [...(goal.store?.ownFiles ?? []), ...(await this.#options.ownFiles())];
    // The copies of .worktreeinclude are often secrets, so even a goal that commits everything leaves them out.
    const included = Object.keys(readWorktree(repoRoot)?.copies?.included ?? {}).map((path) => join(repoRoot, path));
    return stageSnapshot(snapshots, {
      tree,
      firstTree: findStartTree(goal) ?? tree,
      base: goal.head,
      isOwnFile: makeOwnFileTest(repoRoot, goal.commitsEverything ? [...ownFiles, ...included] : ownFiles),
      rules: await this.#loadRules(goal, files),
      settings: await this.pinSettings(repoRoot),
    });
  }

  /** Settings with which git runs none of the programs that the agent may have configured. */
  pinSettings(repoRoot: string): Promise<Record<string, string>> {
    return this.#committer ? pinSettings(repoRoot, this.#committer) : disableAgentFilters(repoRoot);
  }

  /** The tree that the index holds now, in the user's repository. */
  async writeTree(repoRoot: string): Promise<string> {
    return writeIndexTree(repoRoot, await this.pinSettings(repoRoot));
  }

  async resetIndex(repoRoot: string, tree: string): Promise<void> {
    await resetIndex(repoRoot, tree, await this.pinSettings(repoRoot));
  }

  /** Run the job with the files staged. Afterwards the index is as it was, so a refusal leaves nothing there. */
  async whileStaged<Result>(goal: Goal, files: StoredFiles, job: (staged: Staged) => Promise<Result>): Promise<Result> {
    const { repoRoot } = files.snapshots;
    const failToStage = (error: Error): never => {
      throw new Error(`the change could not be staged: ${oneLine(error.message, 400)}`, { cause: error });
    };
    const indexBefore = await this.writeTree(repoRoot).catch(failToStage);
    const head = await findHeadCommit(repoRoot);
    try {
      const leftOut = await this.stage(goal, files).catch(failToStage);
      return await job({ indexBefore, head, leftOut });
    } finally {
      // If somebody has committed meanwhile, the old index would read as undoing that.
      if (head === (await findHeadCommit(repoRoot)))
        await this.#options.warnings.ifFails(() => this.resetIndex(repoRoot, indexBefore));
    }
  }

  /** An unsigned commit with the files that `commit` would commit. It is on no branch, so git prunes it in time. */
  draftCommit(goal: Goal, files: StoredFiles): Promise<{ commit: string; leftOut: LeftOut[] }> {
    const { repoRoot } = files.snapshots;
    return this.whileStaged(goal, files, async ({ head, leftOut }) => {
      const parent = head ? ["-p", head] : [];
      const args = ["commit-tree", "--no-gpg-sign", "-m", "Draft", ...parent, await this.writeTree(repoRoot)];
      const commit = String(await runGit(repoRoot, args, { env: this.#committer?.identity })).trim();
      return { commit, leftOut };
    });
  }

  /** Commit these files, unless the branch has them already. It returns what is left out, and throws with the cause. */
  async commit(goal: Goal, branch: string, files: StoredFiles, message: string): Promise<LeftOut[]> {
    const { repoRoot } = files.snapshots;
    if (!this.#committer) await this.readCommitter();
    if (!this.#committer) throw new Error(NO_IDENTITY);
    await requireOnBranch(repoRoot, branch);
    const leftOut = await this.stage(goal, files);
    await commitIndex(repoRoot, { branch, message, committer: this.#committer });
    return leftOut;
  }

  /** What a commit must not hold, in the commits that the agent made itself. A later one cannot take it out of the history. */
  async findForbiddenFiles(goal: Goal, files: StoredFiles): Promise<LeftOut[]> {
    const { repoRoot } = files.snapshots;
    const written = await listWrittenFiles(repoRoot, await listAgentCommits(goal, repoRoot));
    if (!written.length) return [];
    const rules = await this.#loadRules(goal, files);
    const { untracked } = await this.requireBaseline(files.snapshots);
    const readBlob = (id: string): Promise<Buffer> => runGit(repoRoot, ["cat-file", "blob", id]);
    const forbidden = new Map<string, LeftOut>();
    for (const { path, ...file } of written) {
      // In their own checkout, the user may have committed their plan meanwhile.
      if (!goal.branch?.worktree && untracked.includes(path)) continue;
      const leftOut = await rules.check(path, file, readBlob);
      if (leftOut) forbidden.set(path, leftOut);
    }
    return [...forbidden.values()];
  }
}
