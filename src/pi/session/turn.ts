// The response under way: its tool calls, and what came of them.
import { type AssistantMessage, contentText, type ToolCall, type ToolResultMessage } from "@earendil-works/pi-ai";
import type { CallHistory, FinishedCall } from "../../goal/call-history.ts";
import type { Claim } from "../../goal/claim.ts";
import type { Progress } from "../../goal/progress.ts";
import type { ToolUse } from "../../goal/tool-use.ts";
import { isGoalTool } from "../../prompts/tools.ts";

export const isWriteTool = (name: string): boolean => name === "edit" || name === "write";

export function classifyTool(name: string): ToolUse["kind"] {
  if (isGoalTool(name)) return "goal";
  return ["read", "grep", "find", "ls"].includes(name) ? "read" : "work";
}

export class Turn {
  /** The text of a finished response that called no tool. A response that was cut off makes no claim. */
  readonly reply: string | undefined;
  /** The most progress that any of its tool calls has made. */
  progress: Progress = "none";
  /** The ids of the calls that really ran: those that were not cut off, invalid or blocked. */
  readonly ran = new Set<string>();
  #history: CallHistory;
  #calls: ToolCall[];
  #results = 0;

  constructor(message: AssistantMessage, history: CallHistory) {
    this.#history = history;
    this.#calls = message.content.filter((part) => part.type === "toolCall");
    if (!this.#calls.length) this.reply = message.stopReason === "length" ? "" : contentText(message.content);
  }

  get isOver(): boolean {
    return this.#results >= this.#calls.length;
  }

  /** The place in the response of the call that is now running. Results come in the order of the calls; ids need not be unique. */
  get place(): Claim["place"] {
    if (this.#results !== this.#calls.length - 1) return "early";
    return this.#calls.every(({ name }) => isGoalTool(name)) ? "last" : "afterWork";
  }

  /** Take the next tool result, and say how much progress it is, given the calls before it. */
  record({ content, isError }: ToolResultMessage, isForGoal: boolean): Progress {
    const call = this.#calls[this.#results++];
    if (!isForGoal || !call || isGoalTool(call.name) || !this.ran.has(call.id)) return "none";
    const output = content.map((part) => (part.type === "text" ? part.text : part.data)).join("\n");
    let kind: FinishedCall["kind"] = "other";
    if (isWriteTool(call.name)) kind = "write";
    if (call.name === "read") kind = "read";
    return this.count({ tool: call.name, kind, args: call.arguments, output, isError });
  }

  count(call: FinishedCall): Progress {
    const progress = this.#history.record(call);
    if (progress !== "none" && this.progress !== "new") this.progress = progress;
    return progress;
  }
}
