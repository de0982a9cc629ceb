// What the user has said about the branch's goal, for a reader that does not have the conversation.
import { contentText } from "@earendil-works/pi-ai";
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { type GoalEvent, startsNewGoal } from "../../goal/events.ts";
import { ENTRY_TYPE } from "../../goal/names.ts";
import { isOpeningMessage, stripDraftRequest } from "../../prompts/brief.ts";
import type { UserMessage } from "../../prompts/fresh-start.ts";

const readEvent = (entry: SessionEntry | undefined): GoalEvent =>
  ((entry?.type === "custom" && entry.customType === ENTRY_TYPE && entry.data) || {}) as GoalEvent;

const findGoalStart = (branch: SessionEntry[]): number =>
  branch.findLastIndex((entry) => startsNewGoal(readEvent(entry)));

function listUserMessages(entries: SessionEntry[]): UserMessage[] {
  const messages = entries.flatMap((entry) => (entry.type === "message" ? [entry.message] : []));
  return messages.flatMap((message, index) => {
    if (message.role !== "user") return [];
    const before = messages[index - 1];
    const after = before?.role === "assistant" ? contentText(before.content) : undefined;
    return [{ text: contentText(message.content), after }];
  });
}

/** The user's messages since the goal began, without the ones that we sent to start a run. */
export const listMessagesDuringGoal = (branch: SessionEntry[]): UserMessage[] =>
  listUserMessages(branch.slice(findGoalStart(branch) + 1)).filter(({ text }, index) => !isOpeningMessage(text, index));

/** The objective of a goal that the agent created is in its own words. This is the message that asked for it. */
export function requestForGoal(branch: SessionEntry[]): UserMessage[] {
  const at = findGoalStart(branch);
  const start = readEvent(branch[at]);
  if (start.type !== "start" || start.by !== "agent") return [];
  return listUserMessages(branch.slice(0, at))
    .slice(-1)
    .map(({ text }) => ({ text: stripDraftRequest(text) }));
}
