// A provider's error, as one of three kinds. pi-ai knows what is transient; it has no word for "wait until it resets".
import { type AssistantMessage, isContextOverflow, isRetryableAssistantError } from "@earendil-works/pi-ai";
import type { Failure } from "../../goal/outage.ts";
import { readDuration } from "../../options/amounts.ts";
import { oneLine } from "../../text/format.ts";

/** Only a person can mend these, even when the text also speaks of limits or timeouts. */
const NEEDS_A_PERSON =
  /^(?:[\w -]{0,40}\()?40[12]\b|authentication_error|invalid[_ ](?:x-)?api[_ -]?key|workplace_individual_usage_limit|insufficient (?:balance|credits?|funds)|is not available on the .* plan/i;
const USAGE_LIMIT =
  /usage[_ ]?limit|"code"\s*:\s*"?1308\b|reached (?:your monthly|today's) .*?(?:allowance|limit)|allowance reached|hit your (?:\w+ )?limit/i;
const THROTTLED = /\b429\b|quota|rate.?limit|retry delay/i;
/** pi-ai lists the usual statuses, and a proxy in front of a provider adds others. A quota by the minute soon resets. */
const ALSO_TRANSIENT = /^(?:[\w -]{0,40}\()?(?:408|5\d\d)\b|\b429\b.*per[ _-]?minute/is;
const STATED_DELAY =
  /(?:try again|retry|resets?) (?:in|after) ~?((?:\d+(?:\.\d+)? ?(?:days?|hours?|hrs?|minutes?|mins?|seconds?|secs?|ms|[dhms])(?![a-z]),? ?(?:and )?)+)|requested (\d+s) retry delay/i;

function statedReset(text: string, now: number): number | undefined {
  const [, delay, requested] = STATED_DELAY.exec(text) ?? [];
  const stated = (delay ?? requested)
    ?.toLowerCase()
    .replace(/,|and /g, "")
    .trim();
  if (stated) return stated.endsWith("ms") ? 0 : readDuration(stated);
  const [, seconds] = /"resets_in_seconds"\s*:\s*(\d+)/.exec(text) ?? [];
  if (seconds) return Number(seconds) * 1000;
  const [, epoch] = /"resets_at"\s*:\s*(\d{10})\b/.exec(text) ?? [];
  // A time without a zone could be hours off, so it counts as unstated.
  const [, moment] = /resets? at (\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d))/i.exec(text) ?? [];
  const at = epoch ? Number(epoch) * 1000 : Date.parse(moment ?? "");
  return Number.isNaN(at) ? undefined : Math.max(0, at - now);
}

export function classify(errorMessage: string, now = Date.now()): Failure {
  const reply = { stopReason: "error", errorMessage } as AssistantMessage;
  const message = oneLine(errorMessage, 400);
  if (isContextOverflow(reply))
    return { kind: "fatal", message: `the context overflowed and was not compacted: ${message}` };
  if (NEEDS_A_PERSON.test(errorMessage)) return { kind: "fatal", message };
  const resetMs = statedReset(errorMessage, now);
  if (USAGE_LIMIT.test(errorMessage) || (resetMs !== undefined && THROTTLED.test(errorMessage)))
    return { kind: "usageLimit", message, resetMs };
  return isRetryableAssistantError(reply) || ALSO_TRANSIENT.test(errorMessage)
    ? { kind: "transient", message, resetMs }
    : { kind: "fatal", message };
}

export const failureOf = (reply: AssistantMessage): Failure =>
  classify(reply.errorMessage || "the provider gave no reason");
