// The text of a test that lives inside a source file, in pieces that must each stay as they are.
import { isJavaScript } from "./imports.ts";
import type { TestResult } from "./results.ts";
import { leafOf } from "./results.ts";

const RUST_TOKEN = /r(#+)"[\s\S]*?"\1|"(?:\\[\s\S]|[^"\\])*"|'(?:\\.|[^'\\])'|\/\/.*|[{}]/g;
const JAVASCRIPT_TOKEN = /(["'])(?:\\.|(?!\1).)*\1|`(?:\\[\s\S]|[^`\\])*`|\/\/.*|\)\s*\(|[()]/g;

/** From `start` to the bracket that closes the first one. `token` steps over strings and comments. */
function bracketed(text: string, start: number, token: RegExp): string {
  const rest = text.slice(start);
  let depth = 0;
  for (const { 0: found, index } of rest.matchAll(token)) {
    if (found === "{" || found === "(") depth++;
    else if ((found === "}" || found === ")") && --depth === 0) return rest.slice(0, index + 1);
  }
  return rest;
}

const wordOf = (name: string): string => /\w+/.exec(name)?.[0] ?? "";

/** The function with its attributes, and any function of the test module that asserts for it or hides the real one. */
function ofRustTest(text: string, name: string): string[] {
  const functions = [...text.matchAll(/((?:#\[[^\n]*?\]\s*)*)(?:pub\s+)?(?:async\s+)?fn\s+(\w+)/g)].map(
    ({ 1: marks = "", 2: name, index }) => ({ name, index, isTest: /test/.test(marks) }),
  );
  const moduleStart = text.search(/#\[cfg\(test\)\]\s*mod \w+\s*\{/);
  const moduleEnd = moduleStart < 0 ? -1 : moduleStart + bracketed(text, moduleStart, RUST_TOKEN).length;
  const isInModule = ({ index }: { index: number }): boolean => index > moduleStart && index < moduleEnd;
  const outer = new Set(functions.filter((each) => !isInModule(each)).map(({ name }) => name));
  const textOf = ({ index }: { index: number }): string => bracketed(text, index, RUST_TOKEN);
  return functions
    .filter((each) => each.isTest && each.name === name)
    .map(textOf)
    .map((test) => {
      const called = functions.filter(
        (each) => isInModule(each) && !each.isTest && new RegExp(`(?<![\\w.:])${each.name}\\(`).test(test),
      );
      return [test, ...called.filter((each) => outer.has(each.name) || /assert/.test(textOf(each))).map(textOf)].join(
        "",
      );
    });
}

function ofRustDoc(text: string, item: string): string[] {
  const comments = [...text.matchAll(/((?:^[ \t]*\/\/\/.*\n)+)(?:\s*#\[.*\n)*(.*)/gm)]
    .filter(
      ([, , declaration = ""]) =>
        item &&
        new RegExp(String.raw`\b(fn|struct|enum|trait|type|mod|const|static|macro_rules!) ${item}\b`).test(declaration),
    )
    .map(([, comment = ""]) => comment);
  const docs = (comments.length ? comments : (text.match(/^[ \t]*\/\/!.*\n/gm) ?? [])).join("");
  return docs.replace(/^[ \t]*\/\/[/!]/gm, "").match(/```[\s\S]*?```/g) ?? [];
}

/** Each example is a piece, so that others may be added beside it. */
function ofDoctest(text: string, path: string, name: string): string[] {
  const definitions = [...text.matchAll(new RegExp(String.raw`\b(?:def|class) ${name}\b`, "g"))];
  const docstringAt = (start: number): string => /("""|''')([\s\S]*?)\1/.exec(text.slice(start))?.[2] ?? "";
  const starts = definitions.length ? definitions.map(({ index }) => index) : [0];
  const docs = path.endsWith(".py") ? starts.map(docstringAt) : [text];
  return docs.flatMap((doc) => doc.match(/>>>.*(\n[ \t]*(?!>>>)\S.*)*/g) ?? []);
}

function ofVitest(text: string, title: string): string[] {
  const calls = [...text.matchAll(/(?<![.\w])(it|test)(\.\w+)*\(/g)].map(({ index }) =>
    bracketed(text, index, JAVASCRIPT_TOKEN),
  );
  const named = calls.filter((call) => /\(\s*(["'`])(.*?)\1/.exec(call)?.[2] === title);
  return named.length ? named : calls.filter((call) => /^\w+\.(each|for)\b|^[\w.]+\(\s*`[^`]*\$\{/.test(call));
}

function piecesOf(test: TestResult, path: string, text: string): string[] {
  if (isJavaScript(path)) return ofVitest(text, leafOf(test));
  if (!path.endsWith(".rs")) return ofDoctest(text, path, wordOf(test.name.split(".").at(-1) ?? ""));
  if (!/\.rs -/.test(test.name)) return ofRustTest(text, wordOf(leafOf(test)));
  return ofRustDoc(
    text,
    wordOf(
      test.name
        .replace(/^.*\.rs -/, "")
        .split("::")
        .at(-1) ?? "",
    ),
  );
}

/** Without what a formatter changes: white space, semicolons, trailing commas and the kind of quote. */
export const inlineTextOf = (test: TestResult, path: string, text: string): string[] =>
  piecesOf(test, path, text).map((piece) =>
    piece
      .replace(/[\s;]+/g, "")
      .replace(/,(?=[)\]}])/g, "")
      .replaceAll("'", '"'),
  );
