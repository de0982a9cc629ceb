// What the runners of JavaScript and TypeScript have in common.
import { join } from "node:path";
import { JAVASCRIPT_MANAGERS } from "../../package-managers.ts";
import type { Project } from "../../project.ts";
import type { Language } from "../language.ts";
import type { Instrumentation } from "../runner.ts";
import { IN_SOURCE_MARK, inSourceTests } from "../vitest/in-source-tests.ts";
import { findSkipCause, listImports, resolveModule } from "./imports.ts";
import { dependsOn, findPackageManager, readPackageJson } from "./package-json.ts";

const TEST_FILES = /\.(test|spec)(-d)?\.[cm]?[jt]sx?$/;

const FRAMEWORKS = String.raw`(node:test|bun:test|vitest|jest|@jest/[\w-]+|mocha|tape|chai|expect|sinon|@testing-library/[\w-]+)`;
const FRAMEWORK_PACKAGE = new RegExp(`^${FRAMEWORKS}$`);
const FRAMEWORK_IMPORT = new RegExp(String.raw`\b(from|import|require)\s*\(?["']${FRAMEWORKS}["'/]`);
const FRAMEWORK_GLOBAL = /(?<![.\w])expect\(.*\)\.(to|not\b)|\b(jest|vi)\.(mock|fn|spyOn)\(/;
const COMMENT_LINE = /^\s*(\/\/|\/?\*).*/gm;

/** Also takes test.js, and every script in a folder named test. */
export const mayBeTestFile = (path: string): boolean =>
  TEST_FILES.test(path) || /(^|\/)test(\/.*)?\.[cm]?[jt]s$/.test(path);

/** The files below the folder that bun or Deno would take for tests, along with those that Node would. */
export function listPossibleTestFiles(folder: string, project: Project): string[] {
  return project
    .listDescendants(folder)
    .filter((path) => mayBeTestFile(path) || /_(test|spec)\.[cm]?[jt]sx?$/.test(path));
}

function usesTestFramework(_path: string, text: string): boolean {
  // A source file with tests inside it uses the framework, but is no helper.
  if (text.includes(IN_SOURCE_MARK)) return false;
  const code = text.replace(COMMENT_LINE, "");
  return FRAMEWORK_IMPORT.test(code) || FRAMEWORK_GLOBAL.test(code);
}

function isFrameworkPlugin(folder: string, project: Project): boolean {
  const peers = Object.keys(readPackageJson(project, folder)?.peerDependencies ?? {});
  return peers.some((peer) => FRAMEWORK_PACKAGE.test(peer));
}

export const javascript: Language = {
  manifests: ["package.json", "deno.json", "deno.jsonc"],
  sourceFiles: /\.([cm]?[jt]sx?|vue|svelte)$/,
  testFiles: TEST_FILES,
  likelyTestFiles: /(^|[_-])(test|spec)\.[cm]?[jt]sx?$|^test-.*\.[cm]?[jt]s$/,
  dependencyFiles: /(^|\/)tsconfig[\w.-]*\.json$/,
  reader: { listImports, resolveModule, usesTestFramework, isFrameworkPlugin, findSkipCause },
  inlineTests: inSourceTests,
};

/** Loads injected/preload.cjs into every Node process, which calls each runner's injected/ID.hook.cjs. */
export const NODE_PRELOAD: Instrumentation = {
  variables: [
    {
      name: "NODE_OPTIONS",
      separator: " ",
      makeValue: (folder) => `--require ${JSON.stringify(join(folder, "preload.cjs"))}`,
      readBy: ["node"],
    },
  ],
  shims: JAVASCRIPT_MANAGERS.flatMap(({ keepGoing }) => keepGoing?.shims ?? []),
  environment: Object.assign({}, ...JAVASCRIPT_MANAGERS.map(({ keepGoing }) => keepGoing?.environment)),
};

/** The command that runs a package's program, if the folder's package.json depends on that package. */
export function detectPackage(name: string, folder: string, project: Project, ...args: string[]): string | undefined {
  if (!dependsOn(project, folder, name)) return undefined;
  return [findPackageManager(project, folder).exec, name, ...args].join(" ");
}
