// What the engine's host hands it, and how it tells the user of something that the goal goes on in spite of.
import type { Snapshots } from "../snapshots/snapshots.ts";
import type { Journal } from "./journal.ts";

export class Warnings {
  readonly #journal: Journal;
  readonly #warn: (text: string) => void;
  readonly #given = new Set<string>();

  constructor(journal: Journal, warn: (text: string) => void) {
    this.#journal = journal;
    this.#warn = warn;
  }

  now(text: string): void {
    if (!this.#journal.isClosed) this.#warn(text);
  }

  once(text: string): void {
    if (!this.#given.has(text)) this.now(text);
    this.#given.add(text);
  }

  /** Say it now, and keep it in the goal's log. */
  remark(text: string): void {
    this.now(text);
    this.#journal.append({ files: { event: { type: "remark", text } } });
  }

  /** Do something that the goal can go on without. */
  async ifFails<Result>(action: () => Promise<Result>): Promise<Result | undefined> {
    try {
      return await action();
    } catch (error) {
      this.once((error as Error).message);
      return undefined;
    }
  }
}

export interface EngineOptions {
  journal: Journal;
  warnings: Warnings;
  /** The folder for our stores and locks. */
  dataDir: string;
  cwd: string;
  keepsSnapshots: boolean;
  /** Absolute files and folders that the host writes for itself. They are no change of the agent's. */
  ownFiles(): Promise<string[]>;
  /** The absolute paths at which the receipt is kept up to date. */
  listReceiptPaths?(): string[];
  /** The caller holds the checkout's lock for as long as the engine works. */
  isCheckoutHeld?: boolean;
  /** Only the verdict is wanted, so nothing follows a step: no further snapshot, receipt or restore. */
  skipsEffects?: boolean;
  /** The store for a new goal, if the caller has already recorded files in one. */
  snapshots?: Snapshots;
}
