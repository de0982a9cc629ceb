// A runner of JavaScript does not say why it skipped a test. The test's text shows when the code under test decided it.

import { inFolder, parentFolder } from "../util/paths.ts";
import { isJavaScript, resolveName } from "./imports.ts";
import type { Project } from "./project.ts";
import type { TestResult } from "./results.ts";
import { leafOf } from "./results.ts";

const BINDING =
  /\b(?:import|const|let|var)\s+(\{[^}]*\}|[\w$* ]+?)\s*(?:from|=\s*(?:require|await import)\()\s*["'](\.[^"']*)/g;
const CONDITION = /\b(?:(?:skip|todo):|(?:skip|run)If\()([^,)}]*)/;

/** The test, with the imported file on which its condition for skipping depends. */
export function withSkipper(test: TestResult, project: Project): TestResult {
  if (test.status !== "skipped" || test.skippedBy || !isJavaScript(test.file)) return test;
  const text = project.read(test.file);
  const line = text.split("\n").find((line) => line.includes(leafOf(test)) && CONDITION.test(line)) ?? "";
  const condition = CONDITION.exec(line)?.[1]?.replace(/(["'`]).*?(\1|$)/g, "");
  const used = new Set(condition?.match(/(?<![.\w$])[\w$]+/g));
  const binding = [...text.matchAll(BINDING)].find(([, names = ""]) =>
    names.split(/[^\w$]+/).some((name) => used.has(name)),
  );
  // The file may be new, and so not among those of the start.
  const name = binding?.[2];
  return name
    ? {
        ...test,
        skippedBy: resolveName(project, parentFolder(test.file), name) ?? inFolder(parentFolder(test.file), name),
      }
    : test;
}
