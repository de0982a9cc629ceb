// What --untested leaves alone, because no test could notice it: files that are not the product's source, and changes
// to comments, layout or types. Code is read as text, and a wrong guess mostly costs one more run.
import { posix } from "node:path";
import { createJiti } from "jiti";
import { measureIndent } from "../../../util/text.ts";

const NOT_SOURCE = [
  // Prose and pictures.
  /\.(md|mdx|markdown|rst|adoc|txt|1|svg)$/i,
  /(^|\/)(readme|licen[cs]e|copying|notice|changelog|changes|history|authors|contributors|codeowners)$/i,
  // CI and the config of tools, most of which has a name that starts with a dot.
  /(^|\/)\./,
  /(^|\/)(Jenkinsfile|Dockerfile[\w.-]*|(GNU)?[Mm]akefile|[Jj]ustfile|noxfile\.py|[\w-]+\.config\.\w+)$/,
  /^([^/]+\.(ya?ml|toml|ini|cfg|in)|(renovate|biome|turbo|nx|deno|jsr)\.json[c5]?)$/,
  // What goes with the product, and is not expected to have tests.
  /^(ci|docs?|examples?|demos?|playground|(test|example|sample)[-_]apps?|bench|benches|benchmarks?)\//,
  // Types alone.
  /\.(d\.[cm]?ts|pyi)$/,
];

export const isWorthReverting = (path: string): boolean => !NOT_SOURCE.some((pattern) => pattern.test(path));

const QUOTED = /"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\\./.source;
/** The first group is text to keep as it is, and any other match is a comment. */
const SLASH_TOKEN = new RegExp(String.raw`(${QUOTED}|\x60(?:\\[^]|[^\x60\\])*\x60|//go:.*)|//.*|/\*[^]*?\*/`, "g");
const HASH_TOKEN = new RegExp(String.raw`("""[^]*?"""|'''[^]*?'''|${QUOTED}|^#!.*)|(?<!\S)#.*`, "g");
const SLASH_FILES = /\.([cm]?[jt]sx?|go|rs|java|kts?|scala|groovy|swift|dart|cs|php|[ch]|cc|[ch]pp|s?css|less|jsonc)$/;
const HASH_FILES = /\.(pyx?|rb|sh|bash|pl|pm|exs?|r|ya?ml|toml)$/i;
const TYPESCRIPT_FILES = /\.[cm]?tsx?$/;

/** An attribute of Rust that only its documentation tool reads, such as the address of this release's pages. */
const DOC_ATTRIBUTE = /^[ \t]*#!?\[doc\(.*\)\]$/gm;

/** The number of a release, which is raised without a test. */
const RELEASE_NUMBER = /(?<=\b_*version_*\s*=\s*["']v?)\d+\.\d+\.[\w.+-]+/gi;

/** Code without comments. Each string is replaced by a word that only an equal string gets. */
function maskText(text: string, token: RegExp): string {
  return text.replace(token, (_match, kept: string | undefined) => {
    if (kept === undefined) return "";
    const contents = kept.replace(/^['"]|['"]$/g, "");
    return `"${Buffer.from(contents).toString("hex")}"`;
  });
}

/** A formatter may add or drop a comma or semicolon before a closing bracket, and at the end. */
const dropLayout = (code: string): string => code.replace(/\s+/g, "").replace(/[,;](?=[)\]}]|$)/g, "");

/** Each character, with the number of brackets that are open around it. */
function* walkBrackets(code: string): Generator<{ char: string; depth: number }> {
  let depth = 0;
  for (const char of code) {
    if (")]}".includes(char)) depth = Math.max(0, depth - 1);
    yield { char, depth };
    if ("([{".includes(char)) depth++;
  }
}

/** The lines of a language in which indentation counts. A line goes on for as long as a bracket is open. */
function splitStatements(code: string): string[] {
  const chars = Array.from(walkBrackets(code), ({ char, depth }) => (char === "\n" && depth > 0 ? " " : char));
  return chars
    .join("")
    .split("\n")
    .filter((line) => line.trim());
}

/** Drops what follows the colon of a parameter, and the arrow of the result. */
function dropSignatureTypes(statement: string): string {
  let code = "";
  let typeDepth: number | undefined;
  let isInDefault = false;
  for (const { char, depth } of walkBrackets(statement.replace("->", "\0"))) {
    const endsType =
      typeDepth === 0 ? depth === 0 && char === ":" : depth === 0 || (depth === 1 && ",=".includes(char));
    if (endsType) typeDepth = undefined;
    if (depth === 1 && ",=".includes(char)) isInDefault = char === "=";
    if (char === "\0" || (char === ":" && depth === 1 && !isInDefault)) typeDepth ??= depth;
    if (typeDepth === undefined) code += char;
  }
  return code;
}

const DOCSTRING = /^\s*[rRuU]?"\w*"\s*$/;
const TYPING_IMPORT = /^\s*(from (typing|typing_extensions|__future__) import|import typing\b)/;
const TYPING_BLOCK = /^\s*if (\w+\.)?TYPE_CHECKING:/;
const TYPED_ASSIGNMENT = /^(\s*(?!else|try|finally|except)[\w.]+)\s*:[^=]+=/;

function dropPythonTypes(statements: string[]): string[] {
  const kept: string[] = [];
  let typingIndent = Infinity;
  for (const statement of statements) {
    if (measureIndent(statement) > typingIndent) continue;
    typingIndent = TYPING_BLOCK.test(statement) ? measureIndent(statement) : Infinity;
    if (typingIndent < Infinity || DOCSTRING.test(statement) || TYPING_IMPORT.test(statement)) continue;
    const isSignature = /^\s*(async\s+)?def\s/.test(statement);
    kept.push(isSignature ? dropSignatureTypes(statement) : statement.replace(TYPED_ASSIGNMENT, "$1="));
  }
  return kept;
}

/** jiti starts each module with this, even one that has only types. */
const MODULE_PREAMBLE = /^\s*"use strict";\s*(Object\.defineProperty\(exports, "__esModule", [^)]*\);)?/;

/** jiti, which loads our own source, does this. Code that it cannot parse comes back as it was. */
function dropTypeScriptTypes(path: string, source: string): string {
  const jiti = createJiti(import.meta.url, { fsCache: false, jsx: path.endsWith("x") });
  try {
    const code = jiti.transform({ source, filename: posix.basename(path), ts: true, async: true });
    // jiti caches no file that holds its error mark in full, so this one would be compiled again for every goal.
    return code.includes("JITI_ERROR") ? source : code.replace(MODULE_PREAMBLE, "");
  } catch {
    return source;
  }
}

/** Two versions of a file give the same text if they differ only in comments, layout, types or the release number. */
export function reduceToBehaviour(path: string, text: string): string {
  const source = text.replaceAll("\r\n", "\n").replace(RELEASE_NUMBER, "").replace(DOC_ATTRIBUTE, "");
  if (SLASH_FILES.test(path)) {
    const code = TYPESCRIPT_FILES.test(path) ? dropTypeScriptTypes(path, source) : source;
    // A linter turns `let` into `const`, which like a type only forbids what the code does not do.
    return dropLayout(maskText(code, SLASH_TOKEN).replace(/\bconst\b/g, "let"));
  }
  if (!HASH_FILES.test(path)) return source.trim();
  const statements = splitStatements(maskText(source, HASH_TOKEN));
  const running = /\.pyx?$/.test(path) ? dropPythonTypes(statements) : statements;
  return running.map((statement) => `${measureIndent(statement)} ${dropLayout(statement)}`).join("\n");
}
