import { hash } from "node:crypto";

/** Parts of a tool's output that differ between two runs of the same command. */
const NOISE = new RegExp(
  [
    /\b\d{4}[-/]\d\d[-/]\d\d(?:[T _]\d\d[:_]\d\d(?:[:_]\d\d)?(?:[._,]\d+)?(?:Z|[+-]\d\d:?\d\d)?)?/,
    /\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? +(?:\w{3} +\d\d?|\d\d? \w{3})\b/,
    /\b\d\d?:\d\d(?::\d\d(?:[.,]\d+)?|\.\d+)(?: ?[AP]M)?/,
    /\b1[5-9]\d{8}(?:\.\d+|\d{3}|\d{6}|\d{9})?\b/, // Unix time, from seconds to nanoseconds
    /(?<![\w.])(?:\d+(?:\.\d+)? ?(?:[nuµμm]?s|(?:milli)?sec(?:ond)?s?|min(?:ute)?s?|m|h)(?![a-z]) ?)+/,
    /\b(?:duration|elapsed|time|took|real|user|sys)(?:_?ms|_?seconds)?["':= \t]{1,8}\d+(?:\.\d+)?(?![\d.]* ?[a-zµμ])/,
    /\bpi-[a-z]+-[0-9a-f]+\.log\b/, // where pi saves output that it cut short
  ]
    .map((part) => part.source)
    .join("|"),
  "gi",
);

const sortKeys = (_key: string, value: unknown): unknown =>
  value && typeof value === "object" && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;

/** Equal for two calls with the same arguments and, durations and timestamps aside, the same result. */
export function fingerprint(tool: string, args: unknown, result: string): string {
  return hash("sha1", `${tool}\0${JSON.stringify(args, sortKeys)}\0${result.replace(NOISE, "")}`, "base64");
}
