// What the command line asks of a new process: its flags, its --goal, or a prompt that a switch swallowed.

import type { InputEvent, InputEventResult } from "@earendil-works/pi-coding-agent";
import { configureGates, isNamed, OPTIONS, withDefaults } from "../../gates/configure.ts";
import { isOurCommand } from "../../goal/names.ts";
import { isUnfinished } from "../../goal/state.ts";
import { cleanObjective } from "../../options/objective.ts";
import { requireNoLostOptions } from "../../options/parse/lost-options.ts";
import { requireWholeValues } from "../../options/parse/split-flags.ts";
import { preferencesIn } from "../../options/preferences.ts";
import { OptionValues } from "../../options/spec.ts";
import { limitsIn, optionsAt } from "../../options/table.ts";
import { userPath } from "../../util/paths.ts";
import { type Argv, startsGoal, stdin } from "../host/argv.ts";
import { isPiCommandLine, processWide } from "../host/process.ts";
import { needsNewerPi } from "../host/versions.ts";
import { type Prompt, sendPrompt } from "../session/message-origin.ts";
import { fallbackModelOf } from "../session/models.ts";
import { later, orRefuse, type Parts } from "../session/parts.ts";
import { worktreeNamed } from "./arrangements.ts";
import { runCommand } from "./goal-command.ts";
import { requireGatesServed, setupFor } from "./preflight.ts";
import { proposalOf, resumeAgain, start } from "./start.ts";
import type { Proposal } from "./terms.ts";

/** Returns the goal that the flags ask the process to start with, if any. */
async function configure(parts: Parts, given: OptionValues, isStartUp: boolean): Promise<Proposal | undefined> {
  const { cwd, config, engine } = parts;
  // The receipt comes first, so that a run with another bad flag does not leave the last run's behind.
  const { reports = [] } = preferencesIn(given.only((name) => name === "report"));
  // The session may have moved to a worktree, or have been opened in one.
  const typedIn = isPiCommandLine() ? process.cwd() : cwd;
  config.receiptPaths = reports.map((report) => userPath(typedIn, report));
  await engine.keepReceiptsAt(config.receiptPaths);
  if (isPiCommandLine()) requireWholeValues(process.argv.slice(2), optionsAt(OPTIONS, "flag"), cwd);
  const [amounts, preferences] = [limitsIn(given), preferencesIn(given)];
  const proposal = isStartUp ? await flagProposal(parts, given) : undefined;
  // A flag such as --goal-target may complete a gate that the goal's file or the settings begin.
  const begun = (proposal?.ofFiles ?? new OptionValues())
    .only((name) => !OPTIONS[name]?.repeats)
    .over(config.current.settings);
  const joining = given.only((name) => !startsGoal(name));
  const flagOptions = withDefaults(joining, begun, (gate) => isNamed(gate, joining));
  // The user named the gates when the process started. New digests at /reload or /new would bless a change.
  const { gates } = await processWide(`gates in ${cwd}`, async () =>
    configureGates(flagOptions, {}, await setupFor(parts)),
  );
  config.takeFlags({ ...preferences, flagOptions, flagGates: gates }, amounts);
  await fallbackModelOf(parts);
  return proposal;
}

async function flagProposal(parts: Parts, given: OptionValues): Promise<Proposal | undefined> {
  if (!Object.keys(given.values).some(startsGoal)) return undefined;
  const text = given.one("");
  if (text !== undefined && given.has("file")) throw new Error("Give either --goal or --goal-file, not both.");
  const typed = text && cleanObjective(requireNoLostOptions(text, optionsAt(OPTIONS, "flag"), parts.cwd), "--goal");
  return proposalOf(parts, typed, given.only(startsGoal));
}

/** Gates and limits hold for every session of the process. Only the first has anything to launch. */
export async function readFlags(
  parts: Parts,
  argv: Argv,
  given: OptionValues,
  isStartUp: boolean,
): Promise<Launch | undefined> {
  try {
    const proposal = await configure(parts, given, isStartUp);
    return isStartUp ? new Launch(parts, argv, proposal) : undefined;
  } catch (error) {
    parts.config.reject(error as Error);
    throw error;
  }
}

export class Launch {
  #parts: Parts;
  #argv: Argv;
  /** The goal of the flags, until it is started. */
  #proposal: Proposal | undefined;

  constructor(parts: Parts, argv: Argv, proposal: Proposal | undefined) {
    this.#parts = parts;
    this.#argv = argv;
    this.#proposal = proposal;
  }

  /** Every extension has now had its session_start, so a sandbox or a permission gate is ready for the first request. */
  async begin(): Promise<void> {
    const parts = this.#parts;
    if (parts.ctx.hasUI) return later(parts, () => this.#begin());
    await orRefuse(parts, () => this.#begin());
    await parts.frontend.finishCommand();
  }

  /** When there is a prompt, it carries the goal. */
  async input({ source, text, images }: InputEvent): Promise<InputEventResult | undefined> {
    const parts = this.#parts;
    if (source === "extension") return undefined;
    if (this.#proposal === undefined)
      return (await orRefuse(parts, async () => this.#requireNoWorktreeDue(), text))
        ? undefined
        : { action: "handled" };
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
    if (worktreeNamed(config.current.flagOptions) !== undefined && !journal.goal?.branch?.worktree)
      throw new Error(
        "--goal-worktree needs a goal, from --goal or /goal. This prompt would run in your checkout, so it was not sent.",
      );
  }

  async #begin(): Promise<void> {
    const parts = this.#parts;
    const { prompts, hasFileArguments, swallowed } = this.#argv;
    if (!parts.ctx.hasUI) requireGatesServed(parts, parts.config.current.flagGates);
    const hasPrompt = parts.ctx.mode !== "rpc" && (prompts.length > 0 || hasFileArguments || stdin.hasText);
    const [lost] = swallowed;
    const isLostCommand = lost !== undefined && isOurCommand(lost);
    if (lost !== undefined && (hasPrompt || swallowed.length > 1 || (lost.startsWith("/") && !isLostCommand)))
      throw new Error(
        `pi took "${lost}" for the value of the --goal switch before it. Put the prompt first, or end the switch with =true.`,
      );

    const isLostPrompt = lost !== undefined && !isLostCommand;
    if (isLostPrompt) await parts.engine.dispatch({ pi: { type: "runRequested" } });
    // A command never reaches the input event, so it cannot carry the goal.
    if (!hasPrompt || this.#isCommand(prompts[0] ?? "")) {
      const noStream = needsNewerPi("The JSON stream of a --goal without a prompt", "1.6.0");
      if (noStream && parts.ctx.mode === "json" && this.#proposal)
        parts.frontend.warn(`${noStream} Use "/goal …" as the prompt.`);
      await this.#startGoal(isLostPrompt ? { text: lost } : undefined);
    }
    if (parts.journal.isClosed) return;
    if (isLostPrompt) this.#requireNoWorktreeDue();
    if (isLostPrompt) sendPrompt(parts, { text: lost }, "chat");
    if (isLostCommand) await runCommand({ ...parts, typed: lost }, lost);
  }

  /** `attachment` is the prompt that is about to be sent. If the session moves, it goes along instead. */
  async #startGoal(attachment?: Prompt): Promise<void> {
    const [parts, proposal] = [this.#parts, this.#proposal];
    this.#proposal = undefined;
    if (!proposal) return;
    const { goal } = parts.journal;
    if (goal && isUnfinished(goal) && goal.objective === proposal.objective) await resumeAgain(parts, goal, proposal);
    else await start({ ...parts, attachment }, proposal);
  }

  #isCommand(prompt: string): boolean {
    const commands = this.#parts.pi.getCommands().filter(({ source }) => source === "extension");
    return isOurCommand(prompt) || commands.some(({ name }) => prompt.split(" ")[0] === `/${name}`);
  }
}
