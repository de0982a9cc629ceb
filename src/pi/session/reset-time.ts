// When a provider says that it will take requests again. Every result is in milliseconds from now.

const DAY_MS = 86_400_000;
/** A clock time that passed no longer ago than this means a reset that is late, and not tomorrow's. */
const LATE_MS = 10 * 60_000;
const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: DAY_MS, w: 7 * DAY_MS };
const SPAN = /(\d+(?:\.\d+)?) ?(ms|millisecond|s|sec|second|m|min|minute|h|hr|hour|d|day|w|week)s?(?![a-z])/gi;

/** The words that announce a reset. A time anywhere else in an error may be the limit's window, or a timestamp. */
const CUE = /\b(?:try(?:ing)? again|retry|reset|renew|refresh|resum|wait|regain|available|until|come back)[a-z]*/gi;
const LEAD_IN = String.raw`(?:[\s:"'\\~=_-]|in|after|for|delay|about|again|approximately|at least)*`;
const SPANS_AT_START = new RegExp(`^(?:[a-z ]{0,30} (?:with)?in )?${LEAD_IN}((?:${SPAN.source}[, ]*(?:and )?)+)`, "i");
/** A field or header that is quoted in the error, such as `"resets_in_seconds": 600` or `Retry-After: 30`. */
const NUMERIC_FIELD = /(?:reset|retry[_-]?after)([\w-]*)[\\"']*\s*[:=|]\s*[\\"']*(\d+(?:\.\d+)?)(?![\w.:/-]| [ap]m)/i;
const CLOCK = /(?<![\d:+-])([012]?\d)(?=:\d\d| ?[ap]\.?m\b)(?::(\d\d))?(?::(\d\d))?[.\d]*(?: ?([ap])\.?m\b)?/i;
const MONTH = String.raw`(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?`;
const DATE = new RegExp(
  String.raw`\b\d{4}[-/]\d\d[-/]\d\d|\b(?:\d\d? ${MONTH}|${MONTH} \d\d?(?![\d:]))(?:,? \d{4})?`,
  "i",
);
const WEEKDAYS = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];
const WEEKDAY = new RegExp(String.raw`\b(${WEEKDAYS.join("|")})(?:\w*day)?\b`, "i");
const NAMED_ZONE =
  /\b[A-Z][A-Za-z]+(?:\/[A-Z][\w+-]+)+|\b(?:Pacific|Mountain|Central|Eastern) (?:\w+ )?Time|\b[PMCE]T\b/;
const US_ZONES: Record<string, string> = { P: "PST8PDT", M: "MST7MDT", C: "CST6CDT", E: "EST5EDT" };
/** The names and offsets of time zones that `Date` can parse. */
const FIXED_ZONE = /\b(?:UTC|GMT)(?:[+-][\d:]+)?|\b[PMCE][SD]T\b|(?<=:\d\d[.\d]* ?)(?:Z|[+-]\d\d:?\d\d)\b/;

export function readRetryAfter(headers: Record<string, string | undefined>, now: number): number | undefined {
  const ms = headers["retry-after-ms"]?.trim() ?? "";
  const after = headers["retry-after"]?.trim() ?? "";
  if (/^\d+(\.\d+)?$/.test(ms)) return Math.ceil(Number(ms));
  if (/^\d+(\.\d+)?$/.test(after)) return Math.ceil(Number(after) * 1000);
  const at = /[a-z]/i.test(after) ? Date.parse(after) : Number.NaN;
  // The server's own clock is the one that its date refers to.
  return Number.isNaN(at) ? undefined : Math.max(0, at - (Date.parse(headers.date ?? "") || now));
}

function sumSpans(spans: string): number {
  const findUnit = (name: string) => (/^(ms|milli)/.test(name) ? "ms" : name[0]) as keyof typeof UNIT_MS;
  const parts = [...spans.toLowerCase().matchAll(SPAN)];
  return Math.ceil(parts.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * UNIT_MS[findUnit(unit)], 0));
}

/** The size of a number tells a delay from a moment in seconds or in milliseconds. */
function readNumericReset(text: string, now: number): number | undefined {
  const [, suffix = "", digits] = NUMERIC_FIELD.exec(text) ?? /(\|)(\d{10})$/.exec(text) ?? [];
  if (!digits) return undefined;
  const number = Number(digits);
  if (number < 1e9) return Math.ceil(/ms$/i.test(suffix) ? number : number * 1000);
  return Math.max(0, (number < 1e12 ? number * 1000 : number) - now);
}

/** How far the zone that the text names is ahead of UTC at that moment. NaN if it names none. */
function findZoneOffset(text: string, at: number): number {
  const [named = ""] = NAMED_ZONE.exec(text) ?? [];
  const timeZone = named.includes("/") ? named : US_ZONES[named.charAt(0)];
  try {
    const zone = timeZone ? new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" }).format(at) : text;
    return -Date.parse(`1 Jan 1970 00:00 ${FIXED_ZONE.exec(zone)?.[0] ?? "never"}`);
  } catch {
    return Number.NaN;
  }
}

/** The days that the text could mean, each as its midnight in UTC, earliest first. */
function listPossibleDays(text: string, today: number): number[] {
  const [date] = DATE.exec(text) ?? [];
  const year = new Date(today).getUTCFullYear();
  if (date)
    return (/\d{4}/.test(date) ? [""] : [year, year + 1]).map((each) => Date.parse(`${date} ${each} 00:00 UTC`));
  if (/\btomorrow\b/i.test(text)) return [today + DAY_MS];
  const weekday = WEEKDAYS.indexOf(WEEKDAY.exec(text)?.[1]?.toLowerCase() ?? "");
  const days = Array.from({ length: 9 }, (_, index) => today + (index - 1) * DAY_MS);
  return days.filter((day) => weekday < 0 || new Date(day).getUTCDay() === weekday);
}

/** A reset that is given as a time of day, a date or a weekday, near the start of the phrase. */
function readClockReset(phrase: string, now: number): number | undefined {
  const text = phrase
    .replace(/midnight/i, "0:00")
    .replace(/\bnoon/i, "12:00")
    .replace(/(?<=\d)(st|nd|rd|th)\b/, "");
  if (![CLOCK, DATE, WEEKDAY].some((part) => (part.exec(text)?.index ?? Number.POSITIVE_INFINITY) <= 30))
    return undefined;
  const [, hour = 0, minutes = 0, seconds = 0, half] = CLOCK.exec(text) ?? [];
  const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour);
  const time = ((hours * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000;
  const offset = findZoneOffset(text, now);
  const today = Math.floor((now + (offset || 0)) / DAY_MS) * DAY_MS;
  // Summer time may begin or end before the reset.
  const waits = listPossibleDays(text, today).map(
    (day) => day + time - (findZoneOffset(text, day + time - offset) || 0) - now,
  );
  const wait = waits.find((each) => each >= -(DATE.test(text) ? DAY_MS : LATE_MS)) ?? waits[0] ?? Number.NaN;
  // Without a zone the time could be most of a day off, so it counts only when it is further away than that.
  const isTooVague = Number.isNaN(offset) && wait <= 2 * DAY_MS;
  return Number.isNaN(wait) || isTooVague ? undefined : Math.max(0, wait);
}

/** The wait that an error message states: as a span ("in 5 min"), as a numeric field, or as a time ("at 3pm"). */
export function readStatedReset(message: string, now: number): number | undefined {
  const text = message.replace(/\b(?:an?|one) (?=second|minute|hour|day|week)/gi, "1 ");
  const [, requested] = /requested (\d+s) retry delay/.exec(text) ?? [];
  const phrases = [...text.matchAll(CUE)].map(({ 0: cue, index }) => text.slice(index + cue.length).slice(0, 100));
  const spans = requested ?? phrases.map((phrase) => SPANS_AT_START.exec(phrase)?.[1]).find(Boolean);
  const exact = spans ? sumSpans(spans) : readNumericReset(text, now);
  if (exact !== undefined) return exact;
  for (const phrase of phrases) {
    // Only the rest of the cue's own sentence or JSON string can be its time.
    const [sentence = ""] = phrase.replace(/^\w*[\\"]+:\s*[\\"]+/, " ").split(/["\n]|(?<![ap]\.m)\.\s+(?=[A-Z])/);
    const reset = readClockReset(sentence, now);
    if (reset !== undefined) return reset;
  }
  return undefined;
}
