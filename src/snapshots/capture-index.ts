// The git index in which a capture builds its tree. It is kept between captures, so that git reads only changed files.

import { randomUUID } from "node:crypto";
import { renameSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import type { GitOptions } from "../git/git.ts";
import { ABSENT, ignoreErrors, statIfExists } from "../util/files.ts";
import { paced } from "../util/pace.ts";
import { encodePath, splitPaths } from "../util/paths.ts";
import { INDEX_FILE, type Store, writeStore } from "./store.ts";
import { SUBMODULE_MODE } from "./submodules.ts";
import type { FoundFile } from "./survey.ts";

/** Two edits this close together may leave a file with the same times: git compares whole seconds, and FAT even ones. */
export const TICK_MS = 2000;

/**
 * A capture takes the store's index by renaming it, and returns it when it has ended. So nothing needs a lock: another
 * process that finds no index starts an empty one, and a killed process leaves nothing in the way.
 */
export class CaptureIndex {
  readonly #store: Store;
  readonly #signal: AbortSignal | undefined;
  readonly #file: string;
  /** When the last capture with this index began. It is kept as the file's mtime, and is undefined for an empty index. */
  #lastCaptureAt: number | undefined;

  constructor(store: Store, signal: AbortSignal | undefined) {
    this.#store = store;
    this.#signal = signal;
    this.#file = join(store.folder, `${INDEX_FILE}-${randomUUID()}`);
    ignoreErrors(ABSENT, () => renameSync(join(store.folder, INDEX_FILE), this.#file));
    this.#lastCaptureAt = statIfExists(this.#file)?.mtime.getTime();
  }

  get lastCaptureAt(): number | undefined {
    return this.#lastCaptureAt;
  }

  #git(args: string[], options: GitOptions = {}): Promise<Buffer> {
    return writeStore(this.#store, args, { ...options, env: { GIT_INDEX_FILE: this.#file }, signal: this.#signal });
  }

  async #update(flags: string[], paths: string[]): Promise<void> {
    if (paths.length === 0) return;
    await this.#git(["update-index", ...flags, "-z", "--stdin"], { input: encodePath(paths.join("\0")) });
  }

  /** Whether git might miss an edit to the file, because its last one was so close to the last capture. */
  isRecent({ ctimeMs }: FoundFile): boolean {
    // No program can set a ctime back, as it can an mtime.
    return this.#lastCaptureAt !== undefined && ctimeMs >= this.#lastCaptureAt - TICK_MS;
  }

  /** The files whose size, times or permissions are not as the index has them. Undefined if git cannot tell. */
  async listChanged(): Promise<string[] | undefined> {
    // Git only warns of a file that it may not look at.
    const args = ["diff-files", "--name-only", "-z", "--ignore-submodules"];
    return this.#git(args, { failsOnWarning: true }).then(splitPaths, () => undefined);
  }

  /** Bring these files' ids up to date, and store no contents. `startedAt` is from before the files were looked at. */
  async hash(files: FoundFile[], startedAt: number): Promise<void> {
    await this.remove(files.filter((file) => this.isRecent(file)).map(({ path }) => path));
    const paths = files.map(({ path }) => path);
    await this.#update(["--add", "--remove", "--replace", "--info-only"], paths);
    this.#lastCaptureAt = startedAt;
  }

  /** Read these files again, and store their contents. */
  async store(paths: string[]): Promise<void> {
    await this.remove(paths);
    // Without --remove, git fails if one has vanished since it was hashed, and the capture starts again.
    await this.#update(["--add"], paths);
  }

  async addSubmodules(states: Map<string, string>): Promise<void> {
    if (states.size === 0) return;
    const lines = Array.from(states, ([path, id]) => `${SUBMODULE_MODE} ${id}\t${path}\0`);
    await this.#git(["update-index", "-z", "--index-info"], { input: lines.join("") });
  }

  remove(paths: string[]): Promise<void> {
    // Git closes each gap by moving the later entries, so it is far quicker from the end.
    return this.#update(["--force-remove"], paths.toReversed());
  }

  async visitEntries(visit: (path: string, id: string) => void): Promise<void> {
    await paced(splitPaths(await this.#git(["ls-files", "--stage", "-z"])), (line) => {
      // A line is "MODE ID STAGE\tPATH", where the mode has six digits and the stage one.
      const tab = line.indexOf("\t");
      visit(line.slice(tab + 1), line.slice(7, tab - 2));
    });
  }

  async writeTree(): Promise<string> {
    // The borrowed contents are out of git's sight while it writes.
    return String(await this.#git(["write-tree", "--missing-ok"])).trim();
  }

  clear(): void {
    rmSync(this.#file, { force: true });
    this.#lastCaptureAt = undefined;
  }

  /** Return the index to the store. */
  close(): void {
    // A git that was stopped leaves its lock.
    rmSync(`${this.#file}.lock`, { force: true });
    const time = new Date(this.#lastCaptureAt ?? 0);
    ignoreErrors(ABSENT, () => {
      utimesSync(this.#file, time, time);
      renameSync(this.#file, join(this.#store.folder, INDEX_FILE));
    });
  }
}
