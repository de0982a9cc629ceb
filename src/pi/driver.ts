// The one path by which anything happens to a goal: ask the core, store its events, run its effects.
import type { ImageContent } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { receiptOf } from "../gates/receipt.ts";
import type { GoalEvent } from "../goal/events.ts";
import { IDLE_RUN, type Run, type Scene } from "../goal/run.ts";
import type { Goal, Status } from "../goal/state.ts";
import { type Input, nextAlarm, type Step, step, wantsRun } from "../goal/step.ts";
import { WAKING } from "../prompts/brief.ts";
import { type Config, DEFAULT_CONFIG } from "./config.ts";
import { HIDDEN_WAKE_BREAKS_CACHE } from "./host.ts";
import { type Journal, openJournal } from "./journal.ts";
import { Messenger } from "./messenger.ts";
import type { Outlet } from "./outlet.ts";
import { type Speaker, Speakers } from "./speakers.ts";

const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;
/** pi has no event for "a compaction or a tree move is over, and a prompt will be taken". */
const BUSY_RETRY_MS = 50;

/** Piped input, @files and images. */
export interface Attachment {
  text: string;
  images?: ImageContent[];
}

export class Driver {
  readonly pi: ExtensionAPI;
  readonly ctx: ExtensionContext;
  readonly outlet: Outlet;
  readonly messenger: Messenger;
  readonly speakers = new Speakers();
  config: Config = DEFAULT_CONFIG;
  /** Commands run in the order typed. This ends the running one's turn early, before a dialog or a long wait. */
  letNextCommandRun: () => void = () => {};
  /** What came with the command now running. It goes with the next prompt. */
  attachment: Attachment | undefined;
  /** Set by --goal-report. */
  writeReceipt: () => void = () => {};
  /** Sees each event after it is stored. */
  onEvent: (event: GoalEvent) => void = () => {};

  #journal: Journal;
  #run: Run = IDLE_RUN;
  #status: Status | undefined;
  #timer: NodeJS.Timeout | undefined;
  #timerAt: number | undefined;
  isClosed = false;

  constructor(pi: ExtensionAPI, ctx: ExtensionContext, outlet: Outlet) {
    this.pi = pi;
    this.ctx = ctx;
    this.outlet = outlet;
    this.messenger = new Messenger(pi);
    this.#journal = openJournal(pi, ctx.sessionManager);
    this.#status = this.goal?.status;
  }

  get scene(): Scene {
    return { ledger: this.#journal.read(), run: this.#run, policy: this.config, now: Date.now() };
  }

  get goal(): Goal | undefined {
    return this.#journal.read().goal;
  }

  /** `opening` is the visible message to start a run with, if this step needs one. */
  dispatch(input: Input, opening?: (goal: Goal) => string): Step {
    // Slow work may come back after the session has gone.
    if (this.isClosed) return { events: [], run: this.#run, denial: "noGoal" };
    const result = step(this.scene, input);
    this.#run = result.run;
    for (const event of result.events) this.#commit(event);
    this.messenger.hold(result.nudges ?? []);
    if (result.effect === "abort") this.ctx.abort();
    this.#reconcile(opening);
    return result;
  }

  /** Send a user message. Unlike a hidden one, it makes pi check the model's key, and /resume can find it. */
  prompt(words: string, speaker: Speaker): void {
    const { text: attached, images = [] } = this.attachment ?? {};
    const text = attached ? `${words}\n\n${attached}` : words;
    this.attachment = undefined;
    this.speakers.expect(text, speaker);
    this.dispatch({ pi: { type: "runRequested" } });
    this.pi.sendUserMessage([{ type: "text", text }, ...images], { deliverAs: "followUp" });
  }

  /** Do something that the user asked for. If it throws, that is bad usage, and `typed` goes back to them. */
  async attempt(action: () => Promise<void>, typed?: string): Promise<boolean> {
    try {
      await action();
      return true;
    } catch (error) {
      if (!this.isClosed) await this.outlet.refuse((error as Error).message, typed);
      return false;
    }
  }

  /** Attempt it after start-up. Until then the terminal does not show a run, and an RPC client cannot answer a dialog. */
  later(action: () => Promise<void>): void {
    setImmediate(() => void this.attempt(action));
  }

  /** The branch is new to us: the session was opened, or the leaf moved. */
  reopen(): void {
    this.dispatch({ pi: { type: "opened" } });
    this.#publish(false);
    const { goal } = this;
    if (goal?.cause === "damage") this.outlet.warn(`The goal is paused, because ${goal.reason}.`);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    clearTimeout(this.#timer);
    this.#updateReceipt();
    await this.outlet.close(this.scene);
  }

  #commit(event: GoalEvent): void {
    const card = this.#journal.append(event);
    if (["start", "advance", "stop", "complete", "clear"].includes(event.type)) this.speakers.outdate();
    this.onEvent(event);
    this.#publish(event.type === "start" || event.type === "advance");
    this.outlet.announce(event, card, this.#journal.read());
  }

  #publish(isNewGoal: boolean): void {
    const { goal } = this;
    const previous = this.#status;
    if (goal?.status === previous && !isNewGoal) return;
    this.#status = goal?.status;
    this.#updateReceipt();
    this.pi.events.emit("goal:changed", { ...receiptOf(goal, Date.now()), previous: previous ?? null });
  }

  #updateReceipt(): void {
    try {
      this.writeReceipt();
    } catch (error) {
      this.outlet.warn((error as Error).message);
    }
  }

  /** Bring pi, the timer and the screen into line with the state. */
  #reconcile(opening?: (goal: Goal) => string): void {
    const { scene } = this;
    const { goal } = scene.ledger;
    if (goal && wantsRun(scene) && this.ctx.isIdle()) {
      if (opening) this.prompt(opening(goal), "goalpost");
      else this.#wakeModel();
      return;
    }
    this.#setAlarm(wantsRun(scene) ? scene.now + BUSY_RETRY_MS : nextAlarm(scene));
    this.outlet.refresh(scene);
  }

  #wakeModel(): void {
    if (HIDDEN_WAKE_BREAKS_CACHE) {
      this.prompt(WAKING, "goalpost");
      return;
    }
    this.dispatch({ pi: { type: "runRequested" } });
    this.pi.sendMessage(this.messenger.takeOrRepeat(this.scene), { triggerTurn: true });
  }

  #setAlarm(at: number | undefined): void {
    if (at === this.#timerAt) return;
    clearTimeout(this.#timer);
    this.#timerAt = at;
    if (at === undefined) return;
    const ring = (): void => {
      this.#timerAt = undefined;
      this.dispatch({ pi: { type: "alarm", isBusy: !this.ctx.isIdle() } });
    };
    this.#timer = setTimeout(ring, Math.min(Math.max(0, at - Date.now()), LONGEST_TIMEOUT_MS));
  }
}
