// Finding the lines of a test in a file of any language: the line with its title, and those indented below it.
import { measureIndent } from "../../util/text.ts";
import { extractTitle, type ReportEntry, stripPanicSuffix } from "../results.ts";

export interface TestBlock {
  /** Line numbers count from 1. */
  titleLine: number;
  firstLine: number;
  lastLine: number;
  /** Its lines, with the title cut out. */
  lines: string[];
  /** The part of a computed name that comes from data, such as a row of a table. It is empty for a plain title. */
  parameters: string;
}

/** Returns every place in the file where a test of this name may be written. */
export type BlockFinder = (test: ReportEntry) => TestBlock[];

/** A string or a function's name, which may be a title. */
interface TitleMention {
  title: string;
  index: number;
}

/** Captures the contents of a string in its second group, or the name of a function in its third. */
export const STRING_OR_FUNCTION = /(["'`])((?:\\.|(?!\1).)*)\1|\b(?:fn|func|def|void) (\w+)/g;
const PLACEHOLDER = /\$\{[^}]*\}|\$[\w.]+|%[a-z#]/;
const CLOSING_LINE = /^\s*([)\]}]|end\b)/;
const DECORATOR = /^\s*(@|#\[)/;
/** Longer lines are data or generated code. */
const MAX_LINE_LENGTH = 1000;

const isBlank = (line: string): boolean => line.trim() === "";

export const containsLine = ({ firstLine, lastLine }: TestBlock, line: number): boolean =>
  line >= firstLine && line <= lastLine;

/** The index of the last line that is indented below the one at `start`, or that closes its brackets. */
export function findBlockEnd(lines: string[], start: number): number {
  const indent = measureIndent(lines[start] ?? "");
  let end = start;
  for (let index = start + 1; index < lines.length; index++) {
    const line = lines[index] ?? "";
    if (isBlank(line)) continue;
    const isClosing = measureIndent(line) === indent && CLOSING_LINE.test(line);
    if (measureIndent(line) <= indent && !isClosing) break;
    end = index;
  }
  return end;
}

/** The index of the first of the decorators or attributes above a line. One of them may take several lines. */
function findBlockStart(lines: string[], titleIndex: number): number {
  const indent = measureIndent(lines[titleIndex] ?? "");
  let start = titleIndex;
  for (let index = titleIndex - 1; index >= 0; index--) {
    const line = lines[index] ?? "";
    if (isBlank(line) || measureIndent(line) > indent || CLOSING_LINE.test(line)) continue;
    if (!DECORATOR.test(line)) break;
    start = index;
  }
  return start;
}

function cutBlock(lines: string[], { title, index }: TitleMention, parameters: string): TestBlock {
  const titleLine = lines[index] ?? "";
  const untitled = titleLine.replace(title, "");
  // A title that is alone on its line, as in `name: "empty",`, belongs to the row or the call around it.
  const isAlone = /^\W*\w*\W*,\s*$/.test(untitled) && findBlockEnd(lines, index) === index;
  const isOuter = (line: string, other: number): boolean =>
    other < index && !isBlank(line) && measureIndent(line) < measureIndent(titleLine);
  const head = isAlone ? Math.max(0, lines.findLastIndex(isOuter)) : index;
  const start = findBlockStart(lines, head);
  const end = findBlockEnd(lines, head);
  const ownLines = lines.slice(start, end + 1).map((line, offset) => (start + offset === index ? untitled : line));
  return { titleLine: index + 1, firstLine: start + 1, lastLine: end + 1, lines: ownLines, parameters };
}

function listMentions(lines: string[]): TitleMention[] {
  const mentions: TitleMention[] = [];
  for (const [index, line] of lines.entries()) {
    if (line.length > MAX_LINE_LENGTH) continue;
    for (const match of line.matchAll(STRING_OR_FUNCTION)) mentions.push({ title: match[2] ?? match[3] ?? "", index });
  }
  return mentions;
}

/** What a template such as "reads %s" must be filled with to give the title. Undefined if nothing would. */
function matchTemplate(template: string, title: string): string | undefined {
  const [start = "", ...parts] = template.split(PLACEHOLDER);
  if (!title.startsWith(start) || !title.endsWith(parts.at(-1) ?? "")) return undefined;
  let rest = title.slice(start.length);
  for (const part of parts) {
    if (!rest.includes(part)) return undefined;
    rest = rest.replace(part, "");
  }
  return rest;
}

/** Go writes the spaces in the name of a subtest as underscores. */
const normalizeTitle = (title: string): string => title.replace(/\\(?=["'`])/g, "").replaceAll(" ", "_");

export function indexTestBlocks(text: string): BlockFinder {
  const lines = text.split(/\r?\n/);
  const mentions = listMentions(lines);
  const byTitle = Map.groupBy(mentions, ({ title }) => normalizeTitle(title));
  const templates = mentions.filter(
    ({ title }) => PLACEHOLDER.test(title) && /\w{3}/.test(title.split(PLACEHOLDER).join(" ")),
  );
  function lookUp(title: string, parameters = ""): TestBlock[] {
    const found = title ? byTitle.get(normalizeTitle(title)) : undefined;
    return (found ?? []).map((mention) => cutBlock(lines, mention, parameters));
  }

  return (test) => {
    // An entry with no name is a script that counts as one test.
    if (!test.name) return [{ titleLine: 1, firstLine: 1, lastLine: lines.length, lines, parameters: "" }];
    const title = stripPanicSuffix(extractTitle(test));
    const exact = lookUp(title);
    if (exact.length) return exact;

    // The name may be a function's, followed by a subtest or a case, as in "TestAdd/small" or "test_add[1-2]".
    const [, functionName = "", suffix = ""] = /^(\w+)([[/(].*)$/s.exec(title) ?? [];
    const functions = lookUp(functionName, suffix);
    if (functions.length) {
      const subtests = suffix.startsWith("/") ? lookUp(suffix.split("/").at(-1) ?? "") : [];
      const ownSubtests = subtests.filter(({ titleLine }) => functions.some((block) => containsLine(block, titleLine)));
      return ownSubtests.length ? ownSubtests : functions;
    }
    // A Python doctest is named after its module and its function.
    if (test.isInline && /^\w+(\.\w+)+$/.test(title)) return lookUp(title.split(".").at(-1) ?? "");

    return templates.flatMap((mention) => {
      const parameters = matchTemplate(mention.title, title);
      return parameters === undefined ? [] : cutBlock(lines, mention, parameters);
    });
  };
}
