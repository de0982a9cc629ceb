// Most sessions never have a goal, so the goal machinery (machinery.ts and all below it) loads when one first needs it.

import { join } from "node:path";
import type {
  ExtensionAPI,
  ExtensionContext,
  InputEvent,
  InputEventResult,
  SessionEntry,
  SessionStartEvent,
} from "@earendil-works/pi-coding-agent";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import { describeOtherGoals } from "../engine/goal-list.ts";
import { listKilledGuards } from "../engine/guard-records.ts";
import { ENTRY_TYPE, isOurCommand } from "../goal/names.ts";
import { BAD_USAGE } from "../report/exit-code.ts";
import { hasInterruptedSwap } from "../snapshots/swap-records.ts";
import { exitWith, isPiCommandLine, moving, ownsProcess } from "./host/process.ts";
import type * as Machinery from "./machinery.ts";
import type { Session } from "./open-session.ts";

let loaded: Promise<typeof Machinery> | undefined;

/** The import is made only once, because pi's loader hands a half-loaded module to an import that overlaps another. */
export function loadMachinery(): Promise<typeof Machinery> {
  loaded ??= import("./machinery.ts").catch((error: Error) => {
    // A dependency may not be installed. pi would report that as an error in a command, and then exit 0.
    if (isPiCommandLine()) exitWith(() => BAD_USAGE);
    throw error;
  });
  return loaded;
}

/** Ours, or another goal extension's. Our hidden messages count too, which only shortens the search in a long run. */
const isGoalEntry = (entry: SessionEntry): boolean =>
  entry.type === "custom"
    ? /^goal|^pi-codex-goal$/.test(entry.customType)
    : entry.type === "custom_message" && entry.customType === ENTRY_TYPE;

const isCompletion = (entry: SessionEntry | undefined): boolean =>
  entry?.type === "custom" &&
  entry.customType === ENTRY_TYPE &&
  (entry.data as { type?: unknown })?.type === "complete";

/** Whether the session has a goal. Without a screen to show it on, one that is complete has nothing more to do or tell. */
function needsMachinery({ hasUI, sessionManager }: ExtensionContext): boolean {
  const latest = hasUI ? undefined : sessionManager.getBranch().findLast(isGoalEntry);
  return latest ? !isCompletion(latest) : sessionManager.getEntries().some(isGoalEntry);
}

type Delivery = (session: Session) => void | Promise<void>;

export class LazySession {
  session: Session | undefined;
  onWake: ((session: Session) => void) | undefined;
  #pi: ExtensionAPI;
  #flags: string[];
  #load: (() => Promise<Session>) | undefined;
  #loading: Promise<Session> | undefined;
  /** The events of the run under way. A goal that starts in mid-run needs to know who spoke and what is running. */
  #missed: Delivery[] = [];
  #isFirstInput = true;

  constructor(pi: ExtensionAPI, flags: string[]) {
    this.#pi = pi;
    this.#flags = flags;
  }

  async open({ reason }: SessionStartEvent, ctx: ExtensionContext): Promise<void> {
    const place = { dataDir: join(getAgentDir(), "goalpost"), cwd: ctx.cwd };
    const sessionStart = {
      ...place,
      reason,
      ownsProcess: ownsProcess(reason),
      hasInterruptedSwap: hasInterruptedSwap(place),
    };
    this.#load = async () => {
      const { Session } = await loadMachinery();
      const session = await Session.open(this.#pi, ctx, sessionStart);
      for (let deliver = this.#missed.shift(); deliver; deliver = this.#missed.shift()) await deliver(session);
      this.session = session;
      this.onWake?.(session);
      return session;
    };
    const move = moving.current;
    if (move && move.sessionFile === ctx.sessionManager.getSessionFile())
      move.startInWorktree = async (handover) => (await this.wake()).startInWorktree(handover);
    const hasFlags = this.#flags.some((flag) => this.#pi.getFlag(flag) !== undefined);
    const needsRecovery = sessionStart.hasInterruptedSwap || listKilledGuards(place.dataDir).length > 0;
    if (hasFlags || needsRecovery || needsMachinery(ctx)) await this.wake();
    // The session may be gone before the notice is ready.
    if (ctx.mode === "tui" && reason === "startup")
      setImmediate(() => this.#tellOfOtherGoals(ctx, place.dataDir).catch(() => {}));
  }

  async #tellOfOtherGoals(ctx: ExtensionContext, dataDir: string): Promise<void> {
    const line = describeOtherGoals(dataDir, ctx.cwd, ctx.sessionManager.getSessionFile());
    if (line) ctx.ui.notify(line, "info");
  }

  /** Load the machinery and attach it to this session, if that has not happened yet. */
  wake(): Promise<Session> {
    if (!this.#load) throw new Error("Goals need a started session: call bindExtensions() on it first.");
    this.#loading ??= this.#load();
    return this.#loading;
  }

  /** Hand an event to the session, or keep it in case a goal starts during this run. */
  relay(deliver: Delivery): void | Promise<void> {
    if (this.session) return deliver(this.session);
    this.#missed.push(deliver);
  }

  /** Catch the commands that pi takes for plain text: before a newline, in another case, or after piped input. */
  async input(event: InputEvent): Promise<InputEventResult | undefined> {
    const { text, source, images } = event;
    // Piped input is put before the first prompt, which is then found whole only on pi's command line.
    const prompts = this.#isFirstInput ? [text, ...process.argv.slice(2)] : [text];
    const candidates = source === "extension" ? [] : prompts;
    const typed = candidates.find((candidate) => isOurCommand(candidate) && text.endsWith(candidate));
    this.#isFirstInput &&= source === "extension";
    if (typed === undefined) {
      if (this.session) return this.session.input(event);
      this.#missed.push(async (session) => void (await session.input(event)));
      return undefined;
    }
    await (await this.wake()).command(typed, { text: text.slice(0, -typed.length).trim(), images });
    return { action: "handled" };
  }

  async runEnded(): Promise<void> {
    this.#missed = [];
    await this.session?.loop.runEnded();
  }
}
