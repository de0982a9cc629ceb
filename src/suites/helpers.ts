// What the tests and their set-up import is either the code under test or a helper. This tells the two apart.
import { posix } from "node:path";
import { foldersAbove, inFolder, isAtOrBelow, parentOf } from "../workspace/paths.ts";
import { importsOf, isJavaScript } from "./imports.ts";
import { manifestIn } from "./package-json.ts";
import type { Project } from "./project.ts";
import type { Role } from "./side.ts";

const FRAMEWORKS = String.raw`node:test|vitest|jest|@jest/[\w-]+|mocha|tape|chai|expect|sinon|@testing-library/[\w-]+`;
const FRAMEWORK_PACKAGE = new RegExp(`^(${FRAMEWORKS})$`);
const FRAMEWORK_IN_JAVASCRIPT = new RegExp(
  String.raw`\b(from|import|require)\s*\(?["'](${FRAMEWORKS})["'/]|(?<![.\w])expect\(.*\)\.(to|not\b)|\b(jest|vi)\.(mock|fn|spyOn)\(`,
);
const HELPER_FOLDER = /^(tests?|mocks|test(ing)?[-_]?(utils?|helpers?|support|lib))$/i;

/** A script may run the project's own program, which the agent must be free to change. */
export const isProduct = (path: string): boolean =>
  /(^|\/)(src|lib|bin)\/|(^|\/)(index|cli|main)\.\w+$|^(app|server)\.\w+$/.test(path) && !/test|spec/.test(path);

/** The source of a plugin for a test framework imports that framework too. */
function isInPlugin(path: string, project: Project): boolean {
  return foldersAbove(path).some((folder) => {
    if (path.endsWith(".py"))
      return ["pyproject.toml", "setup.py", "setup.cfg"].some((name) =>
        /pytest11/.test(project.read(inFolder(folder, name))),
      );
    const manifest = manifestIn(project, folder);
    return Object.keys(manifest?.peerDependencies ?? {}).some((name) => FRAMEWORK_PACKAGE.test(name));
  });
}

function usesFramework(path: string, text: string): boolean {
  if (path.endsWith(".py"))
    return /^(import|from) (pytest|unittest)\b/m.test(text) && !/^\s*def test|\bTestCase\):[\s\S]*__main__/m.test(text);
  // A public package of Go may offer such functions to its users.
  if (path.endsWith(".go")) return /"testing"|\/testify\//.test(text) && /test|internal\//.test(parentOf(path));
  return FRAMEWORK_IN_JAVASCRIPT.test(text.replace(/^\s*(\/\/|\/?\*).*/gm, "")) && !text.includes("import.meta.vitest");
}

/** Source code asserts too, so that is a sign only in a file that is named for testing. */
export function looksLikeHelper(path: string, project: Project): boolean {
  const text = project.read(path);
  const isOwnFolder = (folder: string): boolean =>
    !isAtOrBelow(folder, project.cwd) && !project.files.has(inFolder(folder, "package.json"));
  return (
    foldersAbove(path).some((folder) => HELPER_FOLDER.test(posix.basename(folder)) && isOwnFolder(folder)) ||
    (/(^|\/)_?test(ing|[-_]?(util|helper))/i.test(path) && /\bassert/.test(text)) ||
    (usesFramework(path, text) && !isInPlugin(path, project))
  );
}

/** A name that is computed stands for every file that begins like it. */
function fileSnapshotsOf(path: string, project: Project): string[] {
  const calls = project.read(path).matchAll(/toMatchFileSnapshot\(\s*["'`]([^"'`$]+)(\$?)/g);
  return [...calls].flatMap(([, name = "", isComputed]) => {
    const target = posix.join(parentOf(path), name);
    if (!isComputed) return project.files.has(target) ? [target] : [];
    const isInOwnFolder = !isAtOrBelow(parentOf(target), path);
    return isInOwnFolder ? [...project.files].filter((file) => file.startsWith(target)) : [];
  });
}

/** The files that the test side reaches and that source code does not import, each with the role of its importer. */
export function helpersOf(project: Project, roleOf: (path: string) => Role | undefined): Map<string, Role> {
  const withRole = (role?: Role): string[] => [...project.files].filter((path) => roleOf(path) === role);
  const helpers = new Map<string, Role>();
  const underTest = new Set<string>();
  for (const role of ["test", "setup"] as const) {
    const reached = new Set(withRole(role));
    // The loop also reaches what it adds.
    for (const user of reached) {
      for (const path of importsOf(user, project)) {
        if (roleOf(path) || reached.has(path) || underTest.has(path)) continue;
        // A conftest.py is often all that imports the application, so in Python that alone says nothing.
        const isSetup = role === "setup" && isJavaScript(user) && !isProduct(path);
        if (isSetup || looksLikeHelper(path, project)) {
          reached.add(path);
          helpers.set(path, role);
        } else underTest.add(path);
      }
    }
  }

  const isSource = (path: string): boolean => !helpers.has(path) && /\.(\w*[jt]sx?|vue|svelte|py|go)$/.test(path);
  const sources = new Set(helpers.size ? withRole().filter(isSource) : []);
  for (const source of sources) {
    const used = importsOf(source, project).filter((path) => helpers.has(path));
    if (!used.length || looksLikeHelper(source, project)) continue;
    for (const path of used) {
      helpers.delete(path);
      sources.add(path);
    }
  }

  for (const test of withRole("test").filter(isJavaScript))
    for (const path of fileSnapshotsOf(test, project)) helpers.set(path, "test");
  return helpers;
}
