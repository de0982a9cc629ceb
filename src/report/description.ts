// The agent's description of a pull request, made safe to publish. It is parsed and written again from known parts, so
// its structure stays, but it mentions nobody, closes no issue, and holds no HTML, image or live link.
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { escapeText, fenceCode, span } from "../util/markdown.ts";
import { hideSecrets } from "../util/secrets.ts";
import { plain } from "../util/text.ts";

const EMPHASIS = { strong: "**", em: "*", del: "~~" };
/** GitHub draws these as pictures. */
const DRAWN_LANGUAGE = /^(mermaid|geojson|topojson|stl|math)$/i;
const COMMAND_LANGUAGE = /^(|text|txt|console|shell.*|(ba|z|fi)?sh|(dot)?env|powershell)$/i;

/** A pull request template is full of comments, which nobody is meant to read. */
const dropComments = (html: string): string => html.replace(/<!--[\s\S]*?(-->|$)/g, "");

/** The words of a token that has no markup left when it is written again. */
function readWords(token: MarkedToken): string | undefined {
  switch (token.type) {
    case "strong":
    case "em":
    case "del":
    case "codespan":
      return undefined;
    case "html":
      return dropComments(token.raw);
    case "br":
      return "\n";
    case "checkbox":
      return "";
    case "link":
      return token.href.endsWith(token.text) ? token.text : `${token.text} ( ${token.href} )`;
    default:
      return "text" in token ? token.text : token.raw;
  }
}

function writeInline(tokens: Token[] = []): string {
  const parts: string[] = [];
  // Neighbouring words are escaped together, since "@" and a name may be separate tokens.
  let words = "";
  for (const token of tokens as MarkedToken[]) {
    const more = readWords(token);
    if (more !== undefined) {
      words += more;
      continue;
    }
    parts.push(escapeText(words));
    words = "";
    if (token.type === "codespan") parts.push(span(token.text));
    else if (token.type === "strong" || token.type === "em" || token.type === "del")
      parts.push(EMPHASIS[token.type] + writeInline(token.tokens) + EMPHASIS[token.type]);
  }
  parts.push(escapeText(words));
  // Two code spans that touched would run together.
  return parts.reduce((text, part) => (text.endsWith("`") && part.startsWith("`") ? `${text} ${part}` : text + part));
}

function writeList({ items, ordered, start, loose }: Tokens.List): string {
  const gap = loose ? "\n\n" : "\n";
  const lines = items.map(({ tokens, task, checked }, index) => {
    const marker = ordered ? `${Number(start) + index}. ` : "- ";
    const box = checked ? "[x] " : "[ ] ";
    const body = writeBlocks(tokens, gap).replace(/\n(?=.)/g, `\n${" ".repeat(marker.length)}`);
    return marker + (task ? box : "") + body;
  });
  return lines.join(gap);
}

function writeTable({ header, rows }: Tokens.Table): string {
  const writeCell = ({ tokens }: Tokens.TableCell): string => writeInline(tokens).replaceAll("|", "\\|");
  const lines = [header.map(writeCell), header.map(() => "---"), ...rows.map((row) => row.map(writeCell))];
  return lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

function writeCode({ text, lang = "" }: Tokens.Code): string {
  const language = /^[\w+-]*/.exec(lang)?.[0] ?? "";
  const code = COMMAND_LANGUAGE.test(language) ? hideSecrets(text) : text;
  return fenceCode(code, DRAWN_LANGUAGE.test(language) ? "text" : language);
}

function writeBlock(token: MarkedToken): string {
  switch (token.type) {
    case "heading":
      return `${"#".repeat(token.depth)} ${writeInline(token.tokens).replaceAll("\n", " ")}`;
    case "paragraph":
    case "text":
      return writeInline(token.tokens).replace(/^ +/gm, "");
    case "list":
      return writeList(token);
    case "table":
      return writeTable(token);
    case "code":
      return writeCode(token);
    case "blockquote":
      return writeBlocks(token.tokens).replace(/^/gm, "> ");
    case "hr":
      return "***";
    case "html":
      return escapeText(dropComments(token.raw).replace(/^ +/gm, "").trim());
    default:
      return "";
  }
}

function writeBlocks(tokens: Token[], gap = "\n\n"): string {
  return (tokens as MarkedToken[]).map(writeBlock).filter(Boolean).join(gap);
}

export const formatDescription = (markdown: string): string => writeBlocks(Lexer.lex(plain(markdown)));
