// Rust's unit tests and doc tests, which live inside source files.
import { posix } from "node:path";
import { isAtOrBelow, parentFolder } from "../../../util/paths.ts";
import type { Project } from "../../project.ts";
import { extractTitle, type ReportEntry, type TestResult } from "../../results.ts";
import type { InlineTests } from "../language.ts";
import { appendUsedDeclarations, type SourceDeclaration, sliceBrackets, sliceStatement } from "../source-text.ts";

export const TEST_FILES = /(^|\/)tests(\/.*)?\.rs$|_tests\.rs$/;
/** Captures the attributes and the name of a function that has attributes. */
export const FUNCTION_WITH_ATTRIBUTES = /((?:#\[[^\n]*\]\s*)+)(?:pub\s+)?(?:async\s+)?fn\s+(\w+)/g;

const STRING_OR_COMMENT = /r(#+)"[\s\S]*?"\1|"(?:\\[\s\S]|[^"\\])*"|'(?:\\.|[^'\\])'|\/\/.*/;
const BLOCK_TOKEN = new RegExp(`${STRING_OR_COMMENT.source}|[{}]`, "g");
const TEST_MODULE = /#\[cfg\((?!not)[^\]]*\btest\b[^\]]*\]\s*(?:#\[[^\]]*\]\s*)*(?:pub\S*\s+)?mod \w+\s*\{/g;
/** Captures the attributes, the keyword and the name of a function, macro or constant. */
const ITEM = /((?:#\[[^\n]*?\]\s*)*)(?:pub\s+)?(?:async\s+)?\b(fn|macro_rules!|const(?! fn)|static(?= [A-Z]))\s+(\w+)/g;
const MACRO_CALL = /^[ \t]*(?!macro_rules)[\w:]+!/gm;
/** Captures a `///` comment, and the line of the item that it documents. */
const ITEM_DOC = /((?:^[ \t]*\/\/\/.*\n)+)(?:\s*#\[.*\n)*(.*)/gm;
const MODULE_DOC_LINE = /^[ \t]*\/\/!.*\n/gm;
/** Captures the file and the item in a doc test's name, as in "src/lib.rs - math::double". */
const DOC_TEST_NAME = /^(.*\.rs) -(.*)/;

const takeFirstWord = (name = ""): string => /\w+/.exec(name)?.[0] ?? "";

const sliceBlock = (text: string, start: number): string => sliceBrackets(text, start, BLOCK_TOKEN);

/** The constants, macros and functions in the text that are not tests. */
function listHelpers(text: string): SourceDeclaration[] {
  const helpers: SourceDeclaration[] = [];
  for (const { 1: attributes = "", 2: keyword, 3: name = "", index } of text.matchAll(ITEM)) {
    if (attributes.includes("test")) continue;
    const isConstant = keyword === "const" || keyword === "static";
    helpers.push({ name, text: isConstant ? sliceStatement(text, index, STRING_OR_COMMENT) : sliceBlock(text, index) });
  }
  return helpers;
}

function findTestFunctions(text: string, wanted: string): string[] {
  return [...text.matchAll(ITEM)]
    .filter(([, attributes = "", , name]) => attributes.includes("test") && name === wanted)
    .map(({ index }) => sliceBlock(text, index));
}

/** The calls of macros that may generate a test of this name. */
function findMacroCalls(text: string, name: string): string[] {
  return [...text.matchAll(MACRO_CALL)]
    .map(({ index }) => sliceStatement(text, index, STRING_OR_COMMENT))
    .filter((call) => call.split(/\W+/).includes(name) && !/^\s*(debug_)?assert/.test(call));
}

/** The test's function or macro call, with what it uses of the file's test modules. */
function extractUnitTest(test: TestResult, text: string): string[] {
  const testModules = [...text.matchAll(TEST_MODULE)].map(({ index }) => sliceBlock(text, index)).join("\n");
  const name = takeFirstWord(extractTitle(test));
  let pieces = findTestFunctions(text, name);
  // An attribute such as rstest's turns a function into a module, with a test for each case.
  if (!pieces.length) pieces = findTestFunctions(text, takeFirstWord(test.name.split("::").at(-2)));
  if (!pieces.length) pieces = findMacroCalls(testModules, name);
  const helpers = listHelpers(testModules);
  return pieces.map((piece) => appendUsedDeclarations(piece, helpers));
}

function findItemDocs(text: string, item: string): string[] {
  if (!item) return [];
  const declaresItem = new RegExp(String.raw`\b(fn|struct|enum|trait|type|mod|const|static|macro_rules!) ${item}\b`);
  const matches = [...text.matchAll(ITEM_DOC)].filter(([, , line = ""]) => declaresItem.test(line));
  return matches.map(([, comment = ""]) => comment);
}

/** The code blocks in the item's documentation, or else in the module's. */
function extractDocTest(itemPath: string, text: string): string[] {
  const itemDocs = findItemDocs(text, takeFirstWord(itemPath.split("::").at(-1)));
  const comments = itemDocs.length ? itemDocs : (text.match(MODULE_DOC_LINE) ?? []);
  const markdown = comments.join("").replace(/^[ \t]*\/\/[/!]/gm, "");
  return markdown.match(/```[\s\S]*?```/g) ?? [];
}

function extract(test: TestResult, text: string): string[] {
  const docTest = DOC_TEST_NAME.exec(test.name);
  return docTest ? extractDocTest(docTest[2] ?? "", text) : extractUnitTest(test, text);
}

/** Of the files that declare a test of this name, it picks those whose path best fits the test's crate and modules. */
function createLocator(project: Project): (test: ReportEntry) => string[] {
  const declared: { path: string; name: string }[] = [];
  for (const path of [...project.files].filter((each) => each.endsWith(".rs"))) {
    for (const [, attributes = "", name = ""] of project.read(path).matchAll(FUNCTION_WITH_ATTRIBUTES)) {
      if (attributes.includes("test")) declared.push({ path, name });
    }
  }
  const byName = Map.groupBy(declared, ({ name }) => name);
  const splitWords = (text: string): string[] => text.replaceAll("-", "_").split(/\W+/);

  return (test) => {
    const paths = byName.get(takeFirstWord(extractTitle(test)))?.map(({ path }) => path) ?? [];
    const owners = new Set(splitWords(test.name).slice(0, -1));
    // Most test modules are named "tests", like the folder of the integration tests, so that word says nothing.
    owners.delete("tests");
    const score = (path: string): number => splitWords(path).filter((word) => owners.has(word)).length;
    const best = Math.max(...paths.map(score));
    return paths.filter((path) => score(path) === best && !TEST_FILES.test(path));
  };
}

/** For a unit test, cargo reports the root file of its crate. For a doc test, it gives a path from the package. */
function mayHold(path: string, { file: crateRoot, name }: TestResult, project: Project): boolean {
  const documentedFile = DOC_TEST_NAME.exec(name)?.[1];
  if (documentedFile) return `/${path}`.endsWith(`/${documentedFile}`);
  if (!crateRoot.endsWith(".rs")) return false;
  const folder = parentFolder(crateRoot);
  const modules = name.split("::").slice(0, -1);
  if (path === crateRoot) {
    const hasModuleFile =
      project.hasFile(folder, `${modules[0]}.rs`) || project.hasFile(folder, `${modules[0]}/mod.rs`);
    return !hasModuleFile;
  }
  const module = posix.basename(path.replace(/(\/mod)?\.rs$/, ""));
  return isAtOrBelow(folder, path) && modules.includes(module);
}

export const rustInlineTests: InlineTests = { files: /\.rs$/, createLocator, mayHold, extract };
