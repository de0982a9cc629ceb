// The reviewer's context is never compacted, so what it reads is rationed to leave room for a verdict.
import type { AgentToolResult, ToolDefinition } from "@earendil-works/pi-coding-agent";
import * as words from "../../prompts/audit.ts";

const BYTES_PER_TOKEN = 3;
const IMAGE_TOKENS = 2000;

export class Room {
  #tokens: number;
  #used = 0;

  constructor(tokens: number) {
    this.#tokens = tokens;
  }

  get bytesLeft(): number {
    return Math.max(0, Math.floor((this.#tokens - this.#used) * BYTES_PER_TOKEN));
  }

  /** The provider's count of the context corrects our estimate. */
  reported(tokens: number): void {
    this.#used = Math.max(this.#used, tokens);
  }

  /** As much of the text as fits. */
  admit(text: string): string {
    const bytes = Buffer.from(text);
    const fitting = bytes.subarray(0, this.bytesLeft);
    this.#used += fitting.length / BYTES_PER_TOKEN;
    return fitting.length < bytes.length ? `${fitting}\n${words.NO_ROOM}` : text;
  }

  ration(tool: ToolDefinition): ToolDefinition {
    const admitPart = (part: AgentToolResult<unknown>["content"][number]): typeof part => {
      if (part.type === "text") return { type: "text", text: this.admit(part.text) };
      this.#used += IMAGE_TOKENS;
      return this.bytesLeft ? part : { type: "text", text: words.NO_ROOM };
    };
    return {
      ...tool,
      async execute(...args) {
        const { content, isError } = await tool.execute(...args);
        return { content: content.map(admitPart), isError, details: undefined };
      },
    };
  }
}
