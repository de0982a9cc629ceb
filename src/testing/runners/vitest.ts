import { inFolder, isAtOrBelow, parentFolder } from "../../util/paths.ts";
import { type JestReport, readJestReport } from "../formats/jest-json.ts";
import { isJavaScript } from "../imports.ts";
import type { Project } from "../project.ts";
import { leafOf, type TestResult } from "../results.ts";
import { type Declaration, statementAt, withWhatItUses } from "./declarations.ts";
import { IN_SOURCE, javascriptRunner } from "./javascript.ts";
import { bracketed, parseJson, type Runner, valuesOf } from "./runner.ts";

const SETUP_KEYS = "setupFiles|globalSetup|environment|runner|reporters|snapshotSerializers|extends";
const TEXT = /(["'])(?:\\.|(?!\1).)*\1|`(?:\\[\s\S]|[^`\\])*`|\/\/.*/;
const TOKEN = new RegExp(String.raw`${TEXT.source}|\)\s*\(|[()]`, "g");

/** What the block of tests declares outside any one test. */
function declarationsBeside(calls: string[], text: string): Declaration[] {
  const guard = text.indexOf(IN_SOURCE);
  const block = guard < 0 ? "" : statementAt(text, text.lastIndexOf("\n", guard) + 1, TEXT);
  const rest = calls.reduce((left, call) => left.replace(call, ""), block);
  return [...rest.matchAll(/\b(?:const|let|var|function)\s+([\w$]+)/g)].map(({ 1: name = "", index }) => ({
    name,
    text: statementAt(rest, index, TEXT),
  }));
}

function inSourceTestOf(test: TestResult, text: string): string[] {
  const calls = [...text.matchAll(/(?<![.\w])(it|test)(\.\w+)*\(/g)].map(({ index }) => bracketed(text, index, TOKEN));
  const named = calls.filter((call) => /\(\s*(["'`])(.*?)\1/.exec(call)?.[2] === leafOf(test));
  const own = named.length ? named : calls.filter((call) => /^\w+\.(each|for)\b|^[\w.]+\(\s*`[^`]*\$\{/.test(call));
  const declarations = declarationsBeside(calls, text);
  return own.map((call) => withWhatItUses(call, declarations));
}

/** A name that is computed stands for every file that begins like it. */
function fileSnapshotsOf(path: string, project: Project): string[] {
  const calls = project.read(path).matchAll(/toMatchFileSnapshot\(\s*["'`]([^"'`$]+)(\$?)/g);
  return [...calls].flatMap(([, name = "", isComputed]) => {
    const target = inFolder(parentFolder(path), name);
    if (!isComputed) return project.files.has(target) ? [target] : [];
    const isInOwnFolder = !isAtOrBelow(parentFolder(target), path);
    return isInOwnFolder ? [...project.files].filter((file) => file.startsWith(target)) : [];
  });
}

export const vitest: Runner = {
  ...javascriptRunner("vitest", { args: "run", global: "vi" }),
  settings: /^vite(st)?\.(.*\.)?(config|workspace|projects|shared)\./,
  setupNamedIn: (text) => valuesOf(SETUP_KEYS, text),
  snapshotsOf: (path, project) => (isJavaScript(path) ? fileSnapshotsOf(path, project) : []),
  inline: {
    files: /\.[cm]?[jt]sx?$|\.(vue|svelte)$/,
    locator:
      (project) =>
      ({ name }) =>
        [inFolder(project.cwd, name.split(" > ")[0] ?? "")].filter(
          (path) => project.files.has(path) && project.read(path).includes(IN_SOURCE),
        ),
    piecesOf: inSourceTestOf,
  },
  unexpectedPass: /^(Error: )?Expect test to fail(\n|$)/,
  loadFailure: /^(.+\.[cm]?[jt]sx?) > \1\n/,
  read({ text }, project) {
    const report = parseJson<JestReport>(text);
    if (!report) return undefined;
    const hasInlineTests = (file: string): boolean => project.read(project.pathOf(file)).includes(IN_SOURCE);
    const sources = new Set(report.testResults.map(({ name }) => name).filter(hasInlineTests));
    return readJestReport(report).map((result) => (sources.has(result.file) ? { ...result, isInline: true } : result));
  },
};
