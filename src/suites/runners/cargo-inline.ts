// Rust's unit tests and doc tests, which are inside source files.
import { posix } from "node:path";
import { inFolder, isAtOrBelow, parentOf } from "../../workspace/paths.ts";
import type { Project } from "../project.ts";
import { leafOf, type TestResult } from "../results.ts";
import { bracketed, type InlineTests } from "./runner.ts";

export const TEST_FILES = /(^|\/)tests(\/.*)?\.rs$|_tests\.rs$/;
export const TEST_FUNCTION = /((?:#\[[^\n]*\]\s*)+)(?:pub\s+)?(?:async\s+)?fn\s+(\w+)/g;
const RUST_TOKEN = /r(#+)"[\s\S]*?"\1|"(?:\\[\s\S]|[^"\\])*"|'(?:\\.|[^'\\])'|\/\/.*|[{}]/g;
const DOC_TEST = /^(.*\.rs) -(.*)/;

const wordOf = (name = ""): string => /\w+/.exec(name)?.[0] ?? "";
const moduleOf = (path: string): string => posix.basename(path.replace(/(\/mod)?\.rs$/, ""));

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
    if (path !== file) return isAtOrBelow(parentOf(file), path) && modules.includes(moduleOf(path));
    return ![".rs", "/mod.rs"].some((ending) => project.files.has(inFolder(parentOf(file), modules[0] + ending)));
  },
  piecesOf(test, text) {
    const [, documented, item] = DOC_TEST.exec(test.name) ?? [];
    return documented ? ofRustDoc(text, wordOf(item?.split("::").at(-1))) : ofRustTest(text, wordOf(leafOf(test)));
  },
};
