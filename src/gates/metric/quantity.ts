// A number with its unit: how it is read, converted and shown.
import { exact } from "../../util/text.ts";

export interface Quantity {
  value: number;
  /** Empty for a bare number. */
  unit: string;
}

const QUANTITY =
  /^([-+]?(?:(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?) *(%|\p{L}{1,20}(?:\/\p{L}{1,20})?)?$/iu;

/** Times and sizes. Each unit is a pattern of its spellings, and its size. A bare K, M or G is what `du -h` prints. */
const UNIT_KINDS: [RegExp, number][][] = [
  [
    [/^(ns|nanoseconds?)$/i, 1e-9],
    [/^([uµμ]s|microseconds?)$/i, 1e-6],
    [/^(ms|msecs?|milliseconds?)$/i, 1e-3],
    [/^(s|secs?|seconds?)$/i, 1],
    [/^(m|mins?|minutes?)$/, 60],
    [/^(h|hrs?|hours?)$/i, 3600],
  ],
  [
    [/^(b|bytes?)$/i, 1],
    ...["K", "M", "G", "T"].flatMap((prefix, index): [RegExp, number][] => [
      [new RegExp(`^${prefix}b$`, "i"), 1000 ** (index + 1)],
      [new RegExp(`^${prefix}(iB)?$`), 1024 ** (index + 1)],
    ]),
  ],
];

/** Drop the error of binary arithmetic, so that 30% off 0.7 is 0.49. */
export const dropRoundingError = (value: number): number => Number(value.toPrecision(15));

export function readQuantity(text: string): Quantity | undefined {
  const [, digits, unit = ""] = QUANTITY.exec(text.trim().replace("−", "-")) ?? [];
  const value = Number(digits?.replaceAll(",", ""));
  // Adding zero turns -0 into 0, which is how JSON would store it.
  return Number.isFinite(value) ? { value: value + 0, unit } : undefined;
}

/** Whether the unit is a time, a size, a rate or a percentage, and not the name of things that are counted. */
export const isMeasure = (unit: string): boolean =>
  /[%/]/.test(unit) || UNIT_KINDS.flat().some(([spelling]) => spelling.test(unit));

const findUnitSize = (kind: [RegExp, number][], unit: string): number | undefined =>
  kind.find(([spelling]) => spelling.test(unit))?.[1];

/** The same for a noun and its plural, such as "query" and "queries". */
const stem = (noun: string): string => noun.toLowerCase().replace(/(e|ie|y)?s?$/, "");

/** The value in another unit, or undefined if the two measure different things. */
export function convert({ value, unit }: Quantity, wanted: string): number | undefined {
  const [from = "", fromDenominator] = unit.split("/");
  const [to = "", toDenominator] = wanted.split("/");
  if (fromDenominator !== toDenominator) return undefined;
  for (const kind of UNIT_KINDS) {
    const fromSize = findUnitSize(kind, from);
    const toSize = findUnitSize(kind, to);
    if (fromSize && toSize) return dropRoundingError((value * fromSize) / toSize);
    if (fromSize || toSize) return undefined;
  }
  if (from === to) return value;
  return from && to && stem(from) === stem(to) ? value : undefined;
}

/** It shows `digits` significant digits, but never rounds away a digit before the point. */
export function formatQuantity(value: number, unit: string, digits: number): string {
  const size = Math.abs(value);
  const rounded = size >= 10 ** digits ? Math.round(size) : Number(size.toPrecision(digits));
  const [whole = "", fraction] = String(rounded).split(".");
  // A number such as 1e-7 is not all digits, and gets no separators.
  const grouped = /^\d+$/.test(whole) ? exact(Number(whole)) : whole;
  const number = fraction ? `${grouped}.${fraction}` : grouped;
  const sign = value < 0 ? "-" : "";
  const gap = unit && unit !== "%" ? " " : "";
  return sign + number + gap + unit;
}
