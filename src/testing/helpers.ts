// What the tests and their set-up import is either the code under test or a helper. This tells the two apart.
import { posix } from "node:path";
import { foldersAbove, inFolder, isAtOrBelow } from "../util/paths.ts";
import { importsOf, isJavaScript } from "./imports.ts";
import type { Project } from "./project.ts";
import { RUNNERS } from "./runners/list.ts";
import type { Role } from "./side.ts";

const HELPER_FOLDER = /^(tests?|mocks|test(ing)?[-_]?(utils?|helpers?|support|lib))$/i;

/** A script may run the project's own program, which is source code all the same. */
export const isProduct = (path: string): boolean =>
  /(^|\/)(src|lib|bin)\/|(^|\/)(index|cli|main)\.\w+$|^(app|server)\.\w+$/.test(path) && !/test|spec/.test(path);

/** Source code asserts too, so that is a sign only in a file that is named for testing. */
export function looksLikeHelper(path: string, project: Project): boolean {
  const text = project.read(path);
  const isOwnFolder = (folder: string): boolean =>
    !isAtOrBelow(folder, project.cwd) && !project.files.has(inFolder(folder, "package.json"));
  const isPlugin = (folder: string): boolean => RUNNERS.some((runner) => runner.isExtendedIn?.(folder, project));
  return (
    foldersAbove(path).some((folder) => HELPER_FOLDER.test(posix.basename(folder)) && isOwnFolder(folder)) ||
    (/(^|\/)_?test(ing|[-_]?(util|helper))/i.test(path) && /\bassert/.test(text)) ||
    (RUNNERS.some((runner) => runner.isUsedBy?.(path, text)) && !foldersAbove(path).some(isPlugin))
  );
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
        // Set-up is often all that imports an application in Python, so there that alone says nothing.
        const isSetup = role === "setup" && isJavaScript(user) && !isProduct(path);
        if (isSetup || looksLikeHelper(path, project)) {
          reached.add(path);
          helpers.set(path, role);
        } else underTest.add(path);
      }
    }
  }

  const isSource = (path: string): boolean =>
    !helpers.has(path) && /\.(\w*[jt]sx?|vue|svelte|py|go)$/.test(path) && !looksLikeHelper(path, project);
  // What source imports is source too, however it looks. The loop also reaches what it adds.
  const sources = new Set(helpers.size ? withRole().filter(isSource) : []);
  for (const source of sources) for (const path of importsOf(source, project)) if (!roleOf(path)) sources.add(path);
  for (const source of sources) helpers.delete(source);

  for (const test of withRole("test"))
    for (const path of RUNNERS.flatMap((runner) => runner.snapshotsOf?.(test, project) ?? []))
      helpers.set(path, "test");
  return helpers;
}
