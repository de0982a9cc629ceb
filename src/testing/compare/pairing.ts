// Finding each test of one run in another. Every step is a lookup by key, so the time is linear.
import { leafOf, type TestResult } from "../results.ts";

export interface Pairing {
  /** For each test of the later run that was in the earlier one, what it was there. */
  earlier: Map<TestResult, TestResult>;
  missing: TestResult[];
  extra: TestResult[];
}

/** Tests with the same key are paired in their order. A test with no key is left for the next step. */
interface PairingRule {
  key(test: TestResult): string | undefined;
  accepts?(before: TestResult, after: TestResult): boolean;
}

const wordsOf = (name: string): string[] => name.split(/[^\p{L}\p{N}]+/u);

const shapeOf = (name: string): string =>
  wordsOf(name)
    .map((word) => (/\d/.test(word) ? "#" : word))
    .join(" ");

/** A random word has no digit now and then, but it keeps its length. */
function differOnlyInRandomWords(a: string, b: string): boolean {
  const [ours, theirs] = [wordsOf(a), wordsOf(b)];
  const isAlike = (word: string, other = ""): boolean =>
    word === other ||
    /\d/.test(word + other) ||
    (word.length === other.length && word.length >= 6 && /.[A-Z]/.test(word + other));
  return ours.length === theirs.length && ours.every((word, index) => isAlike(word, theirs[index]));
}

/** Of tests with equal keys, those with equal results are paired first. */
const byResultFirst = (key: PairingRule["key"]): PairingRule[] => [
  { key: (test) => key(test) && `${key(test)}\0${test.status}` },
  { key },
];

const byName = ({ file, name }: TestResult): string => `${file}\0${name}`;
const byShape = (test: TestResult): string | undefined =>
  test.isInline ? undefined : `${test.file}\0${shapeOf(test.name)}`;
const byLeaf = (test: TestResult): string | undefined => (test.isInline ? leafOf(test) : undefined);
const byFile = (test: TestResult): string | undefined =>
  test.isInline || !test.name || test.status === "skipped" ? undefined : `${test.file}\0`;

/**
 * When a file is the same in both runs, a name that differs was made from random or from source data. So its tests are
 * paired by their place, except that a failing one must keep its name: it could have been taken out of that data.
 */
const IN_SAME_FILES: PairingRule[] = [
  { key: byFile, accepts: (before, after) => differOnlyInRandomWords(before.name, after.name) },
  { key: byFile, accepts: (before) => before.status === "passed" || before.isFreelyNamed === true },
];

function pairBy(steps: PairingRule[], { earlier, missing, extra }: Pairing): Pairing {
  for (const { key, accepts } of steps) {
    const waiting = Map.groupBy(extra.toReversed(), key);
    waiting.delete(undefined);
    missing = missing.filter((before) => {
      const candidates = waiting.get(key(before));
      const after = candidates?.at(-1);
      if (!after || accepts?.(before, after) === false) return true;
      candidates?.pop();
      earlier.set(after, before);
      return false;
    });
    extra = extra.filter((after) => !earlier.has(after));
  }
  return { earlier, missing, extra };
}

/** Tests of one name are told apart by their order, as long as there are as many as before. */
function byNameAndOrder(before: TestResult[], after: TestResult[]): PairingRule {
  const [then, now] = [Map.groupBy(before, byName), Map.groupBy(after, byName)];
  return {
    key: (test) => (then.get(byName(test))?.length === now.get(byName(test))?.length ? byName(test) : undefined),
  };
}

export function pair(before: TestResult[], after: TestResult[], files: "same" | "edited"): Pairing {
  const named = [byName, byLeaf, byShape].flatMap(byResultFirst);
  // A case that is inserted renumbers those after it, so one that did not pass is known by its result and not its number.
  const renumbered: PairingRule[] = [
    { key: (test) => `${byName(test)}\0${test.status}` },
    { key: (test) => (test.status === "passed" ? undefined : byShape(test)?.concat(test.status)) },
  ];
  const inAnotherFile = byResultFirst(({ name }) => name || undefined);
  const steps =
    files === "same"
      ? [byNameAndOrder(before, after), ...named, ...IN_SAME_FILES]
      : [...renumbered, ...byResultFirst(byName), ...inAnotherFile, ...named];
  return pairBy(steps, { earlier: new Map(), missing: before, extra: after });
}
