// What a run says of each test of another run, also when it broke before it had reported them all.
import { extname } from "node:path";
import { parentFolder } from "../../util/paths.ts";
import { isFailure, isTest, type Run, type TestResult } from "../results.ts";
import { pair } from "./pairing.ts";

/** The test in which a run crashed has `failed`. */
export type Fate = "passed" | "failed" | "skipped" | "did not load" | "did not run";

const NO_CODE = /^(|\.(json|toml|ya?ml|ini|cfg|lock|xml|md|txt))$/;

/** What is said of a file whose process ended, where one that did not load has an error. */
const DIED = /^test failed$|process\.exit called|Native stack trace|FATAL ERROR|child process exceptions/;

export const hasOwnFile = ({ file }: { file: string }): boolean => extname(file) !== "";

/** A broken result that stands for a whole runner, and not for one file or one package of Go. */
export const isRunWide = (result: TestResult): boolean => !isTest(result) && !result.name && !hasOwnFile(result);

/** Those of the files that the failures or the output name. A package manager's echo of its script names none. */
export function filesNamed({ results, output }: Run, paths: Iterable<string>): string[] {
  const said = results.filter(isFailure).flatMap(({ name, message }) => [name, message]);
  const text = [...said.slice(0, 200), output].join("\n").replace(/^[>$+] .*/gm, "");
  const words = [...new Set(text.replaceAll("\\", "/").match(/[^\s"'`:(),<>[\]]+\.\w+/g))].map(
    (word) => `/${word.replace(/^(\.*\/)+/, "")}`,
  );
  const isNamed = (path: string): boolean => words.some((word) => word.endsWith(path) || path.endsWith(word));
  return [...paths].filter((path) => !NO_CODE.test(extname(path)) && isNamed(`/${path}`));
}

/**
 * `tests` ran to their end in another run of the same test files. `mayNotLoad` are the files that the tests need, and
 * `isNew` tells the tests that have never been seen to finish on the code of this run.
 */
export function fatesIn(
  run: Run,
  tests: TestResult[],
  mayNotLoad: string[],
  isNew: (test: TestResult) => boolean,
): (test: TestResult) => Fate {
  const reported = run.results.filter(isTest);
  const { earlier, missing: unknown } = pair(reported, tests, "same");
  const twinOf = (test: TestResult): TestResult | undefined =>
    earlier.get(test)?.didNotRun ? undefined : earlier.get(test);
  const broken = run.results.filter((result) => !isTest(result));
  const brokenPlaces = new Set(broken.filter((result) => !isRunWide(result)).map(({ file }) => file));
  const packages = new Set(broken.filter(({ name }) => name).map(({ file }) => file));
  const isUnexplained = run.exitCode !== 0 && !tests.some((test) => twinOf(test)?.status === "failed");
  const hasStopped = broken.some(isRunWide) || (isUnexplained && !broken.length);
  // JUnit XML and TAP give a file that did not load as a failed test of its own.
  const hasStandIn = unknown.some(isFailure);

  const byFile = Map.groupBy(tests, ({ file }) => file);
  const named = filesNamed(run, new Set([...mayNotLoad, ...byFile.keys()]));
  const isCommonCause = named.some((path) => !byFile.has(path));
  const fates = new Map<TestResult, Fate>();
  for (const [file, own] of byFile) {
    const absent = own.filter((test) => !twinOf(test));
    const [first] = absent;
    if (!first) continue;
    const last = own.map(twinOf).findLast(Boolean);
    const isBroken = brokenPlaces.has(file) || packages.has(parentFolder(file));
    const didNotLoad = hasOwnFile(first)
      ? !last && (isBroken || ((hasStopped || hasStandIn) && (isCommonCause || named.includes(file))))
      : named.length > 0 && (hasStopped || hasStandIn || isBroken);
    // Such a crash loses the reports of its whole file, so it is known in which test only if no other is new.
    const [only, another] = absent.filter(isNew);
    const hasDied = broken.some((each) => (each.file === file || isRunWide(each)) && DIED.test(each.message ?? ""));
    if (didNotLoad && hasDied && only && !another) fates.set(only, "failed");
    else if (didNotLoad) for (const test of absent) fates.set(test, "did not load");
    else if (last && last.status !== "failed" && (isBroken || hasStopped))
      fates.set(absent.find(isNew) ?? first, "failed");
  }
  return (test) => {
    const twin = earlier.get(test);
    // A unit test of Rust is seen in the old code only if a file of the tests holds it.
    if (test.isInline && !twinOf(test)) return twin && mayNotLoad.includes(twin.file) ? "did not load" : "did not run";
    return (twinOf(test)?.status as Fate | undefined) ?? fates.get(test) ?? "did not run";
  };
}
