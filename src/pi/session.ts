// One pi session with the goal machinery attached: how it opens, and how the user's first input is met.
import type {
  AgentToolResult,
  ExtensionAPI,
  ExtensionContext,
  InputEvent,
  InputEventResult,
  SessionStartEvent,
} from "@earendil-works/pi-coding-agent";
import type { Given } from "../input/options.ts";
import { commandIn } from "../input/syntax.ts";
import type { ToolName } from "../prompts/tools.ts";
import { flagsInForce, readArgv, stdin } from "./argv.ts";
import { type Attachment, Driver } from "./driver.ts";
import { embedded } from "./embedded.ts";
import { headless } from "./headless.ts";
import { configure, flagObjective, offerResume, startOrResume } from "./launch.ts";
import { Loop } from "./loop.ts";
import { screen } from "./screen.ts";
import { requireGatesServed } from "./terms.ts";
import { type Args, type Call, runTool } from "./tools.ts";

const GATE_FLAGS = ["check", "protect", "audit", "audit-model"];

export class Session {
  readonly driver: Driver;
  readonly loop: Loop;
  #argv = readArgv(process.argv.slice(2));
  #given: Given;
  /** The objective of --goal, until it is started. */
  #objective: string | undefined;
  #isLaunchDue = false;

  constructor(pi: ExtensionAPI, ctx: ExtensionContext, ownsProcess: boolean) {
    const given = flagsInForce(pi, this.#argv);
    const hasGateFlag = GATE_FLAGS.some((name) => given[name]?.some((value) => !/^(none|false)$/i.test(value)));
    const expectsGoal = hasGateFlag || "" in given || "file" in given;
    const invocation = { prompts: this.#argv.prompts, expectsGoal };
    const outlet = ctx.hasUI ? screen(ctx) : ownsProcess ? headless(pi, ctx, invocation) : embedded(pi, ctx);
    this.#given = given;
    this.driver = new Driver(pi, ctx, outlet);
    this.loop = new Loop(this.driver);
  }

  async open(reason: SessionStartEvent["reason"]): Promise<void> {
    const { driver } = this;
    const given = this.#given;
    driver.reopen();
    try {
      await configure(driver, given);
      if (reason === "startup") this.#objective = await flagObjective(driver, given);
    } catch (error) {
      const problem = (error as Error).message;
      driver.config = { ...driver.config, problem };
      return driver.outlet.refuse(problem, given[""] && `/goal -- ${given[""][0]}`);
    }
    this.#isLaunchDue = reason === "startup" && Object.keys(given).length > 0;
    const hasPlans = Boolean(this.#objective ?? this.#argv.prompts[0] ?? this.#argv.swallowed[0]);
    const isReopening = reason === "resume" || (reason === "startup" && !hasPlans);
    if (driver.ctx.mode === "tui" && isReopening) this.#later(() => offerResume(driver));
  }

  /** Every extension has now had its session_start, so a sandbox or a permission gate is ready for the first request. */
  async launch(): Promise<void> {
    const { driver } = this;
    if (!this.#isLaunchDue) return;
    this.#isLaunchDue = false;
    if (driver.ctx.hasUI) return this.#later(() => this.#followFlags());
    await this.#attempt(() => this.#followFlags());
    await driver.outlet.finishCommand();
  }

  /** The first prompt carries the goal of --goal. */
  async input({ source, text }: InputEvent): Promise<InputEventResult | undefined> {
    const objective = this.#objective;
    if (source === "extension" || objective === undefined) return undefined;
    this.#objective = undefined;
    // This prompt is about to start a run, so the goal need not.
    this.driver.dispatch({ pi: { type: "runRequested" } });
    if (await this.#attempt(() => startOrResume(this.driver, objective), text)) return undefined;
    this.driver.dispatch({ pi: { type: "runEnded" } });
    return { action: "handled" };
  }

  async command(typed: string, attachment?: Attachment): Promise<void> {
    await (await import("./command.ts")).runCommand(this.driver, typed, attachment);
  }

  tool(name: ToolName, args: unknown, call: Omit<Call, "driver" | "turn">): Promise<AgentToolResult<unknown>> {
    return runTool(name, args as Args<ToolName>, { ...call, driver: this.driver, turn: this.loop.turn });
  }

  async #followFlags(): Promise<void> {
    const { driver } = this;
    const { prompts, hasFileArguments, swallowed } = this.#argv;
    if (!driver.ctx.hasUI) requireGatesServed(driver, driver.config.gates);
    const hasPrompt = driver.ctx.mode !== "rpc" && (prompts.length > 0 || hasFileArguments || stdin.hasText);
    const [lost] = swallowed;
    const isLostCommand = lost !== undefined && commandIn(lost);
    if (lost !== undefined && (hasPrompt || swallowed.length > 1 || (lost.startsWith("/") && !isLostCommand)))
      throw new Error(
        `pi took "${lost}" for the value of the --goal switch before it. Put the prompt first, or end the switch with =true.`,
      );

    const isLostPrompt = lost !== undefined && !isLostCommand;
    if (isLostPrompt) driver.dispatch({ pi: { type: "runRequested" } });
    const objective = this.#objective;
    // A command never reaches the input event, so it cannot carry the goal.
    if (objective !== undefined && (!hasPrompt || this.#isCommand(prompts[0] ?? ""))) {
      this.#objective = undefined;
      await startOrResume(driver, objective);
    }
    if (isLostPrompt) driver.prompt(lost, "chat");
    if (isLostCommand) await this.command(lost);
  }

  #isCommand(prompt: string): boolean {
    const commands = this.driver.pi.getCommands().filter(({ source }) => source === "extension");
    return commandIn(prompt) || commands.some(({ name }) => prompt.split(" ")[0] === `/${name}`);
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
