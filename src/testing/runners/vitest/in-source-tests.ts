// vitest's tests inside a source file, in a block behind `if (import.meta.vitest)`.
import { joinPaths } from "../../../util/paths.ts";
import { findBlockEnd } from "../../files/test-blocks.ts";
import type { Project } from "../../project.ts";
import type { ReportEntry } from "../../results.ts";
import type { InlineTests, TextRange } from "../language.ts";

export const IN_SOURCE_MARK = "import.meta.vitest";

const GUARD = /\bif\s*\(.*import\.meta\.vitest/;

/** A block is found by its indentation, since a regular expression or JSX may hold any bracket. */
function findSections(text: string): TextRange[] {
  const lines = text.split("\n");
  const measure = (lineCount: number): number => lines.slice(0, lineCount).join("\n").length;
  const ranges: TextRange[] = [];
  for (const [index, line] of lines.entries()) {
    if (!GUARD.test(line)) continue;
    const lastLine = findBlockEnd(lines, index);
    // A block that is not indented is taken to reach to the end of the file.
    const isUnclosed = lastLine === index && line.trimEnd().endsWith("{");
    ranges.push({ start: measure(index + 1) - line.length, end: isUnclosed ? text.length : measure(lastLine + 1) });
  }
  return ranges;
}

/** In vitest's JUnit XML, a test's name starts with its file. */
function locate({ name }: ReportEntry, project: Project): string[] {
  const path = joinPaths(project.cwd, name.split(" > ")[0] ?? "");
  return project.files.has(path) && project.read(path).includes(IN_SOURCE_MARK) ? [path] : [];
}

export const inSourceTests: InlineTests = {
  files: /\.([cm]?[jt]sx?|vue|svelte)$/,
  createLocator: (project) => (test) => locate(test, project),
  findSections,
};
