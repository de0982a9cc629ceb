// One pi session with the goal machinery attached.
import type {
  AgentToolResult,
  ExtensionAPI,
  ExtensionContext,
  SessionStartEvent,
} from "@earendil-works/pi-coding-agent";
import { isOfferDue } from "../goal/controls.ts";
import { hasGates } from "../goal/state.ts";
import { lazily } from "../lazily.ts";
import type { ToolName } from "../prompts/tools.ts";
import { flagsInForce, readArgv } from "./argv.ts";
import { withSettings } from "./config.ts";
import { type Attachment, Driver } from "./driver.ts";
import type { Invocation } from "./headless.ts";
import { settingsOf } from "./host.ts";
import type { Launch } from "./launch.ts";
import { Loop } from "./loop.ts";
import type { Outlet } from "./outlet.ts";
import type { Args, Call } from "./tools.ts";

const workingCode = lazily(() => import("./working.ts"));

interface Opening {
  reason: SessionStartEvent["reason"];
  ownsProcess: boolean;
}

async function outletFor(
  pi: ExtensionAPI,
  ctx: ExtensionContext,
  { ownsProcess }: Opening,
  invocation: Invocation,
): Promise<Outlet> {
  if (ctx.hasUI) return (await import("./screen.ts")).screen(ctx);
  if (!ownsProcess) return (await import("./embedded.ts")).embedded(pi, ctx);
  return (await import("./headless.ts")).headless(pi, ctx, invocation);
}

export class Session {
  readonly driver: Driver;
  readonly loop: Loop;
  /** What the command line asks of a new process. */
  launch: Launch | undefined;
  #commandTurn = Promise.resolve();

  private constructor(driver: Driver) {
    this.driver = driver;
    this.loop = new Loop(driver);
  }

  static async open(pi: ExtensionAPI, ctx: ExtensionContext, opening: Opening): Promise<Session> {
    const argv = readArgv(process.argv.slice(2));
    const given = flagsInForce(pi, argv);
    const hasGoalFlag = "" in given || "file" in given;
    const expectsGoal = (): boolean => hasGoalFlag || hasGates(driver.config.flags.gates);
    const driver: Driver = new Driver(
      pi,
      ctx,
      await outletFor(pi, ctx, opening, { prompts: argv.prompts, expectsGoal }),
    );
    const session = new Session(driver);
    const isStartUp = opening.reason === "startup";
    driver.config = withSettings(driver.config, settingsOf(pi, ctx).goal);
    driver.reopen();
    if (Object.keys(given).length)
      await driver.attempt(async () => {
        session.launch = await (await workingCode()).readFlags(driver, argv, given, isStartUp);
      }, given[""] && `/goal -- ${given[""][0]}`);

    const hasPlans = hasGoalFlag || argv.prompts.length + argv.swallowed.length > 0;
    const isReopening = isStartUp ? !hasPlans : opening.reason === "resume";
    if (ctx.mode === "tui" && isReopening && isOfferDue(driver.goal))
      driver.later(async () => (await workingCode()).offerResume(driver));
    return session;
  }

  async command(typed: string, attachment?: Attachment): Promise<void> {
    const earlier = this.#commandTurn;
    const { promise, resolve } = Promise.withResolvers<void>();
    this.#commandTurn = promise;
    await earlier;
    this.driver.letNextCommandRun = resolve;
    // A dependency that is not installed is a cause like any other, and must not end in exit code 0.
    await this.driver.attempt(async () => (await workingCode()).runCommand(this.driver, typed, attachment), typed);
    resolve();
  }

  async tool(name: ToolName, args: unknown, call: Omit<Call, "driver" | "turn">): Promise<AgentToolResult<unknown>> {
    const { runTool } = await workingCode();
    return runTool(name, args as Args<ToolName>, { ...call, driver: this.driver, turn: this.loop.turn });
  }
}
