// Wiring only: what pi-goalpost registers with pi, and where each event goes. docs/architecture.md is the map.
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { commandIn, completions, FLAGS } from "./src/input/syntax.ts";
import { flagsInForce, readArgv, watchStdin } from "./src/pi/argv.ts";
import { BAD_USAGE, exitWith } from "./src/pi/exit.ts";
import { needsNewerPi } from "./src/pi/host.ts";
import { Session } from "./src/pi/session.ts";
import { Speakers } from "./src/pi/speakers.ts";
import { runTool } from "./src/pi/tools.ts";
import { prepareArguments, TOOLS, type ToolName } from "./src/prompts/tools.ts";
import { card } from "./src/ui/card.ts";
import { toolView } from "./src/ui/tool-view.ts";

export default function goalpost(pi: ExtensionAPI): void {
  const tooOld = needsNewerPi("pi-goalpost", "0.87.0");
  if (tooOld) throw new Error(tooOld);
  const argv = readArgv(process.argv.slice(2));
  if (argv.isMalformed) exitWith(BAD_USAGE);
  const piped = Object.keys(argv.given).length ? watchStdin() : undefined;
  const speakers = new Speakers();
  let session: Session;

  for (const [name, { value, help }] of Object.entries(FLAGS))
    pi.registerFlag(name, { description: help, type: value ? "string" : "boolean" });
  pi.registerCommand("goal", {
    description: "Work until an objective is proven true",
    getArgumentCompletions: completions,
    handler: (args) => session.command(`/goal ${args}`),
  });
  for (const name of ["make-goal", "create-goal"])
    pi.registerCommand(name, {
      description: "Have the agent draft a goal",
      handler: (args) => session.command(`/${name} ${args}`),
    });
  for (const name of Object.keys(TOOLS) as ToolName[])
    pi.registerTool({
      name,
      label: name,
      ...TOOLS[name],
      ...toolView(name),
      exposure: "model-only",
      executionMode: "sequential",
      prepareArguments: prepareArguments as never,
      execute: (_id, args, signal, onUpdate, ctx) =>
        runTool(name, args as never, { driver: session.driver, turn: session.loop.turn, ctx, signal, onUpdate }),
    });
  pi.registerEntryRenderer("goalpost", (entry: any, _o, theme) => entry.data?.marker && card(entry.data.marker, theme));

  pi.on("session_start", (event, ctx) => {
    session = new Session(
      { pi, speakers, argv, given: flagsInForce(pi, argv), hasPipedText: piped?.hasText ?? false },
      ctx,
    );
    return session.open(event.reason);
  });
  pi.on("resources_discover", async (event) => {
    if (event.reason === "startup") await session.launch();
  });
  pi.on("input", async (event) => {
    if (event.source !== "extension" && commandIn(event.text)) {
      await session.command(event.text);
      return { action: "handled" };
    }
    speakers.submitted(event);
    return session.input(event);
  });
  pi.on("session_tree", () => session.driver.reopen());
  pi.on("session_shutdown", () => session.driver.close());
  pi.on("before_agent_start", () => session.loop.beforeRun());
  pi.on("agent_start", () => session.loop.runStarted());
  pi.on("turn_start", () => session.loop.turnStarted());
  pi.on("message_end", (event) => session.loop.messageEnded(event));
  pi.on("tool_call", (event) => session.loop.guardTool(event));
  pi.on("agent_end", () => session.loop.endTurn());
  pi.on("agent_before_settle", (event) => session.loop.runEnding(event));
  pi.on("agent_settled", () => session.loop.runEnded());
  pi.on("session_compact", () => session.loop.compacted());
  pi.on("session_compact_failed", (event) => session.loop.compactionFailed(event));
}
