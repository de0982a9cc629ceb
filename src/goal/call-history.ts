// Whether a tool call gave anything that the goal has not seen.
import { hash } from "node:crypto";
import type { Progress } from "./progress.ts";

/** A call that really ran. A `read` or `write` tool works on one file; any other may do anything. */
export interface FinishedCall {
  tool: string;
  kind: "read" | "write" | "other";
  args: unknown;
  output: string;
  isError: boolean;
}

const sortKeys = (_key: string, value: unknown): unknown =>
  value && typeof value === "object" && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;

/** The text without its temporary paths, its words that have a digit, and the spacing that follows their width. */
const maskNumbers = (text: string): string =>
  text
    .replace(/[/\\](?:te?mp|var\/folders)[/\\][^\s/\\]+|\btmp[.\w-]{6,}/gi, "#")
    .replace(/[\w-]+/g, (word) => (/\d/.test(word) ? "#" : word))
    .replace(/\s+/g, " ");

function addIfNew(seen: Set<string>, ...parts: string[]): boolean {
  return seen.size < seen.add(hash("sha1", parts.join("\0"), "base64")).size;
}

export class CallHistory {
  #inContext = new Set<string>();
  #ever = new Set<string>();

  /** The goal has started or resumed, so whatever the model does is new. */
  forget(): void {
    this.#inContext.clear();
    this.#ever.clear();
  }

  /** The model may have to look again at what it has lost. That is no more than a variation, so it cannot go on for ever. */
  compacted(): void {
    this.#inContext.clear();
  }

  record({ tool, kind, args, output, isError }: FinishedCall): Progress {
    if (kind === "write" && isError) return "none";
    const input = JSON.stringify(args, sortKeys);
    if (!addIfNew(this.#inContext, tool, input, output)) return "none";
    // A failure is new only by what it says, however the call is reworded.
    const isNewShape = addIfNew(this.#ever, tool, isError ? "" : maskNumbers(input), maskNumbers(output));
    // Another page of a file, or other contents for one, is new even if it is all numbers.
    const isNewPart = kind !== "other" && !isError && addIfNew(this.#ever, tool, input);
    return isNewShape || isNewPart ? "new" : "variation";
  }
}
