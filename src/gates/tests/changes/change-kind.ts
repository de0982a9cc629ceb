// What kind of files a change touches. No test is expected to show a change that touches no source code.
import { posix } from "node:path";
import { affectsInstall, isDependencyFile } from "../../../testing/files/classifier.ts";
import type { ChangeKind } from "../stored.ts";
import { isWorthReverting } from "../untested/untested-code.ts";
import type { SortedChanges } from "./changes.ts";

const PROSE = /\.(md|markdown|rst|adoc)$|^(readme|licen[cs]e|notice|changelog|changes|authors|notes|todo)(\.txt)?$/i;

export const isProse = (path: string): boolean => PROSE.test(posix.basename(path)) && !isDependencyFile(path);

export function findChangeKind({ source, tests }: SortedChanges): ChangeKind {
  if (source.length === 0) return tests.length ? "tests" : "nothing";
  if (source.some((path) => isWorthReverting(path) && !affectsInstall(path))) return "source";
  if (source.some(affectsInstall)) return "dependencies";
  return source.every(isProse) ? "docs" : "tooling";
}

/** For each kind but source: what has changed, and what a person would call such a change. */
export const CHANGE_KINDS: Record<Exclude<ChangeKind, "source">, { fact: string; name?: string }> = {
  nothing: { fact: "no file changed" },
  tests: { fact: "no file changed outside the tests", name: "a change to tests alone" },
  docs: { fact: "documentation changed, and no source code", name: "a change to documentation" },
  dependencies: { fact: "dependency files changed, and no source code", name: "a change of dependencies" },
  tooling: { fact: "tooling or examples changed, and no source code", name: "such a change" },
};
