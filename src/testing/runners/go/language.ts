// Go: its files, its modules and its imports.
import { foldersAbove, isAtOrBelow, joinPaths, parentFolder } from "../../../util/paths.ts";
import type { Project } from "../../project.ts";
import type { Language } from "../language.ts";

export interface GoModule {
  /** The folder that holds its go.mod. */
  root: string;
  /** Its import path. */
  name: string;
}

export function findModuleRoot(path: string, project: Project): string | undefined {
  return foldersAbove(path).find((folder) => project.hasFile(folder, "go.mod"));
}

export function readModule(root: string, project: Project): GoModule | undefined {
  const name = /^module\s+"?([^\s"]+)/m.exec(project.read(joinPaths(root, "go.mod")))?.[1];
  return name ? { root, name } : undefined;
}

/** The folder of the package with this import path, if it belongs to the module. */
export function findPackageFolder({ root, name }: GoModule, importPath: string): string | undefined {
  return isAtOrBelow(name, importPath) ? joinPaths(root, `.${importPath.slice(name.length)}`) : undefined;
}

/** Any string that names a package of the file's own module is taken for an import. */
function listImports(path: string, project: Project): string[] {
  const module = readModule(findModuleRoot(path, project) ?? "", project);
  if (!module) return [];
  return [...project.read(path).matchAll(/"([\w./-]+)"/g)]
    .flatMap(([, importPath = ""]) => findPackageFolder(module, importPath) ?? [])
    .flatMap((folder) => project.listChildren(folder))
    .filter((file) => file.endsWith(".go") && !file.endsWith("_test.go"));
}

/** A public package may offer test helpers to its users, so only a package that is internal or named so counts. */
function usesTestFramework(path: string, text: string): boolean {
  return /"testing"|\/testify\//.test(text) && /test|internal\//.test(parentFolder(path));
}

export const goLanguage: Language = {
  manifests: ["go.mod", "go.work"],
  sourceFiles: /\.go$/,
  testFiles: /_test\.go$/,
  dependencyFiles: /(^|\/)go\.(mod|work(\.sum)?)$/,
  buildFiles: /(^|\/)go\.(mod|sum|work)$/,
  hasSubtests: true,
  reader: { listImports, usesTestFramework },
};
