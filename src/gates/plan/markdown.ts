// The tasks of a Markdown file. Marked decides what a task is.
import { getDefaults, Lexer, type Token, type Tokens } from "marked";
import { exact } from "../../text/format.ts";
import { MAX_TASKS, type ParsedPlan, type Task } from "./task.ts";

/** Marked's time grows with the square of the tasks, so a file with far too many is refused unread. */
const MAX_BOXES = 5 * MAX_TASKS;
/** Front matter starts with a key, after any comments. Some plans have all their text between two rules instead. */
const FRONT_MATTER = /^\uFEFF?(?:---[ \t]*\n(?:#.*\n|[ \t]*\n)*["']?[\w.-]+["']?:[\s\S]*?^(?:---|\.\.\.)[ \t]*$)?/m;
/** Anything like a box, whatever is in it, with the space between it and its words. */
const BOX = /\[([^\]\d\r\n]?)\][ \t]+(?=\S)/g;
/** Tokens have no positions, so each box is followed by its offset between two characters that no text may have. */
const TAG = /\uFDD0(\d+)\uFDD1/g;
/** An unticked box that has no word before it on its line. */
const LEADING_OPEN_BOX = /^[^\p{L}[\n]*\[[^\]xX]?\] \uFDD0(\d+)/gmu;

const untagged = (text: string): string => text.replace(TAG, "");
const offsetsIn = (text: string, tag: RegExp): number[] => [...text.matchAll(tag)].map((match) => Number(match[1]));

function taggedText(text: string): string {
  return text
    .replace(/[\uFDD0\uFDD1]/g, "\uFFFD")
    .replace(BOX, (_box, mark, offset) => `[${mark}] \uFDD0${offset + 1}\uFDD1`)
    .replace(/\r\n?/g, "\n");
}

const isList = (token: Token): token is Tokens.List => token.type === "list";
const isWords = (token?: Token): token is Tokens.Text => token?.type === "text" || token?.type === "paragraph";

/** An item's first paragraph, and what follows that. */
function partsOf(item: Tokens.ListItem): { paragraph: string; rest: Token[] } {
  const tokens = item.tokens.filter(({ type }) => type !== "checkbox");
  const [first, ...rest] = tokens;
  if (!isWords(first)) return { paragraph: "", rest: tokens };
  // In a loose list, Marked leaves the box in the paragraph.
  return { paragraph: untagged(item.task ? first.text.replace(/^\[[ xX]\] /, "") : first.text).trim(), rest };
}

/** The text of these blocks, less the tasks among them, which are items of their own. */
function detailsOf(tokens: Token[]): string[] {
  return tokens.flatMap((token) => {
    if (!isList(token)) return untagged(token.raw).trim() || [];
    return token.items
      .filter((item) => !item.task)
      .map(partsOf)
      .flatMap(({ paragraph, rest }) => [`- ${paragraph}`, ...detailsOf(rest).map((line) => `  ${line}`)]);
  });
}

/** The first heading of the top level, or else one that stands above all the others. */
function titleOf(blocks: Token[]): string | undefined {
  const headings = blocks.filter((token): token is Tokens.Heading => token.type === "heading");
  const [first, ...rest] = headings;
  const isAboveAll = first && rest.every(({ depth }) => depth > first.depth);
  const title = isAboveAll ? first : headings.find(({ depth }) => depth === 1);
  return title && untagged(title.text);
}

export function readMarkdown(text: string): ParsedPlan {
  const tasks: Task[] = [];
  const examples = new Set<number>();
  let headings: Tokens.Heading[] = [];

  function visitItem(item: Tokens.ListItem, parents: string[]): void {
    const { paragraph, rest } = partsOf(item);
    const [offset] = item.task ? offsetsIn(item.raw, TAG) : [];
    const description = paragraph || untagged(item.text).split("\n")[0] || "";
    const words = description.split("\n")[0] ?? "";
    if (offset !== undefined) {
      // The file's title says nothing about one task, unless there is no other heading.
      const sections = headings.slice(headings.length > 1 && headings[0]?.depth === 1 ? 1 : 0);
      tasks.push({
        description: description.replace(/\s*\n\s*/g, " "),
        words,
        context: [...sections.map((heading) => untagged(heading.text)), ...parents],
        details: detailsOf(rest).join("\n"),
        isDone: item.checked === true,
        mark: { offset, length: 1 },
      });
    }
    visit(rest, [...parents, words]);
  }

  function visit(tokens: Token[], parents: string[]): void {
    for (const token of tokens) {
      if (isList(token)) for (const item of token.items) visitItem(item, parents);
      else if (token.type === "blockquote") visit(token.tokens ?? [], parents);
      else if (token.type === "heading" && !parents.length)
        headings = [...headings.filter(({ depth }) => depth < token.depth), token as Tokens.Heading];
      else if (
        (token.type === "code" && token.codeBlockStyle !== "indented") ||
        token.raw.trimStart().startsWith("<!--")
      )
        for (const offset of offsetsIn(token.raw, TAG)) examples.add(offset);
    }
  }

  const tagged = taggedText(text);
  if (offsetsIn(tagged, TAG).length > MAX_BOXES)
    throw new Error(`has over ${exact(MAX_BOXES)} boxes, and the limit is ${exact(MAX_TASKS)} tasks`);
  // Only blocks are read. Emphasis and links do not matter here, and can take Marked far longer.
  const blocks = new Lexer(getDefaults()).blockTokens(tagged.replace(FRONT_MATTER, ""));
  visit(blocks, []);
  const read = new Set(tasks.map(({ mark }) => mark.offset));
  const unread = offsetsIn(tagged, LEADING_OPEN_BOX).filter((offset) => !read.has(offset) && !examples.has(offset));
  return { title: titleOf(blocks), tasks, unread, marks: { done: "x", open: " " } };
}
