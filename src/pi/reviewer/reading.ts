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
import * as prompts from "../../prompts/audit.ts";
import { resolveUserPath } from "../../util/paths.ts";
import type { GoalToolCall } from "../tools/tool-call.ts";

export type ReadAccess = Pick<GoalToolCall, "ctx" | "cwd" | "signal">;

const MAX_MATCHES = 50;

export const toTextResult = (text: string): AgentToolResult<undefined> => ({
  content: [{ type: "text", text }],
  details: undefined,
});

/** If the session has no tool of that name, pi's built-in one is used. */
async function callSessionTool(
  { ctx, cwd, signal }: ReadAccess,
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
    .catch((error: Error) => ({ ...toTextResult(error.message), isError: true }));
}

export const readInSession = async (call: ReadAccess, path: string, offset: number, limit: number): Promise<string> =>
  contentText((await callSessionTool(call, "read", { path, offset, limit })).content);

/**
 * git finds the matches, since pi's `grep` needs ripgrep. A match is shown only if the session's `read` shows that line
 * too, so that a search cannot reveal what the user's rules hide.
 */
async function search(call: ReadAccess, pattern: string, path: string): Promise<string> {
  const { cwd } = call;
  const args = ["grep", "--no-index", "--exclude-standard", "--no-color", "--no-textconv", "-znIE", "-e", pattern];
  const found = await runGit(cwd, [...args, "--", relative(cwd, resolveUserPath(cwd, path)) || "."], {
    alsoOk: [1],
    signal: call.signal,
  });
  const shown: string[] = [];
  let tried = 0;
  for (const [, file = "", line, text = ""] of String(found).matchAll(/([^\0]+)\0(\d+)\0([^\n]*)\n/g)) {
    if (++tried > MAX_MATCHES) return [...shown, prompts.MORE_MATCHES].join("\n");
    const start = text.trim().slice(0, 300);
    if ((await readInSession(call, file, Number(line), 1)).includes(start)) shown.push(`${file}:${line}: ${start}`);
  }
  return shown.join("\n") || prompts.NO_MATCH;
}

export async function createReadingTools(call: ReadAccess): Promise<ToolDefinition[]> {
  const { cwd } = call;
  const own = { read: createReadTool(cwd), ls: createLsTool(cwd) };
  const relayed = (["read", "ls"] as const).map((name) => {
    const { description, parameters } = call.ctx.tools?.find((tool) => tool.name === name) ?? own[name];
    return defineTool({
      name,
      label: name,
      description,
      parameters,
      execute: (_id, args) => callSessionTool(call, name, args as object),
    });
  });
  const grep = defineTool({
    name: "grep",
    label: "grep",
    ...prompts.GREP_TOOL,
    execute: async (_id, { pattern, path = "." }) => toTextResult(await search(call, pattern, path)),
  });
  const hasGit = await runGit(cwd, ["--version"]).then(Boolean, () => false);
  return hasGit ? [...relayed, grep] : relayed;
}
