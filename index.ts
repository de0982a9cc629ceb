// Wiring only: what pi-goalpost registers with pi, and where each event goes. docs/architecture.md is the map.
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { completions, FLAGS } from "./src/input/syntax.ts";
import { ENTRY_TYPE, needsNewerPi } from "./src/pi/host.ts";
import { Standby } from "./src/pi/standby.ts";
import { prepareArguments, TOOLS, type ToolName } from "./src/prompts/tools.ts";

export default async function goalpost(pi: ExtensionAPI): Promise<void> {
  const tooOld = needsNewerPi("pi-goalpost", "0.87.0");
  if (tooOld) throw new Error(tooOld);
  if (process.argv.some((arg) => arg.startsWith("--goal"))) await (await import("./src/pi/argv.ts")).watchStartUp();
  const views = process.stdout.isTTY ? await import("./src/ui/transcript.ts") : undefined;
  const standby = new Standby(pi);

  for (const [name, { value, help }] of Object.entries(FLAGS))
    pi.registerFlag(name, { description: help, type: value ? "string" : "boolean" });

  pi.registerCommand("goal", {
    description: "Work until an objective is proven true",
    getArgumentCompletions: completions,
    handler: async (args) => (await standby.wake()).command(`/goal ${args}`),
  });
  for (const name of ["make-goal", "create-goal"])
    pi.registerCommand(name, {
      description: "Have the agent draft a goal for a task, and start it",
      handler: async (args) => (await standby.wake()).command(`/${name} ${args}`),
    });

  for (const name of Object.keys(TOOLS) as ToolName[])
    pi.registerTool({
      name,
      label: name,
      ...TOOLS[name],
      ...views?.toolView(name),
      // A script that calls tools could otherwise claim in the middle of its work.
      exposure: "model-only",
      executionMode: "sequential",
      prepareArguments,
      execute: async (_id, args, signal, onUpdate, ctx) =>
        (await standby.wake()).tool(name, args, { ctx, signal, onUpdate }),
    });
  if (views) pi.registerEntryRenderer(ENTRY_TYPE, views.cardView);

  pi.on("session_start", (event, ctx) => standby.open(event, ctx));
  pi.on("resources_discover", () => standby.session?.launch?.begin());
  pi.on("input", (event) => standby.input(event));
  pi.on("session_tree", () => standby.session?.driver.reopen());
  pi.on("session_shutdown", () => standby.session?.loop.sessionClosing());

  pi.on("before_agent_start", () => standby.session?.loop.beforeRun());
  pi.on("agent_start", () => standby.relay(({ loop }) => loop.runStarted()));
  pi.on("turn_start", () => standby.relay(({ loop }) => loop.turnStarted()));
  pi.on("message_end", (event) => standby.relay(({ loop }) => loop.messageEnded(event)));
  pi.on("tool_call", (event) => standby.session?.loop.guardTool(event));
  pi.on("agent_end", () => standby.relay(({ loop }) => loop.endTurn()));
  pi.on("agent_before_settle", (event) => standby.session?.loop.runEnding(event));
  pi.on("agent_settled", () => standby.runEnded());
  pi.on("session_before_compact", (event) => standby.session?.loop.compacting(event));
  pi.on("session_compact", () => standby.session?.loop.compacted());
  pi.on("session_compact_failed", (event) => standby.session?.loop.compactionFailed(event));
}
