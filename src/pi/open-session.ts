// One pi session with the goal machinery attached.

import type {
  AgentToolResult,
  ExtensionAPI,
  ExtensionContext,
  InputEvent,
  InputEventResult,
  SessionStartEvent,
  ToolCallEvent,
  ToolCallEventResult,
} from "@earendil-works/pi-coding-agent";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import { Checkout } from "../engine/checkout.ts";
import { Engine } from "../engine/engine.ts";
import { Warnings } from "../engine/options.ts";
import { hasGates } from "../goal/state.ts";
import { isOfferDue } from "../goal/user-commands.ts";
import { isNone } from "../options/amounts.ts";
import type { Completion } from "../options/help.ts";
import type { ToolName } from "../prompts/tools.ts";
import { outputFiles } from "../util/output-files.ts";
import { isWithin } from "../util/paths.ts";
import { Queue } from "../util/queue.ts";
import { oneLine } from "../util/text.ts";
import { completeCommand, runCommand } from "./commands/goal-command.ts";
import { afterTreeMove } from "./commands/history.ts";
import type { Launch } from "./commands/launch.ts";
import { readFlags } from "./commands/launch.ts";
import { offerResume } from "./commands/start.ts";
import { flagsInForce, readArgv, startsGoal } from "./host/argv.ts";
import { moving, processWide } from "./host/process.ts";
import { SessionConfig } from "./session/config.ts";
import { Driver } from "./session/driver.ts";
import { SessionJournal } from "./session/journal.ts";
import { Loop } from "./session/loop.ts";
import { MessageOrigins, type Prompt } from "./session/message-origin.ts";
import { later, orRefuse, type Parts } from "./session/parts.ts";
import { PendingNotes } from "./session/pending-notes.ts";
import { guardTool } from "./session/tool-guard.ts";
import type { Args, Call } from "./tools/tool-call.ts";
import { runTool } from "./tools/tools.ts";
import { embedded } from "./ui/embedded.ts";
import type { Frontend } from "./ui/frontend.ts";
import type { Invocation } from "./ui/headless.ts";
import { headless } from "./ui/headless.ts";
import { screen } from "./ui/screen.ts";
import type { Arrival } from "./worktree/enter.ts";
import { arrive } from "./worktree/start.ts";

interface Opening {
  reason: SessionStartEvent["reason"];
  ownsProcess: boolean;
  dataDir: string;
  hasInterruptedSwap: boolean;
}

function frontendFor(
  pi: ExtensionAPI,
  ctx: ExtensionContext,
  { ownsProcess }: Opening,
  invocation: Invocation,
): Frontend {
  if (ctx.hasUI) return screen(ctx);
  if (!ownsProcess) return embedded(pi, ctx);
  return headless(pi, ctx, invocation);
}

/** The files and folders that pi writes for itself. */
async function ownFilesOf({
  cwd,
  sessionManager,
}: Pick<ExtensionContext, "cwd" | "sessionManager">): Promise<string[]> {
  const folders = [getAgentDir(), sessionManager.getSessionDir()].filter((folder) => folder && !isWithin(folder, cwd));
  const sessionFile = sessionManager.getSessionFile();
  return [...folders, ...(sessionFile ? [sessionFile] : []), ...(await processWide("output files", outputFiles))];
}

function partsOf(given: Pick<Parts, "pi" | "ctx" | "config" | "frontend">, dataDir: string): Parts {
  const { pi, ctx, config, frontend } = given;
  const { cwd, sessionManager } = ctx;
  const journal = new SessionJournal(pi, sessionManager, dataDir, () => config.current);
  const warnings = new Warnings(journal, (text) => frontend.warn(text));
  const { keepsSnapshots } = config.current;
  const ownFiles = async (): Promise<string[]> => [
    ...config.receiptPaths,
    ...(await ownFilesOf({ cwd, sessionManager })),
  ];
  const engine = new Engine({ journal, warnings, dataDir, cwd, keepsSnapshots, ownFiles });
  return { ...given, cwd, dataDir, ownFiles, journal, warnings, engine, origins: new MessageOrigins() };
}

export class Session {
  readonly loop: Loop;
  readonly #parts: Parts;
  readonly #driver: Driver;
  readonly #commands = new Queue();
  readonly #hasOnlyEarlierPrompts: boolean;
  /** What the command line asks of a new process. */
  #launch: Launch | undefined;

  private constructor(parts: Parts, hasOnlyEarlierPrompts: boolean) {
    const notes = new PendingNotes(parts.pi);
    this.#parts = parts;
    this.#hasOnlyEarlierPrompts = hasOnlyEarlierPrompts;
    this.#driver = new Driver(parts, notes);
    this.loop = new Loop(parts, notes);
  }

  static async open(pi: ExtensionAPI, ctx: ExtensionContext, opening: Opening): Promise<Session> {
    const argv = readArgv(process.argv.slice(2));
    const given = flagsInForce(pi, argv);
    const config = new SessionConfig((pi.getSettings() as { goal?: unknown }).goal, !ctx.hasUI);
    const hasGoalFlag = Object.keys(given.values).some(startsGoal);
    const asksForBranch = (): boolean =>
      ["commit", "worktree"].some((name) => given.values[name]?.every((value) => !isNone(value)));
    // A session that moves hands its goal on.
    const expectsGoal = (): boolean =>
      !moving.current && (hasGoalFlag || hasGates(config.current.flagGates) || asksForBranch());
    const frontend = frontendFor(pi, ctx, opening, { prompts: argv.prompts, expectsGoal });
    const parts = partsOf({ pi, ctx, config, frontend }, opening.dataDir);
    const session = new Session(parts, opening.ownsProcess && !ctx.hasUI);
    const isStartUp = opening.reason === "startup";
    // Taking the lock puts back the files of a run that was killed.
    if (opening.hasInterruptedSwap) await parts.warnings.ifFails(() => new Checkout(parts).lock(async () => {}));
    session.#driver.reopen();
    const takeFlags = async (): Promise<void> => {
      session.#launch = await readFlags(parts, argv, given, isStartUp);
    };
    if (Object.keys(given.values).length)
      await orRefuse(parts, takeFlags, given.values[""] && `/goal -- ${given.values[""][0]}`);

    const hasPlans = hasGoalFlag || argv.prompts.length + argv.swallowed.length > 0;
    const isReopening = isStartUp ? !hasPlans : opening.reason === "resume" && !moving.current;
    if (ctx.mode === "tui" && isReopening && isOfferDue(parts.journal.goal))
      later(parts, async () => offerResume(parts));
    return session;
  }

  /** Every extension has started. */
  async begin(): Promise<void> {
    await this.#launch?.begin();
  }

  /** This session is where another has moved to, with a goal to start. */
  async arrive(arrival: unknown): Promise<void> {
    await arrive(this.#parts, arrival as Arrival);
  }

  close(): Promise<void> {
    return this.#driver.close();
  }

  /** Commands run in the order typed, but one that waits for a dialog or a whole goal lets the next one pass. */
  async command(typed: string, attachment?: Prompt): Promise<void> {
    const { promise: isOutOfTheWay, resolve: letNextRun } = Promise.withResolvers<void>();
    const myTurn = this.#commands.add(async () => {});
    void this.#commands.add(() => isOutOfTheWay);
    await myTurn;
    const request = { ...this.#parts, attachment, typed, letNextRun };
    await orRefuse(request, async () => runCommand(request, typed), typed);
    letNextRun();
  }

  /** A prompt that is no command of ours. */
  async input(event: InputEvent): Promise<InputEventResult | undefined> {
    const { journal, frontend, origins } = this.#parts;
    // The prompts on pi's command line were all typed before the goal began, so none of them answers its stop.
    if (event.source !== "extension" && this.#hasOnlyEarlierPrompts && journal.context.loop.hold === "limit") {
      frontend.warn(`The goal's limit is spent, so this prompt was not sent: ${oneLine(event.text)}`);
      return { action: "handled" };
    }
    origins.submitted(event);
    return this.#launch?.input(event);
  }

  guardTool(event: ToolCallEvent): Promise<ToolCallEventResult | undefined> {
    return guardTool(this.#parts, event);
  }

  async treeMoved(): Promise<void> {
    const { journal } = this.#parts;
    const left = this.#driver.reopen();
    if (left?.snapshots.length || journal.goal?.snapshots.length) await afterTreeMove(this.#parts, left);
  }

  async complete(typed: string): Promise<Completion[] | null> {
    return completeCommand(typed);
  }

  async tool(
    name: ToolName,
    args: unknown,
    call: Pick<Call, "ctx" | "signal" | "onUpdate">,
  ): Promise<AgentToolResult<unknown>> {
    return runTool(name, args as Args<ToolName>, { ...this.#parts, ...call, turn: this.loop.turn });
  }
}
