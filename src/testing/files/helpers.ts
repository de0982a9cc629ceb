// Telling the helpers that the tests import from the code under test, which they import too.
import { posix } from "node:path";
import { foldersAbove, isAtOrBelow } from "../../util/paths.ts";
import { listImportedFiles } from "../imports.ts";
import type { Project } from "../project.ts";
import { javascript } from "../runners/javascript/language.ts";
import { findLanguage, LANGUAGES, RUNNERS } from "../runners/list.ts";
import type { FileClassifier, FileRole } from "./classifier.ts";

const HELPER_FOLDER = /^(tests?|mocks|test(ing)?[-_]?(utils?|helpers?|support|lib))$/i;
const HELPER_NAME = /(^|\/)_?test(ing|[-_]?(util|helper))/i;
const PRODUCT_PATH = /(^|\/)(src|lib|bin)\/|(^|\/)(index|cli|main)\.\w+$|^(app|server)\.\w+$/;

/** Whether the path looks like the project's own program, which is source even when a test script runs it. */
export const looksLikeProduct = (path: string): boolean => PRODUCT_PATH.test(path) && !/test|spec/.test(path);

function isHelperFolder(folder: string, project: Project): boolean {
  if (!HELPER_FOLDER.test(posix.basename(folder))) return false;
  // Such a folder may hold the whole project, or be a package of its own.
  return !isAtOrBelow(folder, project.cwd) && !project.hasFile(folder, "package.json");
}

export function looksLikeHelper(path: string, project: Project): boolean {
  const folders = foldersAbove(path);
  if (folders.some((folder) => isHelperFolder(folder, project))) return true;
  const text = project.read(path);
  // Source code asserts too, so that is a sign only in a file that is named for testing.
  if (HELPER_NAME.test(path) && /\bassert/.test(text)) return true;
  if (!findLanguage(path)?.reader?.usesTestFramework(path, text)) return false;
  return !folders.some((folder) => LANGUAGES.some(({ reader }) => reader?.isFrameworkPlugin?.(folder, project)));
}

/** The files that look like helpers and that tests or test config import, directly or through another helper. */
function findImportedHelpers(project: Project, classifier: FileClassifier): Map<string, FileRole> {
  const helpers = new Map<string, FileRole>();
  const underTest = new Set<string>();
  for (const role of ["test", "config"] as const) {
    const importers = new Set([...project.files].filter((path) => classifier.classify(path) === role));
    // A loop over a Set also visits what is added to it.
    for (const importer of importers) {
      // What JavaScript config imports is config too. In Python, a conftest.py often imports the application.
      const importsConfig = role === "config" && findLanguage(importer) === javascript;
      for (const path of listImportedFiles(importer, project)) {
        if (classifier.classify(path) || importers.has(path) || underTest.has(path)) continue;
        if ((importsConfig && !looksLikeProduct(path)) || looksLikeHelper(path, project)) {
          importers.add(path);
          helpers.set(path, role);
        } else {
          underTest.add(path);
        }
      }
    }
  }
  return helpers;
}

/** What source code imports is source too, however it looks. */
function removeImportedBySource(helpers: Map<string, FileRole>, project: Project, classifier: FileClassifier): void {
  if (helpers.size === 0) return;
  const isSourceCode = (path: string): boolean =>
    findLanguage(path)?.reader !== undefined &&
    !classifier.classify(path) &&
    !helpers.has(path) &&
    !looksLikeHelper(path, project);
  const sources = new Set([...project.files].filter(isSourceCode));
  for (const source of sources) {
    helpers.delete(source);
    for (const path of listImportedFiles(source, project)) {
      if (!classifier.classify(path)) sources.add(path);
    }
  }
}

/** The files that only the tests or their config use, each with the role of its user. */
export function findHelpers(project: Project, classifier: FileClassifier): Map<string, FileRole> {
  const helpers = findImportedHelpers(project, classifier);
  removeImportedBySource(helpers, project, classifier);
  for (const testFile of project.files) {
    if (classifier.classify(testFile) !== "test") continue;
    const snapshots = RUNNERS.flatMap(({ files }) => files?.listSnapshotFiles?.(testFile, project) ?? []);
    for (const path of snapshots) helpers.set(path, "test");
  }
  return helpers;
}
