// Recording a goal's files as snapshots. The caller holds the checkout.
import { randomUUID } from "node:crypto";
import { basename, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { findRepository } from "../git/git.ts";
import { findIncomingCommits, readMergeHeads, readStartingPoint, type StartingPoint } from "../git/incoming.ts";
import { type Goal, isSameGoal, type LineCounts, listIncoming, type Snapshot, type StoreRef } from "../goal/state.ts";
import { listViews } from "../report/views.ts";
import { addIncoming } from "../snapshots/incoming.ts";
import { openSnapshots, pruneStores, TooLargeError } from "../snapshots/open.ts";
import type { Capture, FileChange, Snapshots } from "../snapshots/snapshots.ts";
import { findFilesDependedOn } from "../testing/depended-on.ts";
import { isWithin } from "../util/paths.ts";
import { listSome, oneLine } from "../util/text.ts";
import type { EngineOptions } from "./options.ts";

const MOST_GATE_FILES_STORED = 20;
const WHY_LEFT_ALONE = { large: "over 10 MB", repository: "another repository" };

/** The files as they are now, and the number of the goal's snapshot that holds them. */
export interface Recorded extends Omit<Capture, "leftAlone"> {
  snapshots: Snapshots;
  number: number;
}

export const countLines = (changes: FileChange[]): LineCounts => ({
  files: changes.length,
  insertions: changes.reduce((sum, { insertions }) => sum + insertions, 0),
  deletions: changes.reduce((sum, { deletions }) => sum + deletions, 0),
});

export function describeLeftAlone(files: Capture["leftAlone"], most: number): string | undefined {
  const names = files.map(({ path, why }) => `${oneLine(path)} (${WHY_LEFT_ALONE[why]})`);
  return listSome(names, most) || undefined;
}

/**
 * Whether the next snapshot may hold changes that the agent did not make. A goal never restores over those unasked.
 * Changes are someone else's if they are found after a time in which the agent did no work.
 */
class OutsideChanges {
  #hasAgentWorked = false;
  /** A capture failed after a time without work, so what was done then is still to be recorded. */
  #isUnrecorded = false;

  noteWork(): void {
    this.#hasAgentWorked = true;
  }

  async capture(snapshots: Snapshots): Promise<{ capture: Capture; isOutside: boolean }> {
    const hadWorked = this.#hasAgentWorked;
    const wasUnrecorded = this.#isUnrecorded;
    this.#hasAgentWorked = false;
    if (!hadWorked) this.#isUnrecorded = true;
    const capture = await snapshots.capture();
    this.#isUnrecorded = false;
    // A tool may have ended while git was at work.
    const wasAgentIdle = !hadWorked && !this.#hasAgentWorked;
    return { capture, isOutside: wasUnrecorded || wasAgentIdle };
  }
}

/** Other people's commits are not the goal's change, so the start moves to include those that have come in. */
async function findMovedStart(goal: Goal, snapshots: Snapshots, { head, branch }: Capture): Promise<Snapshot["start"]> {
  const first = goal.snapshots[0];
  const last = goal.snapshots.at(-1);
  if (!first?.head || !first.startingPoint || !head) return undefined;
  const merging = readMergeHeads(snapshots.store.project);
  const isAsBefore = head === first.head || (head === last?.head && !last.start);
  if (isAsBefore && merging.length === 0) return undefined;
  const known = listIncoming(goal);
  const startingPoint: StartingPoint = JSON.parse(String(await snapshots.get(first.startingPoint)));
  const range = { ...startingPoint, from: first.head, to: [head, ...merging], branch, known };
  const incoming = await findIncomingCommits(snapshots.repoRoot, range);
  if (incoming.length === 0) return undefined;
  if (isDeepStrictEqual(incoming, known)) return last?.start;
  return { tree: await addIncoming(snapshots, first, incoming), incoming };
}

async function storeStartingPoint(snapshots: Snapshots): Promise<string> {
  return snapshots.put(JSON.stringify(await readStartingPoint(snapshots.repoRoot)));
}

export class Recorder {
  readonly #options: EngineOptions;
  readonly #outside = new OutsideChanges();
  /** The store that was opened last. Outside a repository it has no snapshots. */
  #opened: { id: string; snapshots: Snapshots | undefined } | undefined;
  /** The id of a new goal's store, until the goal's first snapshot has stored it. */
  #newStore: { goalStartedAt: number; id: string } | undefined;
  #ownFiles: string[] = [];
  /** The ids of the stores that the project has outgrown. */
  readonly #fullStores = new Set<string>();
  /** States of the files that a run of the gates left behind. */
  readonly #treesLeftByGates = new Set<string>();

  constructor(options: EngineOptions) {
    this.#options = options;
    if (options.snapshots) this.#opened = { id: basename(options.snapshots.folder), snapshots: options.snapshots };
  }

  #findStoreId({ store, startedAt }: Goal): string {
    if (store) return store.id;
    if (this.#options.snapshots) return basename(this.#options.snapshots.folder);
    if (this.#newStore?.goalStartedAt !== startedAt) this.#newStore = { goalStartedAt: startedAt, id: randomUUID() };
    return this.#newStore.id;
  }

  /** Undefined outside a repository. */
  async openStore(goal: Goal): Promise<Snapshots | undefined> {
    const { cwd, dataDir, warnings, ownFiles } = this.#options;
    const id = this.#findStoreId(goal);
    this.#ownFiles = [...new Set([...(goal.store?.ownFiles ?? []), ...(await ownFiles())])];
    if (this.#opened?.id === id) return this.#opened.snapshots;

    let snapshots: Snapshots | undefined;
    if (await findRepository(cwd)) {
      const storesDir = join(dataDir, "snapshots");
      const warn = (text: string): void => warnings.remark(text);
      snapshots = await openSnapshots({ storesDir, id, cwd, ownFiles: () => this.#ownFiles, warn });
      // Each new goal clears away the stores that have long been unused.
      if (!goal.store) await warnings.ifFails(() => pruneStores(storesDir, Date.now()));
    }
    this.#opened = { id, snapshots };
    return snapshots;
  }

  /** The agent, or the goal itself, may be changing files. */
  noteWork(): void {
    this.#outside.noteWork();
  }

  /** Of these changes, the files that a gate's command names. */
  async findGateFiles(goal: Goal, repoRoot: string, changes: FileChange[]): Promise<string[]> {
    const commands = listViews(goal).flatMap((view) => view.commands ?? []);
    const paths = changes.map(({ path }) => path);
    return findFilesDependedOn(commands, paths, this.#options.cwd, repoRoot);
  }

  /** Record the files of the session's goal, if it keeps snapshots. A failure is only a warning. */
  async tryRecord(): Promise<Recorded | undefined> {
    const { journal, warnings, keepsSnapshots } = this.#options;
    const { goal } = journal;
    if (!goal || journal.isClosed || !keepsSnapshots || this.#fullStores.has(this.#findStoreId(goal))) return undefined;
    try {
      return await this.record(goal);
    } catch (error) {
      const isFull = error instanceof TooLargeError;
      if (isFull) this.#fullStores.add(this.#findStoreId(goal));
      warnings.once(`${isFull ? "Snapshots have stopped" : "A snapshot failed"}: ${(error as Error).message}`);
      return undefined;
    }
  }

  /** Store a snapshot, unless the files are as in the latest. Undefined outside a repository, or if the goal is gone. */
  async record(goal: Goal): Promise<Recorded | undefined> {
    const { journal } = this.#options;
    const snapshots = await this.openStore(goal);
    if (!snapshots) return undefined;
    const { capture, isOutside } = await this.#outside.capture(snapshots);
    const { tree, head, branch, leftAlone } = capture;
    const number = goal.snapshots.length;
    const first = goal.snapshots[0];
    const last = goal.snapshots.at(-1);
    const start = await this.#options.warnings.ifFails(() => findMovedStart(goal, snapshots, capture));
    if (last?.tree === tree && last.start?.tree === start?.tree)
      return { snapshots, number: number - 1, tree, head, branch };

    const sinceLast = await this.#listChanges(snapshots, last, tree);
    const sinceFirst = first === last && !start ? sinceLast : await this.#listChanges(snapshots, start ?? first, tree);
    const gateFiles = await this.findGateFiles(goal, snapshots.repoRoot, sinceFirst);
    const startingPoint = !first && head ? await storeStartingPoint(snapshots) : undefined;
    // The user may have replaced the goal, or moved in the session's tree, while git was at work.
    if (!isSameGoal(journal.goal, goal) || journal.goal?.snapshots.length !== number) return undefined;
    const event = {
      type: "snapshot",
      number,
      tree,
      head,
      branch: branch ?? "",
      isOutside: last && isOutside ? true : undefined,
      start,
      startingPoint,
      step: countLines(sinceLast),
      total: countLines(sinceFirst),
      gateFiles: gateFiles.slice(0, MOST_GATE_FILES_STORED),
      leftAlone: describeLeftAlone(leftAlone, 3),
      store: this.#describeStoreIfChanged(goal, snapshots),
    } as const;
    journal.append({ files: { event, isLeftByGates: this.#treesLeftByGates.has(tree) } });
    return { snapshots, number, tree, head, branch };
  }

  /** If the older snapshots are lost, the goal can still record new ones. */
  async #listChanges(snapshots: Snapshots, earlier: { tree: string } | undefined, tree: string): Promise<FileChange[]> {
    if (!earlier) return [];
    return (await this.#options.warnings.ifFails(() => snapshots.changes(earlier.tree, tree))) ?? [];
  }

  /** The first snapshot names its store. A later one does so again only if the host has more files of its own. */
  #describeStoreIfChanged(goal: Goal, { repoRoot }: Snapshots): StoreRef | undefined {
    const ownFiles = this.#ownFiles.filter((path) => isWithin(repoRoot, path) || isWithin(this.#options.cwd, path));
    if (goal.store?.ownFiles.length === ownFiles.length) return undefined;
    return { id: this.#findStoreId(goal), top: goal.store?.top ?? repoRoot, ownFiles };
  }

  /** What the gates write, such as a report with the time in it, is no progress. It returns the tree that they left. */
  async noteGateOutput({ snapshots }: Recorded): Promise<string | undefined> {
    this.noteWork();
    const capture = await this.#options.warnings.ifFails(() => snapshots.capture());
    if (capture) this.#treesLeftByGates.add(capture.tree);
    return capture?.tree;
  }
}
