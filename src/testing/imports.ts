// Which of the project's files a file imports, as far as its text shows.

import { foldersAbove, inFolder, isAtOrBelow, parentFolder } from "../util/paths.ts";
import type { Project } from "./project.ts";

export const isJavaScript = (path: string): boolean => /\.([cm]?[jt]sx?|vue|svelte)$/.test(path);

const ENDINGS = ["", ".js", ".ts", ".cjs", ".mjs", ".mts", ".tsx", ".jsx", ".json", "/index.js", "/index.ts"];

/** The file that a name, perhaps without its extension, means in this folder. */
export function resolveName(project: Project, folder: string, name: string): string | undefined {
  const candidates = name.endsWith(".py")
    ? [name, `src/${name}`]
    : [...ENDINGS.map((ending) => name + ending), name.replace(/js(x?)$/, "ts$1")];
  return candidates.map((path) => inFolder(folder, path)).find((path) => project.files.has(path));
}

function ofJavaScript(path: string, text: string, project: Project): string[] {
  const names = text.matchAll(/\b(?:from|import|require)\s*\(?\s*["'](\.[^"'\n]*|[@~]\/[^"'\n]+)["']/g);
  return [...names].flatMap(([, name = ""]) => {
    if (name.startsWith(".")) return resolveName(project, parentFolder(path), name) ?? [];
    // By custom, these aliases stand for the package's src folder.
    return foldersAbove(path).flatMap((folder) => resolveName(project, folder, `src${name.slice(1)}`) ?? []);
  });
}

function ofPython(path: string, text: string, project: Project): string[] {
  const statements = text.matchAll(/^[ \t]*(?:from +(\.*)([\w.]*) +)?import +(\([^)]*\)|.*)/gm);
  return [...statements].flatMap(([, dots = "", parent = "", names = ""]) => {
    const above = foldersAbove(path);
    const roots = dots ? above.slice(dots.length - 1, dots.length) : above;
    const modules = [parent, ...(names.match(/[\w.]+/g) ?? []).map((name) => `${parent}.${name}`)];
    return modules
      .map((module) => module.split(".").filter(Boolean).join("/"))
      .flatMap((module) => (module ? [`${module}.py`, `${module}/__init__.py`] : []))
      .flatMap((name) => roots.flatMap((root) => resolveName(project, root, name) ?? []));
  });
}

function ofGo(path: string, text: string, project: Project): string[] {
  const root = foldersAbove(path).find((folder) => project.files.has(inFolder(folder, "go.mod"))) ?? "";
  const module = /^module\s+"?([^\s"]+)/m.exec(project.read(inFolder(root, "go.mod")))?.[1];
  if (!module) return [];
  return [...text.matchAll(/"([\w./-]+)"/g)]
    .flatMap(([, name = ""]) => (isAtOrBelow(module, name) ? inFolder(root, `.${name.slice(module.length)}`) : []))
    .flatMap((folder) => project.filesIn(folder))
    .filter((file) => /(?<!_test)\.go$/.test(file));
}

export function importsOf(path: string, project: Project): string[] {
  const read = isJavaScript(path) ? ofJavaScript : path.endsWith(".py") ? ofPython : path.endsWith(".go") && ofGo;
  return read ? read(path, project.read(path), project) : [];
}
