// Drawing a goal's log and its diff in the terminal.
import type { Theme } from "@earendil-works/pi-coding-agent";
import { describeModels, LOG_COLUMNS, type LogLine, toLogCells } from "../../report/log.ts";
import { aligned, count, truncate } from "../../util/text.ts";
import { wrap } from "./layout.ts";
import type { Paint } from "./widget.ts";

const MAX_LINES = 2000;
const LONGEST_LINE = 1000;
const NARROWEST_TEXT = 24;
const GAP = "  ";
/** The places of the log's columns, as in `LOG_COLUMNS`. */
const COLUMN = { number: 0, time: 1, turn: 2, cost: 3, changes: 4, text: 5 };
/** The columns to show, from the widest terminal to the narrowest. */
const LAYOUTS = [
  Object.values(COLUMN),
  [COLUMN.number, COLUMN.time, COLUMN.changes, COLUMN.text],
  [COLUMN.number, COLUMN.time, COLUMN.text],
  [COLUMN.number, COLUMN.text],
];
type ThemeColour = Parameters<Paint>[0];

const LOG_COLOURS: Partial<Record<LogLine["type"], ThemeColour>> = {
  snapshot: "text",
  refuse: "warning",
  stop: "warning",
  complete: "success",
};

const PATCH_COLOURS: Record<string, ThemeColour> = { "+": "toolDiffAdded", "-": "toolDiffRemoved", "@": "accent" };

function buildTable(body: string[][], columns: number[]): string[][] {
  function mergeChanges(row: string[]): string[] {
    // Without a column of their own, the changes go in front of the text.
    if (columns.includes(COLUMN.changes)) return row;
    return row.with(COLUMN.text, [row[COLUMN.changes], row[COLUMN.text]].filter(Boolean).join(" · "));
  }
  const rows = [LOG_COLUMNS, ...body.map(mergeChanges)];
  return aligned(rows.map((row) => columns.map((column) => row[column] ?? "")));
}

/** All that stands before a row's text. */
const joinPrefix = (row: string[]): string => row.slice(0, -1).join(GAP) + GAP;

/** The table with the most columns that leaves enough room for the text. */
function chooseTable(body: string[][], width: number): string[][] {
  const tables = LAYOUTS.map((columns) => buildTable(body, columns));
  const fitting = tables.find(([heading = []]) => width - joinPrefix(heading).length >= NARROWEST_TEXT);
  return fitting ?? tables.at(-1) ?? [];
}

/** `line` is undefined for the heading. */
function renderLogRow(row: string[], line: LogLine | undefined, theme: Theme, width: number): string[] {
  const number = row[COLUMN.number] ?? "";
  const prefix = joinPrefix(row);
  const paintedPrefix = theme.fg(line ? "accent" : "muted", number) + theme.fg("muted", prefix.slice(number.length));
  const indent = " ".repeat(prefix.length);
  const colour = line ? (LOG_COLOURS[line.type] ?? "muted") : "muted";
  const texts = wrap(row.at(-1) ?? "", width - prefix.length);
  return texts.map((text, index) => (index === 0 ? paintedPrefix : indent) + theme.fg(colour, text));
}

export function renderLog(log: LogLine[], theme: Theme, width: number, now: number): string[] {
  const shown = log.slice(-MAX_LINES);
  const cells = shown.map((line) => toLogCells(line, now));
  const rows = chooseTable(cells, width).flatMap((row, index) => renderLogRow(row, shown[index - 1], theme, width));
  const models = describeModels(log).flatMap((line) => wrap(line, width));
  return [...rows, ...models.map((line) => theme.fg("muted", line))];
}

const BINARY_DATA = /^GIT binary patch\n[\s\S]*?(?=^diff --git |(?![\s\S]))/gm;
/** The header of one file. The group leaves out the `index`, `---` and `+++` lines, which tell a reader nothing. */
const FILE_HEADER = /^(diff --git .*\n(?:(?:new|old|deleted) .*\n)*)(?:index .*\n)?(?:--- .*\n\+\+\+ .*\n)?/gm;

function renderPatchLine(line: string, theme: Theme, width: number): string[] {
  if (line.startsWith("diff --git ")) {
    const path = line.replace(/^diff --git .* ("?)b\//, "$1");
    return ["", ...wrap(path, width).map((part) => theme.bold(theme.fg("text", part)))];
  }
  const colour = PATCH_COLOURS[line.charAt(0)] ?? "toolDiffContext";
  const text = truncate(line.replace(/\r$/, ""), LONGEST_LINE);
  return wrap(text, width).map((part) => theme.fg(colour, part));
}

export function renderPatch(title: string, patch: string, theme: Theme, width: number): string[] {
  const shortened = patch.replace(BINARY_DATA, "(binary)\n").replace(FILE_HEADER, "$1");
  const lines = shortened.trimEnd().split("\n");
  const body = lines.slice(0, MAX_LINES).flatMap((line) => renderPatchLine(line, theme, width));
  if (lines.length > MAX_LINES) {
    const rest = `${count(lines.length - MAX_LINES, "more line")}. For all of it: pi --continue -p "/goal diff" > goal.patch`;
    body.push(...wrap(rest, width));
  }
  return [theme.fg("accent", title), ...body];
}
