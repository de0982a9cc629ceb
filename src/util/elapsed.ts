// Telling whoever waits for a long job that it is still running.
import { oneLine } from "./text.ts";

const FIRST_LOG_MS = 10_000;
const LOG_INTERVAL_MS = 30_000;

/** To the second, so that it is seen to move: "45s" or "4m05s". */
export function formatElapsed(ms: number): string {
  const seconds = Math.round(ms / 1000);
  return seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m${String(seconds % 60).padStart(2, "0")}s`;
}

/** Calls `onTick` every second until the job has ended. */
export async function tickDuring<Result>(
  job: () => Promise<Result>,
  onTick: (elapsedMs: number) => void,
): Promise<Result> {
  const began = Date.now();
  const timer = setInterval(() => onTick(Date.now() - began), 1000).unref();
  try {
    return await job();
  } finally {
    clearInterval(timer);
  }
}

/** Returns a listener for `tickDuring` that logs a line after ten seconds, and then at every half minute. */
export function logLongRun(label: string, log: (text: string) => void): (elapsedMs: number) => void {
  let dueMs = FIRST_LOG_MS;
  return (elapsedMs) => {
    if (elapsedMs < dueMs) return;
    dueMs = (Math.floor(elapsedMs / LOG_INTERVAL_MS) + 1) * LOG_INTERVAL_MS;
    log(`still running after ${formatElapsed(elapsedMs)}: ${oneLine(label, 160)}`);
  };
}
