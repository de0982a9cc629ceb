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
import { isOfferDue } from "../goal/controls.ts";
import { hasGates } from "../goal/state.ts";
import { lazily } from "../lazily.ts";
import type { Completion } from "../options/help.ts";
import type { ToolName } from "../prompts/tools.ts";
import { Queue } from "../queue.ts";
import { oneLine } from "../text/format.ts";
import type { Launch } from "./commands/launch.ts";
import type { Args, Call } from "./commands/tool-call.ts";
import type { Frontend } from "./frontends/frontend.ts";
import type { Invocation } from "./frontends/headless.ts";
import { flagsInForce, readArgv, startsGoal } from "./host/argv.ts";
import { settingsOf } from "./host/internals.ts";
import { withSettings } from "./session/config.ts";
import { Driver, type Prompt } from "./session/driver.ts";
import { Loop } from "./session/loop.ts";
import { recoverInterrupted } from "./session/recovery.ts";
import { guardTool } from "./session/tool-guard.ts";

const commands = lazily(() => import("./commands/index.ts"));

interface Opening {
  reason: SessionStartEvent["reason"];
  ownsProcess: boolean;
  hasInterruptedGates: boolean;
}

async function frontendFor(
  pi: ExtensionAPI,
  ctx: ExtensionContext,
  { ownsProcess }: Opening,
  invocation: Invocation,
): Promise<Frontend> {
  if (ctx.hasUI) return (await import("./frontends/screen.ts")).screen(ctx);
  if (!ownsProcess) return (await import("./frontends/embedded.ts")).embedded(pi, ctx);
  return (await import("./frontends/headless.ts")).headless(pi, ctx, invocation);
}

export class Session {
  readonly driver: Driver;
  readonly loop: Loop;
  /** What the command line asks of a new process. */
  launch: Launch | undefined;
  #commands = new Queue();
  #hasOnlyEarlierPrompts: boolean;

  private constructor(driver: Driver, hasOnlyEarlierPrompts: boolean) {
    this.#hasOnlyEarlierPrompts = hasOnlyEarlierPrompts;
    this.driver = driver;
    this.loop = new Loop(driver);
  }

  static async open(pi: ExtensionAPI, ctx: ExtensionContext, opening: Opening): Promise<Session> {
    const argv = readArgv(process.argv.slice(2));
    const given = flagsInForce(pi, argv);
    const hasGoalFlag = Object.keys(given.values).some(startsGoal);
    const expectsGoal = (): boolean => hasGoalFlag || hasGates(driver.config.flagGates);
    const driver: Driver = new Driver(
      pi,
      ctx,
      await frontendFor(pi, ctx, opening, { prompts: argv.prompts, expectsGoal }),
    );
    const session = new Session(driver, opening.ownsProcess && !ctx.hasUI);
    const isStartUp = opening.reason === "startup";
    driver.config = withSettings({ ...driver.config, isHeadless: !ctx.hasUI }, settingsOf(pi, ctx).goal);
    if (opening.hasInterruptedGates) await recoverInterrupted(driver);
    driver.reopen();
    if (Object.keys(given.values).length)
      await driver.orRefuse(async () => {
        session.launch = await (await commands()).readFlags(driver, argv, given, isStartUp);
      }, given.values[""] && `/goal -- ${given.values[""][0]}`);

    const hasPlans = hasGoalFlag || argv.prompts.length + argv.swallowed.length > 0;
    const isReopening = isStartUp ? !hasPlans : opening.reason === "resume";
    if (ctx.mode === "tui" && isReopening && isOfferDue(driver.goal))
      driver.later(async () => (await commands()).offerResume(driver));
    return session;
  }

  /** Commands run in the order typed, but one that waits for a dialog or a whole goal lets the next one pass. */
  async command(typed: string, attachment?: Prompt): Promise<void> {
    const { driver } = this;
    const { promise: isOutOfTheWay, resolve: letNextRun } = Promise.withResolvers<void>();
    const myTurn = this.#commands.add(async () => {});
    void this.#commands.add(() => isOutOfTheWay);
    await myTurn;
    // A dependency that is not installed is a cause like any other, and must not end in exit code 0.
    await driver.orRefuse(async () => (await commands()).runCommand({ driver, attachment, letNextRun }, typed), typed);
    letNextRun();
  }

  /** A prompt that is no command of ours. */
  async input(event: InputEvent): Promise<InputEventResult | undefined> {
    const { driver } = this;
    // The prompts on pi's command line were all typed before the goal began, so none of them answers its stop.
    if (event.source !== "extension" && this.#hasOnlyEarlierPrompts && driver.context.run.hold === "limit") {
      driver.frontend.warn(`The goal's limit is spent, so this prompt was not sent: ${oneLine(event.text)}`);
      return { action: "handled" };
    }
    driver.origins.submitted(event);
    return this.launch?.input(event);
  }

  guardTool(event: ToolCallEvent): Promise<ToolCallEventResult | undefined> {
    return guardTool(this.driver, event);
  }

  async treeMoved(): Promise<void> {
    const { driver } = this;
    const left = driver.shownGoal;
    driver.reopen();
    if (left?.snapshots.length || driver.goal?.snapshots.length) await (await commands()).afterTreeMove(driver, left);
  }

  async complete(typed: string): Promise<Completion[] | null> {
    return (await commands()).completeCommand(typed);
  }

  async tool(name: ToolName, args: unknown, call: Omit<Call, "driver" | "turn">): Promise<AgentToolResult<unknown>> {
    const { runTool } = await commands();
    return runTool(name, args as Args<ToolName>, { ...call, driver: this.driver, turn: this.loop.turn });
  }
}
