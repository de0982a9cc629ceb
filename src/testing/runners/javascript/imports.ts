// What the text of a JavaScript file shows about the files that it imports.
import { foldersAbove, joinPaths, parentFolder } from "../../../util/paths.ts";
import type { Project } from "../../project.ts";
import { extractTitle, type TestResult } from "../../results.ts";

const ENDINGS = ["", ".js", ".ts", ".cjs", ".mjs", ".mts", ".tsx", ".jsx", ".json", "/index.js", "/index.ts"];
/** Captures a module name that starts with ".", "@/" or "~/". */
const LOCAL_IMPORT = /\b(?:from|import|require)\s*\(?\s*["'](\.[^"'\n]*|[@~]\/[^"'\n]+)["']/g;
/** Captures the names that an import binds, and its relative module name. */
const IMPORT_BINDING =
  /\b(?:import|const|let|var)\s+(\{[^}]*\}|[\w$* ]+?)\s*(?:from|=\s*(?:require|await import)\()\s*["'](\.[^"']*)/g;
/** Captures the condition in `{ skip: … }` or `skipIf(…)`. */
const SKIP_CONDITION = /\b(?:(?:skip|todo):|(?:skip|run)If\()([^,)}]*)/;

export function resolveModule(name: string, folder: string, project: Project): string | undefined {
  const asTypeScript = name.replace(/js(x?)$/, "ts$1");
  const candidates = [...ENDINGS.map((ending) => name + ending), asTypeScript];
  return candidates.map((path) => joinPaths(folder, path)).find((path) => project.files.has(path));
}

export function listImports(path: string, project: Project): string[] {
  return [...project.read(path).matchAll(LOCAL_IMPORT)].flatMap(([, name = ""]) => {
    if (name.startsWith(".")) return resolveModule(name, parentFolder(path), project) ?? [];
    // By custom, "@/" and "~/" stand for the package's src folder.
    return foldersAbove(path).flatMap((folder) => resolveModule(`src${name.slice(1)}`, folder, project) ?? []);
  });
}

/** No JavaScript runner says why it skipped a test, but the test's line shows when an imported name decided it. */
export function findSkipCause(test: TestResult, project: Project): string | undefined {
  const text = project.read(test.file);
  const title = extractTitle(test);
  const line = text.split("\n").find((each) => each.includes(title) && SKIP_CONDITION.test(each)) ?? "";
  const condition = SKIP_CONDITION.exec(line)?.[1] ?? "";
  const withoutStrings = condition.replace(/(["'`]).*?(\1|$)/g, "");
  const identifiers = new Set(withoutStrings.match(/(?<![.\w$])[\w$]+/g));

  const folder = parentFolder(test.file);
  for (const [, bound = "", module = ""] of text.matchAll(IMPORT_BINDING)) {
    if (!bound.split(/[^\w$]+/).some((name) => identifiers.has(name))) continue;
    // The file may be new, and so not among the project's files.
    return resolveModule(module, folder, project) ?? joinPaths(folder, module);
  }
  return undefined;
}
