// Rust's unit tests and doc tests, which live inside source files.
import { posix } from "node:path";
import { isAtOrBelow, parentFolder } from "../../../util/paths.ts";
import type { Project } from "../../project.ts";
import { extractTitle, type ReportEntry, type TestResult } from "../../results.ts";
import type { InlineTests, TextRange } from "../language.ts";
import { findItemEnd } from "../source-text.ts";

export const TEST_FILES = /(^|\/)tests(\/.*)?\.rs$|_tests\.rs$/;
/** Captures the attributes and the name of a function that has attributes. */
export const FUNCTION_WITH_ATTRIBUTES = /((?:#\[[^\n]*\]\s*)+)(?:pub\s+)?(?:async\s+)?fn\s+(\w+)/g;

const STRING_OR_COMMENT = /r(#+)"[\s\S]*?"\1|"(?:\\[\s\S]|[^"\\])*"|'(?:\\.|[^'\\])'|\/\/.*/;
/** Marks an item that is a test, or is compiled for tests alone. */
const TEST_ATTRIBUTE = /^[ \t]*#\[(cfg\((all\()?([^\]()]*, *)?test\b[^\]]*|[\w:]*test\b[^\]]*)\]/gm;
/** Captures what follows a fence in a doc comment, and in Markdown that is included as one. */
const FENCES = { rust: /^[ \t]*\/\/[/!] *```+(.*)/gm, markdown: /^ *```+(.*)/gm };
/** What may follow the opening fence of an example that is compiled. */
const DOC_TEST_INFO = /^(rust|should_panic|no_run|compile_fail|edition\d+|E\d+|[,\s])*$/;
/** Captures the file in a doc test's name, as in "src/lib.rs - math::double". */
const DOC_TEST_NAME = /^(.*\.(?:rs|md)) -/;

const takeFirstWord = (name = ""): string => /\w+/.exec(name)?.[0] ?? "";

function findDocTests(text: string, fence: RegExp): TextRange[] {
  const ranges: TextRange[] = [];
  let opening: RegExpExecArray | undefined;
  for (const match of text.matchAll(fence)) {
    if (opening && DOC_TEST_INFO.test(opening[1] ?? "")) ranges.push({ start: opening.index, end: match.index });
    opening = opening ? undefined : match;
  }
  return ranges;
}

function findSections(text: string, path: string): TextRange[] {
  if (path.endsWith(".md")) return findDocTests(text, FENCES.markdown);
  const items = [...text.matchAll(TEST_ATTRIBUTE)].map(({ index }) => ({
    start: index,
    end: findItemEnd(text, index, STRING_OR_COMMENT),
  }));
  return [...items, ...findDocTests(text, FENCES.rust)];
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
  if (documentedFile) return `/${path}`.endsWith(`/${posix.normalize(documentedFile)}`);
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

export const rustInlineTests: InlineTests = { files: /\.(rs|md)$/, createLocator, mayHold, findSections };
