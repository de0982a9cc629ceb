// Finding each test of one run in another. Every step is a lookup by key, so the time is linear.
import { extractTitle, type TestResult } from "../results.ts";

export interface TestMatches {
  /** For each test of the later run that was in the earlier one, its result there. */
  earlier: Map<TestResult, TestResult>;
  /** The tests of the earlier run that the later one lacks. */
  missing: TestResult[];
}

/** Whether both runs had the same test files. If so, a name that differs was computed, and not edited. */
export type TestFilesState = "same" | "edited";

/** Tests with the same key are matched in their order. A test with no key is left for the next rule. */
type MatchKey = (test: TestResult) => string | undefined;

interface MatchRule {
  key: MatchKey;
  accepts?(before: TestResult, after: TestResult): boolean;
}

const splitWords = (name: string): string[] => name.split(/[^\p{L}\p{N}]+/u);

const hasDigit = (word: string): boolean => /\d/.test(word);

function mayBeRandom(word: string, other: string): boolean {
  if (hasDigit(word + other)) return true;
  // A random word has no digit now and then, but it keeps its length and has capitals inside.
  return word.length === other.length && word.length >= 6 && /.[A-Z]/.test(word + other);
}

function differOnlyInRandomWords(before: TestResult, after: TestResult): boolean {
  const words = splitWords(before.name);
  const others = splitWords(after.name);
  if (words.length !== others.length) return false;
  return words.every((word, index) => word === others[index] || mayBeRandom(word, others[index] ?? ""));
}

const byFullName: MatchKey = ({ file, name }) => `${file}\0${name}`;

const byNameAlone: MatchKey = ({ name }) => name || undefined;

/** An inline test keeps its title when its code moves to another module. */
const byInlineTitle: MatchKey = (test) => (test.isInline ? extractTitle(test) : undefined);

/** Makes "case 1" and "case 2" the same. */
const byNameWithoutNumbers: MatchKey = ({ file, name, isInline }) => {
  if (isInline) return undefined;
  const words = splitWords(name).map((word) => (hasDigit(word) ? "#" : word));
  return `${file}\0${words.join(" ")}`;
};

const byPositionInFile: MatchKey = ({ file, name, status, isInline }) =>
  isInline || !name || status === "skipped" ? undefined : file;

function withStatus(key: MatchKey): MatchKey {
  return (test) => key(test)?.concat(`\0${test.status}`);
}

/** Of tests with equal keys, those with equal results are matched first. */
const preferSameStatus = (key: MatchKey): MatchRule[] => [{ key: withStatus(key) }, { key }];

const NAME_RULES = [byFullName, byInlineTitle, byNameWithoutNumbers].flatMap(preferSameStatus);

const RULES_FOR_EDITED_FILES: MatchRule[] = [
  { key: withStatus(byFullName) },
  // An inserted case renumbers those after it, so one that did not pass is known by its result and not by its number.
  { key: (test) => (test.status === "passed" ? undefined : withStatus(byNameWithoutNumbers)(test)) },
  { key: byFullName },
  // A test may have moved to another file.
  ...preferSameStatus(byNameAlone),
  ...NAME_RULES,
];

function listRulesForSameFiles(before: TestResult[], after: TestResult[]): MatchRule[] {
  const groupsBefore = Map.groupBy(before, byFullName);
  const groupsAfter = Map.groupBy(after, byFullName);
  // Tests that share a name are told apart by their order, as long as there are as many of them as before.
  const byNameIfSameCount: MatchKey = (test) => {
    const key = byFullName(test);
    return groupsBefore.get(key)?.length === groupsAfter.get(key)?.length ? key : undefined;
  };
  return [
    { key: byNameIfSameCount },
    ...NAME_RULES,
    { key: byPositionInFile, accepts: differOnlyInRandomWords },
    // A name may come from data in the source. A failing test must keep its name, or it could be taken out of that data.
    { key: byPositionInFile, accepts: ({ status, isFreelyNamed }) => status === "passed" || isFreelyNamed === true },
  ];
}

export function matchTests(before: TestResult[], after: TestResult[], testFiles: TestFilesState): TestMatches {
  const rules = testFiles === "same" ? listRulesForSameFiles(before, after) : RULES_FOR_EDITED_FILES;
  const earlier = new Map<TestResult, TestResult>();
  let missing = before;
  for (const { key, accepts } of rules) {
    const unmatched = after.filter((test) => !earlier.has(test));
    // Each list is reversed, so that taking its first test is a `pop`.
    const waiting = Map.groupBy(unmatched.toReversed(), key);
    waiting.delete(undefined);
    const stillMissing: TestResult[] = [];
    for (const test of missing) {
      const candidates = waiting.get(key(test)) ?? [];
      const candidate = candidates.at(-1);
      if (candidate && accepts?.(test, candidate) !== false) {
        candidates.pop();
        earlier.set(candidate, test);
      } else {
        stillMissing.push(test);
      }
    }
    missing = stillMissing;
  }
  return { earlier, missing };
}
