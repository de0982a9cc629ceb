// Amounts as people type them. Whatever could mean two things is refused.
import type { LimitKind } from "../goal/state.ts";

const NUMBER = String.raw`(?:[1-9]\d{0,2}(?:[,_]\d{3})+|\d+)(?:\.\d+)?|\.\d+`;
const SCALES: Record<string, number> = { "": 1, k: 1e3, thousand: 1e3, m: 1e6, million: 1e6, b: 1e9, billion: 1e9 };
const TIME_UNITS: [RegExp, number][] = [
  [/^(s|secs?|seconds?)$/, 1000],
  [/^(m|mins?|minutes?)$/, 60_000],
  [/^(h|hrs?|hours?)$/, 3_600_000],
  [/^(d|days?)$/, 86_400_000],
];

const toNumber = (digits: string): number => Number(digits.replace(/[,_]/g, ""));

function readCount(text: string): number | undefined {
  const [, digits, scale = ""] =
    new RegExp(`^(${NUMBER}) ?(k|thousand|m|million|b|billion)?(?: ?(?:tokens?|turns?))?$`).exec(text) ?? [];
  // 1.000 is one in some countries and a thousand in others.
  if (!digits || (!scale && digits.includes("."))) return undefined;
  const amount = Number((toNumber(digits) * (SCALES[scale] ?? 1)).toFixed(3));
  return Number.isSafeInteger(amount) ? amount : undefined;
}

function readDollars(text: string): number | undefined {
  const [, digits] = new RegExp(`^(?:(?:\\$|us\\$|usd) ?)?(${NUMBER})(?: ?(?:\\$|usd|dollars?))?$`).exec(text) ?? [];
  return digits ? toNumber(digits) : undefined;
}

/** Milliseconds. A bare number has no unit, so only 0 is taken. */
function readDuration(text: string): number | undefined {
  if (text === "0") return 0;
  const part = /(\d+(?:\.\d+)?|\.\d+) ?([a-z]+) ?/gy;
  const parts = [...text.matchAll(part)];
  if (!text || parts.map(([whole]) => whole).join("") !== text) return undefined;
  const findUnitMs = (unit = ""): number => TIME_UNITS.find(([spelling]) => spelling.test(unit))?.[1] ?? Number.NaN;
  return Math.round(parts.reduce((sum, [, digits, unit]) => sum + Number(digits) * findUnitMs(unit), 0));
}

const FORMS = {
  turns: { read: readCount, like: "a whole number such as 50" },
  tokens: { read: readCount, like: "a whole number such as 500k, 2M or 1,000,000" },
  cost: { read: readDollars, like: "US dollars such as 5, $5 or 0.50" },
  time: { read: readDuration, like: "a time with its unit, such as 90m, 8h or 1h30m" },
};

const normalize = (typed: unknown): string =>
  (typeof typed === "string" ? typed : JSON.stringify(typed)).trim().toLowerCase().replace(/\s+/g, " ");

/** `name` is the option, flag or setting, for the error. */
export function parseAmount(kind: LimitKind, typed: unknown, name: string): number {
  const amount = FORMS[kind].read(normalize(typed));
  if (amount !== undefined && amount <= Number.MAX_SAFE_INTEGER) return amount;
  throw new Error(`${name} takes ${FORMS[kind].like}, not ${JSON.stringify(typed)}.`);
}

export const isNone = (typed: unknown): boolean => typed === null || normalize(typed) === "none";

/** Null means no limit. */
export function parseLimit(kind: LimitKind, typed: unknown, name: string): number | null {
  if (isNone(typed)) return null;
  const amount = parseAmount(kind, typed, name);
  if (amount === 0) throw new Error(`${name} cannot be 0. For no limit, write none.`);
  return amount;
}

export function readSwitch(typed: unknown): boolean | undefined {
  if (/^(true|yes|on|1)$/.test(normalize(typed))) return true;
  return /^(false|no|off|0|none)$/.test(normalize(typed)) ? false : undefined;
}

export function parseSwitch(typed: unknown, name: string): boolean {
  const isOn = readSwitch(typed);
  if (isOn === undefined) throw new Error(`${name} takes true or false, not ${JSON.stringify(typed)}.`);
  return isOn;
}
