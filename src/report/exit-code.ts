// The exit code of a headless run.
import type { Goal } from "../goal/state.ts";

export const BAD_USAGE = 2;

export function toExitCode({ status, cause, commitFailure }: Goal): number {
  if (status === "complete" && commitFailure) return 1;
  if (status === "paused") return cause === "error" ? 1 : 6;
  // A process that ends while its goal runs has failed.
  return { complete: 0, blocked: 3, budgetLimited: 4, stalled: 5, active: 1, waiting: 1 }[status];
}
