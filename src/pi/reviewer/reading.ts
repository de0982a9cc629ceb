// The reviewer's tools. What they show of a file has come through the session's own `read`, with its guards and hooks.

import { relative } from "node:path";
import { contentText } from "@earendil-works/pi-ai";
import {
  type AgentToolResult,
  createLsTool,
  createReadTool,
  defineTool,
  type ToolDefinition,
} from "@earendil-works/pi-coding-agent";
import { runGit } from "../../git/git.ts";
import * as words from "../../prompts/audit.ts";
import { userPath } from "../../util/paths.ts";
import type { Call } from "../tools/tool-call.ts";

export type Reader = Pick<Call, "ctx" | "cwd" | "signal">;

const MOST_MATCHES = 50;

export const textResult = (text: string): AgentToolResult<undefined> => ({
  content: [{ type: "text", text }],
  details: undefined,
});

/** pi's own tool stands in where the session has none of that name, or pi is too old to call it. */
async function inSession(
  { ctx, cwd, signal }: Reader,
  name: "read" | "ls",
  args: object,
): Promise<AgentToolResult<unknown>> {
  if (ctx.tools?.some((tool) => tool.name === name)) {
    const { result, isError } = await ctx.executeTool(name, args);
    return { ...result, isError };
  }
  const own = name === "read" ? createReadTool(cwd) : createLsTool(cwd);
  return own
    .execute(name, args as { path: string }, signal)
    .catch((error: Error) => ({ ...textResult(error.message), isError: true }));
}

export const readInSession = async (call: Reader, path: string, offset: number, limit: number): Promise<string> =>
  contentText((await inSession(call, "read", { path, offset, limit })).content);

/** git finds the matches, as pi's `grep` needs ripgrep and knows nothing of what `read` may not show. */
async function search(call: Reader, pattern: string, path: string): Promise<string> {
  const { cwd } = call;
  const args = ["grep", "--no-index", "--exclude-standard", "--no-color", "--no-textconv", "-znIE", "-e", pattern];
  const found = await runGit(cwd, [...args, "--", relative(cwd, userPath(cwd, path)) || "."], {
    alsoOk: [1],
    signal: call.signal,
  });
  const shown: string[] = [];
  let tried = 0;
  for (const [, file = "", line, text = ""] of String(found).matchAll(/([^\0]+)\0(\d+)\0([^\n]*)\n/g)) {
    if (++tried > MOST_MATCHES) return [...shown, words.MORE_MATCHES].join("\n");
    const start = text.trim().slice(0, 300);
    if ((await readInSession(call, file, Number(line), 1)).includes(start)) shown.push(`${file}:${line}: ${start}`);
  }
  return shown.join("\n") || words.NO_MATCH;
}

export async function readingTools(call: Reader): Promise<ToolDefinition[]> {
  const { cwd } = call;
  const own = { read: createReadTool(cwd), ls: createLsTool(cwd) };
  const relayed = (["read", "ls"] as const).map((name) => {
    const { description, parameters } = call.ctx.tools?.find((tool) => tool.name === name) ?? own[name];
    return defineTool({
      name,
      label: name,
      description,
      parameters,
      execute: (_id, args) => inSession(call, name, args as object),
    });
  });
  const grep = defineTool({
    name: "grep",
    label: "grep",
    ...words.GREP_TOOL,
    execute: async (_id, { pattern, path = "." }) => textResult(await search(call, pattern, path)),
  });
  const hasGit = await runGit(cwd, ["--version"]).then(Boolean, () => false);
  return hasGit ? [...relayed, grep] : relayed;
}
