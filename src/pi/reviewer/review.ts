// The audit's review: a second pi agent, with a fresh context and read-only tools, is led to a verdict.

import { type Api, type AssistantMessage, isContextOverflow, type Model } from "@earendil-works/pi-ai";
import { defineTool } from "@earendil-works/pi-coding-agent";
import type { ReviewRequest } from "../../engine/gate-runner.ts";
import type { Review, ReviewerVerdict } from "../../gates/gate.ts";
import { wantsFallback } from "../../goal/outage.ts";
import * as words from "../../prompts/audit.ts";
import { appendUsage } from "../host/internals.ts";
import { classify, errorOf } from "../session/failures.ts";
import { fallBack, nameOf, reviewerModel } from "../session/models.ts";
import { messagesDuringGoal } from "../session/user-words.ts";
import { type Call, show } from "../tools/tool-call.ts";
import { openReviewer } from "./agent.ts";
import { changesOf, diffTool, listOf } from "./changes.ts";
import { readingTools, textResult } from "./reading.ts";
import { Room } from "./room.ts";

const MAX_TURNS = 30;
/** The share of the context that may fill up. The smaller ones are for text that takes more tokens than estimated. */
const SHARES = [0.75, 0.35, 0.15];

interface Conversation {
  verdicts: ReviewerVerdict[];
  last?: AssistantMessage;
  errorHeaders?: Record<string, string> | undefined;
}

async function converse(call: Call, assignment: ReviewRequest, model: Model<Api>, room: Room): Promise<Conversation> {
  const { pi, ctx, journal, signal } = call;
  const conversation: Conversation = { verdicts: [] };
  const verdict = defineTool({
    name: "verdict",
    label: "Verdict",
    ...words.VERDICT_TOOL,
    async execute(_id, given) {
      conversation.verdicts.push(given);
      return { ...textResult(words.VERDICT_TAKEN), terminate: true };
    },
  });
  const results = assignment.earlier.map(({ explanation }) => explanation).filter(Boolean);
  const changes = await changesOf(call, assignment);
  const dossier = {
    ...assignment,
    results,
    userWords: messagesDuringGoal(ctx.sessionManager.getBranch()).map(({ text }) => text),
    changes: changes && listOf(call, changes),
  };
  const request = room.admit(words.reviewRequest(dossier, room.bytesLeft / 2));
  const reading = [...(await readingTools(call)), ...(changes ? [diffTool(call, changes)] : [])];
  const session = await openReviewer(call, {
    model,
    rules: words.reviewerRules(MAX_TURNS),
    tools: [...reading.map((tool) => room.ration(tool)), verdict],
    listener(pi) {
      pi.on("after_provider_response", ({ status, headers }) => {
        conversation.errorHeaders = status >= 400 ? headers : undefined;
      });
    },
  });
  const abort = (): void => void session.abort();
  let turns = 0;
  const isOver = (): boolean =>
    conversation.verdicts.length > 0 || turns >= MAX_TURNS || !assignment.hasBudget() || signal?.aborted === true;
  session.subscribe((event) => {
    if (event.type === "turn_start" && isOver()) abort();
    if (event.type === "tool_execution_start")
      show(call, `audit, turn ${turns}: ${event.toolName} ${event.args?.path ?? ""}`);
    if (event.type !== "message_end" || event.message.role !== "assistant" || journal.isClosed) return;
    const { usage, stopReason, provider } = event.message;
    if (usage.totalTokens) appendUsage(pi, ctx, { kind: "goal_audit", provider, model: model.id, usage });
    room.reported(usage.totalTokens);
    if (isOver()) return;
    conversation.last = event.message;
    if (stopReason !== "error" && ++turns === MAX_TURNS - 1 && stopReason === "toolUse")
      void session.steer(words.ASK_FOR_VERDICT);
  });
  signal?.addEventListener("abort", abort);
  try {
    if (!isOver()) await session.prompt(request, { expandPromptTemplates: false });
    if (!isOver() && conversation.last?.stopReason !== "error") await session.prompt(words.ASK_FOR_VERDICT);
    return conversation;
  } finally {
    signal?.removeEventListener("abort", abort);
    session.dispose();
  }
}

export async function review(call: Call, assignment: ReviewRequest): Promise<Review> {
  const model = await reviewerModel(call.ctx, assignment.model).catch((error: Error) => error);
  if (model instanceof Error) return { failure: { kind: "fatal", message: model.message } };
  const name = nameOf(model);
  show(call, `audit by ${name}`);
  let conversation: Conversation = { verdicts: [] };
  for (const share of SHARES) {
    conversation = await converse(call, assignment, model, new Room(model.contextWindow * share));
    if (conversation.last?.stopReason !== "error" || !isContextOverflow(conversation.last)) break;
  }
  const { verdicts, last, errorHeaders } = conversation;
  if (!verdicts.length && last?.stopReason === "error") {
    const failure = await classify(errorOf(last), { headers: errorHeaders });
    const sharesModel = assignment.model === undefined;
    const isWorthIt = sharesModel && wantsFallback(call.journal.context, failure, "reviewer");
    return isWorthIt && (await fallBack(call, failure)) ? review(call, assignment) : { failure };
  }
  return { model: name, verdict: verdicts.find(({ approved }) => !approved) ?? verdicts[0] };
}
