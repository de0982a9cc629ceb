// A number with its unit: how it is read, converted and shown.
import { exact } from "../../util/text.ts";

export interface Quantity {
  value: number;
  /** Empty for a bare number. */
  unit: string;
}

const QUANTITY =
  /^([-+]?(?:(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?) *(%|\p{L}{1,20}(?:\/\p{L}{1,20})?)?$/iu;

/** Units of one kind, each by the pattern of its spellings and its size. A bare K, M or G is what `du -h` prints. */
const KINDS: [RegExp, number][][] = [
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
export const tidy = (value: number): number => Number(value.toPrecision(15));

export function readQuantity(text: string): Quantity | undefined {
  const [, digits, unit = ""] = QUANTITY.exec(text.trim().replace("−", "-")) ?? [];
  const value = Number(digits?.replaceAll(",", ""));
  // Adding zero turns -0 into 0, which is how JSON would store it.
  return Number.isFinite(value) ? { value: value + 0, unit } : undefined;
}

/** Whether it is a time, a size, a rate or a share, and so not the name of things that are counted. */
export const isMeasure = (unit: string): boolean =>
  /[%/]/.test(unit) || KINDS.flat().some(([spelling]) => spelling.test(unit));

/** The value in another unit, or undefined if the two measure different things. */
export function convert({ value, unit }: Quantity, wanted: string): number | undefined {
  const [[from = "", fromPer], [to = "", toPer]] = [unit.split("/"), wanted.split("/")];
  if (fromPer !== toPer) return undefined;
  for (const kind of KINDS) {
    const [fromSize, toSize] = [from, to].map((name) => kind.find(([spelling]) => spelling.test(name))?.[1]);
    if (fromSize && toSize) return tidy((value * fromSize) / toSize);
    if (fromSize || toSize) return undefined;
  }
  const singular = (noun: string): string => noun.toLowerCase().replace(/(e|ie|y)?s?$/, "");
  return from === to || (from && to && singular(from) === singular(to)) ? value : undefined;
}

/** Whole digits are never rounded away. */
export function formatQuantity(value: number, unit: string, digits: number): string {
  const size = Math.abs(value);
  const [whole = "", fraction] = String(
    size >= 10 ** digits ? Math.round(size) : Number(size.toPrecision(digits)),
  ).split(".");
  const number = (/^\d+$/.test(whole) ? exact(Number(whole)) : whole) + (fraction ? `.${fraction}` : "");
  return `${value < 0 ? "-" : ""}${number}${unit && unit !== "%" ? " " : ""}${unit}`;
}
