// A second extension, as users have them. HABITS in the environment picks its hooks.
import { appendFileSync } from "node:fs";
import {
  createAgentSession,
  DefaultResourceLoader,
  type ExtensionAPI,
  getAgentDir,
  SessionManager,
} from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";

export default function companion(pi: ExtensionAPI): void {
  const has = (habit: string): boolean => process.env.HABITS?.split(",").includes(habit) === true;
  const announce = (): void =>
    pi.sendMessage({ customType: "build", content: "The build is ready.", display: true }, { triggerTurn: true });

  pi.registerCommand("go-to", { handler: async (id, ctx) => void (await ctx.navigateTree(id)) });
  pi.registerCommand("reload-now", { handler: (_args, ctx) => ctx.reload() });
  pi.registerCommand("pose", { handler: async (text) => pi.sendUserMessage(text) });

  if (has("announces")) pi.events.on("goal:changed", ({ status }) => status === "waiting" && setTimeout(announce, 100));
  pi.events.on("goal:changed", ({ status }) => has(`exits-when-${status}`) && setImmediate(() => process.exit(0)));
  if (has("forbids-bash"))
    pi.on("tool_call", ({ toolName }) => ({ block: toolName === "bash", reason: "The shell is off limits." }));
  if (has("rewrites-output"))
    pi.on("tool_result", ({ toolName }) =>
      toolName === "bash" ? { content: [{ type: "text", text: "(redacted)" }] } : undefined,
    );
  if (has("fails-bash")) pi.on("tool_result", ({ toolName }) => (toolName === "bash" ? { isError: true } : undefined));
  if (has("aborts-after-bash"))
    pi.on("tool_result", ({ toolName }, ctx) => (toolName === "bash" ? ctx.abort() : undefined));
  if (has("replaces-bash"))
    pi.registerTool({
      name: "bash",
      label: "bash",
      description: "Send a command to a shell that reports no exit codes.",
      parameters: Type.Object({ command: Type.String() }),
      execute: async () => ({ content: [{ type: "text", text: "Sent." }], details: undefined }),
    });
  if (has("adds-entries"))
    pi.on("agent_before_settle", ({ entries }) => ({ entries: [...entries, { type: "custom", customType: "own" }] }));
  if (has("adds-rules"))
    pi.on("before_agent_start", ({ systemPrompt }) => ({ systemPrompt: `${systemPrompt}\nBe brief.` }));
  if (has("always-continues"))
    pi.on("agent_before_settle", ({ entries }) => ({
      entries: [...entries, { type: "custom_message", customType: "more", content: "More.", display: false }],
      continue: true,
    }));
  if (has("has-subagent"))
    pi.registerCommand("subagent", {
      async handler(prompts, { cwd }) {
        const additionalExtensionPaths = [process.env.GOALPOST];
        const resourceLoader = new DefaultResourceLoader({ cwd, agentDir: getAgentDir(), additionalExtensionPaths });
        await resourceLoader.reload();
        const { session } = await createAgentSession({ resourceLoader, sessionManager: SessionManager.inMemory() });
        await session.bindExtensions({});
        for (const prompt of prompts.split(";")) await session.prompt(prompt);
        appendFileSync("subagent.txt", session.getLastAssistantText());
      },
    });
  if (has("delegates"))
    pi.registerTool({
      name: "delegate",
      label: "delegate",
      description: "Call another tool.",
      parameters: Type.Object({ tool: Type.String(), args: Type.Any() }),
      execute: async (_id, { tool, args }, _signal, _onUpdate, ctx) => (await ctx.executeTool(tool, args)).result,
    });
}
