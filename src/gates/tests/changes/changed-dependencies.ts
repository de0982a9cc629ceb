// Telling whether the installed packages may have changed. They cannot be swapped, so a late run of the start has the new ones.
import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { listDamagedFiles } from "../../../snapshots/installed.ts";
import type { Snapshots } from "../../../snapshots/snapshots.ts";
import { isLockfile } from "../../../testing/package-managers.ts";
import { isInDependencyFolder } from "../../../testing/project.ts";
import { hasFailures, listFailures, type ReportEntry, type TestRun } from "../../../testing/results.ts";
import { parsePackageJson } from "../../../testing/runners/javascript/package-json.ts";
import { listPaths } from "../../../util/text.ts";

/** Cargo, Go, Maven and Gradle are absent, because they fetch what the swapped-in manifest names. */
const DEPENDENCY_LIST = /(^|\/)(requirements[\w.-]*\.txt|Pipfile|Gemfile)$/;
const PACKAGE_JSON_FIELD = /^(\w*[dD]ependencies|overrides|resolutions)$/;
const PYTHON_REQUIREMENT = /["'][\w.,[\]-]+ *[<>=~!]=?[^"'\n]*["']/g;

/** For the manifests that hold much else, the part that names dependencies. */
const READERS = new Map<string, (text: string) => unknown>([
  [
    "package.json",
    (text) => Object.entries(parsePackageJson(text) ?? {}).filter(([field]) => PACKAGE_JSON_FIELD.test(field)),
  ],
  ["pyproject.toml", (text) => text.match(PYTHON_REQUIREMENT)],
  ["setup.py", (text) => text.match(PYTHON_REQUIREMENT)],
]);

/** The lockfiles and dependency lists of the tree `start` that differ in `present`. A first lockfile is no upgrade. */
export async function listChangedDependencies(snapshots: Snapshots, start: string, present: string): Promise<string[]> {
  const [before, now] = await Promise.all([snapshots.list(start), snapshots.list(present)]);
  const readText = async (id: string | undefined): Promise<string> => (id ? String(await snapshots.get(id)) : "");
  const changed: string[] = [];
  for (const [path, { id }] of before) {
    const idNow = now.get(path)?.id;
    if (id === idNow || isInDependencyFolder(path)) continue;
    const read = READERS.get(posix.basename(path));
    if (read) {
      if (!isDeepStrictEqual(read(await readText(id)), read(await readText(idNow)))) changed.push(path);
    } else if (isLockfile(path) || DEPENDENCY_LIST.test(path)) changed.push(path);
  }
  return changed;
}

export const explainChangedDependencies = (paths: string[]): string =>
  `The dependencies in ${listPaths(paths)} have changed and cannot be swapped, so every failure counts against the change.`;

/** For a failure that is no test's, and so cannot be declared. */
export const ASK_FOR_NO_TESTS =
  'If it cannot be mended, set the status "blocked", and ask the user to type: /goal resume --no-tests';

/** The ignored files and installed packages that were lost or written since the start, and that the run's failures name. */
export function listDamagedDependencies(snapshots: Snapshots, run: TestRun): string[] {
  if (run.exitCode === 0 && !hasFailures(run)) return [];
  const joinMessages = (entries: ReportEntry[]): string => entries.map(({ message }) => message ?? "").join("\n");
  const failures = `${joinMessages(listFailures(run))}\n${run.output}`;
  const hasFailedTest = run.tests.some(({ status }) => status === "failed");
  return listDamagedFiles(snapshots, failures, hasFailedTest ? joinMessages(run.suiteErrors) : failures);
}
