// Whether a tool call may run, and whether its result ends the run.
import type { StepContext } from "./run.ts";

export interface ToolUse {
  /** A `read` tool is one of pi's own that change nothing. */
  kind: "goal" | "read" | "work";
  /** Another tool made the call, as a claim does for its checks. */
  isNested: boolean;
}

export type ToolBlock = "stopped";

export function blockFor({ run: { closing } }: StepContext, { kind, isNested }: ToolUse): ToolBlock | undefined {
  // A nested call belongs to a call that was let through.
  if (kind === "goal" || isNested) return undefined;
  return closing && closing.stage !== "finishing" ? "stopped" : undefined;
}

/** No request may follow the tool result that is about to be returned. */
export const endsRun = ({ branch, run }: StepContext): boolean =>
  branch.goal?.status === "waiting" || run.closing?.requests === 0;
