// The audit's review: a second pi agent, with a fresh context and read-only tools, is led to a verdict.

import { type Api, type AssistantMessage, isContextOverflow, type Model } from "@earendil-works/pi-ai";
import { type AgentSession, defineTool, type ToolDefinition } from "@earendil-works/pi-coding-agent";
import type { ReviewRequest } from "../../engine/gate-runs/gate-runner.ts";
import type { Review, ReviewerVerdict } from "../../gates/gate.ts";
import { wantsFallback } from "../../goal/outage.ts";
import * as prompts from "../../prompts/audit.ts";
import { appendUsage } from "../host/internals.ts";
import { classifyError, readError } from "../session/failures.ts";
import { fallBack, formatModel, requireReviewerModel } from "../session/models.ts";
import { listMessagesDuringGoal } from "../session/user-words.ts";
import { type GoalToolCall, show } from "../tools/tool-call.ts";
import { openReviewer } from "./agent.ts";
import { createDiffTool, findChanges, type GoalChanges, toChangeList } from "./changes.ts";
import { createReadingTools, toTextResult } from "./reading.ts";
import { TokenBudget } from "./token-budget.ts";

const MAX_TURNS = 30;
/** The share of the model's context that a review may fill. If it overflows all the same, it starts again with less. */
const CONTEXT_SHARES = [0.75, 0.35, 0.15];

interface Conversation {
  verdicts: ReviewerVerdict[];
  last?: AssistantMessage;
  errorHeaders?: Record<string, string> | undefined;
}

function createVerdictTool(conversation: Conversation): ToolDefinition {
  return defineTool({
    name: "verdict",
    label: "Verdict",
    ...prompts.VERDICT_TOOL,
    async execute(_id, verdict) {
      conversation.verdicts.push(verdict);
      return { ...toTextResult(prompts.VERDICT_TAKEN), terminate: true };
    },
  });
}

function gatherMaterial(
  call: GoalToolCall,
  request: ReviewRequest,
  changes: GoalChanges | undefined,
): prompts.ReviewMaterial {
  return {
    goal: request.goal,
    evidence: request.evidence,
    findings: request.findings,
    results: request.earlier.map(({ explanation }) => explanation).filter(Boolean),
    userMessages: listMessagesDuringGoal(call.ctx.sessionManager.getBranch()).map(({ text }) => text),
    changes: changes ? toChangeList(call, changes) : undefined,
  };
}

/** One try at a review. */
interface ReviewAttempt {
  call: GoalToolCall;
  request: ReviewRequest;
  model: Model<Api>;
  budget: TokenBudget;
  conversation: Conversation;
}

/** Prompt the reviewer until it gives a verdict or runs out of turns or budget. Its usage is charged to the goal. */
async function runUntilVerdict(session: AgentSession, prompt: string, attempt: ReviewAttempt): Promise<void> {
  const { call, request, model, budget, conversation } = attempt;
  const { pi, ctx, journal, signal } = call;
  let turns = 0;
  const abort = (): void => void session.abort();
  const isOver = (): boolean =>
    conversation.verdicts.length > 0 || turns >= MAX_TURNS || !request.hasBudget() || signal?.aborted === true;

  function onResponse(message: AssistantMessage): void {
    const { usage, stopReason, provider } = message;
    if (usage.totalTokens) appendUsage(pi, ctx, { kind: "goal_audit", provider, model: model.id, usage });
    budget.noteReportedTokens(usage.totalTokens);
    if (isOver()) return;
    conversation.last = message;
    if (stopReason === "error") return;
    turns++;
    if (turns === MAX_TURNS - 1 && stopReason === "toolUse") void session.steer(prompts.ASK_FOR_VERDICT);
  }

  session.subscribe((event) => {
    if (event.type === "turn_start" && isOver()) abort();
    if (event.type === "tool_execution_start")
      show(call, `audit, turn ${turns}: ${event.toolName} ${event.args?.path ?? ""}`);
    if (event.type === "message_end" && event.message.role === "assistant" && !journal.isClosed)
      onResponse(event.message);
  });
  signal?.addEventListener("abort", abort);
  try {
    if (!isOver()) await session.prompt(prompt, { expandPromptTemplates: false });
    if (!isOver() && conversation.last?.stopReason !== "error") await session.prompt(prompts.ASK_FOR_VERDICT);
  } finally {
    signal?.removeEventListener("abort", abort);
  }
}

async function converse(
  call: GoalToolCall,
  request: ReviewRequest,
  model: Model<Api>,
  budget: TokenBudget,
): Promise<Conversation> {
  const conversation: Conversation = { verdicts: [] };
  const changes = await findChanges(call, request);
  // The request may take half of the budget, which leaves the other half for reading files.
  const material = gatherMaterial(call, request, changes);
  const prompt = budget.truncate(prompts.writeReviewRequest(material, budget.bytesLeft / 2));
  const readingTools = await createReadingTools(call);
  if (changes) readingTools.push(createDiffTool(call, changes));

  const session = await openReviewer(call, {
    model,
    rules: prompts.writeReviewerRules(MAX_TURNS),
    tools: [...readingTools.map((tool) => budget.truncateResults(tool)), createVerdictTool(conversation)],
    listener(pi) {
      pi.on("after_provider_response", ({ status, headers }) => {
        conversation.errorHeaders = status >= 400 ? headers : undefined;
      });
    },
  });
  try {
    await runUntilVerdict(session, prompt, { call, request, model, budget, conversation });
    return conversation;
  } finally {
    session.dispose();
  }
}

export async function runReview(call: GoalToolCall, request: ReviewRequest): Promise<Review> {
  const model = await requireReviewerModel(call.ctx, request.model).catch((error: Error) => error);
  if (model instanceof Error) return { failure: { kind: "fatal", message: model.message } };
  const name = formatModel(model);
  show(call, `audit by ${name}`);
  let conversation: Conversation = { verdicts: [] };
  for (const share of CONTEXT_SHARES) {
    conversation = await converse(call, request, model, new TokenBudget(model.contextWindow * share));
    if (conversation.last?.stopReason !== "error" || !isContextOverflow(conversation.last)) break;
  }
  const { verdicts, last, errorHeaders } = conversation;
  if (!verdicts.length && last?.stopReason === "error") {
    const failure = await classifyError(readError(last), { headers: errorHeaders });
    const sharesModel = request.model === undefined;
    const mayFallBack = sharesModel && wantsFallback(call.journal.context, failure, "reviewer");
    if (mayFallBack && (await fallBack(call, failure))) return runReview(call, request);
    return { failure };
  }
  // If one response gave several verdicts, a refusal wins.
  return { model: name, verdict: verdicts.find(({ approved }) => !approved) ?? verdicts[0] };
}
