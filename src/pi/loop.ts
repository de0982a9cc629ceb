// pi's events, as signals for the core; and the core's notes, delivered at the boundaries that pi offers.
import { contentText } from "@earendil-works/pi-ai";
import type {
  AgentBeforeSettleEvent,
  BeforeAgentStartEventResult,
  BoundaryResult,
  MessageEndEvent,
  SessionBeforeCompactEvent,
  SessionCompactFailedEvent,
  ToolCallEvent,
  ToolCallEventResult,
} from "@earendil-works/pi-coding-agent";
import { gitHead } from "../gates/git.ts";
import { protectCode } from "../gates/on-demand.ts";
import type { Signal } from "../goal/loop.ts";
import type { Failure } from "../goal/outage.ts";
import { isRunning } from "../goal/state.ts";
import type { Step } from "../goal/step.ts";
import { NO_MORE_WORK, protectedFile } from "../prompts/replies.ts";
import { isGoalTool } from "../prompts/tools.ts";
import { oneLine } from "../text.ts";
import type { Driver } from "./driver.ts";
import { hasFailed } from "./facts.ts";
import { classify, failureOf } from "./failures.ts";
import { appendNow, ENTRY_TYPE } from "./host.ts";
import { Turn } from "./turn.ts";

export class Loop {
  /** The turn that has not yet been reported to the core. */
  turn: Turn | undefined;
  #driver: Driver;
  #seen = new Set<string>();
  #failure: Failure | undefined;
  #wasJustInterrupted = false;

  constructor(driver: Driver) {
    this.#driver = driver;
    driver.onEvent = ({ type }) => {
      if (type === "start" || type === "advance" || type === "resume") this.#seen.clear();
    };
  }

  #signal(signal: Signal): Step {
    return this.#driver.dispatch({ pi: signal });
  }

  beforeRun(): BeforeAgentStartEventResult {
    return { message: this.#driver.messenger.takeForRunStart(this.#driver.scene) };
  }

  runStarted(): void {
    this.#wasJustInterrupted = false;
    this.#signal({ type: "runStarted" });
  }

  turnStarted(): void {
    const { ctx, messenger } = this.#driver;
    this.endTurn();
    this.#signal({ type: "turnStarted", messagePending: ctx.hasPendingMessages() });
    const late = messenger.take(this.#driver.scene);
    if (late) appendNow(ctx, late.customType, late.content, late.details);
  }

  /** pi stores a message only after this event, so the core hears of a reply at the next event, when it has been charged. */
  messageEnded({ message }: MessageEndEvent): void {
    const driver = this.#driver;
    if (message.role === "assistant") {
      driver.messenger.clearTransit();
      this.turn = hasFailed(message) ? undefined : new Turn(message);
      this.#failure = message.stopReason === "error" ? failureOf(message) : undefined;
      if (this.#failure) this.#signal({ type: "turnFailed" });
    } else if (message.role === "toolResult" && this.turn) {
      if (this.turn.record(message, driver.goal?.billing ? this.#seen : undefined))
        this.#signal({ type: "progressed" });
      if (!this.turn.isOver) return;
      // A turn_end handler would be the obvious place, but with one, pi copies the whole branch twice a turn.
      this.endTurn();
      const note = driver.messenger.take(driver.scene);
      if (note) driver.pi.sendMessage(note, { triggerTurn: false });
    } else if (message.role === "user") {
      const from = driver.speakers.delivered(contentText(message.content));
      if (from !== "goalpost") this.#signal({ type: "message", from });
    } else if (message.role === "custom" && message.customType !== ENTRY_TYPE) {
      this.#signal({ type: "message", from: "extension" });
    }
  }

  endTurn(): void {
    const { turn } = this;
    this.turn = undefined;
    if (turn) this.#signal({ type: "turnEnded", progress: turn.progress, reply: turn.reply });
  }

  async guardTool({ toolName, input, parentToolCallId }: ToolCallEvent): Promise<ToolCallEventResult | undefined> {
    const { ledger, run } = this.#driver.scene;
    const { closing } = run;
    // A nested call belongs to a call that was let through, such as a claim's check.
    if (closing && !closing.inFlight && !parentToolCallId && !isGoalTool(toolName))
      return { block: true, reason: NO_MORE_WORK, terminate: closing.requests === 0 };
    const snapshots = isRunning(ledger.goal) ? ledger.goal?.gates.protect : undefined;
    if (!snapshots?.length || (toolName !== "edit" && toolName !== "write")) return undefined;
    const { isProtected } = await protectCode();
    const path = String((input as { path?: unknown }).path);
    return isProtected(snapshots, this.#driver.ctx.cwd, path)
      ? { block: true, reason: protectedFile(path) }
      : undefined;
  }

  runEnding({ entries, outcome }: AgentBeforeSettleEvent): BoundaryResult | undefined {
    const driver = this.#driver;
    // Left alone, this ends as an interruption.
    if (outcome === "aborted" || this.#wasRetryCancelled()) return undefined;
    const { effect } = this.#signal({ type: "runEnding", failure: this.#failure, head: this.#headForQueue() });
    if (effect !== "continue") return undefined;
    const note = driver.messenger.take(driver.scene);
    return { entries: note ? [...entries, { type: "custom_message", ...note }] : entries, continue: true };
  }

  /** Esc during pi's countdown ends the run as an error. Its only trace is that pi had dropped the response, to retry it. */
  #wasRetryCancelled(): boolean {
    const isRetried = this.#failure !== undefined && this.#failure.kind !== "fatal";
    return isRetried && this.#driver.ctx.sessionManager.getLeafEntry()?.type === "context_edit";
  }

  #headForQueue(): string | undefined {
    const { ledger, run } = this.#driver.scene;
    return run.completed && ledger.queue.length ? gitHead(this.#driver.ctx.cwd) : undefined;
  }

  runEnded(): void {
    const { ctx, messenger, speakers, outlet } = this.#driver;
    messenger.clearTransit();
    speakers.forgetTyped();
    const { events } = this.#signal({ type: "runEnded", head: this.#headForQueue() });
    this.#wasJustInterrupted ||= events.some(({ type }) => type === "stop");
    outlet.runEnded();
    // /compact and quitting abort the run just as Esc does. What tells them apart is what pi does in the same tick.
    if (this.#wasJustInterrupted)
      setImmediate(() => {
        this.#wasJustInterrupted &&= !this.#driver.isClosed && !ctx.isIdle();
      });
  }

  sessionClosing(): Promise<void> {
    this.#signal({ type: "closed", hasJustAborted: this.#wasJustInterrupted });
    return this.#driver.close();
  }

  /** An extension may cancel a compaction too, but only the user aborts its signal. */
  compacting({ reason, signal }: SessionBeforeCompactEvent): void {
    if (reason === "manual") return;
    signal.addEventListener("abort", () => {
      this.#wasJustInterrupted = this.#signal({ type: "compactionCancelled" }).events.length > 0;
    });
  }

  compacted(): void {
    this.#seen.clear();
    this.#driver.messenger.clearTransit();
    this.#goOnAfterCompact();
  }

  compactionFailed({ reason, aborted, errorMessage = "Compaction failed" }: SessionCompactFailedEvent): void {
    if (aborted) this.#wasJustInterrupted &&= reason !== "manual";
    else if (reason === "manual") this.#goOnAfterCompact();
    // Before the context is full, an outage is no reason to stop: pi tries again after the next turn.
    else if (reason === "overflow" || classify(errorMessage).kind === "fatal")
      this.#signal({ type: "compactionFailed", message: oneLine(errorMessage, 400) });
  }

  #goOnAfterCompact(): void {
    if (this.#wasJustInterrupted) this.#signal({ type: "compactedByHand" });
    this.#wasJustInterrupted = false;
  }
}
