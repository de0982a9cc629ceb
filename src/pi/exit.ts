// The exit code of a headless run.
import type { Goal } from "../goal/state.ts";

export const BAD_USAGE = 2;

export function exitCodeOf({ status, cause }: Goal): number {
  if (status === "paused") return cause === "error" ? 1 : 6;
  // A process that ends while its goal runs has failed.
  return { complete: 0, blocked: 3, budgetLimited: 4, stalled: 5, active: 1, waiting: 1 }[status];
}

let choose: ((piCode: number) => number) | undefined;

/** pi sets its own code after an errored or aborted response. An `exit` handler has the last word. */
export function exitWith(chooser: (piCode: number) => number): void {
  if (!choose)
    process.on("exit", (piCode) => {
      process.exitCode = choose?.(piCode);
    });
  choose = chooser;
}
