// The session's branch as the engine's journal. It stores the core's events, and tells those who show or index them.

import { hash } from "node:crypto";
import { join } from "node:path";
import type { ExtensionAPI, ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import type { DispatchOptions, Journal } from "../../engine/journal.ts";
import { foldEntries } from "../../engine/session-entries.ts";
import type { Input } from "../../goal/effects.ts";
import type { GoalEvent } from "../../goal/events.ts";
import { apply } from "../../goal/fold.ts";
import { IDLE_LOOP, type Policy, type StepContext } from "../../goal/loop-state.ts";
import { encode } from "../../goal/migrate.ts";
import { ENTRY_TYPE } from "../../goal/names.ts";
import { type BranchState, EMPTY_BRANCH, type Goal } from "../../goal/state.ts";
import { step, type Transition } from "../../goal/step.ts";
import { ProcessLock } from "../../snapshots/lock.ts";
import { ignoreErrors } from "../../util/files.ts";
import { buildCard, type Card } from "../ui/cards.ts";

/** Gives the fold of the branch as it is now. Only its new entries are folded each time. */
export function createBranchReader(session: ExtensionContext["sessionManager"]): () => BranchState {
  let branch = EMPTY_BRANCH;
  let foldedTo: string | null = null;
  return () => {
    const leaf = session.getLeafId();
    if (leaf === foldedTo) return branch;
    const fresh: SessionEntry[] = [];
    let id = leaf;
    while (id !== null && id !== foldedTo) {
      const entry = session.getEntry(id);
      if (entry) fresh.push(entry);
      id = entry?.parentId ?? null;
    }
    // Reaching the root without meeting the last fold means that the leaf moved to another branch.
    branch = foldEntries(fresh.reverse(), id === null ? EMPTY_BRANCH : branch);
    foldedTo = leaf;
    return branch;
  };
}

export interface JournalListener {
  /** `before` is the goal as it was until this event. */
  stored?(event: GoalEvent, card: Card | undefined, before: Goal | undefined): void;
  /** All of a step's events are stored. */
  stepped?(transition: Transition, options: DispatchOptions): void;
}

export class SessionJournal implements Journal {
  readonly #pi: ExtensionAPI;
  readonly #policy: () => Policy;
  readonly #read: () => BranchState;
  /** Held while this process runs the goal. A session that is not saved cannot be opened twice, and has none. */
  readonly #lock: ProcessLock | undefined;
  readonly #listeners: JournalListener[] = [];
  #loop = IDLE_LOOP;
  /** `watching`: another process was running the goal when the session opened, so this one only shows it. */
  #state: "open" | "watching" | "closed";

  constructor(pi: ExtensionAPI, session: ExtensionContext["sessionManager"], dataDir: string, policy: () => Policy) {
    this.#pi = pi;
    this.#policy = policy;
    this.#read = createBranchReader(session);
    const file = session.getSessionFile();
    this.#lock = file ? new ProcessLock(join(dataDir, "locks", `session-${hash("sha1", file)}`)) : undefined;
    this.#state = this.#otherOwner ? "watching" : "open";
  }

  get #otherOwner(): number | undefined {
    const pid = this.#lock?.rival?.pid;
    return pid === process.pid ? undefined : pid;
  }

  get context(): StepContext {
    return { branch: this.#read(), loop: this.#loop, policy: this.#policy(), now: Date.now() };
  }

  get goal(): Goal | undefined {
    return this.#read().goal;
  }

  get isClosed(): boolean {
    return this.#state === "closed";
  }

  get isWatching(): boolean {
    return this.#state === "watching";
  }

  listen(listener: JournalListener): void {
    this.#listeners.push(listener);
  }

  /** Throw if the goal is another process's to change. */
  requireOwnership(): void {
    const otherOwner = this.#otherOwner;
    if (otherOwner)
      throw new Error(`Another pi process (pid ${otherOwner}) is running this session's goal. Stop it there first.`);
    if (this.isWatching)
      throw new Error("Another pi process has worked in this session since it was opened here. Open it again.");
  }

  /** Tell other processes whether this one is running the goal. */
  hold(isRunning: boolean): void {
    if (isRunning) this.#lock?.take();
    else this.#lock?.release();
  }

  append(input: Input, options: DispatchOptions = {}): Transition {
    if ("user" in input || "agent" in input) {
      // Taken before anything is stored, so that of two processes only one goes on. It is let go again at rest.
      if (this.#state === "open") ignoreErrors(["EACCES", "EROFS", "ENOTDIR", "ENOSPC"], () => this.hold(true));
      this.requireOwnership();
    }
    if (this.#state !== "open")
      return { events: [], preparations: [], effects: [], loop: this.#loop, denial: "noGoal" };
    const transition = step(this.context, input);
    this.#loop = transition.loop;
    for (const event of transition.events) this.#store(event);
    for (const listener of this.#listeners) listener.stepped?.(transition, options);
    return transition;
  }

  #store(event: GoalEvent): void {
    const before = this.#read();
    const now = Date.now();
    const after = apply(before, event, now);
    const card = buildCard(event, after, now);
    // `status` and `card` are for whoever reads the stream or the transcript. The fold needs neither.
    this.#pi.appendEntry(ENTRY_TYPE, { status: after.goal?.status ?? null, ...encode(event), card });
    for (const listener of this.#listeners) listener.stored?.(event, card, before.goal);
  }

  close(): void {
    this.#state = "closed";
  }
}
