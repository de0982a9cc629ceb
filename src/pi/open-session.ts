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
import { recoverFromKilledCommands } from "../engine/gate-runs/setup-guard.ts";
import { Warnings } from "../engine/options.ts";
import { hasGates } from "../goal/state.ts";
import { isOfferDue } from "../goal/user-commands.ts";
import type { Completion } from "../options/help.ts";
import type { ToolName } from "../prompts/tools.ts";
import { listOutputFiles } from "../util/output-files.ts";
import { isWithin } from "../util/paths.ts";
import { Queue } from "../util/queue.ts";
import { oneLine } from "../util/text.ts";
import { completeCommand, runCommand } from "./commands/goal-command.ts";
import { offerRestoreAfterTreeMove } from "./commands/history.ts";
import type { Launch } from "./commands/launch.ts";
import { applyFlags } from "./commands/launch.ts";
import { offerResume } from "./commands/start.ts";
import { readArgv, readFlagValues, startsGoal } from "./host/argv.ts";
import { moving, processWide } from "./host/process.ts";
import { SessionConfig } from "./session/config.ts";
import { Driver } from "./session/driver.ts";
import { SessionJournal } from "./session/journal.ts";
import { Loop } from "./session/loop.ts";
import { MessageOrigins, type Prompt } from "./session/message-origin.ts";
import { afterStartUp, orRefuse, type SessionParts } from "./session/parts.ts";
import { PendingNotes } from "./session/pending-notes.ts";
import { guardTool } from "./session/tool-guard.ts";
import type { Args, GoalToolCall } from "./tools/tool-call.ts";
import { runTool } from "./tools/tools.ts";
import { createEmbeddedFrontend } from "./ui/embedded.ts";
import type { Frontend } from "./ui/frontend.ts";
import type { Invocation } from "./ui/headless.ts";
import { createHeadlessFrontend } from "./ui/headless.ts";
import { createScreenFrontend } from "./ui/screen.ts";
import type { WorktreeHandover } from "./worktree/handover.ts";
import { startInWorktree } from "./worktree/start.ts";

interface SessionStart {
  reason: SessionStartEvent["reason"];
  ownsProcess: boolean;
  dataDir: string;
  hasInterruptedSwap: boolean;
}

function chooseFrontend(
  pi: ExtensionAPI,
  ctx: ExtensionContext,
  { ownsProcess }: SessionStart,
  invocation: Invocation,
): Frontend {
  if (ctx.hasUI) return createScreenFrontend(ctx);
  if (!ownsProcess) return createEmbeddedFrontend(pi, ctx);
  return createHeadlessFrontend(pi, ctx, invocation);
}

/** The files and folders that pi writes for itself. */
async function listPiFiles({
  cwd,
  sessionManager,
}: Pick<ExtensionContext, "cwd" | "sessionManager">): Promise<string[]> {
  const folders = [getAgentDir(), sessionManager.getSessionDir()].filter((folder) => folder && !isWithin(folder, cwd));
  const sessionFile = sessionManager.getSessionFile();
  return [...folders, ...(sessionFile ? [sessionFile] : []), ...(await processWide("output files", listOutputFiles))];
}

function createParts(base: Pick<SessionParts, "pi" | "ctx" | "config" | "frontend">, dataDir: string): SessionParts {
  const { pi, ctx, config, frontend } = base;
  const { cwd, sessionManager } = ctx;
  const journal = new SessionJournal(pi, sessionManager, dataDir, () => config.current);
  const warnings = new Warnings(journal, (text) => frontend.warn(text));
  const { keepsSnapshots } = config.current;
  const ownFiles = async (): Promise<string[]> => [
    ...config.receiptPaths,
    ...(await listPiFiles({ cwd, sessionManager })),
  ];
  const listReceiptPaths = (): string[] => config.receiptPaths;
  const engine = new Engine({ journal, warnings, dataDir, cwd, keepsSnapshots, ownFiles, listReceiptPaths });
  return { ...base, cwd, dataDir, ownFiles, journal, warnings, engine, origins: new MessageOrigins() };
}

export class Session {
  readonly loop: Loop;
  readonly #parts: SessionParts;
  readonly #driver: Driver;
  readonly #commands = new Queue();
  readonly #hasOnlyEarlierPrompts: boolean;
  /** What the command line asks of a new process. */
  #launch: Launch | undefined;

  private constructor(parts: SessionParts, hasOnlyEarlierPrompts: boolean) {
    const notes = new PendingNotes(parts.pi);
    this.#parts = parts;
    this.#hasOnlyEarlierPrompts = hasOnlyEarlierPrompts;
    this.#driver = new Driver(parts, notes);
    this.loop = new Loop(parts, notes);
  }

  static async open(pi: ExtensionAPI, ctx: ExtensionContext, start: SessionStart): Promise<Session> {
    const argv = readArgv(process.argv.slice(2));
    const flags = readFlagValues(pi, argv);
    const config = new SessionConfig(pi, ctx);
    const hasGoalFlag = Object.keys(flags.values).some(startsGoal);
    const asksForBranch = ["commit", "worktree"].some((name) => flags.has(name) && !flags.saysNone(name));
    // A session that moves hands its goal on.
    const expectsGoal = (): boolean =>
      !moving.current && (hasGoalFlag || hasGates(config.current.flagGates) || asksForBranch);
    const frontend = chooseFrontend(pi, ctx, start, { prompts: argv.prompts, expectsGoal });
    const parts = createParts({ pi, ctx, config, frontend }, start.dataDir);
    const session = new Session(parts, start.ownsProcess && !ctx.hasUI);
    const isStartUp = start.reason === "startup";
    // Taking the lock puts back the files of a run that was killed.
    if (start.hasInterruptedSwap) await parts.warnings.ifFails(() => new Checkout(parts).lock(async () => {}));
    await parts.warnings.ifFails(() => recoverFromKilledCommands(start.dataDir, (text) => parts.warnings.now(text)));
    session.#driver.reopen();
    if (Object.keys(flags.values).length) {
      const takeFlags = async (): Promise<void> => {
        session.#launch = await applyFlags(parts, argv, flags, isStartUp);
      };
      // If the flags are refused, the objective goes to the editor, so that it need not be typed again.
      const objective = flags.values[""]?.[0];
      await orRefuse(parts, takeFlags, objective === undefined ? undefined : `/goal -- ${objective}`);
    }

    const hasOwnWork = hasGoalFlag || argv.prompts.length + argv.swallowed.length > 0;
    const isReopening = isStartUp ? !hasOwnWork : start.reason === "resume" && !moving.current;
    if (ctx.mode === "tui" && isReopening && isOfferDue(parts.journal.goal))
      afterStartUp(parts, async () => offerResume(parts));
    return session;
  }

  /** Every extension has started. */
  async begin(): Promise<void> {
    await this.#launch?.begin();
  }

  /** This session is where another has moved to, with a goal to start. */
  async startInWorktree(handover: unknown): Promise<void> {
    await startInWorktree(this.#parts, handover as WorktreeHandover);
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
    const previousGoal = this.#driver.reopen();
    if (previousGoal?.snapshots.length || journal.goal?.snapshots.length)
      await offerRestoreAfterTreeMove(this.#parts, previousGoal);
  }

  async complete(typed: string): Promise<Completion[] | null> {
    return completeCommand(typed);
  }

  async tool(
    name: ToolName,
    args: unknown,
    call: Pick<GoalToolCall, "ctx" | "signal" | "onUpdate">,
  ): Promise<AgentToolResult<unknown>> {
    return runTool(name, args as Args<ToolName>, { ...this.#parts, ...call, turn: this.loop.turn });
  }
}
