// Taking a snapshot: git hashes the project's files, copies those that the store lacks, and writes their tree.

import { join } from "node:path";
import { GitError } from "../git/git.ts";
import { readTextIfExists } from "../util/files.ts";
import { isProjectPath } from "../util/paths.ts";
import { exact } from "../util/text.ts";
import { writePrivately } from "../util/write.ts";
import { type BorrowedContents, findBorrowedContents } from "./borrowed.ts";
import { CaptureIndex } from "./capture-index.ts";
import { attachNotes, summarizePermissions } from "./notes.ts";
import { listIgnoredPaths, listVisiblePaths, readCheckoutHead } from "./project.ts";
import type { Capture, CaptureOptions } from "./snapshots.ts";
import { ensureStore, hasOwnCopy, type Store, USAGE_FILE } from "./store.ts";
import { readSubmoduleStates } from "./submodules.ts";
import { type FoundFile, type Survey, surveyPaths } from "./survey.ts";

export interface StoreLimits {
  /** A larger file is left alone. */
  fileBytes: number;
  /** For a file that has a limit of its own. */
  findFileBytes?(path: string): number | undefined;
  files: number;
  /** Counts the files that all of a goal's snapshots have copied, before compression. Borrowed contents are free. */
  storedBytes: number;
}

export const DEFAULT_LIMITS: StoreLimits = { fileBytes: 10 * 2 ** 20, files: 200_000, storedBytes: 2 ** 30 };

export class TooLargeError extends Error {
  override name = "TooLargeError";
}

const MOST_ATTEMPTS = 3;

const sumSizes = (files: Iterable<FoundFile>): number => [...files].reduce((sum, { size }) => sum + size, 0);

/** Git gives up if a file changes just as it is read, or if the index is corrupt. Neither is likely to happen again. */
const isWorthRetrying = (error: unknown): boolean =>
  error instanceof GitError && !error.timedOut && !error.message.includes("Permission denied");

/** Takes the snapshots of one store, one at a time. */
export class Capturer {
  readonly #store: Store;
  readonly #limits: StoreLimits;
  #borrowed: BorrowedContents | undefined;
  #lastCapture: { startedAt: number; files: Survey["files"] } | undefined;

  constructor(store: Store, limits: StoreLimits) {
    this.#store = store;
    this.#limits = limits;
  }

  async capture({ alsoPaths = [], signal }: CaptureOptions = {}): Promise<Capture> {
    const stray = alsoPaths.find((path) => !isProjectPath(path));
    if (stray !== undefined) throw new Error(`${JSON.stringify(stray)} is not the path of a file in the project.`);
    const base = await ensureStore(this.#store);
    const index = new CaptureIndex(this.#store, signal);
    try {
      for (let attempt = 1; ; attempt++) {
        try {
          return await this.#attempt(index, base, alsoPaths, signal);
        } catch (error) {
          signal?.throwIfAborted();
          if (attempt === MOST_ATTEMPTS || !isWorthRetrying(error)) throw error;
          index.clear();
        }
      }
    } finally {
      index.close();
    }
  }

  async #attempt(index: CaptureIndex, base: string, alsoPaths: string[], signal?: AbortSignal): Promise<Capture> {
    const store = this.#store;
    const startedAt = Date.now();
    const [survey, ignored, head, borrowed] = await Promise.all([
      this.#survey(index, alsoPaths, signal),
      listIgnoredPaths(store.project, signal),
      readCheckoutHead(store.project),
      findBorrowedContents(store, base, this.#borrowed),
    ]);
    this.#borrowed = borrowed;
    const { files, changed, leftAlone } = survey;
    // This spares hashing gigabytes that could never be stored.
    this.#requireRoom(sumSizes(changed.filter(({ path }) => !borrowed.paths.has(path))));

    await index.hash(changed, startedAt);
    const missed = await this.#storeContents(index, survey, borrowed);
    await index.addSubmodules(await readSubmoduleStates(store));
    const tree = await index.writeTree();
    await attachNotes(store, tree, {
      unrecorded: [...ignored, ...survey.skipped, ...missed, ...leftAlone.map(({ path }) => path)],
      permissions: summarizePermissions([...files.values()], survey.folders),
    });
    for (const path of missed) files.delete(path);
    this.#lastCapture = { startedAt, files };
    return { tree, head: head.commit, branch: head.branch, leftAlone };
  }

  /** The files of the last capture in which git sees no change. It looks on every core, far faster than we could. */
  async #findUnchanged(index: CaptureIndex): Promise<Survey["files"]> {
    const last = this.#lastCapture;
    this.#lastCapture = undefined;
    // Otherwise the index was lost, or another process has used it since.
    if (!last || last.startedAt !== index.lastCaptureAt) return new Map();
    const changed = await index.listChanged();
    if (!changed) return new Map();
    for (const path of changed) last.files.delete(path);
    for (const file of last.files.values()) {
      if (index.isRecent(file)) last.files.delete(file.path);
    }
    return last.files;
  }

  async #survey(index: CaptureIndex, alsoPaths: string[], signal?: AbortSignal): Promise<Survey> {
    const { project } = this.#store;
    const limits = this.#limits;
    const [paths, unchanged] = await Promise.all([
      listVisiblePaths(project, alsoPaths, signal),
      this.#findUnchanged(index),
    ]);
    const survey = await surveyPaths(project.repoRoot, paths, {
      unchanged,
      isOwn: this.#store.makeOwnFileTest(),
      isLarge: (path, size) => size > (limits.findFileBytes?.(path) ?? limits.fileBytes),
      signal,
    });
    if (survey.files.size > limits.files) {
      throw new TooLargeError(`The project has over ${exact(limits.files)} files that git does not ignore.`);
    }
    return survey;
  }

  /**
   * Leave only the survey's files in the index, and copy the contents that are neither borrowed nor stored. That also
   * replaces any that were lost. Returns the files that git did not take, as when one vanished.
   */
  async #storeContents(index: CaptureIndex, survey: Survey, borrowed: BorrowedContents): Promise<string[]> {
    const missed = new Set(survey.changed);
    const gone: string[] = [];
    const uncopied: string[] = [];
    const newContents = new Map<string, FoundFile>();
    await index.visitEntries((path, id) => {
      const file = survey.files.get(path);
      if (!file) {
        gone.push(path);
        return;
      }
      missed.delete(file);
      if (borrowed.ids.has(id) || hasOwnCopy(this.#store, id)) return;
      uncopied.push(path);
      newContents.set(id, file);
    });
    await index.remove(gone);

    const usageFile = join(this.#store.folder, USAGE_FILE);
    const storedBytes = (Number(readTextIfExists(usageFile)) || 0) + sumSizes(newContents.values());
    this.#requireRoom(storedBytes);
    await index.store(uncopied);
    writePrivately(usageFile, String(storedBytes));
    return Array.from(missed, ({ path }) => path);
  }

  #requireRoom(bytes: number): void {
    const { storedBytes } = this.#limits;
    if (bytes <= storedBytes) return;
    const megabytes = Math.round(storedBytes / 2 ** 20);
    throw new TooLargeError(`The snapshots would hold over ${megabytes} MB of uncommitted files.`);
  }
}
