// The one path by which anything happens to a goal: ask the core, store its events, run its effects.

import type { ImageContent } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { CallHistory } from "../../goal/call-history.ts";
import { type GoalEvent, startsNewGoal } from "../../goal/events.ts";
import { IDLE_RUN, type Run, type StepContext } from "../../goal/run.ts";
import { type Goal, isRunning, isSameGoal } from "../../goal/state.ts";
import { type Input, isAtRest, nextAlarm, step, type Transition, wantsRun } from "../../goal/step.ts";
import { WAKING } from "../../prompts/brief.ts";
import { Queue } from "../../queue.ts";
import { receiptOf } from "../../report/receipt.ts";
import type { Frontend } from "../frontends/frontend.ts";
import { onDisposal } from "../host/disposal.ts";
import { HIDDEN_WAKE_BREAKS_CACHE } from "../host/versions.ts";
import { Alarm } from "./alarm.ts";
import { type Config, DEFAULT_CONFIG } from "./config.ts";
import { Ending } from "./ending.ts";
import { type Journal, openJournal } from "./journal.ts";
import { isVerdictOutdated, type LastGateRun } from "./last-gate-run.ts";
import { MessageOrigins, type Origin } from "./message-origin.ts";
import { PendingNotes } from "./pending-notes.ts";
import { Receipts } from "./receipt-files.ts";
import { Recorder } from "./recorder.ts";
import { RunLock } from "./run-lock.ts";

/** pi has no event for "a compaction or a tree move is over, and a prompt will be taken". */
const BUSY_RETRY_MS = 50;

/** The text and images of a user message. */
export interface Prompt {
  text: string;
  images?: ImageContent[] | undefined;
}

export class Driver {
  readonly pi: ExtensionAPI;
  readonly ctx: ExtensionContext;
  readonly cwd: string;
  readonly frontend: Frontend;
  readonly notes: PendingNotes;
  readonly origins = new MessageOrigins();
  readonly receipts = new Receipts(this);
  readonly recorder = new Recorder(this);
  /**
   * All that reads or moves the project's files takes turns here: snapshots, runs of the gates, restores and receipts.
   * No request is sent, no tool runs and the session does not close until it is empty.
   */
  readonly fileQueue = new Queue();
  config: Config = DEFAULT_CONFIG;
  /** The tool calls since the goal last started or resumed. */
  calls = new CallHistory();
  /** The goal as of the latest event. After a move in the tree, it is the one that was left. */
  shownGoal: Goal | undefined;
  lastGateRun: LastGateRun | undefined;

  #journal: Journal;
  #run: Run = IDLE_RUN;
  #alarm = new Alarm(() => this.dispatch({ pi: { type: "alarm", isBusy: !this.ctx.isIdle() } }));
  #ending = new Ending(this);
  #warnings = new Set<string>();
  #lock: RunLock;
  /** `watching`: another process was running the goal when the session opened, so this one only shows it. */
  #state: "open" | "watching" | "closed";
  #stopListening: () => void;

  constructor(pi: ExtensionAPI, ctx: ExtensionContext, frontend: Frontend) {
    this.pi = pi;
    this.ctx = ctx;
    this.cwd = ctx.cwd;
    this.frontend = frontend;
    this.notes = new PendingNotes(pi);
    this.#journal = openJournal(pi, ctx.sessionManager);
    this.shownGoal = this.goal;
    this.#lock = new RunLock(ctx.sessionManager.getSessionFile());
    this.#state = this.#lock.rival ? "watching" : "open";
    this.#stopListening = onDisposal(ctx, () => {
      this.#shut();
      frontend.abandon();
    });
  }

  get context(): StepContext {
    return { branch: this.#journal.read(), run: this.#run, policy: this.config, now: Date.now() };
  }

  get goal(): Goal | undefined {
    return this.#journal.read().goal;
  }

  get isClosed(): boolean {
    return this.#state === "closed";
  }

  /** Throw if the goal is another process's to change. */
  requireOwnership(): void {
    const { rival } = this.#lock;
    if (rival)
      throw new Error(`Another pi process (pid ${rival}) is running this session's goal. Stop it there first.`);
    if (this.#state === "watching")
      throw new Error("Another pi process has worked in this session since it was opened here. Open it again.");
  }

  /** `opening` gives the visible message to start a run with, if this step needs one. */
  dispatch(input: Input, opening?: (goal: Goal) => Prompt): Transition {
    const result = this.#apply(input, opening);
    if (result.wantsSnapshot) void this.fileQueue.add(() => this.recorder.tryRecord());
    return result;
  }

  /** If the step calls for a snapshot, take it first. It may show progress, which changes the step. */
  async dispatchRecorded(input: Input): Promise<Transition> {
    if (this.#state !== "open" || !step(this.context, input).wantsSnapshot) return this.#apply(input);
    await this.fileQueue.add(() => this.recorder.tryRecord());
    const { goal } = this;
    const result = this.#apply(input);
    if (!isSameGoal(this.goal, goal)) void this.fileQueue.add(() => this.recorder.tryRecord());
    return result;
  }

  #apply(input: Input, opening?: (goal: Goal) => Prompt): Transition {
    if ("user" in input || "agent" in input) this.requireOwnership();
    // Slow work may come back after the session has gone.
    if (this.#state !== "open") return { events: [], run: this.#run, denial: "noGoal" };
    const result = step(this.context, input);
    this.#run = result.run;
    for (const event of result.events) this.#commit(event);
    this.notes.hold(result.nudges ?? []);
    if (result.effect === "abort") this.ctx.abort();
    this.#reconcile(opening);
    return result;
  }

  /** Send a user message. Unlike a hidden one, it makes pi check the model's key, and /resume can find it. */
  prompt({ text, images = [] }: Prompt, origin: Origin): void {
    this.origins.expect(text, origin);
    this.dispatch({ pi: { type: "runRequested" } });
    this.pi.sendUserMessage([{ type: "text", text }, ...images], { deliverAs: "followUp" });
  }

  /** Do something that the user asked for. If it throws, that is bad usage, and `typed` goes back to them. */
  async orRefuse(action: () => Promise<void>, typed?: string): Promise<boolean> {
    try {
      await action();
      return true;
    } catch (error) {
      if (!this.isClosed) await this.frontend.refuse((error as Error).message, typed);
      return false;
    }
  }

  /** Do it after start-up. Until then the terminal does not show a run, and an RPC client cannot answer a dialog. */
  later(action: () => Promise<void>): void {
    setImmediate(() => void this.orRefuse(action));
  }

  warnOnce(text: string): void {
    if (!this.#warnings.has(text) && !this.isClosed) this.frontend.warn(text);
    this.#warnings.add(text);
  }

  /** Tell the user, now and in the log. */
  remark(text: string): void {
    this.frontend.warn(text);
    this.dispatch({ files: { event: { type: "remark", text } } });
  }

  /** Do something that the goal can go on without. */
  async orWarn<Result>(action: () => Promise<Result>): Promise<Result | undefined> {
    try {
      return await action();
    } catch (error) {
      this.warnOnce((error as Error).message);
      return undefined;
    }
  }

  /** The branch is new to us: the session was opened, or the leaf moved. */
  reopen(): void {
    this.dispatch({ pi: { type: "opened" } });
    this.#publish(false);
    if (this.#state === "watching" && this.ctx.hasUI) this.frontend.refresh(this.context);
    const { goal } = this;
    if (goal?.cause === "damage") this.frontend.warn(`The goal is paused, because ${goal.reason}.`);
  }

  async close(): Promise<void> {
    this.#alarm.set(undefined);
    await this.fileQueue.drained();
    this.updateReceipts();
    await this.fileQueue.drained();
    const isOutdated = this.config.isHeadless && (await isVerdictOutdated(this));
    this.#shut();
    await this.frontend.close(this.context, isOutdated);
  }

  #shut(): void {
    this.#state = "closed";
    this.#alarm.set(undefined);
    this.#holdLock(false);
    this.#stopListening();
  }

  #holdLock(isWanted: boolean): void {
    void this.orWarn(async () => this.#lock.hold(isWanted));
  }

  #commit(event: GoalEvent): void {
    this.#ending.before(event);
    const card = this.#journal.append(event);
    const isNewGoal = startsNewGoal(event);
    if (isNewGoal || ["stop", "complete", "clear"].includes(event.type)) this.origins.outdate();
    if (isNewGoal || event.type === "resume") this.calls = new CallHistory();
    if (isNewGoal) this.lastGateRun = undefined;
    this.#publish(isNewGoal);
    this.frontend.announce(event, card, this.#journal.read());
  }

  #publish(isNewGoal: boolean): void {
    const { goal } = this;
    const previous = this.shownGoal?.status;
    this.shownGoal = goal;
    if (goal?.status === previous && !isNewGoal) return;
    this.updateReceipts();
    this.pi.events.emit("goal:changed", { ...receiptOf(goal, Date.now()), previous: previous ?? null });
  }

  updateReceipts(): void {
    void this.fileQueue.add(() => this.orWarn(() => this.receipts.update()));
  }

  /** Bring pi, the timer and the screen into line with the state. */
  #reconcile(opening?: (goal: Goal) => Prompt): void {
    const { context } = this;
    const { goal } = context.branch;
    this.#holdLock(isRunning(goal) || (goal?.billing === true && !isAtRest(context)));
    if (goal && wantsRun(context) && this.ctx.isIdle()) {
      if (opening) this.prompt(opening(goal), "goalpost");
      else this.#wakeModel();
      return;
    }
    this.#ending.watch(context);
    this.#alarm.set(wantsRun(context) ? context.now + BUSY_RETRY_MS : nextAlarm(context));
    this.frontend.refresh(context);
  }

  #wakeModel(): void {
    if (HIDDEN_WAKE_BREAKS_CACHE) {
      this.prompt({ text: WAKING }, "goalpost");
      return;
    }
    this.dispatch({ pi: { type: "runRequested" } });
    this.pi.sendMessage(this.notes.takeOrRepeat(this.context), { triggerTurn: true });
  }
}
