// A value without quotes ends at the first space, in a /goal line and in the shell alike. These rules tell when the words
// after it were meant as a part of it, so that the user is refused and shown the right line.
import { shellQuote } from "../../util/text.ts";
import { isNone } from "../amounts.ts";
import type { OptionSpec, OptionSpecs } from "../spec.ts";
import * as clues from "./clues.ts";
import { findSpec, formatOptions, readOptionName, type TypedOption, type Word } from "./words.ts";

/** What is left of `2 M`, `1 000`, `1h 30m` or `140 ms` when the amount is not quoted. */
const REST_OF_AMOUNT =
  /^(?:[kmhs%]|ms|[kmg]i?b|usd|percent|thousand|[mb]illion|\d{3}|\d+[smh]|(?:\d+ ?)?(?:min(?:ute)?|sec(?:ond)?|hour|day|dollar)s?)(?= |$)/i;

export const takesAmount = ({ value }: OptionSpec): boolean => value === "N" || value === "USD" || value === "TIME";

const countWhile = (words: Word[], holds: (word: Word, index: number) => boolean): number => {
  const end = words.findIndex((word, index) => !holds(word, index));
  return end < 0 ? words.length : end;
};

function countAmountWords(following: Word[]): number {
  const [rest] = REST_OF_AMOUNT.exec(`${following[0]?.text} ${following[1]?.text}`) ?? [];
  return rest?.split(" ").length ?? 0;
}

/** A path that is the subject of a sentence, as in "src/a.ts must compile", starts the objective. */
const countMorePaths = (following: Word[], cwd: string): number =>
  countWhile(following, ({ text }, index) => {
    return clues.isPath(text.replace(/^!|,$/g, ""), cwd) && !clues.isPredicate(following[index + 1]?.text);
  });

function countCommandWords(
  command: string,
  isQuoted: boolean,
  following: Word[],
  options: OptionSpecs,
  cwd: string,
): number {
  const isBoundary = (word: Word): boolean =>
    word.text === "--" || clues.startsSentence(word.text) || findSpec(options, readOptionName(word)) !== undefined;
  const isArgument = ({ text }: Word): boolean =>
    clues.isShellSyntax(text) || clues.isPath(text, cwd) || clues.isTaskName(text);
  const [first, second] = following;
  if (!first || isBoundary(first) || /^(true|false)$/.test(command)) return 0;
  if (isQuoted && !clues.isShellSyntax(first.text)) return 0;

  // Words with no grammar in them, and then the start of a sentence or another option, are all arguments.
  const length = countWhile(following, (word) => !isBoundary(word) && !clues.isGrammar(word.text) && !word.startsLine);
  const stop = following[length];
  if (stop && (isBoundary(stop) || stop.startsLine) && length > 0) return length;

  const isVerb = clues.isTaskName(first.text) && clues.introducesNoun(second?.text) && command !== "make";
  const startsObjective = first.startsLine || isVerb || clues.isPredicate(second?.text) || !isArgument(first);
  if (startsObjective && !clues.needsArguments(command)) return 0;
  return 1 + countWhile(following.slice(1), (word) => isArgument(word) && !isBoundary(word));
}

/** The option as it was meant, and how many of the following words that takes. It is one option for each path. */
export function readWholeValue(
  { name, value, isQuoted }: { name: string; value: string; isQuoted: boolean },
  following: Word[],
  options: OptionSpecs,
  cwd: string,
): { meant: TypedOption[]; taken: number } {
  const spec = findSpec(options, name);
  const join = (taken: number) => {
    const rest = following.slice(0, taken).map((word) => (word.isQuoted ? shellQuote(word.text) : word.text));
    return { meant: [{ name, value: [value, ...rest].join(" ") }], taken };
  };
  const repeat = (taken: number) => {
    const values = [value, ...following.slice(0, taken).map(({ text }) => text)];
    return { meant: values.map((one) => ({ name, value: taken ? one.replace(/,$/, "") : one })), taken };
  };
  if (!spec || isNone(value)) return join(0);
  if (takesAmount(spec)) return join(countAmountWords(following));
  if (spec.value === "GLOB" || spec.value === "PATH") {
    const morePaths = countMorePaths(following, cwd);
    return spec.repeats ? repeat(morePaths) : join(morePaths);
  }
  if (spec.value !== "CMD") return join(0);
  const moreCommands = countWhile(following, (word) => word.isQuoted && clues.isCommand(word.text, cwd));
  if (isQuoted && spec.repeats && moreCommands) return repeat(moreCommands);
  return join(countCommandWords(value, isQuoted, following, options, cwd));
}

const toWord = (text: string): Word => ({ text, isQuoted: /\s/.test(text), startsLine: false, start: 0, end: 0 });

/** The leading arguments that pi would send to the model as prompts, although they do not read like one. */
function findStrayWords(args: string[], cwd: string): string[] {
  const isFlagOrAttachment = (arg: string): boolean => /^([-@]|$)/.test(arg);
  const isPromptOrCommand = (arg: string): boolean => /\s|^\/[\w:-]+$/.test(arg) && !clues.exists(arg, cwd);
  const end = args.findIndex((arg) => isFlagOrAttachment(arg) || isPromptOrCommand(arg));
  return end < 0 ? args : args.slice(0, end);
}

/** The flag as it was meant, if that is not as it was given. */
function correctFlag(
  name: string,
  value: string,
  stray: string[],
  options: OptionSpecs,
  cwd: string,
): string | undefined {
  const isOneWord = !/\s/.test(value);
  const whole = shellQuote([value, ...stray].join(" "));
  if (name === "") {
    // One word after a quoted objective may well be a prompt.
    const allowedWords = isOneWord ? 0 : 1;
    return stray.length > allowedWords ? `--goal ${whole}` : undefined;
  }
  if (findSpec(options, name)?.value === "CMD" && isOneWord && !/^(true|false|none)$/i.test(value)) {
    if (stray.length) return `--goal-${name} ${whole}`;
    return clues.needsArguments(value) ? `--goal-${name} '${value} …'` : undefined;
  }
  const { meant, taken } = readWholeValue({ name, value, isQuoted: !isOneWord }, stray.map(toWord), options, cwd);
  return taken ? formatOptions(meant, options, "--goal-").join(" ") : undefined;
}

/** Throw if the shell split the value of a --goal flag in pi's `args`. The names in `options` have no `goal-`. */
export function requireWholeValues(args: string[], options: OptionSpecs, cwd: string): void {
  for (const [index, arg] of args.entries()) {
    if (arg === "--") return;
    const [, flag, name = "", inline] = /^(--goal(?:-([a-z-]+))?)(?:=(.*))?$/s.exec(arg) ?? [];
    if (!flag || (name && !findSpec(options, name)?.value)) continue;
    const [value, ...after] = inline === undefined ? args.slice(index + 1) : [inline, ...args.slice(index + 1)];
    if (!value || (inline === undefined && value.startsWith("-"))) continue;
    const flags = correctFlag(name, value, findStrayWords(after, cwd), options, cwd);
    if (!flags) continue;
    const keepsGlob =
      findSpec(options, name)?.value === "GLOB" ? "Quote a glob, so that the shell leaves it whole. " : "";
    throw new Error(
      `${flag} got only ${shellQuote(value)}, because the shell ends a value at a space. Write:\n  ${flags}\n` +
        `${keepsGlob}A prompt can go before the flags.`,
    );
  }
}
