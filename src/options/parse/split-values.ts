// A value ends at the first space. These rules tell when the words after it were meant as a part of it.

import { shellQuote } from "../../util/text.ts";
import { isNone } from "../amounts.ts";
import type { OptionSpec } from "../spec.ts";
import * as clues from "./clues.ts";
import { type Options, optionNameIn, specOf, type TypedOption, type Word } from "./words.ts";

/** What is left of `2 M`, `1 000`, `1h 30m` or `140 ms` when the amount is not quoted. */
const REST_OF_AMOUNT =
  /^(?:[kmhs%]|ms|[kmg]i?b|usd|percent|thousand|[mb]illion|\d{3}|\d+[smh]|(?:\d+ ?)?(?:min(?:ute)?|sec(?:ond)?|hour|day|dollar)s?)(?= |$)/i;

export const takesAmount = ({ value }: OptionSpec): boolean => value === "N" || value === "USD" || value === "TIME";

const lengthWhile = (words: Word[], holds: (word: Word, index: number) => boolean): number => {
  const end = words.findIndex((word, index) => !holds(word, index));
  return end < 0 ? words.length : end;
};

function restOfAmount(following: Word[]): number {
  const [rest] = REST_OF_AMOUNT.exec(`${following[0]?.text} ${following[1]?.text}`) ?? [];
  return rest?.split(" ").length ?? 0;
}

/** A path that is the subject of a sentence, as in "src/a.ts must compile", starts the objective. */
const morePaths = (following: Word[], cwd: string): number =>
  lengthWhile(following, ({ text }, index) => {
    return clues.isPath(text.replace(/^!|,$/g, ""), cwd) && !clues.isPredicate(following[index + 1]?.text);
  });

function restOfCommand(command: string, isQuoted: boolean, following: Word[], options: Options, cwd: string): number {
  const isBoundary = (word: Word): boolean =>
    word.text === "--" || clues.startsSentence(word.text) || specOf(options, optionNameIn(word)) !== undefined;
  const isArgument = ({ text }: Word): boolean =>
    clues.isShellSyntax(text) || clues.isPath(text, cwd) || clues.isTaskName(text);
  const [first, second] = following;
  if (!first || isBoundary(first) || /^(true|false)$/.test(command)) return 0;
  if (isQuoted && !clues.isShellSyntax(first.text)) return 0;

  // Words with no grammar in them, and then the start of a sentence or another option, are all arguments.
  const length = lengthWhile(following, (word) => !isBoundary(word) && !clues.isGrammar(word.text) && !word.startsLine);
  const stop = following[length];
  if (stop && (isBoundary(stop) || stop.startsLine) && length > 0) return length;

  const isVerb = clues.isTaskName(first.text) && clues.introducesNoun(second?.text) && command !== "make";
  const startsObjective = first.startsLine || isVerb || clues.isPredicate(second?.text) || !isArgument(first);
  if (startsObjective && !clues.needsArguments(command)) return 0;
  return 1 + lengthWhile(following.slice(1), (word) => isArgument(word) && !isBoundary(word));
}

/** The option as it was meant, and how many of the following words that takes. It is one option for each path. */
export function wholeValue(
  { name, value, isQuoted }: { name: string; value: string; isQuoted: boolean },
  following: Word[],
  options: Options,
  cwd: string,
): { meant: TypedOption[]; taken: number } {
  const spec = specOf(options, name);
  const joined = (taken: number) => {
    const rest = following.slice(0, taken).map((word) => (word.isQuoted ? shellQuote(word.text) : word.text));
    return { meant: [{ name, value: [value, ...rest].join(" ") }], taken };
  };
  const repeated = (taken: number) => {
    const values = [value, ...following.slice(0, taken).map(({ text }) => text)];
    return { meant: values.map((one) => ({ name, value: taken ? one.replace(/,$/, "") : one })), taken };
  };
  if (!spec || isNone(value)) return joined(0);
  if (takesAmount(spec)) return joined(restOfAmount(following));
  if (spec.value === "GLOB" || spec.value === "PATH")
    return (spec.repeats ? repeated : joined)(morePaths(following, cwd));
  if (spec.value !== "CMD") return joined(0);
  const moreCommands = lengthWhile(following, (word) => word.isQuoted && clues.isCommand(word.text, cwd));
  if (isQuoted && spec.repeats && moreCommands) return repeated(moreCommands);
  return joined(restOfCommand(value, isQuoted, following, options, cwd));
}
