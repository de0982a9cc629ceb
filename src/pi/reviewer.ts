// The audit's reviewer: a second pi agent, with a fresh context and read-only tools.
import type { Api, AssistantMessage, Model } from "@earendil-works/pi-ai";
import {
  type AgentSession,
  createAgentSession,
  DefaultResourceLoader,
  defineTool,
  type ExtensionAPI,
  type ExtensionContext,
  getAgentDir,
  SessionManager,
  SettingsManager,
} from "@earendil-works/pi-coding-agent";
import type { Claim, Review, Verdict } from "../gates/gate.ts";
import * as words from "../prompts/audit.ts";
import { failureOf } from "./failures.ts";
import { appendUsage, modelRuntimeOf, settingsOf } from "./host.ts";
import { reviewerModel } from "./models.ts";

const MAX_TURNS = 30;

async function openReviewer(
  pi: ExtensionAPI,
  ctx: ExtensionContext,
  model: Model<Api>,
  verdicts: Verdict[],
): Promise<AgentSession> {
  const { retry, transport, thinkingBudgets } = settingsOf(pi, ctx);
  const settingsManager = SettingsManager.inMemory({
    retry,
    transport,
    thinkingBudgets,
    cacheWarming: "off",
    compaction: { enabled: false },
  });
  // The worker can write to the project, so nothing in it may become the reviewer's instructions or tools.
  const resourceLoader = new DefaultResourceLoader({
    cwd: ctx.cwd,
    agentDir: getAgentDir(),
    settingsManager,
    noExtensions: true,
    noSkills: true,
    noPromptTemplates: true,
    noThemes: true,
    noContextFiles: true,
    systemPromptOverride: () => words.reviewerRules(MAX_TURNS),
    appendSystemPromptOverride: () => [],
  });
  await resourceLoader.reload();
  const verdict = defineTool({
    name: "verdict",
    label: "Verdict",
    ...words.VERDICT_TOOL,
    async execute(_id, given) {
      verdicts.push(given);
      return { content: [{ type: "text", text: words.VERDICT_TAKEN }], details: undefined, terminate: true };
    },
  });
  const { session } = await createAgentSession({
    cwd: ctx.cwd,
    model,
    modelRuntime: modelRuntimeOf(ctx),
    thinkingLevel: pi.getThinkingLevel(),
    tools: ["read", "grep", "find", "ls", verdict.name],
    customTools: [verdict],
    sessionManager: SessionManager.inMemory(ctx.cwd),
    resourceLoader,
    settingsManager,
  });
  return session;
}

/** Run the review to its end, and return the reviewer's last response. */
async function converse(
  pi: ExtensionAPI,
  claim: Claim,
  request: string,
  model: Model<Api>,
  verdicts: Verdict[],
): Promise<AssistantMessage | undefined> {
  const { ctx, signal } = claim;
  const session = await openReviewer(pi, ctx, model, verdicts);
  const abort = (): void => void session.abort();
  let turns = 0;
  let last: AssistantMessage | undefined;
  const isOver = (): boolean =>
    verdicts.length > 0 || turns >= MAX_TURNS || !claim.hasBudget() || signal?.aborted === true;
  session.subscribe((event) => {
    if (event.type === "turn_start" && isOver()) abort();
    if (event.type === "tool_execution_start")
      claim.show(`audit, turn ${turns}: ${event.toolName} ${event.args?.path ?? ""}`);
    if (event.type !== "message_end" || event.message.role !== "assistant") return;
    const { usage, stopReason, provider } = event.message;
    if (usage.totalTokens) appendUsage(pi, ctx, { kind: "goal_audit", provider, model: model.id, usage });
    if (isOver()) return;
    last = event.message;
    if (stopReason !== "error" && ++turns === MAX_TURNS - 1 && stopReason === "toolUse")
      void session.steer(words.ASK_FOR_VERDICT);
  });
  signal?.addEventListener("abort", abort);
  try {
    if (!isOver()) await session.prompt(request, { expandPromptTemplates: false });
    if (!isOver() && last?.stopReason !== "error") await session.prompt(words.ASK_FOR_VERDICT);
    return last;
  } finally {
    signal?.removeEventListener("abort", abort);
    session.dispose();
  }
}

export async function review(pi: ExtensionAPI, claim: Claim, request: string): Promise<Review> {
  const verdicts: Verdict[] = [];
  try {
    const model = await reviewerModel(claim.ctx, claim.goal.gates.audit?.model);
    const name = `${model.provider}/${model.id}`;
    claim.show(`audit by ${name}`);
    const last = await converse(pi, claim, request, model, verdicts);
    if (!verdicts.length && last?.stopReason === "error") return { failure: failureOf(last) };
    return { model: name, verdict: verdicts.find(({ approved }) => !approved) ?? verdicts[0] };
  } catch (error) {
    return { failure: { kind: "fatal", message: (error as Error).message } };
  }
}
