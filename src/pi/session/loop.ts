// pi's events, as input for the core; and the core's notes, delivered at the boundaries that pi offers.

import { type AssistantMessage, contentText, type ToolResultMessage } from "@earendil-works/pi-ai";
import type {
  AfterProviderResponseEvent,
  AgentBeforeSettleEvent,
  BeforeAgentStartEvent,
  BeforeAgentStartEventResult,
  BoundaryResult,
  CacheWarmingDecisionEventResult,
  MessageEndEvent,
  SessionBeforeCompactEvent,
  SessionCompactFailedEvent,
  ToolResultEvent,
} from "@earendil-works/pi-coding-agent";
import { hasFailed } from "../../engine/session-entries.ts";
import { skipOptionalGates } from "../../gates/judge.ts";
import { CallHistory } from "../../goal/call-history.ts";
import { startsNewGoal } from "../../goal/events.ts";
import type { HostEvent } from "../../goal/host-events.ts";
import { ENTRY_TYPE } from "../../goal/names.ts";
import { type ProviderFailure, wantsFallback } from "../../goal/outage.ts";
import type { Transition } from "../../goal/step.ts";
import { oneLine } from "../../util/text.ts";
import { explainMissingTool } from "../commands/default-tests.ts";
import { appendNow } from "../host/internals.ts";
import { classifyError, readError } from "./failures.ts";
import { resetAfterItems } from "./fresh-context.ts";
import { fallBack } from "./models.ts";
import { readHeadCommit, type SessionParts } from "./parts.ts";
import type { PendingNotes } from "./pending-notes.ts";
import { classifyTool, Turn } from "./turn.ts";
import { warnOfUncounted } from "./warnings.ts";

export class Loop {
  readonly #parts: SessionParts;
  readonly #notes: PendingNotes;
  readonly #calls = new CallHistory();
  #turn: Turn | undefined;
  #failure: ProviderFailure | undefined;
  #errorHeaders: Record<string, string> | undefined;

  constructor(parts: SessionParts, notes: PendingNotes) {
    this.#parts = parts;
    this.#notes = notes;
    resetAfterItems(parts, () => this.#forgetContext());
    parts.journal.listen({
      stored: (event) => (startsNewGoal(event) || event.type === "resume") && this.#calls.forget(),
    });
  }

  /** The turn that has not yet been reported to the core. */
  get turn(): Turn | undefined {
    return this.#turn;
  }

  #tell(event: HostEvent): Promise<Transition> {
    return this.#parts.engine.dispatch({ pi: event });
  }

  beforeRun(event: BeforeAgentStartEvent): BeforeAgentStartEventResult {
    const prompt = "prompt" in event ? event.prompt : undefined;
    return { message: this.#notes.takeForRunStart(this.#parts.journal.context, prompt) };
  }

  async runStarted(): Promise<void> {
    await this.#tell({ type: "runStarted" });
  }

  async turnStarted(): Promise<void> {
    const { ctx, engine, origins } = this.#parts;
    await this.endTurn();
    await engine.idle();
    await this.#tell({ type: "turnStarted", messagePending: ctx.hasPendingMessages() || origins.isUserWaiting });
    this.#sendNoteNow();
  }

  /** Put what the model has yet to be told into the request that is about to be sent. */
  #sendNoteNow(): void {
    const { ctx, journal } = this.#parts;
    const note = this.#notes.take(journal.context);
    if (note) appendNow(ctx, note.customType, note.content, note.details);
  }

  /** pi stores a message only after this event, so the core hears of a reply at the next event, when it has been charged. */
  async messageEnded({ message }: MessageEndEvent): Promise<void> {
    if (message.role === "assistant" || message.role === "toolResult") warnOfUncounted(this.#parts, message);
    if (message.role === "assistant") await this.#modelResponded(message);
    else if (message.role === "toolResult") await this.#toolAnswered(message);
    else if (message.role === "user") await this.#userSpoke(contentText(message.content));
    else if (message.role === "custom" && message.customType !== ENTRY_TYPE)
      await this.#tell({ type: "message", from: "extension" });
  }

  async #modelResponded(message: AssistantMessage): Promise<void> {
    const headers = this.#errorHeaders;
    this.#errorHeaders = undefined;
    this.#notes.clearTransit();
    this.#turn = hasFailed(message) ? undefined : new Turn(message, this.#calls);
    this.#failure = message.stopReason === "error" ? await classifyError(readError(message), { headers }) : undefined;
    if (this.#failure) await this.#tell({ type: "turnFailed" });
  }

  async #toolAnswered(result: ToolResultMessage): Promise<void> {
    const { pi, journal } = this.#parts;
    const turn = this.#turn;
    if (!turn) return;
    const progress = turn.record(result, journal.goal?.billing === true);
    if (progress !== "none") await this.#tell({ type: "progressed", progress });
    if (!turn.isOver) return;
    // A turn_end handler would be the obvious place, but with one, pi copies the whole branch twice a turn.
    await this.endTurn();
    const note = this.#notes.take(journal.context);
    if (note) pi.sendMessage(note, { triggerTurn: false });
  }

  async #userSpoke(text: string): Promise<void> {
    const from = this.#parts.origins.delivered(text);
    if (from === "goalpost") return;
    const { reminders } = await this.#tell({ type: "message", from });
    if (reminders?.length) this.#sendNoteNow();
  }

  /** A failed response's headers may say when to try again, and its message does not have them. */
  providerResponded({ status, headers }: AfterProviderResponseEvent): void {
    this.#errorHeaders = status >= 400 ? headers : undefined;
  }

  /** pi would resend the whole context every few minutes of a wait, where no limit is looked at. */
  cacheExpiring(): CacheWarmingDecisionEventResult | undefined {
    return this.#parts.journal.goal?.status === "waiting" ? { action: "stop" } : undefined;
  }

  async endTurn(): Promise<void> {
    const turn = this.#turn;
    this.#turn = undefined;
    if (!turn) return;
    const { goal } = this.#parts.journal;
    const missingTool = goal && turn.reply !== undefined ? explainMissingTool(this.#parts) : undefined;
    const skipped = goal && missingTool ? skipOptionalGates(goal, missingTool) : undefined;
    await this.#tell({ type: "turnEnded", progress: turn.progress, reply: turn.reply, skipped });
  }

  toolRan({ toolCallId, toolName, parentToolCallId }: ToolResultEvent): void {
    const isNested = parentToolCallId !== undefined;
    if (classifyTool(toolName) === "work") this.#parts.engine.afterToolCall({ kind: "work", isNested });
    this.#turn?.ran.add(toolCallId);
  }

  async runEnding({ entries, outcome }: AgentBeforeSettleEvent): Promise<BoundaryResult | undefined> {
    const { journal } = this.#parts;
    // Left alone, this ends as an interruption.
    if (outcome === "aborted" || this.#wasRetryCancelled()) return undefined;
    const head = this.#movesQueue() ? await readHeadCommit(this.#parts) : undefined;
    const failure = this.#failure;
    const hasFallenBack =
      failure && wantsFallback(journal.context, failure, "worker") && (await fallBack(this.#parts, failure));
    const { hostAction: effect } = await this.#tell({ type: "runEnding", failure, hasFallenBack, head });
    if (effect !== "continue") return undefined;
    const note = this.#notes.take(journal.context);
    return { entries: note ? [...entries, { type: "custom_message", ...note }] : entries, continue: true };
  }

  /** Esc during pi's countdown ends the run as an error. Its only trace is that pi had dropped the response, to retry it. */
  #wasRetryCancelled(): boolean {
    const isRetried = this.#failure !== undefined && this.#failure.kind !== "fatal";
    return isRetried && this.#parts.ctx.sessionManager.getLeafEntry()?.type === "context_edit";
  }

  #movesQueue(): boolean {
    const { branch, loop } = this.#parts.journal.context;
    return loop.completed && branch.queue.length > 0;
  }

  async runEnded(): Promise<void> {
    const { ctx, journal, origins, frontend } = this.#parts;
    this.#notes.clearTransit();
    origins.forgetTyped();
    const head = this.#movesQueue() ? await readHeadCommit(this.#parts) : undefined;
    const { loop } = await this.#tell({ type: "runEnded", head });
    frontend.runEnded();
    // /compact and quitting abort the run just as Esc does. What tells them apart is what pi does in the same tick.
    if (loop.interruption === "unexplained")
      setImmediate(() => !journal.isClosed && ctx.isIdle() && this.#tell({ type: "escaped" }));
  }

  /** An extension may cancel a compaction too, but only the user aborts its signal. */
  compacting({ reason, signal }: SessionBeforeCompactEvent): void {
    if (reason !== "manual") signal.addEventListener("abort", () => this.#tell({ type: "compactionCancelled" }));
  }

  #forgetContext(): void {
    this.#calls.compacted();
    this.#notes.clearTransit();
  }

  async compacted(): Promise<void> {
    this.#forgetContext();
    await this.#tell({ type: "compacted" });
  }

  async compactionFailed({
    reason,
    aborted,
    errorMessage = "Compaction failed",
  }: SessionCompactFailedEvent): Promise<void> {
    if (reason === "manual") await this.#tell({ type: aborted ? "escaped" : "compacted" });
    // Before the context is full, an outage is no reason to stop: pi tries again after the next turn.
    else if (!aborted && (reason === "overflow" || (await classifyError(errorMessage)).kind === "fatal"))
      await this.#tell({ type: "compactionFailed", message: oneLine(errorMessage, 400) });
  }
}
