// The tasks of a Markdown file. Its lines are brought into a regular form, and Marked then reads the lists and headings.
import { getDefaults, Lexer, type Token, type Tokens } from "marked";
import { exact } from "../util/text.ts";
import { type Example, examplesIn } from "./examples.ts";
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
/** Code that does not start its line, where a box is only spoken of. */
const INLINE_CODE = /`(?<!^[-*+\s]*`)[^`]*`/g;
/** Tokens have no positions, so a box is followed by its line's index between two characters that no text may have. */
const TAG = /\uFDD0(\d+)\uFDD1/g;
/** An example goes through Marked as a heading of one line, which like a fence ends the paragraph before it. */
const FOLDED = /# \uFDD2(\d+)\uFDD1/g;
/** Put before a fence or comment that is never closed, to make it plain text. */
const ESCAPE = "\uFDD3";

function regularLine(line: string, index: number): string {
  const [box, indent = "", bullet = "-", gap = "", mark = ""] = ITEM_WITH_BOX.exec(line) ?? [];
  if (!box) return line.replace(/```|~~~|<!--/, `${ESCAPE}$&`);
  const start = `${indent}${bullet}${gap.slice(0, 4) || " "}`.replace(/[^\S\t]/g, " ");
  return `${start}[${mark.trim() || " "}] \uFDD0${index}\uFDD1${line.slice(box.length).trimStart()}`;
}

/** The blocks of the file, and a way back from their text to the author's. */
function blocksOf(lines: string[], examples: Example[]): { blocks: Token[]; restored(text: string): string } {
  const regular: (string | undefined)[] = lines.map(regularLine);
  const texts = examples.map(({ first, last, column }, index) => {
    const [head = "", ...rest] = lines.slice(first, last + 1);
    regular.fill(undefined, first, last + 1)[first] = `${head.slice(0, column)}# \uFDD2${index}\uFDD1`;
    const indent = new RegExp(`^[\\s>]{0,${column}}`);
    return [head.slice(column), ...rest.map((line) => line.replace(indent, ""))].join("\n");
  });
  const text = regular.filter((line) => line !== undefined).join("\n");
  if ((text.match(TAG)?.length ?? 0) > MAX_BOXES)
    throw new Error(`has over ${exact(MAX_BOXES)} boxes, and the limit is ${exact(MAX_TASKS)} tasks`);
  return {
    // Only blocks are read. Emphasis and links do not matter here, and can take Marked far longer.
    blocks: new Lexer(getDefaults()).blockTokens(text.replace(FRONT_MATTER, "")),
    restored: (part) =>
      part
        .replace(TAG, "")
        .replaceAll(ESCAPE, "")
        .replace(FOLDED, (_, index) => texts[index] ?? ""),
  };
}

const isList = (token: Token): token is Tokens.List => token.type === "list";
const isHeading = (token: Token): token is Tokens.Heading => token.type === "heading" && !token.raw.includes("\uFDD2");
const isWords = (token?: Token): token is Tokens.Text => token?.type === "text" || token?.type === "paragraph";

/** An item's first paragraph, and what follows that. */
function partsOf(item: Tokens.ListItem): { paragraph: string; rest: Token[] } {
  const tokens = item.tokens.filter(({ type }) => type !== "checkbox");
  const [first, ...rest] = tokens;
  if (!isWords(first)) return { paragraph: "", rest: tokens };
  // In a loose list, Marked leaves the box in the paragraph.
  return { paragraph: item.task ? first.text.replace(/^\[[ xX]\] /, "") : first.text, rest };
}

/** The text of these blocks, less the tasks among them, which are items of their own. */
function detailsOf(tokens: Token[]): string[] {
  return tokens.flatMap((token) => {
    if (!isList(token)) return token.raw.trim() || [];
    return token.items
      .filter((item) => !item.task)
      .map(partsOf)
      .flatMap(({ paragraph, rest }) => [`- ${paragraph.trim()}`, ...detailsOf(rest).map((line) => `  ${line}`)]);
  });
}

/** The first heading of the top level, or else one that stands above all the others. */
function titleOf(blocks: Token[]): string | undefined {
  const headings = blocks.filter(isHeading);
  const [first, ...rest] = headings;
  const isAboveAll = first && rest.every(({ depth }) => depth > first.depth);
  return (isAboveAll ? first : headings.find(({ depth }) => depth === 1))?.text;
}

/** The numbers of the lines that look like an open task, and are neither a task nor surely a part of an example. */
function unreadLines(lines: string[], tasks: Task[], examples: Example[]): number[] {
  const rest = [...lines];
  for (const { line } of tasks) rest[line - 1] = "";
  for (const { first, last, isCertain } of examples) if (isCertain) rest.fill("", first, last + 1);
  const looksOpen = (line: string): boolean => OPEN_BOXES.some((box) => box.test(line.replace(INLINE_CODE, "code")));
  return rest.flatMap((line, index) => (looksOpen(line) ? index + 1 : []));
}

export function readMarkdown(text: string): ParsedPlan {
  const found = [...text.replace(/[\uFDD0-\uFDD3]/g, "\uFFFD").matchAll(/(^\uFEFF)?([^\r\n]*)(?:\r\n?|\n|$)/g)];
  const lines = found.map(([, , line = ""]) => line);
  const examples = examplesIn(lines);
  const { blocks, restored } = blocksOf(lines, examples);
  const tasks: Task[] = [];
  let headings: Tokens.Heading[] = [];

  function visitItem(item: Tokens.ListItem, parents: string[]): void {
    const { paragraph, rest } = partsOf(item);
    const [tag] = item.task ? item.raw.matchAll(TAG) : [];
    const description = restored(paragraph).trim() || restored(item.text).trim().split("\n")[0] || "";
    const words = description.split("\n")[0] ?? "";
    const line = tag && found[Number(tag[1])];
    if (line && description) {
      // The file's title says nothing about one task, unless there is no other heading.
      const sections = headings.slice(headings.length > 1 && headings[0]?.depth === 1 ? 1 : 0);
      tasks.push({
        description: description.replace(/\s*\n\s*/g, " "),
        words,
        context: [...sections.map((heading) => restored(heading.text)), ...parents],
        details: restored(detailsOf(rest).join("\n")),
        isDone: item.checked === true,
        line: Number(tag[1]) + 1,
        mark: { offset: line.index + line[0].indexOf("[") + 1, length: 1 },
      });
    }
    visit(rest, [...parents, words]);
  }

  function visit(tokens: Token[], parents: string[]): void {
    for (const token of tokens) {
      if (isList(token)) for (const item of token.items) visitItem(item, parents);
      else if (token.type === "blockquote") visit(token.tokens ?? [], parents);
      else if (isHeading(token) && !parents.length)
        headings = [...headings.filter(({ depth }) => depth < token.depth), token];
    }
  }

  visit(blocks, []);
  const title = restored(titleOf(blocks) ?? "") || undefined;
  return { title, tasks, unread: unreadLines(lines, tasks, examples), marks: { done: "x", open: " " } };
}
