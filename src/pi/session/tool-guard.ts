// Every tool call passes here before it runs.

import type { ToolCallEvent, ToolCallEventResult } from "@earendil-works/pi-coding-agent";
import { fromEachGate } from "../../gates/state.ts";
import { type Goal, isRunning } from "../../goal/state.ts";
import { blockFor, type ToolUse } from "../../goal/tool-use.ts";
import { BASELINE_FIRST, NO_MORE_WORK, outsideWorktree } from "../../prompts/replies.ts";
import { isWithin, toolPath } from "../../util/paths.ts";
import type { Using } from "./parts.ts";
import { isWriteTool, kindOfTool } from "./turn.ts";

/** The most that pi's shell tools take. */
const LONGEST_TIMEOUT_SECONDS = 2_147_483;

async function whyNotWritable(cwd: string, goal: Goal, path: string): Promise<string | undefined> {
  const { worktree } = goal.branch ?? {};
  // The conversation from before the move may have the checkout's paths in it.
  if (worktree && isWithin(worktree.checkout, toolPath(cwd, path))) return outsideWorktree(worktree.path);
  const reasons = fromEachGate(goal, (gate, { config: spec }) => [gate.hooks.refuseWrite?.(spec, cwd, path)]);
  return (await Promise.all(reasons)).find(Boolean);
}

export async function guardTool(
  { cwd, config, journal, engine }: Using<"cwd" | "config" | "journal" | "engine">,
  event: ToolCallEvent,
): Promise<ToolCallEventResult | undefined> {
  const { toolName, parentToolCallId } = event;
  const input: Record<string, unknown> = event.input;
  const use: ToolUse = { kind: kindOfTool(toolName), isNested: parentToolCallId !== undefined };
  // A goal that has just started may still be recording how the files were.
  if (!use.isNested) await engine.idle();
  const { context, goal } = journal;
  const block = blockFor(context, use);
  if (block === "baselineFirst") return { block: true, reason: BASELINE_FIRST };
  if (block) return { block: true, reason: NO_MORE_WORK, terminate: context.run.closing?.requests === 0 };
  const isClaim = toolName === "update_goal" && input.status === "complete";
  if (!use.isNested && !isClaim) engine.noteToolCall(use);
  if (!goal || !isRunning(goal)) return undefined;
  const seconds = Math.min(config.current.commandTimeoutMs / 1000, LONGEST_TIMEOUT_SECONDS);
  if (seconds && (toolName === "bash" || toolName === "powershell")) input.timeout ||= seconds;
  if (!isWriteTool(toolName)) return undefined;
  const reason = await whyNotWritable(cwd, goal, String(input.path));
  if (reason) return { block: true, reason };
  await engine.noteWrite(toolPath(cwd, String(input.path)));
  return undefined;
}
