// A second pi agent, with a fresh context and read-only tools, reviews the claim.
import type { Api, AssistantMessage, Model } from "@earendil-works/pi-ai";
import {
  type AgentSession,
  createAgentSession,
  DefaultResourceLoader,
  defineTool,
  getAgentDir,
  SessionManager,
  SettingsManager,
  truncateHead,
} from "@earendil-works/pi-coding-agent";
import { failureOf } from "../pi/failures.ts";
import { appendUsage, modelRuntimeOf, settingsOf } from "../pi/host.ts";
import { reviewerModel } from "../pi/models.ts";
import * as words from "../prompts/audit.ts";
import { REFUSALS } from "../prompts/replies.ts";
import { cut, oneLine } from "../text.ts";
import type { Claim, Gate } from "./gate.ts";
import { git } from "./git.ts";

const MAX_TURNS = 30;
const MAX_FINDINGS_CHARS = 4000;

interface Verdict {
  approved: boolean;
  findings?: string;
}

/** The reviewer cannot run git, and a weakened test shows only in the diff. */
function changesSince(head: string | undefined, cwd: string): string | undefined {
  const diff = (...options: string[]): string | undefined =>
    git(cwd, "diff", "--no-ext-diff", "--no-textconv", "--no-color", "--relative", ...options, head as string, "--");
  const tracked = head && /^[0-9a-f]+$/.test(head) ? diff("--name-status") : undefined;
  if (tracked === undefined) return undefined;
  const untracked = git(cwd, "ls-files", "--others", "--exclude-standard")?.replace(/^(?=.)/gm, "A\t") ?? "";
  const bounded = (text: string, maxLines: number): string => {
    const { content, truncated } = truncateHead(text, { maxLines, maxBytes: 20_000 });
    return truncated ? `${content}\n…` : content;
  };
  return `${bounded(tracked + untracked, 300)}\n${bounded(diff() ?? "", 500)}`.trim();
}

async function openReviewer({ pi, ctx }: Claim, model: Model<Api>, verdicts: Verdict[]): Promise<AgentSession> {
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
async function review(claim: Claim, model: Model<Api>, verdicts: Verdict[]): Promise<AssistantMessage | undefined> {
  const { pi, ctx, goal, signal } = claim;
  const session = await openReviewer(claim, model, verdicts);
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
    const request = words.reviewRequest(goal, claim.evidence, claim.proof, changesSince(goal.head, ctx.cwd));
    if (!isOver()) await session.prompt(request, { expandPromptTemplates: false });
    if (!isOver() && last?.stopReason !== "error") await session.prompt(words.ASK_FOR_VERDICT);
    return last;
  } finally {
    signal?.removeEventListener("abort", abort);
    session.dispose();
  }
}

export const reviewerAgrees: Gate = async (claim) => {
  const verdicts: Verdict[] = [];
  let name: string;
  try {
    const model = await reviewerModel(claim.ctx, claim.goal.gates.audit?.model);
    name = `${model.provider}/${model.id}`;
    claim.show(`audit by ${name}`);
    const last = await review(claim, model, verdicts);
    if (!verdicts.length && last?.stopReason === "error") {
      const failure = failureOf(last);
      return { failure: { ...failure, message: `the reviewer failed: ${failure.message}` } };
    }
  } catch (error) {
    return { failure: { kind: "fatal", message: `the reviewer failed: ${(error as Error).message}` } };
  }
  const silence = { approved: false, findings: claim.hasBudget() ? words.NO_VERDICT : words.OUT_OF_BUDGET };
  const { approved, findings: given } = verdicts.find((verdict) => !verdict.approved) ?? verdicts[0] ?? silence;
  const findings = cut(given?.trim() || (approved ? "" : words.NO_FINDINGS), MAX_FINDINGS_CHARS);
  const proof = { audit: { model: name, approved, findings } };
  if (approved) return { proof };
  return {
    proof,
    refusal: { reason: `the reviewer disagreed: ${oneLine(findings, 400)}`, explanation: REFUSALS.audit(findings) },
  };
};
