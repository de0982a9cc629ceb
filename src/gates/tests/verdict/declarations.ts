// Which tests the agent's `changed_tests` are about.
// It may name a test as we print it, as its runner does, or by its file.
import { join } from "node:path";
import type { ChangedTest } from "../../../goal/state.ts";
import { PROBLEM_LABELS } from "../../../testing/compare/problems.ts";
import { listParentNames, listTestNames, mayHaveSubtests, normalizeName } from "../../../testing/names.ts";
import { formatName, type ReportEntry, type TestResult } from "../../../testing/results.ts";
import { foldersAbove } from "../../../util/paths.ts";
import type { TestEdits } from "../changes/edits.ts";

export interface Declarations {
  /** Returns undefined if the test is not declared. A test that is still there may be declared by a changed fixture. */
  findReason(test: ReportEntry, isStillThere: boolean): string | undefined;
  /** The test that it is declared to have become. If `now` names a file, that is the first new test in it. */
  findSuccessor(test: ReportEntry, passed: TestResult[], newTests: TestResult[]): TestResult | undefined;
  /** The declared names that fit none of these tests. */
  listUnknownNames(tests: ReportEntry[]): string[];
}

const EVERYTHING_DECLARED: Declarations = {
  findReason: () => "",
  findSuccessor: () => undefined,
  listUnknownNames: () => [],
};

const LABEL = new RegExp(`^(${Object.values(PROBLEM_LABELS).join("|")}) `);

/** A name may be copied from a refusal along with its label, be quoted, or start with "./". */
function normalizeTypedName(name: string): string {
  const unlabelled = name.trim().replace(LABEL, "");
  const unquoted = unlabelled.replace(/^(["'`])(.*)\1$/, "$2");
  return normalizeName(unquoted.replace(/^\.\//, ""));
}

/** A file may be named by its absolute path, or by any end of its path. */
function spellPath(path: string, repoRoot: string): string[] {
  if (!path) return [];
  const segments = path.split("/");
  return [join(repoRoot, path), ...segments.map((_, start) => segments.slice(start).join("/"))];
}

/** The agent's reason why a new test does not run. It may have named the test, its file or a folder above that. */
export function findReasonForNewTest(
  declared: ChangedTest[] | "all",
  test: ReportEntry,
  repoRoot: string,
): string | undefined {
  if (declared === "all") return "";
  const files = spellPath(test.file, repoRoot);
  const folders = foldersAbove(test.file)
    .filter(Boolean)
    .flatMap((folder) => [folder, `${folder}/`]);
  const names = new Set([...listTestNames(test, files), ...[...files, ...folders].map(normalizeName)]);
  return declared.find(({ name }) => names.has(normalizeTypedName(name)))?.reason;
}

export function readDeclarations(declared: ChangedTest[] | "all", edits: TestEdits, repoRoot: string): Declarations {
  if (declared === "all") return EVERYTHING_DECLARED;
  const byName = new Map(declared.map((each) => [normalizeTypedName(each.name), each]));
  // A test fails with its subtest, so declaring the subtest declares its parents too.
  const byParentName = new Map<string, ChangedTest>();
  for (const [name, declaration] of byName) {
    for (const parent of listParentNames(name)) byParentName.set(parent, declaration);
  }

  const listSpellings = (paths: string[]): string[] => paths.flatMap((path) => spellPath(path, repoRoot));
  const spellOwnFiles = (test: ReportEntry): string[] => listSpellings([test.file, ...edits.findOwnFiles(test)]);

  /** The most specific declaration comes first. */
  function findDeclarations(test: ReportEntry, isStillThere: boolean): ChangedTest[] {
    if (byName.size === 0) return [];
    const isFileUnknown = edits.findOwnFiles(test).length === 0;
    const isChangedByOtherFile = isStillThere && !edits.isInSwappedFile(test);
    const otherFiles = isFileUnknown || isChangedByOtherFile ? edits.listFilesToReview(test) : [];
    const files = [...spellOwnFiles(test), ...listSpellings(otherFiles)];
    const names = [...listTestNames(test, files), ...files];
    const namesAsParent = mayHaveSubtests(test) ? [test.name, formatName(test)] : [];
    return [
      ...names.flatMap((name) => byName.get(normalizeName(name)) ?? []),
      ...namesAsParent.flatMap((name) => byParentName.get(normalizeName(name)) ?? []),
    ];
  }

  function findTestNamed(name: string, passed: TestResult[], newTests: TestResult[]): TestResult | undefined {
    function hasName(test: TestResult): boolean {
      const files = [...spellOwnFiles(test), ...listSpellings(edits.listFilesToReview(test))];
      return listTestNames(test, files).includes(name);
    }
    const isInNamedFile = (test: TestResult): boolean =>
      test.name !== "" && spellOwnFiles(test).map(normalizeName).includes(name);
    return newTests.find(hasName) ?? newTests.find(isInNamedFile) ?? passed.find(hasName);
  }

  // One declaration may cover thousands of tests, so its successor is looked for once.
  const successors = new Map<string, TestResult | undefined>();
  return {
    findReason: (test, isStillThere) => findDeclarations(test, isStillThere)[0]?.reason,
    findSuccessor(test, passed, newTests) {
      const name = normalizeTypedName(findDeclarations(test, false).find(({ now }) => now)?.now ?? "");
      if (!name) return undefined;
      if (!successors.has(name)) successors.set(name, findTestNamed(name, passed, newTests));
      return successors.get(name);
    },
    listUnknownNames(tests) {
      const used = new Set(tests.flatMap((test) => findDeclarations(test, true)));
      return [...byName.values()].filter((each) => !used.has(each)).map(({ name }) => name);
    },
  };
}
