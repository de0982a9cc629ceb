// Amounts, times and untrusted text, as people read them.
import { stripVTControlCharacters } from "node:util";

/** Text with nothing in it that a terminal would obey. Line breaks stay. */
export const plain = (text: string): string =>
  stripVTControlCharacters(text)
    .replace(/\r\n?|[\u2028\u2029]/g, "\n")
    .replaceAll("\t", "  ")
    .replace(/[^\P{Cc}\n]|[\u202a-\u202e\u2066-\u2069]/gu, "");

export function truncate(text: string, chars: number): string {
  let end = 0;
  for (let left = chars; left > 0 && end < text.length; left--) end += (text.codePointAt(end) ?? 0) > 0xffff ? 2 : 1;
  return end < text.length ? `${text.slice(0, end)}…` : text;
}

export const oneLine = (text: string, chars = 200): string =>
  truncate(
    plain(text)
      .replace(/\s{2,}|[^\S ]/g, " ")
      .trim(),
    chars,
  );

/** The text as one word of a command, which a script, an interactive shell and /goal all read alike. */
export const shellQuote = (text: string): string =>
  /^[\w./:,+@%-][\w./:=,+@%-]*$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;

/** The end of a command's output. */
export const keepTail = (text: string, most: { lines: number; chars: number }): string =>
  plain(text).trim().slice(-most.chars).toWellFormed().split("\n").slice(-most.lines).join("\n");

export const count = (amount: number, noun: string): string => `${exact(amount)} ${noun}${amount === 1 ? "" : "s"}`;

export function listSome(names: string[], most: number): string {
  const rest = names.length > most ? ` and ${exact(names.length - most)} more` : "";
  return names.slice(0, most).join(", ") + rest;
}

/** Some of these paths, or of the things that have one, as text on one line. */
export function listPaths(items: (string | { path: string })[], most = 10): string {
  const paths = items.map((item) => oneLine(typeof item === "string" ? item : item.path));
  return listSome(paths, most);
}

// Not Intl, whose first use costs more than the rest of the extension's start-up.
export const exact = (amount: number): string => String(Math.round(amount)).replace(/\B(?=(\d{3})+$)/g, ",");

const THOUSAND = { size: 1e3, suffix: "k" };
const UNITS = [{ size: 1e9, suffix: "B" }, { size: 1e6, suffix: "M" }, THOUSAND];

export function compact(amount: number): string {
  if (amount < 1000) return String(Math.round(amount));
  // An amount that would round up to 1000 of one unit takes the next.
  const { size, suffix } = UNITS.find((unit) => amount >= 0.9995 * unit.size) ?? THOUSAND;
  const scaled = amount / size;
  return `${Number(scaled.toFixed(scaled < 10 ? 1 : 0))}${suffix}`;
}

/** The text with one full stop at its end, unless it has its own mark. */
export const sentence = (text: string): string => (/[.!?…。]$/.test(text) ? text : `${text}.`);

export const dollars = (amount: number): string => `$${amount.toFixed(amount > 0 && amount < 0.01 ? 4 : 2)}`;

export function duration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return minutes < 3 && seconds % 60 ? `${minutes}m${seconds % 60}s` : `${minutes}m`;
  return `${Math.floor(minutes / 60)}h${minutes % 60 ? `${minutes % 60}m` : ""}`;
}

/** Local time of day, with the date when it is not today's. */
export function formatTimeOfDay(at: number, now: number, unit: "minutes" | "seconds" = "minutes"): string {
  const moment = new Date(at);
  const time = moment.toTimeString().slice(0, unit === "seconds" ? 8 : 5);
  return moment.toDateString() === new Date(now).toDateString()
    ? time
    : `${moment.toDateString().slice(4, 10)} ${time}`;
}

/** A deadline, to the second when it is near. */
export const clock = (at: number, now: number): string =>
  formatTimeOfDay(at, now, at - now < 150_000 ? "seconds" : "minutes");

/** Pad each cell but the last of its row to the width of its column. */
export function aligned(rows: string[][]): string[][] {
  const widths = rows.reduce<number[]>(
    (widest, row) => row.map((cell, at) => Math.max(cell.length, widest[at] ?? 0)),
    [],
  );
  return rows.map((row) => row.map((cell, at) => (at < row.length - 1 ? cell.padEnd(widths[at] ?? 0) : cell)));
}

/** The width of the white space that starts a line, or -1 if the line is blank. */
export const measureIndent = (line: string): number => line.search(/\S/);
