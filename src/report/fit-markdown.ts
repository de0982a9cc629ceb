// Cutting Markdown to a length. The longest blocks lose their ends, so every section stays, and no code block is left open.
import { Lexer, type MarkedToken } from "marked";
import { fenceCode, prose } from "../util/markdown.ts";
import { exact } from "../util/text.ts";

/** The longest body that GitHub takes for a pull request. */
export const MAX_BODY_CHARS = 65_536;
const MIN_BLOCK_CHARS = 300;
/** Room for the words that say what was cut. */
const NOTE_CHARS = 40;
const CUT_NOTE = "*The rest does not fit in a pull request.*\n";

/** The first of the pieces that together fit in the length. */
function takeFitting(pieces: string[], chars: number): string[] {
  let length = 0;
  return pieces.filter((piece) => {
    length += piece.length;
    return length <= chars;
  });
}

function cutBlock(token: MarkedToken, chars: number): string {
  if (token.raw.length <= chars) return token.raw;
  const room = chars - NOTE_CHARS;
  const lineEnds = /\n*$/.exec(token.raw)?.[0] ?? "";
  if (token.type === "code") return fenceCode(`${token.text.slice(0, room).toWellFormed()}…`, "text") + lineEnds;
  if (token.type === "list") {
    const items = token.items.map(({ raw }) => `${raw.trimEnd()}\n`);
    const kept = takeFitting(items, room);
    return `${kept.join("")}- and ${exact(items.length - kept.length)} more${lineEnds}`;
  }
  const lines = takeFitting(token.raw.split(/^/m), room);
  if (token.type === "table" && lines.length > 1) return `${lines.join("")}| … |${lineEnds}`;
  // The cut may fall inside a code span, so what is kept is escaped again.
  return prose(token.raw.replace(/^> /gm, "").replace(/\\(.)/g, "$1"), room / 2) + lineEnds;
}

export function fitMarkdown(markdown: string, maxChars = MAX_BODY_CHARS): string {
  if (markdown.length <= maxChars) return markdown;
  const tokens = Lexer.lex(markdown) as MarkedToken[];
  let blocks: string[] = [];
  for (let chars = maxChars; chars >= MIN_BLOCK_CHARS; chars = Math.floor(chars * 0.8)) {
    blocks = tokens.map((token) => cutBlock(token, chars));
    if (blocks.join("").length <= maxChars) return blocks.join("");
  }
  const kept = takeFitting(blocks, maxChars - CUT_NOTE.length - 2);
  return `${kept.join("")}\n\n${CUT_NOTE}`;
}
