// A gate's commands run through the session's own bash tool, so its sandbox, remote shell and permission prompts apply.
import { contentText } from "@earendil-works/pi-ai";
import type { ShellResult } from "../../gates/gate.ts";
import { keepTail } from "../../util/text.ts";
import { type GoalToolCall, show } from "./tool-call.ts";

const TIMEOUT_SECONDS = 30 * 60;
/** What pi's tool adds after the command's own output. */
const TRAILERS = /(\n\n\[Showing [^\n]*\])?(\n\nCommand exited with code \d+)?$/;
const LIVE_OUTPUT = { lines: 60, chars: 4000 };

export const hasOwnBash = ({ pi }: Pick<GoalToolCall, "pi">): boolean =>
  pi.getAllTools().some(({ name, sourceInfo }) => name === "bash" && sourceInfo.source === "builtin");

export async function runInShell(
  call: Pick<GoalToolCall, "pi" | "ctx" | "onUpdate">,
  command: string,
  signal?: AbortSignal,
): Promise<ShellResult> {
  const { ctx } = call;
  show(call, `$ ${command}`);
  const { result, isError } = await ctx.executeTool(
    "bash",
    { command, timeout: TIMEOUT_SECONDS },
    {
      signal,
      onUpdate: (partial) => show(call, `$ ${command}\n${keepTail(contentText(partial.content), LIVE_OUTPUT)}`),
    },
  );
  const output = contentText(result.content).replace(TRAILERS, "");
  const stated = (result.structuredContent as { exit_code?: unknown } | undefined)?.exit_code;
  if (typeof stated === "number") return { exitCode: isError && stated === 0 ? null : stated, output };
  // An extension that rewrites output drops the exit code. Of pi's own tool, "no error" still means 0. Of any other it
  // proves nothing: some return while the command is still running.
  return { exitCode: !isError && hasOwnBash(call) ? 0 : null, output };
}
