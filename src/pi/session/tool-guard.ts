// Every tool call passes here before it runs.

import type { ToolCallEvent, ToolCallEventResult } from "@earendil-works/pi-coding-agent";
import type { Blocked } from "../../engine/tool-calls.ts";
import type { LoopState } from "../../goal/loop-state.ts";
import { isRunning } from "../../goal/state.ts";
import { BASELINE_FIRST, explainOutsideWorktree, NO_MORE_WORK } from "../../prompts/replies.ts";
import { resolveToolPath } from "../host/tool-paths.ts";
import type { Using } from "./parts.ts";
import { classifyTool, isWriteTool } from "./turn.ts";

/** The most that pi's shell tools take. */
const LONGEST_TIMEOUT_SECONDS = 2_147_483;

function explain(blocked: Blocked, { closing }: LoopState): ToolCallEventResult {
  switch (blocked.by) {
    case "stopped":
      return { block: true, reason: NO_MORE_WORK, terminate: closing?.requests === 0 };
    case "baselineFirst":
      return { block: true, reason: BASELINE_FIRST };
    case "worktree":
      return { block: true, reason: explainOutsideWorktree(blocked.worktree) };
    case "gate":
      return { block: true, reason: blocked.reason };
  }
}

export async function guardTool(
  { ctx, cwd, config, journal, engine }: Using<"ctx" | "cwd" | "config" | "journal" | "engine">,
  event: ToolCallEvent,
): Promise<ToolCallEventResult | undefined> {
  const { toolName, parentToolCallId } = event;
  const input: Record<string, unknown> = event.input;
  const blocked = await engine.beforeToolCall({
    kind: classifyTool(toolName),
    isNested: parentToolCallId !== undefined,
    isClaim: toolName === "update_goal" && input.status === "complete",
    writes: isWriteTool(toolName) ? await resolveToolPath(toolName, cwd, String(input.path)) : undefined,
    signal: ctx.signal,
  });
  if (blocked) return explain(blocked, journal.context.loop);

  // Nobody is there to stop a command that hangs, so one without a timeout gets the goal's.
  const seconds = Math.min(config.current.commandTimeoutMs / 1000, LONGEST_TIMEOUT_SECONDS);
  const isShell = toolName === "bash" || toolName === "powershell";
  if (isShell && seconds && isRunning(journal.goal)) input.timeout ||= seconds;
  return undefined;
}
