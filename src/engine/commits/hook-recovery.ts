// Making the files and the index whole after a hook was cut short. Hook managers stash changes while they run, and one
// that is killed does not bring them back.
import { rmSync } from "node:fs";
import { join } from "node:path";
import type { GateOutcome } from "../../gates/gate.ts";
import { attachHead, detachHead, type EarlierCommit, isDetachedAt } from "../../git/earlier-commits.ts";
import { findHeadCommit } from "../../git/git.ts";
import { dropManagerBackup, listStashes } from "../../git/hooks.ts";
import { listUncommittedPaths } from "../../git/status.ts";
import type { Snapshots } from "../../snapshots/snapshots.ts";
import { readTextIfExists } from "../../util/files.ts";
import { listSome, oneLine } from "../../util/text.ts";
import { writePrivately } from "../../util/write.ts";
import type { EngineOptions } from "../options.ts";
import type { Recorded, Recorder } from "../recorder.ts";
import type { Staging } from "./staging.ts";

/** Written before the hooks run and deleted after, so one that is found was left by a killed process. */
interface RunningHooks {
  /** The snapshot from before the hooks. */
  tree: string;
  head: string | undefined;
  /** The trees of git's index before the change was staged, and after. */
  indexBefore: string;
  indexStaged: string;
  /** The hooks are judging an earlier commit, so HEAD has left this branch for that commit's parent. */
  detached?: { branch: string; at: string | undefined } | undefined;
}

const locateRecord = ({ folder }: Snapshots): string => join(folder, "running-hooks.json");

/** The caller holds the checkout. */
export class HookRecovery {
  readonly #options: EngineOptions;
  readonly #recorder: Recorder;
  readonly #staging: Staging;

  constructor(options: EngineOptions, recorder: Recorder, staging: Staging) {
    this.#options = options;
    this.#recorder = recorder;
    this.#staging = staging;
  }

  /** Run the hooks on staged files. If Esc or the time limit ends one, the files go back to how they were. */
  async protect<Failure extends GateOutcome | undefined>(
    { snapshots, tree, head }: Recorded,
    indexBefore: string,
    runHooks: () => Promise<Failure>,
    detached?: RunningHooks["detached"],
  ): Promise<Failure> {
    const indexStaged = await this.#staging.writeTree(snapshots.repoRoot);
    const running: RunningHooks = { tree, head, indexBefore, indexStaged, detached };
    writePrivately(locateRecord(snapshots), JSON.stringify(running));
    const stashes = (await listStashes(snapshots.repoRoot)).map(({ commit }) => commit);
    let mustRestore = true;
    try {
      const failure = await runHooks();
      // What a hook made of an earlier commit's files is of no use now.
      mustRestore = detached ? failure !== undefined : failure?.stop !== undefined;
      return failure;
    } finally {
      if (mustRestore) {
        await this.#restoreFiles(snapshots, running, () => true);
        await this.#options.warnings.ifFails(() =>
          dropManagerBackup(snapshots.repoRoot, detached?.at ?? head, stashes),
        );
      }
      rmSync(locateRecord(snapshots), { force: true });
    }
  }

  /** Run the hooks with HEAD and the index as they were when the commit was made. The branch does not move. */
  async replay<Failure extends GateOutcome | undefined>(
    files: Recorded,
    branch: string,
    { parents: [parent], tree }: EarlierCommit,
    runHooks: () => Promise<Failure>,
  ): Promise<Failure> {
    const { repoRoot } = files.snapshots;
    const indexBefore = await this.#staging.writeTree(repoRoot);
    const runDetached = async (): Promise<Failure> => {
      try {
        await detachHead(repoRoot, parent);
        await this.#staging.resetIndex(repoRoot, tree);
        return await runHooks();
      } finally {
        await this.#returnToBranch(repoRoot, branch, indexBefore);
      }
    };
    return this.protect(files, indexBefore, runDetached, { branch, at: parent });
  }

  async #returnToBranch(repoRoot: string, branch: string, index: string): Promise<void> {
    await attachHead(repoRoot, branch);
    await this.#staging.resetIndex(repoRoot, index);
  }

  /** The user may have worked since the kill, so only what looks stashed comes back: a change that is gone altogether. */
  async recoverFromKill(): Promise<void> {
    const { goal } = this.#options.journal;
    const snapshots = goal && (await this.#recorder.openStore(goal));
    const text = snapshots && readTextIfExists(locateRecord(snapshots));
    if (!snapshots || !text) return;
    const running: RunningHooks = JSON.parse(text);
    const { repoRoot } = snapshots;
    const { detached } = running;
    if (detached && (await isDetachedAt(repoRoot, detached.at)))
      await this.#returnToBranch(repoRoot, detached.branch, running.indexBefore);
    if (running.head === (await findHeadCommit(repoRoot))) {
      const isStillOurs = (await this.#staging.writeTree(repoRoot)) === running.indexStaged;
      if (isStillOurs) await this.#staging.resetIndex(repoRoot, running.indexBefore);
      const uncommitted = new Set(await listUncommittedPaths(repoRoot));
      await this.#restoreFiles(snapshots, running, (path) => !uncommitted.has(path));
    }
    rmSync(locateRecord(snapshots), { force: true });
  }

  async #restoreFiles(snapshots: Snapshots, running: RunningHooks, isWanted: (path: string) => boolean): Promise<void> {
    // This is a snapshot of the goal's, so nothing that is overwritten here is lost.
    const present = await this.#recorder.tryRecord();
    if (!present || present.head !== running.head) return;
    const changes = await snapshots.changes(present.tree, running.tree);
    const paths = changes.map(({ path }) => path).filter(isWanted);
    if (!paths.length) return;
    await snapshots.restore(present.tree, running.tree, paths);
    this.#recorder.noteWork();
    await this.#recorder.tryRecord();
    this.#options.warnings.remark(
      `A git hook did not end well, so these files are back as they were before it: ${oneLine(listSome(paths, 5), 400)}. To undo that, type /goal restore ${present.number}`,
    );
  }
}
