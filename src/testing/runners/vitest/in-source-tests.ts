// vitest's tests inside a source file, in a block behind `if (import.meta.vitest)`.
import { joinPaths } from "../../../util/paths.ts";
import type { Project } from "../../project.ts";
import { extractTitle, type ReportEntry, type TestResult } from "../../results.ts";
import type { InlineTests } from "../language.ts";
import { appendUsedDeclarations, type SourceDeclaration, sliceBrackets, sliceStatement } from "../source-text.ts";

export const IN_SOURCE_MARK = "import.meta.vitest";

const STRING_OR_COMMENT = /(["'])(?:\\.|(?!\1).)*\1|`(?:\\[\s\S]|[^`\\])*`|\/\/.*/;
/** ")(" is one token, so that `it.each(…)(…)` is one call. */
const CALL_TOKEN = new RegExp(String.raw`${STRING_OR_COMMENT.source}|\)\s*\(|[()]`, "g");
const TEST_CALL = /(?<![.\w])(it|test)(\.\w+)*\(/g;
const FIRST_STRING_ARGUMENT = /\(\s*(["'`])(.*?)\1/;
/** A call whose title comes from a table or a template. */
const COMPUTED_TITLE = /^\w+\.(each|for)\b|^[\w.]+\(\s*`[^`]*\$\{/;

/** What the block of tests declares outside any one test. */
function listDeclarations(text: string, testCalls: string[]): SourceDeclaration[] {
  const mark = text.indexOf(IN_SOURCE_MARK);
  if (mark < 0) return [];
  let block = sliceStatement(text, text.lastIndexOf("\n", mark) + 1, STRING_OR_COMMENT);
  for (const call of testCalls) block = block.replace(call, "");
  return [...block.matchAll(/\b(?:const|let|var|function)\s+([\w$]+)/g)].map(({ 1: name = "", index }) => ({
    name,
    text: sliceStatement(block, index, STRING_OR_COMMENT),
  }));
}

function extract(test: TestResult, text: string): string[] {
  const calls = [...text.matchAll(TEST_CALL)].map(({ index }) => sliceBrackets(text, index, CALL_TOKEN));
  const titled = calls.filter((call) => FIRST_STRING_ARGUMENT.exec(call)?.[2] === extractTitle(test));
  const ownCalls = titled.length ? titled : calls.filter((call) => COMPUTED_TITLE.test(call));
  const declarations = listDeclarations(text, calls);
  return ownCalls.map((call) => appendUsedDeclarations(call, declarations));
}

/** In vitest's JUnit XML, a test's name starts with its file. */
function locate({ name }: ReportEntry, project: Project): string[] {
  const path = joinPaths(project.cwd, name.split(" > ")[0] ?? "");
  return project.files.has(path) && project.read(path).includes(IN_SOURCE_MARK) ? [path] : [];
}

export const inSourceTests: InlineTests = {
  files: /\.([cm]?[jt]sx?|vue|svelte)$/,
  createLocator: (project) => (test) => locate(test, project),
  extract,
};
