// Rust's unit tests and doc tests, which are inside source files.
import { posix } from "node:path";
import { inFolder, isAtOrBelow, parentFolder } from "../../util/paths.ts";
import type { Project } from "../project.ts";
import { leafOf, type TestResult } from "../results.ts";
import { statementAt, withWhatItUses } from "./declarations.ts";
import { bracketed, type InlineTests } from "./runner.ts";

export const TEST_FILES = /(^|\/)tests(\/.*)?\.rs$|_tests\.rs$/;
export const TEST_FUNCTION = /((?:#\[[^\n]*\]\s*)+)(?:pub\s+)?(?:async\s+)?fn\s+(\w+)/g;
const RUST_TEXT = /r(#+)"[\s\S]*?"\1|"(?:\\[\s\S]|[^"\\])*"|'(?:\\.|[^'\\])'|\/\/.*/;
const RUST_TOKEN = new RegExp(`${RUST_TEXT.source}|[{}]`, "g");
const TEST_MODULE = /#\[cfg\((?!not)[^\]]*\btest\b[^\]]*\]\s*(?:#\[[^\]]*\]\s*)*(?:pub\S*\s+)?mod \w+\s*\{/g;
const DECLARATION =
  /((?:#\[[^\n]*?\]\s*)*)(?:pub\s+)?(?:async\s+)?\b(fn|macro_rules!|const(?! fn)|static(?= [A-Z]))\s+(\w+)/g;
const DOC_TEST = /^(.*\.rs) -(.*)/;

const wordOf = (name = ""): string => /\w+/.exec(name)?.[0] ?? "";
const moduleOf = (path: string): string => posix.basename(path.replace(/(\/mod)?\.rs$/, ""));

/** The function with its attributes, or the call of a macro that makes it, and what it uses of the test modules. */
function ofRustTest(text: string, parent: string, leaf: string): string[] {
  const modules = [...text.matchAll(TEST_MODULE)].map(({ index }) => bracketed(text, index, RUST_TOKEN)).join("\n");
  const isTest = ([, marks = ""]: RegExpExecArray): boolean => /test/.test(marks);
  const declarations = [...modules.matchAll(DECLARATION)]
    .filter((found) => !isTest(found))
    .map(({ 2: kind = "", 3: name = "", index }) => ({
      name,
      text: /const|static/.test(kind) ? statementAt(modules, index, RUST_TEXT) : bracketed(modules, index, RUST_TOKEN),
    }));
  const tests = [...text.matchAll(DECLARATION)].filter(isTest);
  const functionsNamed = (name: string): string[] =>
    tests.filter((found) => found[3] === name).map(({ index }) => bracketed(text, index, RUST_TOKEN));
  const calls = (): string[] =>
    [...modules.matchAll(/^[ \t]*(?!macro_rules)[\w:]+!/gm)]
      .map(({ index }) => statementAt(modules, index, RUST_TEXT))
      .filter((call) => call.split(/\W+/).includes(leaf) && !/^\s*(debug_)?assert/.test(call));
  // An attribute such as rstest's makes a module of the function, with a test for each case.
  const own = [leaf, parent].map(functionsNamed).find((texts) => texts.length) ?? calls();
  return own.map((test) => withWhatItUses(test, declarations));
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

/** Of the files that declare a test of this name, those whose path has the most of its crate and its modules. */
function locator(project: Project): (test: TestResult) => string[] {
  const declared = [...project.files]
    .filter((path) => path.endsWith(".rs"))
    .flatMap((path) =>
      [...project.read(path).matchAll(TEST_FUNCTION)].flatMap(([, marks = "", name]) =>
        /test/.test(marks) ? { path, name } : [],
      ),
    );
  const byName = Map.groupBy(declared, ({ name }) => name);
  const wordsOf = (text: string): string[] => text.replaceAll("-", "_").split(/\W+/);
  return (test) => {
    const paths = byName.get(wordOf(leafOf(test)))?.map(({ path }) => path) ?? [];
    const owners = new Set(wordsOf(test.name).slice(0, -1));
    // A module is often named like the folder of the tests, which says nothing.
    const scoreOf = (path: string): number =>
      wordsOf(path).filter((word) => word !== "tests" && owners.has(word)).length;
    const best = Math.max(...paths.map(scoreOf));
    return paths.filter((path) => scoreOf(path) === best && !TEST_FILES.test(path));
  };
}

export const rustInline: InlineTests = {
  files: /\.rs$/,
  locator,
  /** Cargo names the root of a unit test's crate and its modules, and a doc test's file by a path from its package. */
  mayHold(path, { file, name }, project) {
    const [, documented] = DOC_TEST.exec(name) ?? [];
    if (documented) return `/${path}`.endsWith(`/${documented}`);
    if (!file.endsWith(".rs")) return false;
    const modules = name.split("::").slice(0, -1);
    if (path !== file) return isAtOrBelow(parentFolder(file), path) && modules.includes(moduleOf(path));
    return ![".rs", "/mod.rs"].some((ending) => project.files.has(inFolder(parentFolder(file), modules[0] + ending)));
  },
  piecesOf(test, text) {
    const [, documented, item] = DOC_TEST.exec(test.name) ?? [];
    return documented
      ? ofRustDoc(text, wordOf(item?.split("::").at(-1)))
      : ofRustTest(text, wordOf(test.name.split("::").at(-2)), wordOf(leafOf(test)));
  },
};
