// Which tests the agent's declarations are about. It may name one as we print it, as its runner does, or by its file.
import { join } from "node:path";
import type { ChangedTest } from "../../goal/state.ts";
import type { Edits } from "../../testing/compare/edits.ts";
import { nameOf, namesOf, normal } from "../../testing/names.ts";
import type { Project } from "../../testing/project.ts";
import type { TestResult } from "../../testing/results.ts";

export interface Declarations {
  /** Undefined if the test is not declared. One that still passes may be declared by the fixture that changed it. */
  reasonFor(test: TestResult, stillPasses: boolean): string | undefined;
  /** The test that it is declared to have become. If that is a file, one of its `fresh` tests. */
  successorOf(test: TestResult, passed: TestResult[], fresh: TestResult[]): TestResult | undefined;
  /** The declared names that none of these tests answers to. */
  unknownAmong(tests: TestResult[]): string[];
}

export function declarationsOf(declared: ChangedTest[] | "all", edits: Edits, project: Project): Declarations {
  if (declared === "all") return { reasonFor: () => "", successorOf: () => undefined, unknownAmong: () => [] };
  const typed = (name: string): string =>
    normal(
      name
        .trim()
        .replace(/^(FAILED|EDITED|NOT RUN|MISSING|SKIPPED|CANNOT RUN) /, "")
        .replace(/^(["'`])(.*)\1$/, "$2")
        .replace(/^\.\//, ""),
    );
  const spellings = (paths: string[]): string[] =>
    paths.filter(Boolean).flatMap((path) => {
      const parts = path.split("/");
      return [join(project.repoRoot, path), ...parts.map((_, from) => parts.slice(from).join("/"))];
    });
  const filesOf = (test: TestResult): string[] => spellings([test.file, ...edits.holdersOf(test)]);
  const byName = new Map(declared.map((each) => [typed(each.name), each]));
  // In Go a test fails with its subtest.
  const byParent = new Map(
    [...byName].flatMap(([name, each]) => [...name.matchAll(/\//g)].map(({ index }) => [name.slice(0, index), each])),
  );

  /** The most particular one comes first. */
  function about(test: TestResult, stillPasses: boolean): ChangedTest[] {
    if (!declared.length) return [];
    const isUnplaced = !edits.holdersOf(test).length;
    const others = isUnplaced || (stillPasses && !edits.isEdited(test)) ? edits.filesBehind(test) : [];
    const names = [...namesOf(test, [...filesOf(test), ...spellings(others)]), ...filesOf(test), ...spellings(others)];
    const parents = test.file.endsWith(".go") ? [test.name, nameOf(test)] : [];
    return [
      ...names.flatMap((name) => byName.get(normal(name)) ?? []),
      ...parents.flatMap((name) => byParent.get(normal(name)) ?? []),
    ];
  }

  const found = new Map<string, TestResult[]>();
  return {
    reasonFor: (test, stillPasses) => about(test, stillPasses)[0]?.reason,
    successorOf(test, passed, fresh) {
      const now = typed(about(test, false).find((each) => each.now)?.now ?? "");
      if (!now) return undefined;
      const placesOf = (each: TestResult): string[] => [...filesOf(each), ...spellings(edits.filesBehind(each))];
      const isNamed = (each: TestResult): boolean => namesOf(each, placesOf(each)).includes(now);
      const isInFile = (each: TestResult): boolean => each.name !== "" && filesOf(each).map(normal).includes(now);
      if (!found.has(now))
        found.set(now, [...fresh.filter(isNamed), ...fresh.filter(isInFile), ...passed.filter(isNamed)]);
      return found.get(now)?.[0];
    },
    unknownAmong(tests) {
      const known = new Set(tests.flatMap((test) => about(test, true)));
      return [...byName.values()].filter((each) => !known.has(each)).map(({ name }) => name);
    },
  };
}
