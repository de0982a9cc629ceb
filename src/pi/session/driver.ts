// What follows from the core's decisions: pi, the timer and the screen are brought into line with the state.

import type { DispatchOptions } from "../../engine/journal.ts";
import { type GoalEvent, startsNewGoal } from "../../goal/events.ts";
import { isAtRest } from "../../goal/loop-state.ts";
import { type Goal, isRunning } from "../../goal/state.ts";
import { findNextAlarm, type Transition, wantsRun } from "../../goal/step.ts";
import { WAKING } from "../../prompts/brief.ts";
import { buildReceipt } from "../../report/receipt.ts";
import { onDisposal } from "../host/internals.ts";
import { HIDDEN_WAKE_BREAKS_CACHE } from "../host/process.ts";
import type { Card } from "../ui/cards.ts";
import { Indexer } from "./indexer.ts";
import type { JournalListener } from "./journal.ts";
import { sendPrompt } from "./message-origin.ts";
import type { SessionParts } from "./parts.ts";
import { post } from "./parts.ts";
import type { PendingNotes } from "./pending-notes.ts";

/** pi has no event for "a compaction or a tree move is over, and a prompt will be taken". */
const BUSY_RETRY_MS = 50;

export class Driver implements JournalListener {
  readonly #parts: SessionParts;
  readonly #notes: PendingNotes;
  readonly #alarm: Alarm;
  readonly #indexer: Indexer;
  readonly #stopListening: () => void;
  /** The goal as of the latest event. */
  #shown: Goal | undefined;

  constructor(parts: SessionParts, notes: PendingNotes) {
    const { ctx, journal, frontend } = parts;
    this.#parts = parts;
    this.#notes = notes;
    this.#alarm = new Alarm(() => post(parts, { pi: { type: "alarm", isBusy: !ctx.isIdle() } }));
    this.#indexer = new Indexer(parts);
    this.#shown = journal.goal;
    this.#stopListening = onDisposal(ctx, () => {
      this.#shut();
      frontend.abandon();
    });
    journal.listen(this);
  }

  stored(event: GoalEvent, card: Card | undefined): void {
    const { journal, frontend, origins } = this.#parts;
    const isNewGoal = startsNewGoal(event);
    if (isNewGoal || ["stop", "complete", "clear"].includes(event.type)) origins.outdate();
    this.#publish(isNewGoal);
    frontend.announce(event, card, journal.context.branch);
  }

  stepped({ reminders = [], hostAction, effects }: Transition, { opening }: DispatchOptions): void {
    const { ctx, frontend } = this.#parts;
    this.#notes.hold(reminders);
    if (hostAction === "abort") ctx.abort();
    for (const effect of effects) if (effect.type === "notify") frontend.alert(effect.goal);
    this.#reconcile(opening);
  }

  /** The branch is new to us: the session was opened, or the leaf moved. Returns the goal that was left. */
  reopen(): Goal | undefined {
    const { ctx, journal, frontend } = this.#parts;
    const left = this.#shown;
    post(this.#parts, { pi: { type: "opened" } });
    this.#publish(false);
    if (journal.isWatching && ctx.hasUI) frontend.refresh(journal.context);
    const { goal } = journal;
    if (goal?.cause === "damage") frontend.warn(`The goal is paused, because ${goal.reason}.`);
    return left;
  }

  async close(): Promise<void> {
    const { journal, engine, frontend } = this.#parts;
    await engine.dispatch({ pi: { type: "closed" } });
    this.#alarm.set(undefined);
    const { isVerdictOutdated } = await engine.close();
    this.#shut();
    await frontend.close(journal.context, isVerdictOutdated);
  }

  #shut(): void {
    this.#parts.journal.close();
    this.#alarm.set(undefined);
    this.#hold(false);
    this.#indexer.release();
    this.#stopListening();
  }

  #hold(isWanted: boolean): void {
    const { journal, warnings } = this.#parts;
    void warnings.ifFails(async () => journal.hold(isWanted));
  }

  #publish(isNewGoal: boolean): void {
    const { pi, journal } = this.#parts;
    const { goal } = journal;
    const previous = this.#shown?.status;
    this.#shown = goal;
    if (goal?.status === previous && !isNewGoal) return;
    pi.events.emit("goal:changed", { ...buildReceipt(goal, Date.now()), previous: previous ?? null });
  }

  #reconcile(opening: DispatchOptions["opening"]): void {
    const { ctx, journal, frontend } = this.#parts;
    const { context, goal } = journal;
    this.#hold(isRunning(goal) || (goal?.billing === true && !isAtRest(context)));
    if (goal && wantsRun(context) && ctx.isIdle()) {
      if (opening) sendPrompt(this.#parts, opening(goal), "goalpost");
      else this.#wakeModel();
      return;
    }
    this.#alarm.set(wantsRun(context) ? context.now + BUSY_RETRY_MS : findNextAlarm(context));
    frontend.refresh(context);
  }

  #wakeModel(): void {
    const { pi, journal } = this.#parts;
    if (HIDDEN_WAKE_BREAKS_CACHE) {
      sendPrompt(this.#parts, { text: WAKING }, "goalpost");
      return;
    }
    post(this.#parts, { pi: { type: "runRequested" } });
    pi.sendMessage(this.#notes.takeOrRepeat(journal.context), { triggerTurn: true });
  }
}

// The session's one timer. It serves waits, backoff and the time limit.

/** Timers stand still while the machine sleeps, so a long one is run in short legs, with a look at the clock after each. */
const LONGEST_TIMEOUT_MS = 10_000;

export class Alarm {
  #ring: () => void;
  #timer: NodeJS.Timeout | undefined;
  #at: number | undefined;

  constructor(ring: () => void) {
    this.#ring = ring;
  }

  /** Set the time at which the timer rings. Undefined turns it off. */
  set(at: number | undefined): void {
    if (at === this.#at) return;
    clearTimeout(this.#timer);
    this.#at = at;
    if (at === undefined) return;
    const ring = (): void => {
      this.#at = undefined;
      this.#ring();
    };
    this.#timer = setTimeout(ring, Math.min(Math.max(0, at - Date.now()), LONGEST_TIMEOUT_MS));
  }
}
