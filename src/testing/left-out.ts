// The tests of the project that a run did not reach, so that nobody takes a part for the whole.
import { foldersAbove, isAtOrBelow } from "../util/paths.ts";
import { listSome } from "../util/text.ts";
import { makeRelative, type Project } from "./project.ts";
import { formatName, listEntries, type TestResult, type TestResults } from "./results.ts";
import { findRunners, hasTestFileName, isPackageRoot } from "./runners/list.ts";
import type { Runner } from "./runners/runner.ts";
import type { ShellStep } from "./steps.ts";

/** A package in such a folder is data for a test, or a template for users, and no part of the project. */
export const SAMPLE_FOLDER =
  /(^|\/)(testdata|_*fixtures?_*|templates?|third[-_]party|\.[^/]+)\/|(^|\/)(tests?|__tests__)\/./;

/** The packages at or below the working directory that have test files, and of which nothing was reported. */
function listUnreachedPackages(results: TestResults, project: Project): string[] {
  const findPackage = (path: string): string | undefined =>
    [path, ...foldersAbove(path)].find((folder) => isPackageRoot(folder, project));
  const reportedFiles = new Set(listEntries(results).map(({ file }) => file));
  const reached = new Set([...reportedFiles].map(findPackage));
  const testFiles = [...project.files].filter(hasTestFileName);
  const withTests = new Set(testFiles.flatMap((path) => findPackage(path) ?? []));
  return [...withTests]
    .filter((folder) => !reached.has(folder) && isAtOrBelow(project.cwd, folder))
    .map((folder) => makeRelative(project.cwd, folder) || "the working directory itself")
    .filter((folder) => !SAMPLE_FOLDER.test(folder))
    .sort();
}

function describePackages(packages: string[]): string[] {
  return packages.length ? [`The test command ran none of the tests in ${listSome(packages, 10)}.`] : [];
}

/** Returns sentences for the user. `started` are the runners that our reporters saw. */
export function describeLeftOut(
  run: TestResults & { exitCode: number },
  started: Runner[],
  steps: ShellStep[],
  project: Project,
): string[] {
  if (!started.length || !run.tests.length) return [];
  const sentences: string[] = [];

  const isCrash = ({ message = "" }: TestResult): boolean =>
    started.some(({ report }) => "parse" in report && report.messages?.crash?.test(message));
  const crashed = run.tests.filter(isCrash).map(formatName);
  if (crashed.length)
    sentences.push(`A crash in ${listSome(crashed, 3)} kept any later tests of its package from running.`);

  if (run.exitCode !== 0) {
    const notStarted = findRunners(steps, project).filter((runner) => !started.includes(runner));
    const names = notStarted.map(({ name }) => name).join(" and ");
    if (names) sentences.push(`The test command failed before it had started ${names}.`);
    for (const runner of new Set(started)) {
      const planned = steps.filter((step) => runner.isRunBy(step, project));
      if (planned.length <= started.filter((each) => each === runner).length) continue;
      sentences.push(
        `The test command failed before it had started ${runner.name} again, so those later tests did not run.`,
      );
    }
  }
  return [...sentences, ...describePackages(listUnreachedPackages(run, project))];
}
