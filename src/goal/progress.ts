// What counts as progress, and how long a goal may go without it.
import type { GateRun, Goal } from "./state.ts";

/** A `variation` is a call that differs from an earlier one only in numbers, ids or temporary paths. */
export type Progress = "new" | "variation" | "none";

/** How long the goal has gone without progress. Progress sets all of these back to zero. */
export interface StallCounters {
  turns: number;
  continuations: number;
  waits: number;
  lastWaitMs: number;
  refusals: number;
  warned: boolean;
  /** Only a really new result sets this one back, and a variation does not. */
  turnsSinceNew: number;
}

export const NO_STALL: StallCounters = {
  turns: 0,
  continuations: 0,
  waits: 0,
  lastWaitMs: 0,
  refusals: 0,
  warned: false,
  turnsSinceNew: 0,
};

export const MAX_IDLE_TURNS = 12;
export const WARN_AT_IDLE_TURNS = 9;
export const MAX_IDLE_CONTINUATIONS = 3;
/** A download that grows and a failure with a new process id look alike, so both get this long. */
const MAX_TURNS_OF_VARIATIONS = 30;

const keepsGoing = (stall: StallCounters, progress: Progress): boolean =>
  progress === "new" || (progress === "variation" && stall.turnsSinceNew < MAX_TURNS_OF_VARIATIONS);

export function afterProgress(stall: StallCounters, progress: Progress): StallCounters {
  if (!keepsGoing(stall, progress)) return stall;
  return progress === "new" ? NO_STALL : { ...NO_STALL, turnsSinceNew: stall.turnsSinceNew };
}

/** `progress` is the best that any call of the turn made. */
export const afterTurn = (stall: StallCounters, progress: Progress): StallCounters => ({
  ...stall,
  turns: keepsGoing(stall, progress) ? stall.turns : stall.turns + 1,
  turnsSinceNew: progress === "new" ? 0 : stall.turnsSinceNew + 1,
});

/** Whether a gate has a better result than in any earlier run. */
export function improves({ runs }: Goal, { results }: GateRun): boolean {
  return Object.entries(results).some(([id, { score }]) => {
    const earlier = runs.flatMap((run) => run.results[id]?.score ?? []);
    return score !== undefined && earlier.length > 0 && earlier.every((other) => score > other);
  });
}
