// Fitting text to the terminal's width: cards, the status view, and commands that the user will paste.
import type { Theme } from "@earendil-works/pi-coding-agent";
import { type Component, truncateToWidth, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { plain } from "../../util/text.ts";
import type { Card } from "./cards.ts";

/** A component whose lines are cut to fit, because a line that is too wide crashes pi's terminal UI. */
export function createFittedComponent(lines: (width: number) => string[]): Component {
  let cache: { width: number; lines: string[] } | undefined;
  return {
    render(width) {
      if (cache?.width !== width)
        cache = { width, lines: lines(width).map((line) => truncateToWidth(line, width, "…")) };
      return cache.lines;
    },
    invalidate() {
      cache = undefined;
    },
  };
}

export const wrap = (text: string, width: number): string[] => wrapTextWithAnsi(plain(text), Math.max(1, width));

/** Narrower than this, a value goes under its label. */
const NARROWEST_COLUMN = 28;

/** A list's entries are indented where they wrap, so that each can be told from the next. */
function wrapValue(value: string, width: number): string[] {
  const entries = value.split("\n");
  if (entries.length === 1) return wrap(value, width);
  return entries.flatMap((entry) => wrap(entry, width - 2).map((line, index) => (index ? `  ${line}` : line)));
}

export function renderCard({ tone, title, rows }: Card, theme: Theme, width: number): string[] {
  const inner = width - 2;
  const widest = Math.max(0, ...rows.map(([label]) => label.length + 2));
  const isStacked = inner - widest < NARROWEST_COLUMN;
  const paint = (label: string, text: string): string => theme.fg("muted", label) + theme.fg("text", text);
  const body = rows.flatMap(([name, value]) => {
    const label = plain(name);
    const gutter = isStacked ? label.length + 2 : widest;
    if (isStacked && (value.includes("\n") || visibleWidth(value) > inner - gutter))
      return [paint(label, ""), ...wrapValue(value, inner - 2).map((line) => paint("  ", line))];
    return wrapValue(value, inner - gutter).map((line, index) => paint((index ? "" : label).padEnd(gutter), line));
  });
  const heading = wrap(title, inner).map((line) => theme.bold(theme.fg(tone, line)));
  return [...heading, ...body].map((line) => `${theme.fg(tone, "▌")} ${line}`);
}

/** A word with its quoted parts, and the space after it. */
const SHELL_WORD = /(?:'[^']*'|\\'|[^ '])+ ?/g;
/** One character, or the four that spell a quote inside quotes. */
const UNBREAKABLE_PIECE = /'\\''|./gu;

/** Break a quoted command into lines that a shell reads as one. It breaks between words where it can. */
export function wrapShellCommand(command: string, width: number): string[] {
  // A break inside quotes takes a closing quote and a backslash.
  const room = width - 3;
  const lines: string[] = [];
  let line = "";
  let isQuoted = false;
  const breakLine = (): void => {
    const quote = isQuoted ? "'" : "";
    lines.push(`${line}${quote}\\`);
    line = quote;
  };
  for (const word of command.match(SHELL_WORD) ?? []) {
    if (line && visibleWidth(line + word) > room) breakLine();
    for (const piece of word.match(UNBREAKABLE_PIECE) ?? []) {
      if (visibleWidth(line + piece) > room) breakLine();
      line += piece;
      if (piece === "'") isQuoted = !isQuoted;
    }
  }
  return [...lines, line];
}
