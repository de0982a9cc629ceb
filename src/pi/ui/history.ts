// The log and the diff in the terminal.
import type { Theme } from "@earendil-works/pi-coding-agent";
import { LOG_COLUMNS, type LogLine, logCells, modelsLine } from "../../report/log.ts";
import { aligned, count, truncate } from "../../util/text.ts";
import type { Tone } from "./cards.ts";
import { wrap } from "./layout.ts";
import type { Paint } from "./widget.ts";

const MOST_LINES = 2000;
const LONGEST_LINE = 1000;
const NARROWEST_TEXT = 24;
const GAP = "  ";
/** Columns by their place, from all of them down to the number and the text alone. */
const LAYOUTS = [
  [0, 1, 2, 3, 4, 5],
  [0, 1, 4, 5],
  [0, 1, 5],
  [0, 5],
];
const TONES: Partial<Record<LogLine["type"], Tone>> = { refuse: "warning", stop: "warning", complete: "success" };

const LINE_COLOURS: Record<string, Parameters<Paint>[0]> = {
  "+": "toolDiffAdded",
  "-": "toolDiffRemoved",
  "@": "accent",
};

function tableRows(cells: string[][], columns: number[]): string[][] {
  // Without a column of their own, the changes go in front of the text.
  const textOf = (row: string[]): string => [columns.includes(4) ? "" : row[4], row[5]].filter(Boolean).join(" · ");
  const [heading = [], ...body] = cells;
  const rows = [heading, ...body.map((row) => row.with(5, textOf(row)))];
  return aligned(rows.map((row) => columns.map((column) => row[column] ?? "")));
}

export function logLines(log: LogLine[], theme: Theme, width: number, now: number): string[] {
  const shown = log.slice(-MOST_LINES);
  const cells = [LOG_COLUMNS, ...shown.map((line) => logCells(line, now))];
  const prefixOf = (row: string[] = []): string => row.slice(0, -1).join(GAP) + GAP;
  const tables = LAYOUTS.map((columns) => tableRows(cells, columns));
  const table = tables.find((rows) => width - prefixOf(rows[0]).length >= NARROWEST_TEXT) ?? tables.at(-1) ?? [];
  const painted = table.flatMap((row, index) => {
    const type = shown[index - 1]?.type;
    const colour = type === "snapshot" ? "text" : ((type && TONES[type]) ?? "muted");
    const [number = "", prefix] = [row[0], prefixOf(row)];
    const paintedPrefix = theme.fg(type ? "accent" : "muted", number) + theme.fg("muted", prefix.slice(number.length));
    return wrap(row.at(-1) ?? "", width - prefix.length).map(
      (text, at) => (at ? " ".repeat(prefix.length) : paintedPrefix) + theme.fg(colour, text),
    );
  });
  return [...painted, ...modelsLine(log).flatMap((line) => wrap(line, width).map((part) => theme.fg("muted", part)))];
}

export function patchLines(title: string, patch: string, theme: Theme, width: number): string[] {
  const lines = patch
    .replace(/^GIT binary patch\n[\s\S]*?(?=^diff --git |(?![\s\S]))/gm, "(binary)\n")
    .replace(/^(diff --git .*\n(?:(?:new|old|deleted) .*\n)*)(?:index .*\n)?(?:--- .*\n\+\+\+ .*\n)?/gm, "$1")
    .trimEnd()
    .split("\n");
  const painted = lines.slice(0, MOST_LINES).flatMap((line) => {
    if (line.startsWith("diff --git "))
      return [
        "",
        ...wrap(line.replace(/^diff --git .* ("?)b\//, "$1"), width).map((part) => theme.bold(theme.fg("text", part))),
      ];
    const colour = LINE_COLOURS[line.charAt(0)] ?? "toolDiffContext";
    return wrap(truncate(line.replace(/\r$/, ""), LONGEST_LINE), width).map((part) => theme.fg(colour, part));
  });
  const rest = `${count(lines.length - MOST_LINES, "more line")}. For all of it: pi --continue -p "/goal diff" > goal.patch`;
  return [theme.fg("accent", title), ...painted, ...(lines.length > MOST_LINES ? wrap(rest, width) : [])];
}
