// Wiring only: what pi-goalpost registers with pi, and where each event goes. docs/architecture.md is the map.
// The loop is in src/goal/host-events.ts, a claim starts in src/engine/engine.ts, and a goal ends in src/goal/effects.ts.

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { mayBeInWorktree } from "./src/git/worktree-pointer.ts";
import { ENTRY_TYPE } from "./src/goal/names.ts";
import { isPiCommandLine, needsNewerPi } from "./src/pi/host/process.ts";
import { LazySession, loadMachinery } from "./src/pi/lazy-session.ts";
import { createToolRenderers, renderCardEntry } from "./src/pi/ui/transcript.ts";
import { prepareArguments, TOOLS, type ToolName } from "./src/prompts/tools.ts";

export default async function goalpost(pi: ExtensionAPI): Promise<void> {
  const tooOld = needsNewerPi("pi-goalpost", "0.99.0");
  if (tooOld) throw new Error(tooOld);
  // Loading every gate for its flags would slow down each start of pi, so a command line that names none goes without.
  const hasFlags = process.argv.some((arg) => /^(--goal|--help$|-h$)/.test(arg));
  const flags = hasFlags || !isPiCommandLine() ? await loadMachinery() : undefined;
  if (hasFlags) flags?.watchStartUp();
  const lazy = new LazySession(pi, flags?.registerFlags(pi) ?? []);

  pi.registerCommand("goal", {
    description: "Work until an objective is proven true",
    getArgumentCompletions: async (typed) => (await lazy.wake()).complete(typed),
    handler: async (args) => (await lazy.wake()).command(`/goal ${args}`),
  });
  for (const name of ["make-goal", "create-goal"])
    pi.registerCommand(name, {
      description: "Have the agent draft a goal for a task, and start it",
      handler: async (args) => (await lazy.wake()).command(`/${name} ${args}`),
    });

  for (const name of Object.keys(TOOLS) as ToolName[])
    pi.registerTool({
      name,
      label: name,
      ...TOOLS[name],
      ...createToolRenderers(name),
      // A script that calls tools could otherwise claim in the middle of its work.
      exposure: "model-only",
      executionMode: "sequential",
      prepareArguments: (args) => prepareArguments(name, args),
      execute: async (_id, args, signal, onUpdate, ctx) =>
        (await lazy.wake()).tool(name, args, { ctx, signal, onUpdate }),
    });
  pi.registerEntryRenderer(ENTRY_TYPE, renderCardEntry);

  pi.on("project_trust", async ({ cwd }) =>
    mayBeInWorktree(cwd) ? (await loadMachinery()).decideWorktreeTrust(cwd) : { trusted: "undecided" },
  );
  pi.on("session_start", (event, ctx) => lazy.open(event, ctx));
  pi.on("resources_discover", () => lazy.session?.begin());
  pi.on("input", (event) => lazy.input(event));
  pi.on("session_tree", () => lazy.session?.treeMoved());
  pi.on("session_shutdown", () => lazy.session?.close());

  pi.on("before_agent_start", (event) => lazy.session?.loop.beforeRun(event));
  pi.on("agent_start", () => lazy.relay(({ loop }) => loop.runStarted()));
  pi.on("turn_start", () => lazy.relay(({ loop }) => loop.turnStarted()));
  pi.on("message_end", (event) => lazy.relay(({ loop }) => loop.messageEnded(event)));
  pi.on("after_provider_response", (event) => lazy.session?.loop.providerResponded(event));
  pi.on("cache_warming_decision", () => lazy.session?.loop.cacheExpiring());
  pi.on("tool_call", (event) => lazy.session?.guardTool(event));
  pi.on("tool_result", (event) => lazy.session?.loop.toolRan(event));
  pi.on("agent_end", () => lazy.relay(({ loop }) => loop.endTurn()));
  // For any handler of this event pi copies the whole session, so one that never has a goal goes without.
  lazy.onWake = ({ loop }) => pi.on("agent_before_settle", (event) => loop.runEnding(event));
  pi.on("agent_settled", () => lazy.runEnded());
  pi.on("session_before_compact", (event) => lazy.session?.loop.compacting(event));
  pi.on("session_compact", () => lazy.session?.loop.compacted());
  pi.on("session_compact_failed", (event) => lazy.session?.loop.compactionFailed(event));
}
