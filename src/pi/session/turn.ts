// The response under way: its tool calls, and whether any of them was progress.
import { type AssistantMessage, contentText, type ToolCall, type ToolResultMessage } from "@earendil-works/pi-ai";
import type { Claim } from "../../goal/claim.ts";
import { fingerprint } from "../../goal/progress.ts";
import { isGoalTool } from "../../prompts/tools.ts";

export class Turn {
  readonly calls: ToolCall[];
  /** The text of a finished response that called no tool. A response that was cut off makes no claim. */
  readonly reply: string | undefined;
  progress = false;
  #results = 0;

  constructor(message: AssistantMessage) {
    this.calls = message.content.filter((part) => part.type === "toolCall");
    if (!this.calls.length) this.reply = message.stopReason === "length" ? "" : contentText(message.content);
  }

  get isOver(): boolean {
    return this.#results >= this.calls.length;
  }

  /** Of the call that is now running. Results come in the order of the calls; ids need not be unique. */
  get place(): Claim["place"] {
    if (this.#results !== this.calls.length - 1) return "early";
    return this.calls.every(({ name }) => isGoalTool(name)) ? "last" : "afterWork";
  }

  /** Take the next result. Given the fingerprints seen so far, say whether it is new. */
  record(result: ToolResultMessage, seen: Set<string> | undefined): boolean {
    const call = this.calls[this.#results++];
    if (!seen || !call || isGoalTool(call.name)) return false;
    const output = result.content.map((part) => (part.type === "text" ? part.text : part.data)).join("\n");
    const isNew = seen.size < seen.add(fingerprint(call.name, call.arguments, output)).size;
    this.progress ||= isNew;
    return isNew;
  }
}
