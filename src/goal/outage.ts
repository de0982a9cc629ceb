// Provider errors, once pi's own retries are spent.

import { clock } from "../util/text.ts";
import { type Decision, type Party, type StepContext, stop } from "./loop-state.ts";

export interface ProviderFailure {
  /** A `malformed` response is one that the provider could not read as a reply or a tool call. */
  kind: "transient" | "usageLimit" | "malformed" | "fatal";
  message: string;
  /** How long the provider says that it will last. */
  resetMs?: number;
}

const FIRST_BACKOFF_MS = 3_000;
const LONGEST_BACKOFF_MS = 10 * 60_000;
const MALFORMED_RETRIES = 4;
const UNSTATED_RESET_MS = 15 * 60_000;

export function backOff({ loop, policy, now }: StepContext, failure: ProviderFailure, party: Party): Decision {
  if (failure.kind === "fatal") return { events: [stop("paused", "error", failure.message)] };
  const outage = loop.outages[party] ?? { waitedMs: 0, attempts: 0, malformed: 0 };
  const { waitedMs, attempts, malformed } = outage;
  const retryAfter = (ms: number, counts: Partial<typeof outage>): Decision => ({
    events: [{ type: "wait", cause: "error", reason: failure.message, until: now + ms }],
    loop: { outages: { ...loop.outages, [party]: { ...outage, ...counts } } },
  });
  // The provider is up, and the model's next try may well be sound, so this is no outage to wait out.
  if (failure.kind === "malformed")
    return malformed < MALFORMED_RETRIES
      ? retryAfter(1000, { malformed: malformed + 1 })
      : { events: [stop("paused", "error", `${failure.message} (${malformed + 1} times in a row)`)] };

  const backoff = Math.min(FIRST_BACKOFF_MS * 3 ** attempts, LONGEST_BACKOFF_MS);
  // The backoff is also the floor, or "try again in ~0 min" would be a busy loop.
  const delay = Math.max(backoff, failure.resetMs ?? (failure.kind === "usageLimit" ? UNSTATED_RESET_MS : 0));
  if (waitedMs + delay <= policy.maxWaitMs)
    return retryAfter(delay, { waitedMs: waitedMs + delay, attempts: attempts + 1 });
  const next = failure.resetMs ? `it resets at ${clock(now + failure.resetMs, now)}, past` : "another try would pass";
  return { events: [stop("paused", "error", `${failure.message} (${next} --goal-max-wait)`)] };
}

/** Another model is better than hours of waiting or a pause. It is no cure for a bad key or a rejected request. */
export function wantsFallback(context: StepContext, failure: ProviderFailure, party: Party): boolean {
  if (failure.kind === "fatal" || context.branch.goal?.status !== "active") return false;
  return failure.kind === "usageLimit" || backOff(context, failure, party).events?.[0]?.type === "stop";
}
