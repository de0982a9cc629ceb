// What follows from the core's decisions: pi, the timer, the screen and the engine are brought into line with the state.
import { type GoalEvent, startsNewGoal } from "../../goal/events.ts";
import { type Goal, isRunning } from "../../goal/state.ts";
import { isAtRest, nextAlarm, type Transition, wantsRun } from "../../goal/step.ts";
import { WAKING } from "../../prompts/brief.ts";
import { buildReceipt } from "../../report/receipt.ts";
import { onDisposal } from "../host/internals.ts";
import { HIDDEN_WAKE_BREAKS_CACHE } from "../host/versions.ts";
import type { Card } from "../ui/cards.ts";
import { Alarm } from "./alarm.ts";
import { Ending } from "./ending.ts";
import { Indexer } from "./indexer.ts";
import type { DispatchOptions, JournalListener } from "./journal.ts";
import { sendPrompt } from "./message-origin.ts";
import type { Parts } from "./parts.ts";
import type { PendingNotes } from "./pending-notes.ts";

/** pi has no event for "a compaction or a tree move is over, and a prompt will be taken". */
const BUSY_RETRY_MS = 50;

export class Driver implements JournalListener {
  readonly #parts: Parts;
  readonly #notes: PendingNotes;
  readonly #alarm: Alarm;
  readonly #ending: Ending;
  readonly #indexer: Indexer;
  readonly #stopListening: () => void;
  /** The goal as of the latest event. */
  #shown: Goal | undefined;

  constructor(parts: Parts, notes: PendingNotes) {
    const { ctx, journal, frontend } = parts;
    this.#parts = parts;
    this.#notes = notes;
    this.#alarm = new Alarm(() => journal.dispatch({ pi: { type: "alarm", isBusy: !ctx.isIdle() } }));
    this.#ending = new Ending(parts);
    this.#indexer = new Indexer(parts);
    this.#shown = journal.goal;
    this.#stopListening = onDisposal(ctx, () => {
      this.#shut();
      frontend.abandon();
    });
    journal.listen(this);
  }

  stored(event: GoalEvent, card: Card | undefined, before: Goal | undefined): void {
    const { journal, frontend, origins } = this.#parts;
    const isNewGoal = startsNewGoal(event);
    this.#ending.stored(event, before);
    if (isNewGoal || ["stop", "complete", "clear"].includes(event.type)) origins.outdate();
    this.#publish(isNewGoal);
    frontend.announce(event, card, journal.context.branch);
  }

  stepped(
    { reminders: nudges = [], effect, wantsSnapshot }: Transition,
    { isRecorded, opening }: DispatchOptions,
  ): void {
    const { ctx, engine } = this.#parts;
    this.#notes.hold(nudges);
    if (effect === "abort") ctx.abort();
    this.#reconcile(opening);
    if (wantsSnapshot && !isRecorded) void engine.record();
  }

  /** The branch is new to us: the session was opened, or the leaf moved. Returns the goal that was left. */
  reopen(): Goal | undefined {
    const { ctx, journal, frontend } = this.#parts;
    const left = this.#shown;
    journal.dispatch({ pi: { type: "opened" } });
    this.#publish(false);
    if (journal.isWatching && ctx.hasUI) frontend.refresh(journal.context);
    const { goal } = journal;
    if (goal?.cause === "damage") frontend.warn(`The goal is paused, because ${goal.reason}.`);
    return left;
  }

  async close(): Promise<void> {
    const { config, journal, engine, frontend } = this.#parts;
    journal.dispatch({ pi: { type: "closed" } });
    this.#alarm.set(undefined);
    await engine.close();
    const isOutdated = config.current.isHeadless && (await engine.isVerdictOutdated());
    this.#shut();
    await frontend.close(journal.context, isOutdated);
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
    const { pi, journal, engine } = this.#parts;
    const [{ goal }, previous] = [journal, this.#shown?.status];
    this.#shown = goal;
    if (goal?.status === previous && !isNewGoal) return;
    void engine.updateReceipts();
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
    this.#ending.watch(context);
    this.#alarm.set(wantsRun(context) ? context.now + BUSY_RETRY_MS : nextAlarm(context));
    frontend.refresh(context);
  }

  #wakeModel(): void {
    const { pi, journal } = this.#parts;
    if (HIDDEN_WAKE_BREAKS_CACHE) {
      sendPrompt(this.#parts, { text: WAKING }, "goalpost");
      return;
    }
    journal.dispatch({ pi: { type: "runRequested" } });
    pi.sendMessage(this.#notes.takeOrRepeat(journal.context), { triggerTurn: true });
  }
}
