// What follows "/goal": a subcommand, or options and then an objective that is kept verbatim.
import { Command } from "commander";
import { Given, type Values } from "./spec.ts";
import { SUBCOMMANDS } from "./subcommands.ts";
import type { OptionTable } from "./table.ts";

type Subcommand = Exclude<keyof typeof SUBCOMMANDS, "resume">;

export type Request =
  | { type: Subcommand }
  | { type: "resume" | "configure"; given: Given }
  | { type: "start"; given: Given; objective: string };

const ALIASES = new Map([
  ["", "status"],
  ["stop", "clear"],
  ["cancel", "clear"],
  ["--help", "help"],
  ["-h", "help"],
]);

// One shell-style word. Curly quotes count, because editors and chat programs put them in.
const PIECE = /'([^']*)'|"((?:[^"\\]|\\[\s\S])*)"|‘([^’]*)’|“([^”]*)”|\\([\s'"\\])|([^\s'"‘“])/y;
const LOOKS_LIKE_OPTION = /^(--?|[–—]-?)[a-z]/i;
/** A limit, its amount in one word or several, and then nothing but options. */
const LIMIT_AT_END =
  /(?:^|\s)(--(?:goal-)?max-[a-z-]+)(?:[=\s]+\S+(?: +(?:\d\S*|[kmhs]|million|thousand|usd|(?:min(?:ute)?|hour|day|turn|token|dollar)s?))*)?(?:\s+--[a-z].*(?:\r?\n\s*--[a-z].*)*)?$/i;
/** What is left of `2 M`, `1 000` or `1h 30m` when the amount is not quoted. */
const REST_OF_AMOUNT = /^(?:[km]|thousand|[mb]illion|\d{3}|\d+[smh]|\d+ ?(?:min(?:ute)?|sec(?:ond)?)s?)(?=\s|$)/i;

function takeWord(text: string): [word: string, rest: string] {
  let word = "";
  let at = 0;
  while (at < text.length && !/\s/.test(text.charAt(at))) {
    PIECE.lastIndex = at;
    const piece = PIECE.exec(text);
    if (!piece) throw new Error(`The quote ${text.charAt(at)} is not closed in: ${text.slice(0, 60)}`);
    word += piece[2]?.replace(/\\(["\\$`])/g, "$1") ?? piece.slice(1).find((part) => part !== undefined);
    at = PIECE.lastIndex;
  }
  return [word, text.slice(at).trimStart()];
}

/** Cut the leading options off, as `--name=value` words, and leave the rest untouched. */
function splitOptions(text: string, known: OptionTable): { words: string[]; rest: string; isEscaped: boolean } {
  const words: string[] = [];
  let rest = text;
  while (LOOKS_LIKE_OPTION.test(rest)) {
    const [word, after] = takeWord(rest);
    if (!word.startsWith("-")) throw new Error(`${word} starts with a long dash. Options start with two hyphens.`);
    const [typedName = "", ...inline] = word.split("=");
    const name = typedName.toLowerCase();
    let value = inline.length ? inline.join("=") : undefined;
    rest = after;
    const takesValue = known[name.slice(2)]?.value || (name === "--audit" && /^none(\s+--|$)/i.test(rest));
    if (takesValue && value === undefined) {
      if (!rest || rest.startsWith("--")) throw new Error(`${name} needs a value.`);
      [value, rest] = takeWord(rest);
    }
    const [stray] = (name.startsWith("--max-") && REST_OF_AMOUNT.exec(rest)) || [];
    if (stray)
      throw new Error(
        `Is "${stray}" part of ${name} ${value}? If so, quote the amount. If not, put -- before the objective.`,
      );
    words.push(value === undefined ? name : `${name}=${value}`);
  }
  const isEscaped = /^--(\s|$)/.test(rest);
  return { words, rest: isEscaped ? rest.slice(2).trimStart() : rest, isEscaped };
}

function parseOptions(words: string[], known: OptionTable): Given {
  const given: Values = {};
  const parser = new Command()
    .helpOption(false)
    .exitOverride()
    .configureOutput({ outputError: () => {} });
  for (const [name, { value }] of Object.entries(known)) {
    parser.option(`--${name}${value ? ` <${value}>` : name === "audit" ? " [none]" : ""}`);
    parser.on(`option:${name}`, (typed: string | null | undefined) => {
      given[name] = [...(given[name] ?? []), typed ?? "true"];
    });
  }
  try {
    parser.parse([...new Set(words)], { from: "user" });
  } catch (error) {
    const cause = (error as Error).message.replace(/^error: u/, "U").replace("\n", " ");
    throw new Error(`${cause}. If it is part of the objective, put -- before it.`);
  }
  return new Given(given);
}

function subcommandOf(text: string): string | undefined {
  const whole = text.toLowerCase().replace(/\s+/g, " ");
  return ALIASES.get(whole) ?? (Object.hasOwn(SUBCOMMANDS, whole) ? whole : undefined);
}

export function parseCommand(typed: string, known: OptionTable): Request {
  const text = typed.trim();
  const subcommand = subcommandOf(text);
  if (subcommand && subcommand !== "resume") return { type: subcommand as Subcommand };
  const isResume = /^resume(\s+--[a-z]|$)/i.test(text);
  const { words, rest, isEscaped } = splitOptions(isResume ? text.slice("resume".length).trimStart() : text, known);
  const given = parseOptions(words, known);
  const [file, next, replace] = [given.one("file"), given.has("next"), given.has("replace")];
  const startsGoal = rest !== "" || file !== undefined || next || replace;
  if (isResume && startsGoal)
    throw new Error(
      "/goal resume takes only gates and limits. For an objective that starts this way, put -- before it.",
    );
  if (isResume) return { type: "resume", given };
  if (!startsGoal && !isEscaped) return { type: "configure", given };

  if (next && replace) throw new Error("--next and --replace cannot be combined.");
  if (file !== undefined && rest) throw new Error("Give the objective either with --file or as text, not both.");
  if (!isEscaped) {
    if (rest && subcommandOf(rest))
      throw new Error(`"${rest}" is a subcommand, and comes before any option. As an objective, put -- before it.`);
    const [, trailing] = LIMIT_AT_END.exec(rest.slice(-2000)) ?? [];
    if (trailing)
      throw new Error(
        `${trailing} comes after the objective, where it would not apply. Move it to the front, or put -- before the objective to keep it as text.`,
      );
  }
  return { type: "start", given, objective: rest };
}
