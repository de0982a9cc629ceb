// When a provider says that it will take requests again. Every result is in milliseconds from now.
import { lazily } from "../../lazily.ts";

const chrono = lazily(() => import("chrono-node/en"));

const DAY_MS = 86_400_000;
/** A clock time that passed no longer ago than this means a reset that is late, and not tomorrow's. */
const LATE_MS = 10 * 60_000;
const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: DAY_MS, w: 7 * DAY_MS };
const SPAN = /(\d+(?:\.\d+)?) ?(ms|millisecond|s|sec|second|m|min|minute|h|hr|hour|d|day|w|week)s?(?![a-z])/gi;

/** The words that announce a reset. A time anywhere else in an error may be the limit's window, or a timestamp. */
const CUE = /\b(?:try(?:ing)? again|retry|reset|renew|refresh|resum|wait|regain|available|until|come back)[a-z]*/gi;
const SPANS_AT_START = new RegExp(
  String.raw`^(?:[\s:"'\\~=_-]|in|after|for|delay|about|again|approximately|at least)*((?:${SPAN.source}[, ]*(?:and )?)+)`,
  "i",
);
/** A field or header that is quoted in the error, such as `"resets_in_seconds": 600` or `Retry-After: 30`. */
const NUMERIC_FIELD = /(?:reset|retry[_-]?after)([\w-]*)[\\"']*\s*[:=|]\s*[\\"']*(\d+(?:\.\d+)?)(?![\w.:/-]| [ap]m)/i;
const IANA_ZONE = /\(?\b([A-Z][A-Za-z]+(?:\/[A-Z][\w+-]+)+)\)?/;

export function retryAfter(headers: Record<string, string | undefined>, now: number): number | undefined {
  const [ms, after] = [headers["retry-after-ms"]?.trim() ?? "", headers["retry-after"]?.trim() ?? ""];
  if (/^\d+(\.\d+)?$/.test(ms)) return Math.ceil(Number(ms));
  if (/^\d+(\.\d+)?$/.test(after)) return Math.ceil(Number(after) * 1000);
  const at = /[a-z]/i.test(after) ? Date.parse(after) : Number.NaN;
  // The server's own clock is the one that its date refers to.
  return Number.isNaN(at) ? undefined : Math.max(0, at - (Date.parse(headers.date ?? "") || now));
}

function sumOfSpans(spans: string): number {
  const unitOf = (name: string) => (/^(ms|milli)/.test(name) ? "ms" : name[0]) as keyof typeof UNIT_MS;
  const parts = [...spans.toLowerCase().matchAll(SPAN)];
  return Math.ceil(parts.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * UNIT_MS[unitOf(unit)], 0));
}

/** The size of a number tells a delay from a moment in seconds or in milliseconds. */
function numericReset(text: string, now: number): number | undefined {
  const [, suffix = "", digits] = NUMERIC_FIELD.exec(text) ?? /(\|)(\d{10})$/.exec(text) ?? [];
  if (!digits) return undefined;
  const number = Number(digits);
  if (number < 1e9) return Math.ceil(/ms$/i.test(suffix) ? number : number * 1000);
  return Math.max(0, (number < 1e12 ? number * 1000 : number) - now);
}

/** Minutes east of UTC at that moment, or undefined for a name that is no zone. */
function offsetOf(timeZone: string, at: number): number | undefined {
  try {
    const name = new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" }).format(at);
    const [, sign = "+", hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(name) ?? [];
    return Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes));
  } catch {
    return undefined;
  }
}

async function proseReset(phrase: string, now: number): Promise<number | undefined> {
  const zone = IANA_ZONE.exec(phrase)?.[1] ?? "";
  const offset = zone ? offsetOf(zone, now) : undefined;
  const text = phrase
    .replace(IANA_ZONE, "")
    .replace(/\b(?=Pacific|Eastern|Central|Mountain)(\w)\w+ Time/, "$1T")
    .replace(/\(([A-Z]{2,4}(?:[+-][\d:]+)?)\)/, "$1");
  const reference = { instant: new Date(now - LATE_MS), timezone: offset ?? 0 };
  const [found] = (await chrono()).parse(text, reference, { forwardDate: true });
  if (!found || found.index > 30 || /^now$/i.test(found.text)) return undefined;
  // "Resets every 5h" gives the length of a window, and not its end.
  const isRelative = found.start.tags().has("result/relativeDate");
  if (isRelative && /\b(every|each|per)\b/i.test(text.slice(0, found.index))) return undefined;
  const { start } = found;
  const at = start.date().getTime();
  if (isRelative) return Math.max(0, at - reference.instant.getTime());
  if (!start.isCertain("hour") && !start.isCertain("day") && !start.isCertain("weekday")) return undefined;
  if (offset !== undefined) {
    // Summer time may begin or end before the reset.
    return Math.max(0, at + (offset - (offsetOf(zone, at) ?? offset)) * 60_000 - now);
  }
  // Without a zone the time could be most of a day off, so it counts only when it is further away than that.
  if (!start.isCertain("timezoneOffset")) return at - now > 2 * DAY_MS ? at - now : undefined;
  if (start.isCertain("day") || start.isCertain("weekday")) return Math.max(0, at - now);
  const sinceReference = (((at - reference.instant.getTime()) % DAY_MS) + DAY_MS) % DAY_MS;
  return Math.max(0, sinceReference - LATE_MS);
}

export async function statedReset(text: string, now: number): Promise<number | undefined> {
  const [, requested] = /requested (\d+s) retry delay/.exec(text) ?? [];
  const phrases = [...text.matchAll(CUE)].map(({ 0: cue, index }) => text.slice(index + cue.length).slice(0, 100));
  const spans = requested ?? phrases.map((phrase) => SPANS_AT_START.exec(phrase)?.[1]).find(Boolean);
  const exact = spans ? sumOfSpans(spans) : numericReset(text, now);
  if (exact !== undefined) return exact;
  for (const phrase of phrases) {
    // Only the rest of the cue's own sentence or JSON string can be its time.
    const [sentence = ""] = phrase.replace(/^\w*[\\"]+:\s*[\\"]+/, " ").split(/["\n]|(?<![ap]\.m)\.\s+(?=[A-Z])/);
    const reset = /\d|midnight|noon|day|an? (hour|minute)/i.test(sentence)
      ? await proseReset(sentence, now)
      : undefined;
    if (reset !== undefined) return reset;
  }
  return undefined;
}
