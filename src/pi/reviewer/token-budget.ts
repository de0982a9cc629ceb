// Limiting what the reviewer reads. Its context is never compacted, so some of it must be left for a verdict.
import type { AgentToolResult, ToolDefinition } from "@earendil-works/pi-coding-agent";
import * as prompts from "../../prompts/audit.ts";

const BYTES_PER_TOKEN = 3;
const IMAGE_TOKENS = 2000;

export class TokenBudget {
  #tokens: number;
  #used = 0;

  constructor(tokens: number) {
    this.#tokens = tokens;
  }

  get bytesLeft(): number {
    return Math.max(0, Math.floor((this.#tokens - this.#used) * BYTES_PER_TOKEN));
  }

  /** The provider's count of the context corrects our estimate. */
  noteReportedTokens(tokens: number): void {
    this.#used = Math.max(this.#used, tokens);
  }

  /** As much of the text as fits. What it returns is counted as used. */
  truncate(text: string): string {
    const bytes = Buffer.from(text);
    const fitting = bytes.subarray(0, this.bytesLeft);
    this.#used += fitting.length / BYTES_PER_TOKEN;
    return fitting.length < bytes.length ? `${fitting}\n${prompts.CONTEXT_FULL}` : text;
  }

  /** The same tool, with each of its results cut to what is left of the budget. */
  truncateResults(tool: ToolDefinition): ToolDefinition {
    const truncatePart = (part: AgentToolResult<unknown>["content"][number]): typeof part => {
      if (part.type === "text") return { type: "text", text: this.truncate(part.text) };
      this.#used += IMAGE_TOKENS;
      return this.bytesLeft ? part : { type: "text", text: prompts.CONTEXT_FULL };
    };
    return {
      ...tool,
      async execute(...args) {
        const { content, isError } = await tool.execute(...args);
        return { content: content.map(truncatePart), isError, details: undefined };
      },
    };
  }
}
