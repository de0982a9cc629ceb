// --fresh-after: the next item starts from the brief. It is a compaction whose summary we write, so it costs no request.

import { contentText } from "@earendil-works/pi-ai";
import type { TurnEndEvent, TurnEndEventResult } from "@earendil-works/pi-coding-agent";
import type { GoalEvent } from "../../goal/events.ts";
import { freshAfter } from "../../goal/loop-state.ts";
import { type Goal, openItems } from "../../goal/state.ts";
import { describeUnseenResult, writeFreshStart } from "../../prompts/fresh-start.ts";
import { isGoalTool } from "../../prompts/tools.ts";
import { compact } from "../../util/text.ts";
import type { Using } from "./parts.ts";
import { post } from "./parts.ts";
import { classifyTool, isWriteTool } from "./turn.ts";
import { listMessagesDuringGoal, requestForGoal } from "./user-words.ts";

type FreshParts = Using<"pi" | "ctx" | "journal" | "engine" | "warnings">;

/** The model has not seen these results yet, and must not take a failure among them for a success. */
function listUnseenResults({ message, toolResults }: TurnEndEvent): string[] {
  const calls = message.role === "assistant" ? message.content.filter((part) => part.type === "toolCall") : [];
  return toolResults.flatMap(({ toolName, content, isError }, index) => {
    if (isGoalTool(toolName)) return contentText(content);
    const isInTheFiles = isWriteTool(toolName) || classifyTool(toolName) === "read";
    if (isInTheFiles && !isError) return [];
    return describeUnseenResult(toolName, calls[index]?.arguments ?? {}, contentText(content), isError);
  });
}

function startAfresh(parts: FreshParts, turn: TurnEndEvent, tokens: number): TurnEndEventResult | undefined {
  const { ctx, journal } = parts;
  const { goal } = journal;
  if (goal?.status !== "active" || !openItems(goal).length || turn.outcome === "aborted") return undefined;
  const branch = ctx.sessionManager.getBranch();
  const summary = writeFreshStart(
    goal,
    [...requestForGoal(branch), ...listMessagesDuringGoal(branch)],
    listUnseenResults(turn),
  );
  const text = `The next item starts in a fresh context. The old one had ${compact(tokens)} tokens.`;
  post(parts, { files: { event: { type: "remark", text } } });
  return { entries: [...turn.entries, { type: "compaction", summary, firstKeptEntryId: null }] };
}

/** `onReset` is called when the model is about to lose its context. */
export function resetAfterItems(parts: FreshParts, onReset: () => void): void {
  const { pi, ctx, journal } = parts;
  let stopWaiting: (() => void) | undefined;
  function stored(event: GoalEvent, _card: unknown, before: Goal | undefined): void {
    if (event.type !== "tick" || !before || stopWaiting) return;
    const threshold = freshAfter(before, journal.context.policy);
    if (!threshold) return;
    const tokens = ctx.getContextUsage()?.tokens ?? 0;
    if (tokens <= threshold || !openItems(before).some(({ id }) => id in event.done)) return;
    // With a turn_end handler, pi copies the whole branch twice a turn, so there is one only for this turn.
    stopWaiting = pi.on("turn_end", (turn) => {
      stopWaiting?.();
      stopWaiting = undefined;
      const result = startAfresh(parts, turn, tokens);
      if (result) onReset();
      return result;
    });
  }
  journal.listen({ stored });
}
