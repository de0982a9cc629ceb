// Most sessions never have a goal, so the goal machinery (session.ts and all below it) loads when one first needs it.
import type {
  ExtensionAPI,
  ExtensionContext,
  InputEvent,
  InputEventResult,
  SessionEntry,
  SessionStartEvent,
} from "@earendil-works/pi-coding-agent";
import { commandIn, FLAGS } from "../input/syntax.ts";
import { ownsProcess } from "./host.ts";
import type { Session } from "./session.ts";

/** Ours, or another goal extension's. */
const isGoalEntry = (entry: SessionEntry): boolean => entry.type === "custom" && /^goal/.test(entry.customType);

export class Standby {
  session: Session | undefined;
  #pi: ExtensionAPI;
  #load: (() => Promise<Session>) | undefined;
  #loading: Promise<Session> | undefined;
  /** The events of the run under way. A goal that starts in mid-run needs to know who spoke and what is running. */
  #missed: ((session: Session) => void)[] = [];
  #isFirstInput = true;

  constructor(pi: ExtensionAPI) {
    this.#pi = pi;
  }

  async open({ reason }: SessionStartEvent, ctx: ExtensionContext): Promise<void> {
    // In RPC mode, pi 0.87 announces a new session twice.
    if (this.#load) return;
    const opening = { reason, ownsProcess: ownsProcess(reason) };
    this.#load = async () => {
      const session = await (await import("./session.ts")).Session.open(this.#pi, ctx, opening);
      for (const deliver of this.#missed.splice(0)) deliver(session);
      this.session = session;
      return session;
    };
    const hasFlags = Object.keys(FLAGS).some((flag) => this.#pi.getFlag(flag) !== undefined);
    if (hasFlags || ctx.sessionManager.getEntries().some(isGoalEntry)) await this.wake();
  }

  wake(): Promise<Session> {
    if (!this.#load) throw new Error("Goals need a started session: call bindExtensions() on it first.");
    this.#loading ??= this.#load();
    return this.#loading;
  }

  relay(deliver: (session: Session) => void): void {
    if (this.session) deliver(this.session);
    else this.#missed.push(deliver);
  }

  /** Catch the commands that pi takes for plain text: before a newline, in another case, or after piped input. */
  async input(event: InputEvent): Promise<InputEventResult | undefined> {
    const { text, source, images } = event;
    const candidates = source === "extension" ? [] : this.#isFirstInput ? [text, ...process.argv.slice(2)] : [text];
    const typed = candidates.find((candidate) => commandIn(candidate) && text.endsWith(candidate));
    this.#isFirstInput &&= source === "extension";
    if (typed === undefined) {
      this.relay(({ driver }) => driver.speakers.submitted(event));
      return this.session?.launch?.input(event);
    }
    await (await this.wake()).command(typed, { text: text.slice(0, -typed.length).trim(), images });
    return { action: "handled" };
  }

  runEnded(): void {
    this.#missed = [];
    this.session?.loop.runEnded();
  }
}
