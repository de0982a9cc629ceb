// Telling a gate that rewrites the work, as a formatter does, from one that writes its own output again.
import type { Snapshots } from "../../snapshots/snapshots.ts";

export class GateRewrites {
  /** The files that the gates wrote, and that nobody has changed since. */
  #output = new Set<string>();
  #last: { snapshots: Snapshots; tree: string } | undefined;

  /** The files that were there when a run began, that it has changed, and that are not the output of an earlier run. */
  async list(snapshots: Snapshots, before: string, after: string): Promise<string[]> {
    if (before === after) return [];
    const output = await this.#listUntouchedOutput(snapshots, before);
    const changes = await snapshots.changes(before, after);
    return changes.filter(({ path, status }) => status !== "added" && !output.has(path)).map(({ path }) => path);
  }

  /** A run of the gates has taken the files from one tree to the other. */
  async noteRun(snapshots: Snapshots, before: string, after: string): Promise<void> {
    const output = await this.#listUntouchedOutput(snapshots, before);
    if (before !== after) for (const { path } of await snapshots.changes(before, after)) output.add(path);
    this.#output = output;
    this.#last = { snapshots, tree: after };
  }

  async #listUntouchedOutput(snapshots: Snapshots, tree: string): Promise<Set<string>> {
    // Each goal has a store of its own.
    if (this.#last?.snapshots !== snapshots || !this.#output.size) return new Set();
    const untouched = new Set(this.#output);
    for (const { path } of await snapshots.changes(this.#last.tree, tree)) untouched.delete(path);
    return untouched;
  }
}
