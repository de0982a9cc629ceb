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
  truncateHead,
} from "@earendil-works/pi-coding-agent";
import type { Review, Ruling, Verdict } from "../../gates/gate.ts";
import type { Goal } from "../../goal/state.ts";
import * as words from "../../prompts/audit.ts";
import { repositoryAt } from "../../workspace/git.ts";
import { changesSinceCommit } from "../../workspace/status.ts";
import { appendUsage, modelRuntimeOf, settingsOf } from "../host/internals.ts";
import { failureOf } from "../session/failures.ts";
import { reviewerModel } from "./models.ts";
import { type Call, show } from "./tool-call.ts";

const MAX_TURNS = 30;

export interface Assignment {
  goal: Goal;
  evidence: string;
  model: string | undefined;
  findings: string | undefined;
  earlier: Ruling[];
  hasBudget(): boolean;
}

function bounded(text: string, maxLines: number): string {
  const { content, truncated } = truncateHead(text, { maxLines, maxBytes: 20_000 });
  return truncated ? `${content}\n${words.CUT_SHORT}` : content;
}

/** The reviewer cannot run git, and a weakened test shows only in the diff. */
async function changesSince(head: string | undefined, cwd: string): Promise<string | undefined> {
  if (!(await repositoryAt(cwd)) || !head) return undefined;
  const { names, overlooked, patch } = await changesSinceCommit(cwd, head);
  return `${bounded([...names, ...overlooked.map(words.unwatched)].join("\n"), 300)}\n${bounded(patch, 500)}`.trim();
}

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
  call: Call,
  assignment: Assignment,
  request: string,
  model: Model<Api>,
  verdicts: Verdict[],
): Promise<AssistantMessage | undefined> {
  const { ctx, signal } = call;
  const { pi } = call.driver;
  const session = await openReviewer(pi, ctx, model, verdicts);
  const abort = (): void => void session.abort();
  let turns = 0;
  let last: AssistantMessage | undefined;
  const isOver = (): boolean =>
    verdicts.length > 0 || turns >= MAX_TURNS || !assignment.hasBudget() || signal?.aborted === true;
  session.subscribe((event) => {
    if (event.type === "turn_start" && isOver()) abort();
    if (event.type === "tool_execution_start")
      show(call, `audit, turn ${turns}: ${event.toolName} ${event.args?.path ?? ""}`);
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

export async function review(call: Call, assignment: Assignment): Promise<Review> {
  const verdicts: Verdict[] = [];
  const results = assignment.earlier.map(({ explanation }) => explanation).filter(Boolean);
  const changes = await changesSince(assignment.goal.head, call.driver.cwd);
  const request = words.reviewRequest({ ...assignment, results, changes });
  try {
    const model = await reviewerModel(call.ctx, assignment.model);
    const name = `${model.provider}/${model.id}`;
    show(call, `audit by ${name}`);
    const last = await converse(call, assignment, request, model, verdicts);
    if (!verdicts.length && last?.stopReason === "error") return { failure: failureOf(last) };
    return { model: name, verdict: verdicts.find(({ approved }) => !approved) ?? verdicts[0] };
  } catch (error) {
    return { failure: { kind: "fatal", message: (error as Error).message } };
  }
}
