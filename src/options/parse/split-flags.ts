// The shell splits a flag's value that is not shellWord, and pi sends all but the first word to the model as prompts.

import { shellQuote } from "../../util/text.ts";
import { exists, needsArguments } from "./clues.ts";
import { wholeValue } from "./split-values.ts";
import { type Options, specOf, spelled, type Word } from "./words.ts";

const asWord = (text: string): Word => ({ text, isQuoted: /\s/.test(text), startsLine: false, start: 0, end: 0 });

/** The arguments at the start that pi would take for prompts, but that do not read like one. */
function strayWords(args: string[], cwd: string): string[] {
  const end = args.findIndex((arg) => /^([-@]|$)/.test(arg) || (/\s|^\/[\w:-]+$/.test(arg) && !exists(arg, cwd)));
  return end < 0 ? args : args.slice(0, end);
}

/** The flag as it was meant, if that is not as it was given. */
function mended(name: string, value: string, stray: string[], options: Options, cwd: string): string | undefined {
  const isOneWord = !/\s/.test(value);
  const whole = shellQuote([value, ...stray].join(" "));
  if (name === "") return stray.length > (isOneWord ? 0 : 1) ? `--goal ${whole}` : undefined;
  if (specOf(options, name)?.value === "CMD" && isOneWord && !/^(true|false|none)$/i.test(value)) {
    if (stray.length) return `--goal-${name} ${whole}`;
    return needsArguments(value) ? `--goal-${name} '${value} …'` : undefined;
  }
  const { meant, taken } = wholeValue({ name, value, isQuoted: !isOneWord }, stray.map(asWord), options, cwd);
  return taken ? spelled(meant, options, "--goal-").join(" ") : undefined;
}

/** Throw if the shell split the value of a --goal flag in pi's `args`. The names in `options` have no `goal-`. */
export function requireWholeValues(args: string[], options: Options, cwd: string): void {
  for (const [index, arg] of args.entries()) {
    if (arg === "--") return;
    const [, flag, name = "", inline] = /^(--goal(?:-([a-z-]+))?)(?:=(.*))?$/s.exec(arg) ?? [];
    if (!flag || (name && !specOf(options, name)?.value)) continue;
    const [value, ...after] = inline === undefined ? args.slice(index + 1) : [inline, ...args.slice(index + 1)];
    if (!value || (inline === undefined && value.startsWith("-"))) continue;
    const flags = mended(name, value, strayWords(after, cwd), options, cwd);
    if (!flags) continue;
    const keepsGlob =
      specOf(options, name)?.value === "GLOB" ? "Quote a glob, so that the shell leaves it whole. " : "";
    throw new Error(
      `${flag} got only ${shellQuote(value)}, because the shell ends a value at a space. Write:\n  ${flags}\n` +
        `${keepsGlob}A prompt can go before the flags.`,
    );
  }
}
