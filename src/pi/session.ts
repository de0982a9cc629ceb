// One pi session with the goal machinery attached. What starts or runs a goal loads later still: a stopped one needs none of it.
import type {
  AgentToolResult,
  ExtensionAPI,
  ExtensionContext,
  SessionStartEvent,
} from "@earendil-works/pi-coding-agent";
import { isOfferDue } from "../goal/controls.ts";
import type { Given } from "../input/options.ts";
import type { ToolName } from "../prompts/tools.ts";
import { type Argv, flagsInForce, readArgv } from "./argv.ts";
import { withSettings } from "./config.ts";
import { type Attachment, Driver } from "./driver.ts";
import { settingsOf } from "./host.ts";
import type { Launch } from "./launch.ts";
import { Loop } from "./loop.ts";
import type { Outlet } from "./outlet.ts";
import type { Args, Call } from "./tools.ts";

const GATE_FLAGS = ["check", "protect", "audit", "audit-model"];

interface Opening {
  reason: SessionStartEvent["reason"];
  ownsProcess: boolean;
}

async function outletFor(
  pi: ExtensionAPI,
  ctx: ExtensionContext,
  { ownsProcess }: Opening,
  argv: Argv,
  given: Given,
): Promise<Outlet> {
  if (ctx.hasUI) return (await import("./screen.ts")).screen(ctx);
  if (!ownsProcess) return (await import("./embedded.ts")).embedded(pi, ctx);
  const hasGateFlag = GATE_FLAGS.some((name) => given[name]?.some((value) => !/^(none|false)$/i.test(value)));
  const expectsGoal = hasGateFlag || "" in given || "file" in given;
  return (await import("./headless.ts")).headless(pi, ctx, { prompts: argv.prompts, expectsGoal });
}

export class Session {
  readonly driver: Driver;
  readonly loop: Loop;
  /** What the command line asks of a new process. */
  launch: Launch | undefined;

  private constructor(driver: Driver) {
    this.driver = driver;
    this.loop = new Loop(driver);
  }

  static async open(pi: ExtensionAPI, ctx: ExtensionContext, opening: Opening): Promise<Session> {
    const argv = readArgv(process.argv.slice(2));
    const given = flagsInForce(pi, argv);
    const driver = new Driver(pi, ctx, await outletFor(pi, ctx, opening, argv, given));
    const session = new Session(driver);
    const isStartUp = opening.reason === "startup";
    driver.config = withSettings(driver.config, settingsOf(pi, ctx).goal);
    driver.reopen();
    if (Object.keys(given).length)
      session.launch = await (await import("./launch.ts")).readFlags(driver, argv, given, isStartUp);

    const hasPlans = "" in given || "file" in given || argv.prompts.length + argv.swallowed.length > 0;
    const isReopening = isStartUp ? !hasPlans : opening.reason === "resume";
    if (ctx.mode === "tui" && isReopening && isOfferDue(driver.goal))
      driver.later(async () => (await import("./actions.ts")).offerResume(driver));
    return session;
  }

  async command(typed: string, attachment?: Attachment): Promise<void> {
    await (await import("./command.ts")).runCommand(this.driver, typed, attachment);
  }

  async tool(name: ToolName, args: unknown, call: Omit<Call, "driver" | "turn">): Promise<AgentToolResult<unknown>> {
    const { runTool } = await import("./tools.ts");
    return runTool(name, args as Args<ToolName>, { ...call, driver: this.driver, turn: this.loop.turn });
  }
}
