// One pi session with the goal machinery attached: how it opens, and how the user's first input is met.
import type {
  ExtensionAPI,
  ExtensionContext,
  InputEvent,
  InputEventResult,
  SessionStartEvent,
} from "@earendil-works/pi-coding-agent";
import type { Given } from "../input/options.ts";
import { commandIn } from "../input/syntax.ts";
import type { Argv } from "./argv.ts";
import { Driver } from "./driver.ts";
import { headless } from "./headless.ts";
import { configure, flagObjective, offerResume, requireFlagsServed, startOrResume } from "./launch.ts";
import { Loop } from "./loop.ts";
import { screen } from "./screen.ts";
import type { Speakers } from "./speakers.ts";

export interface Surroundings {
  pi: ExtensionAPI;
  speakers: Speakers;
  argv: Argv;
  /** The --goal flags in force for this session. */
  given: Given;
  hasPipedText: boolean;
}

export class Session {
  readonly driver: Driver;
  readonly loop: Loop;
  #around: Surroundings;
  /** The objective of --goal, until it is started. */
  #objective: string | undefined;

  constructor(around: Surroundings, ctx: ExtensionContext) {
    const { pi, speakers, argv, given } = around;
    const expectsGoal = ["", "file", "check", "protect", "audit", "audit-model"].some((name) =>
      given[name]?.some((value) => !/^(none|false)$/i.test(value)),
    );
    const outlet = ctx.hasUI ? screen(ctx) : headless(pi, ctx, { prompts: argv.prompts, expectsGoal });
    this.driver = new Driver(pi, ctx, outlet, speakers);
    this.loop = new Loop(this.driver);
    this.#around = around;
  }

  async open(reason: SessionStartEvent["reason"] | undefined): Promise<void> {
    const { driver } = this;
    const { given, argv } = this.#around;
    driver.reopen();
    try {
      await configure(driver, given);
      if (reason === "startup") this.#objective = await flagObjective(driver, given);
    } catch (error) {
      const problem = (error as Error).message;
      driver.config = { ...driver.config, problem };
      return driver.outlet.refuse(problem, given[""] && `/goal -- ${given[""][0]}`);
    }
    const hasPlans = reason === "startup" && (this.#objective ?? argv.prompts[0] ?? argv.swallowed[0]) !== undefined;
    const isReopening = reason === "startup" || reason === "resume";
    if (driver.ctx.mode === "tui" && isReopening && !hasPlans) this.#later(() => offerResume(driver));
  }

  /** Every extension has now had its session_start, so a sandbox or a permission gate is ready before the first request. */
  async launch(): Promise<void> {
    const { driver } = this;
    if (driver.ctx.hasUI) return this.#later(() => this.#launch());
    await this.#attempt(() => this.#launch());
    await driver.outlet.finishCommand();
  }

  async input(event: InputEvent): Promise<InputEventResult | undefined> {
    if (event.source === "extension") return undefined;
    const objective = this.#objective;
    this.#objective = undefined;
    if (objective === undefined) return undefined;
    // This prompt is about to start a run, so the goal need not.
    this.driver.dispatch({ pi: { type: "runRequested" } });
    const hasStarted = await this.#attempt(() => startOrResume(this.driver, objective), event.text);
    if (hasStarted) return undefined;
    this.driver.dispatch({ pi: { type: "runEnded" } });
    return { action: "handled" };
  }

  async command(typed: string, piped?: string): Promise<void> {
    await (await import("./command.ts")).runCommand(this.driver, typed, piped);
  }

  async #launch(): Promise<void> {
    const { driver } = this;
    const { argv, hasPipedText, pi, given } = this.#around;
    if (!Object.keys(given).length) return;
    if (!driver.ctx.hasUI) requireFlagsServed(driver);
    const hasPrompt = driver.ctx.mode !== "rpc" && (argv.prompts.length > 0 || argv.hasFileArguments || hasPipedText);
    const [swallowed] = argv.swallowed;
    if (
      swallowed !== undefined &&
      (hasPrompt || argv.swallowed.length > 1 || (swallowed.startsWith("/") && !commandIn(swallowed)))
    )
      throw new Error(
        `pi took "${swallowed}" for the value of the --goal switch before it. Put the prompt first, or end the switch with =true.`,
      );

    // A command never reaches the input event, so it cannot carry the goal.
    const first = argv.prompts[0] ?? "";
    const isCommand =
      commandIn(first) ||
      pi.getCommands().some(({ name, source }) => source === "extension" && first.split(" ")[0] === `/${name}`);
    const objective = hasPrompt && !isCommand ? undefined : this.#objective;
    const words = swallowed !== undefined && !commandIn(swallowed) ? swallowed : undefined;
    if (words !== undefined) driver.dispatch({ pi: { type: "runRequested" } });
    if (objective !== undefined) {
      this.#objective = undefined;
      await startOrResume(driver, objective);
    }
    if (words !== undefined) driver.prompt(words, "chat");
    else if (swallowed !== undefined) await this.command(swallowed);
  }

  async #attempt(action: () => Promise<void>, typed?: string): Promise<boolean> {
    try {
      await action();
      return true;
    } catch (error) {
      if (!this.driver.isClosed) await this.driver.outlet.refuse((error as Error).message, typed);
      return false;
    }
  }

  /** Until start-up returns, the terminal does not show a run and an RPC client cannot answer a dialog. */
  #later(action: () => Promise<void>): void {
    setImmediate(() => void this.#attempt(action));
  }
}
