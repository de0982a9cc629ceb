// A scripted model behind a local Chat Completions endpoint, so that pi's own provider code runs. It is not an LLM.
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

export interface Reply {
  say?: string;
  calls?: [tool: string, args: object][];
  /** Tokens to report. The default is 100 in and 10 out. */
  usage?: { input?: number; output?: number; cacheRead?: number; cacheWrite?: number };
  /** Answer with an HTTP error. */
  fail?: [status: number, message: string, headers?: Record<string, string>];
  /** Hold the answer back for so many milliseconds, or until the promise resolves. */
  after?: number | Promise<unknown>;
  isCutOff?: boolean;
}

type Answer = string | Reply;
type Step = (request: ModelRequest, nth: number) => Answer | Promise<Answer>;
/** A list is played in order, and then CLOSING_WORDS for ever. `nth` counts from 1. */
export type Script = Step | (Answer | Step)[];
export type Role = "worker" | "reviewer" | "summariser";

export const CLOSING_WORDS = "That is all.";

interface WireMessage {
  role: string;
  content: string | { text?: string }[] | null;
}

const wordsOf = ({ content }: WireMessage): string =>
  Array.isArray(content) ? content.map((part) => part.text ?? "").join("") : (content ?? "");

export class ModelRequest {
  readonly arrivedAt = performance.now();
  readonly messages: WireMessage[];
  readonly declarations: { function: { name: string } }[];
  readonly role: Role;
  readonly model: string;
  /** pi asked for a compaction's summary since the request before. */
  followsSummary = false;

  constructor(body: { model: string; messages: WireMessage[]; tools?: ModelRequest["declarations"] }) {
    this.model = body.model;
    this.messages = body.messages;
    this.declarations = body.tools ?? [];
    const isSummary = !this.tools.length && wordsOf(body.messages[0]).includes("summarization");
    this.role = isSummary ? "summariser" : this.tools.includes("verdict") ? "reviewer" : "worker";
  }

  get tools(): string[] {
    return this.declarations.map((declaration) => declaration.function.name);
  }

  get transcript(): string {
    return this.messages.map(wordsOf).join("\n");
  }

  /** What follows the model's own last reply. */
  get news(): string {
    const from =
      Math.max(
        0,
        this.messages.findLastIndex(({ role }) => role === "assistant"),
      ) + 1;
    return this.messages.slice(from).map(wordsOf).join("\n");
  }

  /** The request in the order that a prompt cache reads it. */
  get pieces(): string[] {
    return [this.declarations, ...this.messages].map((piece) => JSON.stringify(piece));
  }

  extends(earlier: ModelRequest): boolean {
    const { pieces } = this;
    return earlier.pieces.every((piece, index) => piece === pieces[index]);
  }
}

function respond(response: ServerResponse, { say, calls, usage, fail, isCutOff }: Reply, serial: number): void {
  if (fail) {
    response.writeHead(fail[0], { "content-type": "application/json", ...fail[2] });
    response.end(JSON.stringify({ error: { message: fail[1] } }));
    return;
  }
  const { input = 100, output = 10, cacheRead = 0, cacheWrite = 0 } = usage ?? {};
  const toolCalls = calls?.map(([name, args], index) => ({
    index,
    id: `call-${serial}-${index}`,
    type: "function",
    function: { name, arguments: JSON.stringify(args) },
  }));
  const chunk = {
    choices: [
      {
        delta: { content: say, tool_calls: toolCalls },
        finish_reason: isCutOff ? "length" : calls ? "tool_calls" : "stop",
      },
    ],
    usage: {
      prompt_tokens: input + cacheRead + cacheWrite,
      completion_tokens: output,
      prompt_tokens_details: { cached_tokens: cacheRead, cache_write_tokens: cacheWrite },
    },
  };
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
}

export type Scripts = Partial<Record<Role, Script>>;

/** With `keeps: false` only the latest request of each role is kept, for runs too long to hold in memory. */
export async function serveModel(scripts: Scripts, { keeps = true } = {}) {
  const received: Record<Role, ModelRequest[]> = { worker: [], reviewer: [], summariser: [] };
  const counts = { worker: 0, reviewer: 0, summariser: 0 };
  let hasSummarised = false;
  let serial = 0;

  const server = createServer(async (incoming, response) => {
    // pi may be killed in the middle of sending.
    const body = await json(incoming).catch(() => undefined);
    if (!body) return;
    const request = new ModelRequest(body as never);
    const { role } = request;
    request.followsSummary = hasSummarised;
    if (role !== "reviewer") hasSummarised = role === "summariser";
    if (!keeps) received[role].length = 0;
    received[role].push(request);
    const nth = ++counts[role];
    const script = scripts[role] ?? [];
    const step = Array.isArray(script) ? (script[nth - 1] ?? CLOSING_WORDS) : script;
    const answer = typeof step === "function" ? await step(request, nth) : step;
    const reply = typeof answer === "string" ? { say: answer } : answer;
    await (typeof reply.after === "number" ? sleep(reply.after, null, { ref: false }) : reply.after);
    respond(response, reply, ++serial);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    received,
    stop(): void {
      server.close().closeAllConnections();
    },
  };
}
