// An option inside the objective would not apply. These rules tell one of ours from prose about another program's.

import { oneLine, shellQuote } from "../../util/text.ts";
import { isNone } from "../amounts.ts";
import type { OptionSpec, OptionSpecs } from "../spec.ts";
import * as clues from "./clues.ts";
import { readWholeValue, takesAmount } from "./split-values.ts";
import {
  findNearestOption,
  findSpec,
  formatOptions,
  readOptionName,
  splitProse,
  type TypedOption,
  type Word,
} from "./words.ts";

/** Limits that other agents have. Whoever types one believes that the goal is bounded. */
const LIMIT_ON_EFFORT = /^max-(iter|step|round|loop|budget|spend|usd|dollar|duration|runtime|min|hour)[a-z]*$/;
/** No value is spread over more words than this. */
export const LOOKAHEAD = 40;

/** A word of the objective that is written like one of our options. */
interface Mention {
  spec: OptionSpec;
  /** The words of its sentence before it, nearest first. */
  before: Word[];
  value: Word | undefined;
  /** The word after the whole value. */
  next: Word | undefined;
}

/** Whether the words before the option are a whole sentence, as "Fix it" is, which leaves it no part to play. */
function followsWholeSentence({ before: [previous] }: Mention): boolean {
  return !previous || clues.isPronoun(previous.text) || /^(pass|work|green)$|\w[.,;!]$/.test(previous.text);
}

/** The words that could be a command that the option belongs to. */
function readPhraseBefore({ before }: Mention): Word[] {
  const grammarAt = before.findIndex(({ text }) => clues.isGrammar(text));
  // The first word of an objective is its verb, even when it is "make".
  return before.slice(0, grammarAt < 0 ? before.length - 1 : grammarAt);
}

const followsProgram = (mention: Mention, cwd: string): boolean =>
  readPhraseBefore(mention).some(({ text }) => clues.isWellKnownProgram(text) || clues.isInstalled(text, cwd));

/** Whether the sentence needs the option and goes on after it, as in "Make --max-turns 5 work". */
function isInsideSentence(mention: Mention, cwd: string): boolean {
  const { before, next } = mention;
  if (!next || next.startsLine || readOptionName(next) || followsWholeSentence(mention)) return false;
  if (clues.startsSentence(next.text) || clues.isConnective(next.text)) return false;
  return (
    before.length === 1 ||
    clues.isGrammar(before[0]?.text) ||
    clues.isPredicate(next.text) ||
    followsProgram(mention, cwd)
  );
}

/** Other programs' --check takes files, or nothing. Ours takes a command. */
function isOurCommand(mention: Mention, { text, isQuoted }: Word, cwd: string): boolean {
  if (clues.isGrammar(text)) return false;
  if (followsWholeSentence(mention) || clues.isWellKnownProgram(text) || clues.isScript(text, cwd)) return true;
  if (isQuoted || /^['"‘“]/.test(text)) return /\s|^$/.test(text) || !clues.isPath(text, cwd);
  const namesFiles = clues.exists(text, cwd) || /\*|\.\w*$|\/$|^(\.\/)?(src|lib|tests?)$/.test(text);
  const endsText = !mention.next || mention.next.startsLine || readOptionName(mention.next) !== undefined;
  if (namesFiles || !(endsText || text.startsWith("./"))) return false;
  const hasOwner = readPhraseBefore(mention).some((word) => clues.isWellKnownProgram(word.text));
  return text.startsWith("./") || !(hasOwner || clues.introducesNoun(mention.before[0]?.text));
}

function isOurs(mention: Mention, cwd: string): boolean {
  const { spec, value, before } = mention;
  if (!spec.value) return !clues.introducesNoun(before[0]?.text) && !isInsideSentence(mention, cwd);
  if (!value || readOptionName(value)) return false;
  if (spec.value === "CMD") return isOurCommand(mention, value, cwd);
  if (isInsideSentence(mention, cwd) || clues.isGrammar(value.text)) return false;
  if (followsWholeSentence(mention)) return true;
  if (spec.value === "PATH") return clues.isPath(value.text, cwd) && !followsProgram(mention, cwd);
  // Our times have a unit, and those of `curl --max-time 5` have none.
  if (spec.value === "TIME" && /^\d+$/.test(value.text)) return !followsProgram(mention, cwd);
  return !takesAmount(spec) || /^[-+$]?\.?\d/.test(value.text) || isNone(value.text);
}

/** The option of ours that a name may stand for. Short names are too near to too many words to be guessed. */
function guessOptionName(typed: string, options: OptionSpecs): string | undefined {
  if (findSpec(options, typed)) return typed;
  const nearest = findNearestOption(options, typed);
  if (nearest && nearest.length > 4) return nearest;
  return LIMIT_ON_EFFORT.test(typed) ? typed : undefined;
}

/** The options that some words of an objective stand for, and the number of those words. */
interface LostOption {
  meant: TypedOption[];
  length: number;
}

/** Read the option `name` together with its value, which is the first of the `following` words. */
function readWithValue(name: string, following: Word[], options: OptionSpecs, cwd: string): LostOption {
  const [first, ...rest] = following;
  if (!first) return { meant: [{ name, value: undefined }], length: 1 };
  // The punctuation of the sentence is no part of the value.
  const value = first.isQuoted ? first.text : first.text.replace(/(?<=\w)[.,;!)]+$/, "");
  const { meant, taken } = readWholeValue({ name, value, isQuoted: first.isQuoted }, rest, options, cwd);
  return { meant, length: 2 + taken };
}

/** The option that starts at `words[at]`, if it is ours. */
function readLostOption(words: Word[], at: number, options: OptionSpecs, cwd: string): LostOption | undefined {
  const word = words[at];
  const typed = readOptionName(word);
  if (!word || !typed) return undefined;
  const name = guessOptionName(typed, options);
  if (!name) return undefined;
  // A name with no spec is another agent's limit, which takes a number.
  const spec = findSpec(options, name) ?? { value: "N", help: "" };
  const hasValue = spec.value !== undefined || word.text.endsWith("=");
  const following = hasValue ? words.slice(at + 1, at + LOOKAHEAD) : [];
  const lost = readWithValue(name, following, options, cwd);
  const before = word.startsLine ? [] : words.slice(Math.max(0, at - LOOKAHEAD), at).reverse();
  const mention = { spec, before, value: following[0], next: words[at + lost.length] };
  // No other program has a --goal-… flag, and a misspelling after a program's name is more likely its own option.
  if (/^\W+goal-/i.test(word.text) && !clues.introducesNoun(before[0]?.text)) return lost;
  if (name !== typed && followsProgram(mention, cwd)) return undefined;
  return isOurs(mention, cwd) ? lost : undefined;
}

/** Take our options out of an objective. `problem` names the first of them, for the refusal. */
export function findLostOptions(
  text: string,
  options: OptionSpecs,
  cwd: string,
): { lost: TypedOption[]; objective: string; problem: string | undefined } {
  const words = splitProse(text);
  // Quotes around the whole objective are a habit from the shell, and make no quotation of it.
  if (words.length === 1 && words[0]?.isQuoted && !text.startsWith("`"))
    return findLostOptions(words[0].text, options, cwd);
  const lost: TypedOption[] = [];
  const kept: string[] = [];
  let keptFrom = 0;
  let first: string | undefined;
  for (const [at, word] of words.entries()) {
    const found = word.start < keptFrom ? undefined : readLostOption(words, at, options, cwd);
    if (!found) continue;
    first ??= word.text.replace(/^\(|[=.,;:!?)]+$/g, "");
    lost.push(...found.meant);
    kept.push(text.slice(keptFrom, word.start).trim());
    keptFrom = words[at + found.length - 1]?.end ?? text.length;
  }
  const objective = [...kept, text.slice(keptFrom).trim()].filter(Boolean).join(" ");
  const unknown = lost.find(({ name }) => !findSpec(options, name));
  const limits = Object.keys(options).filter((name) => name.startsWith("max-"));
  const advice = unknown ? ` There is no --${unknown.name}: the limits are --${limits.join(", --")}.` : "";
  const problem = first
    ? `${first} comes after the start of the objective, where it would not apply.${advice}`
    : undefined;
  return { lost: lost.filter(({ name }) => findSpec(options, name)), objective, problem };
}

/** The objective in a flag, named by `source`, without the `-- ` that marks it as prose. It throws for bad usage. */
export function requireNoLostOptions(text: string, options: OptionSpecs, cwd: string, source = "--goal"): string {
  const trimmed = text.trim();
  if (/^--(\s|$)/.test(trimmed)) return trimmed.slice(2).trimStart();
  const { lost, objective, problem } = findLostOptions(trimmed, options, cwd);
  if (!problem) return trimmed;
  const flags = [source, shellQuote(oneLine(objective, 300)), ...formatOptions(lost, options, "--goal-")].join(" ");
  throw new Error(`In ${source}, ${problem} Write:\n  ${flags}\nTo keep it as text, write ${source}="-- …".`);
}
