// Which of the project's files a file imports, as far as its text shows.
import type { Project } from "./project.ts";
import { findLanguage, LANGUAGES } from "./runners/list.ts";

export function listImportedFiles(path: string, project: Project): string[] {
  return findLanguage(path)?.reader?.listImports(path, project) ?? [];
}

/** The file that a name in a command or a config file means. It may lack its extension. */
export function resolveModuleName(name: string, folder: string, project: Project): string | undefined {
  return LANGUAGES.map(({ reader }) => reader?.resolveModule?.(name, folder, project)).find(Boolean);
}
