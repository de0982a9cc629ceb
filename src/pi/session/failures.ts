// What a provider's error means for the goal. pi-ai knows what is transient; it has no word for "wait until it resets".
import { type AssistantMessage, isContextOverflow, isRetryableAssistantError } from "@earendil-works/pi-ai";
import type { ProviderFailure } from "../../goal/outage.ts";
import { oneLine } from "../../util/text.ts";
import { readRetryAfter, readStatedReset } from "./reset-time.ts";

/** pi-ai puts the status first, or in brackets after the provider's name. Google has it in the body. */
const STATUS = /^(?:[\w -]{0,40}\()?([45]\d\d)\b|"code\\?":\s*([45]\d\d)\b/;
const BAD_KEY =
  /authentication_error|(?:invalid|incorrect)[_ ](?:x-)?api[_ -]?key|api[_ ]key[_ ](?:not valid|invalid|expired)/i;
/** Only a person can mend these, even when the text also speaks of limits or timeouts. */
const BILLING =
  /insufficient[_ ](?:balance|credit|funds|quota)|credit balance|workplace_individual|not available on the .* plan/i;
const FILTERED = /content[_ ](?:filter|policy|management)|(?:stopped with|finish_reason): \w*(?:safety|prohibited)/i;
const TOOL_CALL = "(?:tool|function)[_ ]?(?:call|use)";
const MALFORMED = new RegExp(
  `malformed[_ ](?:response|model|output)|(?:malformed|invalid|unexpected|too_many|pars(?:e|ing))[\\w ]{0,30}?${TOOL_CALL}(?!s?(?:[_[]|\\.\\w| ?id))|` +
    `${TOOL_CALL}[\\w ]{0,20}?(?:failed|malformed)|failed_generation|output_parse_failed`,
  "i",
);
const USAGE_LIMIT =
  /usage[_ ]?limit|(?:hit|reached) (?:your|today's) [\w ]*(?:limit|allowance)|(?:hour|week|month)(?:ly)? [\w ]*(?:limit|allowance) (?:reached|exhausted)/i;
const THROTTLED = /quota|limit|usage|retry delay/i;

export interface Circumstances {
  now?: number;
  /** Of the HTTP response that failed, with their names in lower case. */
  headers?: Record<string, string | undefined> | undefined;
}

export async function classifyError(
  errorMessage: string,
  { now = Date.now(), headers = {} }: Circumstances = {},
): Promise<ProviderFailure> {
  const message = oneLine(errorMessage, 400);
  // A provider may quote the model's broken output, and no word in that is the provider's own.
  const text = errorMessage.slice(0, 8000).replace(/(failed_generation\\?":|\braw=).*/s, "$1");
  const reply = { stopReason: "error", errorMessage: text } as AssistantMessage;
  const status = Number(STATUS.exec(text)?.slice(1).find(Boolean));
  const isThrottled = status === 429 || THROTTLED.test(text);

  if (status === 401 || BAD_KEY.test(text)) return { kind: "fatal", message };
  const askedMs = readRetryAfter(headers, now);
  if (askedMs !== undefined) return { kind: isThrottled ? "usageLimit" : "transient", message, resetMs: askedMs };
  if (status === 402 || BILLING.test(text) || FILTERED.test(text)) return { kind: "fatal", message };
  if (MALFORMED.test(text)) return { kind: "malformed", message };

  const resetMs = readStatedReset(text, now);
  if (USAGE_LIMIT.test(text) || (isThrottled && resetMs !== undefined)) return { kind: "usageLimit", message, resetMs };
  // A limit on tokens a minute can be worded like a full context.
  if (status !== 429 && isContextOverflow(reply))
    return { kind: "fatal", message: `the context overflowed and was not compacted: ${message}` };
  // pi-ai gives up on any 429 that speaks of a quota. Unless it is about the bill, a quota comes back.
  const isPassing = status === 408 || status >= 500 || (status === 429 && !/billing|budget|balance/i.test(text));
  const isTransient =
    isPassing || Boolean(resetMs) || /per[ _-]?minute/i.test(text) || isRetryableAssistantError(reply);
  return isTransient ? { kind: "transient", message, resetMs } : { kind: "fatal", message };
}

export const readError = (reply: AssistantMessage): string => reply.errorMessage || "the provider gave no reason";
