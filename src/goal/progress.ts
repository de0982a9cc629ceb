// What counts as progress, and how long a goal may go without it.
import type { GateRun, Goal } from "./state.ts";

/** A `variation` is a call that differs from an earlier one only in numbers, ids or temporary paths. */
export type Progress = "new" | "variation" | "none";

/** Counts of getting nowhere. Progress sets them back. */
export interface StallCounters {
  turns: number;
  continuations: number;
  waits: number;
  lastWaitMs: number;
  refusals: number;
  warned: boolean;
  /** A variation does not set this one back. */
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

const keepsGoing = (quiet: StallCounters, progress: Progress): boolean =>
  progress === "new" || (progress === "variation" && quiet.turnsSinceNew < MAX_TURNS_OF_VARIATIONS);

export function afterProgress(quiet: StallCounters, progress: Progress): StallCounters {
  if (!keepsGoing(quiet, progress)) return quiet;
  return progress === "new" ? NO_STALL : { ...NO_STALL, turnsSinceNew: quiet.turnsSinceNew };
}

/** `progress` is the best that any call of the turn made. */
export const afterTurn = (quiet: StallCounters, progress: Progress): StallCounters => ({
  ...quiet,
  turns: keepsGoing(quiet, progress) ? quiet.turns : quiet.turns + 1,
  turnsSinceNew: progress === "new" ? 0 : quiet.turnsSinceNew + 1,
});

/** Whether a gate has a better result than in any earlier run. */
export function improves({ runs }: Goal, { results }: GateRun): boolean {
  return Object.entries(results).some(([id, { score }]) => {
    const earlier = runs.flatMap((run) => run.results[id]?.score ?? []);
    return score !== undefined && earlier.length > 0 && earlier.every((other) => score > other);
  });
}
