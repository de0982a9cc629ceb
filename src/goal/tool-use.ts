// Whether a tool call may run, and whether its result ends the run.
import type { StepContext } from "./loop-state.ts";
import { awaitsSetup, isRunning } from "./state.ts";

export interface ToolUse {
  /** A `read` tool is one of pi's own that change nothing. */
  kind: "goal" | "read" | "work";
  /** Another tool made the call, as a claim does for its checks. */
  isNested: boolean;
}

export type ToolBlock = "stopped" | "baselineFirst";

/** The baseline run is still to come. It runs the set-up too. */
export function awaitsBaseline({ branch: { goal }, policy }: StepContext): boolean {
  if (!goal || !isRunning(goal)) return false;
  return awaitsSetup(goal) || policy.lacksBaseline(goal);
}

export function findToolBlock(context: StepContext, { kind, isNested }: ToolUse): ToolBlock | undefined {
  // A nested call belongs to a call that was let through.
  if (kind === "goal" || isNested) return undefined;
  const { closing } = context.loop;
  if (closing && closing.stage !== "finishing") return "stopped";
  // The baseline must be of the files as the user left them.
  return kind === "work" && awaitsBaseline(context) ? "baselineFirst" : undefined;
}

/** No request may follow the tool result that is about to be returned. */
export const endsRun = ({ branch, loop }: StepContext): boolean =>
  branch.goal?.status === "waiting" || loop.closing?.requests === 0;
