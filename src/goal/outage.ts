// Provider errors, once pi's own retries are spent.
import { type Decision, type Party, type StepContext, stop } from "./run.ts";

export interface Failure {
  kind: "transient" | "usageLimit" | "fatal";
  message: string;
  /** How long the provider says that it will last. */
  resetMs?: number;
}

const FIRST_BACKOFF_MS = 3_000;
const LONGEST_BACKOFF_MS = 10 * 60_000;
const UNSTATED_RESET_MS = 15 * 60_000;

export function sitOut({ run, policy, now }: StepContext, failure: Failure, party: Party): Decision {
  if (failure.kind === "fatal") return { events: [stop("paused", "error", failure.message)] };
  const { waitedMs, attempts } = run.outages[party] ?? { waitedMs: 0, attempts: 0 };
  const backoff = Math.min(FIRST_BACKOFF_MS * 3 ** attempts, LONGEST_BACKOFF_MS);
  // The backoff is also the floor, or "try again in ~0 min" would be a busy loop.
  const delay = Math.max(backoff, failure.resetMs ?? (failure.kind === "usageLimit" ? UNSTATED_RESET_MS : 0));
  if (waitedMs + delay > policy.maxWaitMs)
    return { events: [stop("paused", "error", `${failure.message} (another try would pass --goal-max-wait)`)] };
  return {
    events: [{ type: "wait", cause: "error", reason: failure.message, until: now + delay }],
    run: { outages: { ...run.outages, [party]: { waitedMs: waitedMs + delay, attempts: attempts + 1 } } },
  };
}
