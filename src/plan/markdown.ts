// Reading the tasks of a Markdown plan. Its lines are normalized first, and Marked then reads the lists and headings.
import { getDefaults, Lexer, type Token, type Tokens } from "marked";
import { exact } from "../util/text.ts";
import { type Example, findExamples } from "./examples.ts";
import { MAX_TASKS, type ParsedPlan, type Task } from "./task.ts";

/** Marked's time grows with the square of the tasks, so a file with far too many is refused unread. */
const MAX_BOXES = 5 * MAX_TASKS;
/** Front matter starts with a key, after any comments. Some plans have all their text between two rules instead. */
const FRONT_MATTER = /^(?:---[ \t]*\n(?:#.*\n|[ \t]*\n)*["']?[\w.-]+["']?:[\s\S]*?^(?:---|\.\.\.)[ \t]*$)?/m;
/** An item with a box, in any spacing and under any bullet, number or letter. `[x](a.md)` is a link. */
const ITEM_WITH_BOX =
  /^((?:[\s>]|[-*+]\s|\d+[.)]\s)*)(?:([-*+]|\d+[.)])|[•–]|(?:\d+\.)+\d+\.?|\(?(?:[a-z]|[ivx]+)[.)])(\s*)\[([\sx])\](?!\([^\s)]*[./#])/i;
const OPEN_BOXES = [
  // An empty box, anywhere in the line.
  /(?<!\w)\\?[[［]\s+\\?[\]］]|[☐□◻⬜🔲]|<input(?![^>]*checked)[^>]*checkbox/u,
  // One with any mark but a tick, before the first word. It is no link, and no label such as `**[P]**:`.
  /^[^\p{L}[]*(?:[a-z][.)]\s*)?\[[^\]x\d✓✔✅]?\](?!\**[(:[])/iu,
];
/** Inline code that does not start its line. A box in it is only mentioned, and is no task. */
const INLINE_CODE = /`(?<!^[-*+\s]*`)[^`]*`/g;
/** Marked's tokens have no positions, so we put a line's index after its box, between two Unicode noncharacters. */
const LINE_TAG = /\uFDD0(\d+)\uFDD1/g;
/** Marked sees a one-line heading in place of each example. Like a fence, that ends the paragraph before it. */
const EXAMPLE_PLACEHOLDER = /# \uFDD2(\d+)\uFDD1/g;
/** Put before a fence or comment that is never closed, to make it plain text. */
const ESCAPE = "\uFDD3";

interface SourceLine {
  text: string;
  /** Where its text starts in the file. */
  offset: number;
}

/** Takes our tags and placeholders out of a token's text, which gives the author's text. */
type RestoreText = (text: string) => string;

function splitLines(text: string): SourceLine[] {
  // The noncharacters that we use as tags must not come from the file.
  const safeText = text.replace(/[\uFDD0-\uFDD3]/g, "\uFFFD");
  return [...safeText.matchAll(/(^\uFEFF)?([^\r\n]*)(?:\r\n?|\n|$)/g)].map((match) => {
    const [, byteOrderMark = "", line = ""] = match;
    return { text: line, offset: match.index + byteOrderMark.length };
  });
}

/** An item with a box gets the one spelling that Marked reads as a task, and a tag with its line's index. */
function normalizeLine(line: string, index: number): string {
  const [box, indent = "", bullet = "-", gap = "", mark = ""] = ITEM_WITH_BOX.exec(line) ?? [];
  if (!box) return line.replace(/```|~~~|<!--/, `${ESCAPE}$&`);
  const start = `${indent}${bullet}${gap.slice(0, 4) || " "}`.replace(/[^\S\t]/g, " ");
  return `${start}[${mark.trim() || " "}] \uFDD0${index}\uFDD1${line.slice(box.length).trimStart()}`;
}

/** The text for Marked, in which each example is one line with a placeholder. */
function normalizeText(lines: string[], examples: Example[]): string {
  const normalized: (string | undefined)[] = lines.map(normalizeLine);
  for (const [index, { first, last, column }] of examples.entries()) {
    const prefix = lines[first]?.slice(0, column) ?? "";
    normalized.fill(undefined, first, last + 1);
    normalized[first] = `${prefix}# \uFDD2${index}\uFDD1`;
  }
  return normalized.filter((line) => line !== undefined).join("\n");
}

/** An example's text, without the indent of the list or quote that it stands in. */
function extractExample(lines: string[], { first, last, column }: Example): string {
  const [head = "", ...rest] = lines.slice(first, last + 1);
  const indent = new RegExp(`^[\\s>]{0,${column}}`);
  return [head.slice(column), ...rest.map((line) => line.replace(indent, ""))].join("\n");
}

function createRestorer(lines: string[], examples: Example[]): RestoreText {
  const exampleTexts = examples.map((example) => extractExample(lines, example));
  return (text) => {
    const untagged = text.replace(LINE_TAG, "").replaceAll(ESCAPE, "");
    return untagged.replace(EXAMPLE_PLACEHOLDER, (_, index) => exampleTexts[index] ?? "");
  };
}

function parseBlocks(text: string): Token[] {
  const boxes = text.match(LINE_TAG)?.length ?? 0;
  if (boxes > MAX_BOXES)
    throw new Error(`has over ${exact(MAX_BOXES)} boxes, and the limit is ${exact(MAX_TASKS)} tasks`);
  // Only blocks are read. Emphasis and links do not matter here, and can take Marked far longer.
  return new Lexer(getDefaults()).blockTokens(text.replace(FRONT_MATTER, ""));
}

const takeFirstLine = (text: string): string => text.split("\n")[0] ?? "";

const isList = (token: Token): token is Tokens.List => token.type === "list";
const isHeading = (token: Token): token is Tokens.Heading => token.type === "heading" && !token.raw.includes("\uFDD2");
const isParagraph = (token?: Token): token is Tokens.Text => token?.type === "text" || token?.type === "paragraph";

/** An item's first paragraph, and what follows that. */
function splitItem(item: Tokens.ListItem): { paragraph: string; rest: Token[] } {
  const tokens = item.tokens.filter(({ type }) => type !== "checkbox");
  const [first, ...rest] = tokens;
  if (!isParagraph(first)) return { paragraph: "", rest: tokens };
  // In a loose list, Marked leaves the box in the paragraph.
  return { paragraph: item.task ? first.text.replace(/^\[[ xX]\] /, "") : first.text, rest };
}

/** The text of these blocks, less the tasks among them, which are items of their own. */
function listDetails(tokens: Token[]): string[] {
  return tokens.flatMap((token) => {
    if (!isList(token)) return token.raw.trim() || [];
    return token.items
      .filter((item) => !item.task)
      .map(splitItem)
      .flatMap(({ paragraph, rest }) => [`- ${paragraph.trim()}`, ...listDetails(rest).map((line) => `  ${line}`)]);
  });
}

/** The first heading if it outranks all the others, or else the first heading of level 1. */
function findTitle(blocks: Token[]): string | undefined {
  const headings = blocks.filter(isHeading);
  const [first, ...rest] = headings;
  if (first && rest.every(({ depth }) => depth > first.depth)) return first.text;
  return headings.find(({ depth }) => depth === 1)?.text;
}

/** The numbers of the lines that look like an open task, and are neither a task nor surely a part of an example. */
function findUnreadLines(lines: string[], tasks: Task[], examples: Example[]): number[] {
  const rest = [...lines];
  for (const { line } of tasks) rest[line - 1] = "";
  for (const { first, last, isCertain } of examples) if (isCertain) rest.fill("", first, last + 1);
  const looksOpen = (line: string): boolean => OPEN_BOXES.some((box) => box.test(line.replace(INLINE_CODE, "code")));
  return rest.flatMap((line, index) => (looksOpen(line) ? index + 1 : []));
}

/** The index of the line that has this item's box. It is undefined for an item without a box. */
function findBoxLine(item: Tokens.ListItem): number | undefined {
  if (!item.task) return undefined;
  const [tag] = item.raw.matchAll(LINE_TAG);
  return tag ? Number(tag[1]) : undefined;
}

function collectTasks(blocks: Token[], lines: SourceLine[], restore: RestoreText): Task[] {
  const tasks: Task[] = [];
  /** The headings that the current block stands under, outermost first. */
  let headings: Tokens.Heading[] = [];

  function listSections(): string[] {
    // The file's title says nothing about one task, unless there is no other heading.
    const skipsTitle = headings.length > 1 && headings[0]?.depth === 1;
    return headings.slice(skipsTitle ? 1 : 0).map((heading) => restore(heading.text));
  }

  function visitItem(item: Tokens.ListItem, parents: string[]): void {
    const { paragraph, rest } = splitItem(item);
    const description = restore(paragraph).trim() || takeFirstLine(restore(item.text).trim());
    const firstLine = takeFirstLine(description);
    const index = findBoxLine(item) ?? -1;
    const line = lines[index];
    if (line && description) {
      tasks.push({
        description: description.replace(/\s*\n\s*/g, " "),
        firstLine,
        context: [...listSections(), ...parents],
        details: restore(listDetails(rest).join("\n")),
        isDone: item.checked === true,
        line: index + 1,
        mark: { offset: line.offset + line.text.indexOf("[") + 1, length: 1 },
      });
    }
    visitBlocks(rest, [...parents, firstLine]);
  }

  function visitBlocks(tokens: Token[], parents: string[]): void {
    for (const token of tokens) {
      if (isList(token)) for (const item of token.items) visitItem(item, parents);
      else if (token.type === "blockquote") visitBlocks(token.tokens ?? [], parents);
      else if (isHeading(token) && !parents.length)
        headings = [...headings.filter(({ depth }) => depth < token.depth), token];
    }
  }

  visitBlocks(blocks, []);
  return tasks;
}

export function readMarkdown(text: string): ParsedPlan {
  const sourceLines = splitLines(text);
  const lines = sourceLines.map((line) => line.text);
  const examples = findExamples(lines);
  const blocks = parseBlocks(normalizeText(lines, examples));
  const restore = createRestorer(lines, examples);
  const tasks = collectTasks(blocks, sourceLines, restore);
  return {
    title: restore(findTitle(blocks) ?? "") || undefined,
    tasks,
    unreadLines: findUnreadLines(lines, tasks, examples),
    marks: { done: "x", open: " " },
  };
}
