// What the command line asks of a new process: its flags, its --goal, or a prompt that a switch swallowed.

import type { InputEvent, InputEventResult } from "@earendil-works/pi-coding-agent";
import { writeReceipts } from "../../engine/receipts.ts";
import { configureGates, OPTIONS } from "../../gates/configure.ts";
import { GATES } from "../../gates/list.ts";
import { isOurCommand } from "../../goal/names.ts";
import { isUnfinished } from "../../goal/state.ts";
import { cleanObjective } from "../../options/objective.ts";
import { requireNoLostOptions } from "../../options/parse/lost-options.ts";
import { requireWholeValues } from "../../options/parse/split-values.ts";
import { resolveFlags } from "../../options/resolve.ts";
import type { OptionValues } from "../../options/spec.ts";
import { selectOptions } from "../../options/table.ts";
import { resolveUserPath } from "../../util/paths.ts";
import { type Argv, startsGoal, stdin } from "../host/argv.ts";
import { isPiCommandLine, needsNewerPi, processWide } from "../host/process.ts";
import { type Prompt, sendPrompt } from "../session/message-origin.ts";
import { findFallbackModel } from "../session/models.ts";
import { afterStartUp, orRefuse, type SessionParts } from "../session/parts.ts";
import { readWorktreeName } from "./branch.ts";
import { runCommand } from "./goal-command.ts";
import { type GoalProposal, readProposal } from "./goal-spec.ts";
import { createGateEnvironment, requireGateTools } from "./preflight.ts";
import { resumeSameGoal, startGoal } from "./start.ts";

const FLAG_OPTIONS = selectOptions(OPTIONS, "flag");

/** A path that cannot be written is dropped and throws, after the others have been written. */
async function keepReceipts({ cwd, config, journal, engine }: SessionParts, flags: OptionValues): Promise<void> {
  // The session may have moved to a worktree, or have been opened in one.
  const typedIn = isPiCommandLine() ? process.cwd() : cwd;
  const paths = (flags.many("report") ?? []).map((report) => resolveUserPath(typedIn, report));
  if (!paths.length) return;
  config.receiptPaths = paths;
  const failures = writeReceipts(paths, journal.goal, await engine.receipt());
  config.receiptPaths = paths.filter((path) => !failures.has(path));
  const [error] = failures.values();
  if (error) throw error;
}

/** The goal that the flags ask the process to start with, if any. */
async function readFlagProposal(parts: SessionParts, flags: OptionValues): Promise<GoalProposal | undefined> {
  if (!Object.keys(flags.values).some(startsGoal)) return undefined;
  const text = flags.one("");
  if (text === undefined) return readProposal(parts, undefined, flags.only(startsGoal));
  if (flags.has("file")) throw new Error("Give either --goal or --goal-file, not both.");
  const objective = cleanObjective(requireNoLostOptions(text, FLAG_OPTIONS, parts.cwd), "--goal");
  return readProposal(parts, objective, flags.only(startsGoal));
}

/** Put the flags that hold for every goal into the session's config. `files` are the options in the first goal's files. */
async function configureSession(
  parts: SessionParts,
  typed: OptionValues,
  files: OptionValues | undefined,
): Promise<void> {
  const { cwd, config } = parts;
  const forEveryGoal = typed.only((name) => !startsGoal(name));
  // Only the first session reads the goal's files, and a flag may need their options in every later one.
  const firstFiles = processWide(`files of ${JSON.stringify(typed.values)}`, () => files);
  const flags = resolveFlags(GATES, { ...config.sources, flags: forEveryGoal, files: firstFiles });
  // The gates are configured once for each folder that the process works in, since a worktree has files of its own.
  // New digests at /reload or /new would accept a changed file.
  const { gates } = await processWide(`gates in ${cwd}`, async () =>
    configureGates(flags, {}, await createGateEnvironment(parts)),
  );
  config.takeFlags(flags, gates);
  // This throws for a model that pi does not know.
  await findFallbackModel(parts);
}

/** Gates and limits hold for every session of the process. Only the first session has anything to launch. */
export async function applyFlags(
  parts: SessionParts,
  argv: Argv,
  flags: OptionValues,
  isStartUp: boolean,
): Promise<Launch | undefined> {
  try {
    // The receipt comes first, so that a run with another bad flag does not leave the last run's behind.
    await keepReceipts(parts, flags);
    if (isPiCommandLine()) requireWholeValues(process.argv.slice(2), FLAG_OPTIONS, parts.cwd);
    const proposal = isStartUp ? await readFlagProposal(parts, flags) : undefined;
    await configureSession(parts, flags, proposal?.fileOptions);
    return isStartUp ? new Launch(parts, argv, proposal) : undefined;
  } catch (error) {
    parts.config.reject(error as Error);
    throw error;
  }
}

export class Launch {
  #parts: SessionParts;
  #argv: Argv;
  /** The goal of the flags, until it is started. */
  #proposal: GoalProposal | undefined;

  constructor(parts: SessionParts, argv: Argv, proposal: GoalProposal | undefined) {
    this.#parts = parts;
    this.#argv = argv;
    this.#proposal = proposal;
  }

  /** Every extension has now had its session_start, so a sandbox or a permission gate is ready for the first request. */
  async begin(): Promise<void> {
    const parts = this.#parts;
    if (parts.ctx.hasUI) return afterStartUp(parts, () => this.#begin());
    await orRefuse(parts, () => this.#begin());
    await parts.frontend.finishCommand();
  }

  /** When there is a prompt, it carries the goal. */
  async input({ source, text, images }: InputEvent): Promise<InputEventResult | undefined> {
    const parts = this.#parts;
    if (source === "extension") return undefined;
    if (this.#proposal === undefined) {
      const maySend = await orRefuse(parts, async () => this.#requireNoWorktreeDue(), text);
      return maySend ? undefined : { action: "handled" };
    }
    // This prompt is about to start a run, so the goal need not.
    await parts.engine.dispatch({ pi: { type: "runRequested" } });
    const hasStarted = await orRefuse(parts, () => this.#startGoal({ text, images }), text);
    if (hasStarted && !parts.journal.isClosed) return undefined;
    await parts.engine.dispatch({ pi: { type: "runEnded" } });
    return { action: "handled" };
  }

  /** Only a goal moves the session, so a prompt before it would have the agent work in the user's checkout. */
  #requireNoWorktreeDue(): void {
    const { config, journal } = this.#parts;
    if (readWorktreeName(config.sources.flags) !== undefined && !journal.goal?.branch?.worktree)
      throw new Error(
        "--goal-worktree needs a goal, from --goal or /goal. This prompt would run in your checkout, so it was not sent.",
      );
  }

  /** The text that pi took for the value of a --goal switch. It throws unless that can be used as it was meant. */
  #readSwallowed(hasPrompt: boolean): string | undefined {
    const [text, ...others] = this.#argv.swallowed;
    if (text === undefined) return undefined;
    const isOtherCommand = text.startsWith("/") && !isOurCommand(text);
    if (hasPrompt || others.length || isOtherCommand)
      throw new Error(
        `pi took "${text}" for the value of the --goal switch before it. Put the prompt first, or end the switch with =true.`,
      );
    return text;
  }

  async #begin(): Promise<void> {
    const parts = this.#parts;
    const { prompts, hasFileArguments } = this.#argv;
    if (!parts.ctx.hasUI) requireGateTools(parts, parts.config.current.flagGates);
    const hasPrompt = parts.ctx.mode !== "rpc" && (prompts.length > 0 || hasFileArguments || stdin.hasText);
    const swallowed = this.#readSwallowed(hasPrompt);
    const lostPrompt = swallowed === undefined || isOurCommand(swallowed) ? undefined : { text: swallowed };
    if (lostPrompt) await parts.engine.dispatch({ pi: { type: "runRequested" } });

    // A command never reaches the input event, so it cannot carry the goal.
    if (!hasPrompt || this.#isCommand(prompts[0] ?? "")) {
      const noStream = needsNewerPi("The JSON stream of a --goal without a prompt", "1.6.0");
      if (noStream && parts.ctx.mode === "json" && this.#proposal)
        parts.frontend.warn(`${noStream} Use "/goal …" as the prompt.`);
      await this.#startGoal(lostPrompt);
    }
    if (parts.journal.isClosed) return;
    if (lostPrompt) {
      this.#requireNoWorktreeDue();
      sendPrompt(parts, lostPrompt, "chat");
    } else if (swallowed !== undefined) await runCommand({ ...parts, typed: swallowed }, swallowed);
  }

  /** `attachment` is the prompt that is about to be sent. If the session moves, it goes along instead. */
  async #startGoal(attachment?: Prompt): Promise<void> {
    const parts = this.#parts;
    const proposal = this.#proposal;
    this.#proposal = undefined;
    if (!proposal) return;
    const { goal } = parts.journal;
    if (goal && isUnfinished(goal) && goal.objective === proposal.objective)
      await resumeSameGoal(parts, goal, proposal);
    else await startGoal({ ...parts, attachment }, proposal);
  }

  #isCommand(prompt: string): boolean {
    const commands = this.#parts.pi.getCommands().filter(({ source }) => source === "extension");
    return isOurCommand(prompt) || commands.some(({ name }) => prompt.split(" ")[0] === `/${name}`);
  }
}
