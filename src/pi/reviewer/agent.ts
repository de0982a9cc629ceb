// The reviewer's pi session: the user's providers and timeouts, and nothing that the worker could have written.

import type { Api, Model } from "@earendil-works/pi-ai";
import {
  type AgentSession,
  createAgentSession,
  DefaultResourceLoader,
  type ExtensionFactory,
  getAgentDir,
  SessionManager,
  SettingsManager,
  type ToolDefinition,
} from "@earendil-works/pi-coding-agent";
import { getModelRuntime } from "../host/internals.ts";
import type { GoalToolCall } from "../tools/tool-call.ts";

export interface ReviewerSetup {
  model: Model<Api>;
  rules: string;
  tools: ToolDefinition[];
  /** The only extension that it loads. */
  listener: ExtensionFactory;
}

export async function openReviewer(
  { pi, ctx }: Pick<GoalToolCall, "pi" | "ctx">,
  { model, rules, tools, listener }: ReviewerSetup,
): Promise<AgentSession> {
  const { retry, transport, thinkingBudgets, httpIdleTimeoutMs, websocketConnectTimeoutMs, images } = pi.getSettings();
  const settingsManager = SettingsManager.inMemory({
    retry,
    transport,
    thinkingBudgets,
    httpIdleTimeoutMs,
    websocketConnectTimeoutMs,
    images,
    cacheWarming: "off",
    compaction: { enabled: false },
  });
  const resourceLoader = new DefaultResourceLoader({
    cwd: ctx.cwd,
    agentDir: getAgentDir(),
    settingsManager,
    noExtensions: true,
    noSkills: true,
    noPromptTemplates: true,
    noThemes: true,
    noContextFiles: true,
    extensionFactories: [listener],
    systemPromptOverride: () => rules,
    appendSystemPromptOverride: () => [],
  });
  await resourceLoader.reload();
  const { session } = await createAgentSession({
    cwd: ctx.cwd,
    model,
    modelRuntime: getModelRuntime(ctx),
    thinkingLevel: pi.getThinkingLevel(),
    tools: tools.map(({ name }) => name),
    customTools: tools,
    sessionManager: SessionManager.inMemory(ctx.cwd),
    resourceLoader,
    settingsManager,
  });
  return session;
}
