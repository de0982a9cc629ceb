// Python: its files, its imports and its doctests.
import { foldersAbove, joinPaths } from "../../../util/paths.ts";
import type { Project } from "../../project.ts";
import type { ReportEntry } from "../../results.ts";
import type { Language, TextRange } from "../language.ts";

const MANIFESTS = [
  "pyproject.toml",
  "pytest.ini",
  "pytest.toml",
  "setup.cfg",
  "setup.py",
  "tox.ini",
  "requirements.txt",
  "conftest.py",
];
const TEST_FILES = /(^|\/)test_[^/]*\.py$|_test\.py$/;
/** Captures the leading dots and the module of `from`, and the names after `import`. */
const IMPORT = /^[ \t]*(?:from +(\.*)([\w.]*) +)?import +(\([^)]*\)|.*)/gm;
/** The tables of pyproject.toml that say what the package is and needs. */
const METADATA_TABLE = /^\s*\[(project|project\.(optional-dependencies|scripts|urls)|dependency-groups)\]/;

export function isInManifests(pattern: RegExp, folder: string, project: Project): boolean {
  return MANIFESTS.some((name) => pattern.test(project.read(joinPaths(folder, name))));
}

/** The text of a pyproject.toml, less the tables that cannot configure the tests. */
export function stripPyprojectMetadata(text: string): string {
  const tables = text.split(/^(?=[ \t]*\[[\w.-]+\])/m);
  return tables
    .filter((table) => !METADATA_TABLE.test(table))
    .join("")
    .trim();
}

function resolveModule(name: string, folder: string, project: Project): string | undefined {
  if (!name.endsWith(".py")) return undefined;
  return [name, `src/${name}`].map((path) => joinPaths(folder, path)).find((path) => project.files.has(path));
}

function listImports(path: string, project: Project): string[] {
  const folders = foldersAbove(path);
  return [...project.read(path).matchAll(IMPORT)].flatMap(([, dots = "", parent = "", names = ""]) => {
    // A relative import starts at one folder. Any folder above the file may be on the search path of another.
    const roots = dots ? folders.slice(dots.length - 1, dots.length) : folders;
    const children = (names.match(/[\w.]+/g) ?? []).map((name) => `${parent}.${name}`);
    return [parent, ...children]
      .map((module) => module.split(".").filter(Boolean).join("/"))
      .filter(Boolean)
      .flatMap((module) => [`${module}.py`, `${module}/__init__.py`])
      .flatMap((name) => roots.flatMap((root) => resolveModule(name, root, project) ?? []));
  });
}

function usesTestFramework(_path: string, text: string): boolean {
  const importsFramework = /^(import|from) (pytest|unittest)\b/m.test(text);
  // A module that holds tests of its own is source code that tests itself.
  const testsItself = /^\s*def test|\bTestCase\):[\s\S]*__main__/m.test(text);
  return importsFramework && !testsItself;
}

function isMisnamedSource(path: string, project: Project): boolean {
  return TEST_FILES.test(path) && !/\b(def test|class Test|assert|pytest|unittest)/.test(project.read(path));
}

/** An example ends at a blank line, or at the end of its docstring or its fence. */
function findDoctests(text: string): TextRange[] {
  const examples = text.matchAll(/>>>.*(\r?\n[ \t]*(?!"""|'''|```)\S.*)*/g);
  return [...examples].map(({ 0: example, index }) => {
    const [beforeQuotes = ""] = example.split(/(?:"""|''')\s*$/m);
    return { start: index, end: index + beforeQuotes.length };
  });
}

/** In JUnit XML, a doctest has its module as its class, and a name that does not start with "test". */
function locateDoctest({ name }: ReportEntry, project: Project): string[] {
  const module = /^([\w.]+) > (?![Tt]est)[\w.]+$/.exec(name)?.[1];
  if (!module) return [];
  const path = resolveModule(`${module.replaceAll(".", "/")}.py`, project.cwd, project);
  return path && project.read(path).includes(">>>") ? [path] : [];
}

export const python: Language = {
  manifests: MANIFESTS,
  sourceFiles: /\.py$/,
  testFiles: TEST_FILES,
  dependencyFiles: /(^|\/)(requirements[\w.-]*\.txt|Pipfile)$/,
  reader: {
    listImports,
    resolveModule,
    usesTestFramework,
    isFrameworkPlugin: (folder, project) => isInManifests(/pytest11/, folder, project),
    isMisnamedSource,
  },
  inlineTests: {
    files: /\.(py|txt|rst|md)$/,
    createLocator: (project) => (test) => locateDoctest(test, project),
    findSections: findDoctests,
  },
};
