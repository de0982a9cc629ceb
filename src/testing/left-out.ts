// The tests of the project that a run did not reach, so that nobody takes a part for the whole.
import { posix } from "node:path";
import { foldersAbove, inFolder, isAtOrBelow } from "../util/paths.ts";
import { listSome } from "../util/text.ts";
import { hasOwnFile } from "./compare/cut-short.ts";
import { nameOf } from "./names.ts";
import type { Project } from "./project.ts";
import { isTest, type Run } from "./results.ts";
import { MANIFESTS, RUNNERS } from "./runners/list.ts";
import type { Runner } from "./runners/runner.ts";
import type { ShellStep } from "./steps.ts";

/** A project in one of these is what a test reads, or what a user copies. */
const NO_PART = /(^|\/)(testdata|_*fixtures?_*|templates?|third[-_]party|\.[^/]+)\/|(^|\/)(tests?|__tests__)\/./;

/** The packages at or below the working directory that have test files, and of which nothing was reported. */
function silentPackages({ results }: Run, project: Project): string[] {
  const isPackage = (folder: string): boolean => MANIFESTS.some((name) => project.files.has(inFolder(folder, name)));
  const packageOf = (path: string): string | undefined => [path, ...foldersAbove(path)].find(isPackage);
  const reached = new Set([...new Set(results.map(({ file }) => file))].map(packageOf));
  const testFiles = [...project.files].filter((path) => RUNNERS.some(({ testFiles }) => testFiles.test(path)));
  return [...new Set(testFiles.flatMap((path) => packageOf(path) ?? []))]
    .filter((folder) => !reached.has(folder) && isAtOrBelow(project.cwd, folder))
    .map((folder) => posix.relative(`/${project.cwd}`, `/${folder}`) || "the working directory itself")
    .filter((folder) => !NO_PART.test(folder))
    .sort();
}

const ranNoneIn = (packages: string[]): string[] =>
  packages.length ? [`The test command ran none of the tests in ${listSome(packages, 10)}.`] : [];

/** A command that was chosen at the start may not reach a package that was added since. */
export function newPackagesLeftOut(run: Run, project: Project, added: string[]): string[] {
  if (!added.some((path) => MANIFESTS.includes(posix.basename(path))) || !run.results.some(hasOwnFile)) return [];
  const known = silentPackages(run, project);
  const now = project.withFiles([...project.files, ...added]);
  return ranNoneIn(silentPackages(run, now).filter((folder) => !known.includes(folder)));
}

/** Sentences for the user. `started` are the runners that the probes saw. */
export function leftOutOf(run: Run, started: Runner[], steps: ShellStep[], project: Project): string[] {
  if (!started.length || !run.results.some(isTest)) return [];
  const isUnreached = (runner: Runner): boolean =>
    run.exitCode !== 0 && !started.includes(runner) && steps.some((step) => runner.isRunBy(step, project));
  const runners = RUNNERS.filter(isUnreached).map(({ name }) => name);
  const fatal = run.results
    .filter((test) => isTest(test) && started.some(({ fatalFailure }) => fatalFailure?.test(test.message ?? "")))
    .map(nameOf);
  return [
    fatal.length ? `A crash in ${listSome(fatal, 3)} kept any later tests of its package from running.` : [],
    runners.length ? `The test command failed before it had started ${runners.join(" and ")}.` : [],
    ranNoneIn(silentPackages(run, project)),
  ].flat();
}
