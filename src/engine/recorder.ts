// Recording a goal's files as snapshots.

import { randomUUID } from "node:crypto";
import { basename, join } from "node:path";
import { fromEachGate } from "../gates/state.ts";
import { findRepository } from "../git/git.ts";
import { type Goal, isSameGoal, type LineCounts, type Snapshot } from "../goal/state.ts";
import { openSnapshots, pruneStores, TooLargeError } from "../snapshots/open.ts";
import type { Capture, FileChange, Snapshots } from "../snapshots/snapshots.ts";
import { dependedOn } from "../testing/depended-on.ts";
import { isWithin } from "../util/paths.ts";
import { listSome, oneLine } from "../util/text.ts";
import type { EngineOptions } from "./setup.ts";

const MOST_GATE_FILES_STORED = 20;
const WHY_LEFT = { large: "over 10 MB", repository: "another repository" };

/** The files as they are now, as a snapshot of the goal. */
export interface Recorded extends Omit<Capture, "leftAlone"> {
  snapshots: Snapshots;
  number: number;
}

export const lineCounts = (changes: FileChange[]): LineCounts => ({
  files: changes.length,
  insertions: changes.reduce((sum, { insertions }) => sum + insertions, 0),
  deletions: changes.reduce((sum, { deletions }) => sum + deletions, 0),
});

export function describeLeftAlone(files: Capture["leftAlone"], most: number): string | undefined {
  const names = files.map(({ path, why }) => `${oneLine(path)} (${WHY_LEFT[why]})`);
  return listSome(names, most) || undefined;
}

export class Recorder {
  readonly #setup: EngineOptions;
  #opened: { id: string; snapshots: Snapshots | undefined } | undefined;
  #ownFiles: string[] = [];
  /** The name for the store of the goal that began at `startedAt`, until its first snapshot has stored it. */
  #fresh: { startedAt: number; id: string } | undefined;
  /** The stores whose project has outgrown them. */
  #full = new Set<string>();
  /** States of the files that a run of the gates left behind. */
  #leftByGates = new Set<string>();
  /** Whether the agent, or the goal itself, can have changed files since they were last recorded. */
  #hasWorked = false;
  /** A snapshot failed after a time without work, so the next one may hold what someone else did then. */
  #hasMissedRest = false;

  constructor(setup: EngineOptions) {
    this.#setup = setup;
    this.#opened = setup.snapshots && { id: basename(setup.snapshots.folder), snapshots: setup.snapshots };
  }

  #storeId({ store, startedAt }: Goal): string {
    if (store) return store.id;
    if (this.#setup.snapshots) return basename(this.#setup.snapshots.folder);
    if (this.#fresh?.startedAt !== startedAt) this.#fresh = { startedAt, id: randomUUID() };
    return this.#fresh.id;
  }

  /** Undefined outside a repository. */
  async storeOf(goal: Goal): Promise<Snapshots | undefined> {
    const { cwd, warnings, ownFiles } = this.#setup;
    const [id, home] = [this.#storeId(goal), join(this.#setup.dataDir, "snapshots")];
    this.#ownFiles = [...new Set([...(goal.store?.ownFiles ?? []), ...(await ownFiles())])];
    if (this.#opened?.id === id) return this.#opened.snapshots;
    const isRepository = (await findRepository(cwd)) !== undefined;
    const warn = (text: string): void => warnings.remark(text);
    const snapshots = isRepository
      ? await openSnapshots({ home, id, cwd, ownFiles: () => this.#ownFiles, warn })
      : undefined;
    if (isRepository && !goal.store) await warnings.ifFails(() => pruneStores(home, Date.now()));
    this.#opened = { id, snapshots };
    return snapshots;
  }

  /** A change that is found with no such call before it was made by someone else. */
  noteWork(): void {
    this.#hasWorked = true;
  }

  /** The files of the goal's checks, among these changes. */
  async gateFilesIn(goal: Goal, repoRoot: string, changes: FileChange[]): Promise<string[]> {
    const commands = fromEachGate(goal, (gate, { config: terms }) => gate.hooks.commands?.(terms));
    const paths = changes.map(({ path }) => path);
    return dependedOn(commands, paths, this.#setup.cwd, repoRoot);
  }

  /** Record the files, unless they are as in the latest snapshot. Undefined if the goal keeps none. */
  async record(goal: Goal): Promise<Recorded | undefined> {
    const { journal, warnings, cwd } = this.#setup;
    const snapshots = await this.storeOf(goal);
    if (!snapshots) return undefined;
    const hadWorked = this.#hasWorked;
    this.#hasWorked = false;
    const hadMissedRest = this.#hasMissedRest;
    this.#hasMissedRest ||= !hadWorked;
    const { tree, head, branch, leftAlone } = await snapshots.capture();
    this.#hasMissedRest = false;
    const [first, last] = [goal.snapshots[0], goal.snapshots.at(-1)];
    const number = goal.snapshots.length;
    if (last?.tree === tree) return { snapshots, number: number - 1, tree, head, branch };

    // If the older snapshots are lost, the goal can still record new ones.
    const since = async (earlier?: Snapshot): Promise<FileChange[]> =>
      (earlier && (await warnings.ifFails(() => snapshots.changes(earlier.tree, tree)))) ?? [];
    const step = await since(last);
    const total = first === last ? step : await since(first);
    const ownFiles = this.#ownFiles.filter((path) => isWithin(snapshots.repoRoot, path) || isWithin(cwd, path));
    const store = { id: this.#storeId(goal), top: goal.store?.top ?? snapshots.repoRoot, ownFiles };
    const event = {
      type: "snapshot",
      number,
      tree,
      head,
      branch: branch ?? "",
      isOutside: (last && (hadMissedRest || !(hadWorked || this.#hasWorked))) || undefined,
      step: lineCounts(step),
      total: lineCounts(total),
      gateFiles: (await this.gateFilesIn(goal, snapshots.repoRoot, total)).slice(0, MOST_GATE_FILES_STORED),
      leftAlone: describeLeftAlone(leftAlone, 3),
      store: goal.store?.ownFiles.length === ownFiles.length ? undefined : store,
    } as const;
    // The user may have replaced the goal, or moved to another branch, while git was at work.
    if (!isSameGoal(journal.goal, goal) || journal.goal?.snapshots.length !== number) return undefined;
    journal.dispatch({ files: { event, isOwnDoing: this.#leftByGates.has(tree) } });
    return { snapshots, number, tree, head, branch };
  }

  /** Record the files of the session's goal. A failure is only a warning. */
  async tryRecord(): Promise<Recorded | undefined> {
    const { journal, warnings, keepsSnapshots } = this.#setup;
    const { goal } = journal;
    if (!goal || journal.isClosed || !keepsSnapshots || this.#full.has(this.#storeId(goal))) return undefined;
    try {
      return await this.record(goal);
    } catch (error) {
      const isFull = this.#opened?.snapshots && error instanceof TooLargeError;
      if (isFull) this.#full.add(this.#storeId(goal));
      warnings.once(`${isFull ? "Snapshots have stopped" : "A snapshot failed"}: ${(error as Error).message}`);
      return undefined;
    }
  }

  /** The tree that the gates have left. What they write, such as a report with the time in it, is no progress. */
  async afterGates({ snapshots }: Recorded): Promise<string | undefined> {
    this.noteWork();
    const capture = await this.#setup.warnings.ifFails(() => snapshots.capture());
    if (capture) this.#leftByGates.add(capture.tree);
    return capture?.tree;
  }
}
