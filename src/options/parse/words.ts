// Splits typed text into words, and writes options back as text to type.
import { shellQuote } from "../../util/text.ts";
import type { OptionSpec, OptionSpecs } from "../spec.ts";

/** An option as it was meant. A bare switch has no value. */
export interface TypedOption {
  name: string;
  value: string | undefined;
}

export interface Word {
  /** Without its quotes. */
  text: string;
  isQuoted: boolean;
  startsLine: boolean;
  start: number;
  end: number;
}

// Curly quotes and backticks count as quotes, because editors and chat habits put them in.
const PIECE = /'([^']*)'|"((?:[^"\\]|\\[\s\S])*)"|‘([^’]*)’|“([^”]*)”|(?<!\S)`([^`]*)`|\\([\s'"\\])|([^\s'"‘“])/y;
/** In prose a quote opens only at the start of a word or of a value, so that an apostrophe opens none. */
const PROSE_WORD =
  /```[\s\S]*?```|\(?(?:`([^`]*)`|"((?:[^"\\]|\\.)*)"|'([^'\n]*)'(?!\w)|‘([^‘’]*)’|“([^“”]*)”)[.,;:!?)]*|[-–—]{1,2}[\w-]{1,40}=(?=\S)|\S+/g;

/** Take one word as a shell would, except that a backslash before a letter stays, for Windows paths. */
export function takeWord(text: string): { word: string; isQuoted: boolean; rest: string } {
  let word = "";
  let at = 0;
  while (at < text.length && !/\s/.test(text.charAt(at))) {
    PIECE.lastIndex = at;
    const piece = PIECE.exec(text);
    if (!piece) throw new Error(`The quote ${text.charAt(at)} is not closed in: ${text.slice(0, 60)}`);
    const doubleQuoted = piece[2];
    if (doubleQuoted === undefined) word += piece.slice(1).find((part) => part !== undefined);
    else word += doubleQuoted.replace(/\\(["\\$`])/g, "$1");
    at = PIECE.lastIndex;
  }
  return { word, isQuoted: word.length !== at, rest: text.slice(at) };
}

/** Split any text. `--name=value` gives two words, and a quotation or a block of code gives one. */
export function splitProse(text: string): Word[] {
  let end = 0;
  return [...text.matchAll(PROSE_WORD)].map((match) => {
    const quoted = match.slice(1).find((part) => part !== undefined);
    const startsLine = text.slice(end, match.index).includes("\n");
    end = match.index + match[0].length;
    return { text: quoted ?? match[0], isQuoted: quoted !== undefined, startsLine, start: match.index, end };
  });
}

/** The name in a word that is written like an option, whatever its dashes, its case or its `goal-` prefix. */
export function readOptionName(word: Word | undefined): string | undefined {
  if (!word || word.isQuoted) return undefined;
  return /^\(?[-–—]{1,2}(?:goal-)?([a-z][a-z-]*)(?:=|[.,;:!?)]*)$/i.exec(word.text)?.[1]?.toLowerCase();
}

export const findSpec = (options: OptionSpecs, name: string | undefined): OptionSpec | undefined =>
  name !== undefined && Object.hasOwn(options, name) ? options[name] : undefined;

/** The option that is one slip of the finger away: a letter added, dropped or changed, or two swapped. */
export function findNearestOption(options: OptionSpecs, typed: string): string | undefined {
  return Object.keys(options).find((name) => {
    let same = 0;
    while (same < name.length && name[same] === typed[same]) same++;
    const right = name.slice(same);
    const wrong = typed.slice(same);
    const isSwapped = right[0] === wrong[1] && right[1] === wrong[0] && right.slice(2) === wrong.slice(2);
    const isDropped = right.slice(1) === wrong;
    const isAdded = right === wrong.slice(1);
    const isChanged = right.slice(1) === wrong.slice(1);
    return isSwapped || isDropped || isAdded || isChanged;
  });
}

/** `prefix` is "--" for /goal, and "--goal-" for pi's flags. */
export const formatOptions = (typed: TypedOption[], options: OptionSpecs, prefix: string): string[] =>
  typed.map(({ name, value }) => {
    if (value === undefined) return prefix + name;
    return `${prefix}${name}${findSpec(options, name)?.value ? " " : "="}${shellQuote(value)}`;
  });
