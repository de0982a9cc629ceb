// Reading what a run left: the reports that the probes asked for, JUnit XML, or TAP. Each reader gives undefined when
// there is nothing of its kind.
import { readdir, readFile, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { glob as findFiles } from "tinyglobby";
import { userPath } from "../util/paths.ts";
import { truncate } from "../util/text.ts";
import { readJunit } from "./formats/junit.ts";
import { readTap } from "./formats/tap.ts";
import type { Project } from "./project.ts";
import { isFailure, type TestResult } from "./results.ts";
import { RUNNERS } from "./runners/list.ts";
import type { Runner } from "./runners/runner.ts";

export const readOrEmpty = (path: string): Promise<string> => readFile(path, "utf8").catch(() => "");

const brokenRun = (message: string): TestResult => ({ file: "", name: "", status: "broken", message });

function inProject(result: TestResult, folder: string, project: Project): TestResult {
  const pathOf = (path: string): string => project.pathOf(resolve(project.repoRoot, folder, path));
  return {
    file: pathOf(result.file),
    name: result.name,
    status: result.status,
    message: isFailure(result) ? truncate(result.message ?? "", 2000) : undefined,
    isInline: result.isInline || undefined,
    isFreelyNamed: result.isFreelyNamed,
    didNotRun: result.didNotRun,
    skippedBy: result.skippedBy ? pathOf(result.skippedBy) : undefined,
  };
}

/** The results of each start of a runner, in their order. */
export async function readProbes(
  reports: string,
  project: Project,
  output: string,
): Promise<{ runner: Runner; results: TestResult[] }[]> {
  const names = await readdir(reports);
  const starts = await Promise.all(
    names.map(async (name) => ({ name, at: (await stat(join(reports, name, "cwd"))).mtimeMs })),
  );
  const read = [];
  for (const { name } of starts.sort((a, b) => a.at - b.at)) {
    const runner = RUNNERS.find(({ id }) => name.startsWith(`${id}.`));
    if (!runner) continue;
    const folder = project.pathOf((await readFile(join(reports, name, "cwd"), "utf8")).trimEnd());
    const path = join(reports, name, "report");
    const unfinished = brokenRun(`${runner.id} ended before it had reported on its tests.\n${output}`);
    const found = runner.read({ text: await readOrEmpty(path), path, folder, unfinished }, project) ?? [unfinished];
    read.push({ runner, results: found.map((result) => inProject(result, folder, project)) });
  }
  return read;
}

export const readPrinted = (printed: string, project: Project): TestResult[] | undefined =>
  readTap(printed)?.map((result) => inProject(result, project.cwd, project));

/** Note the files that the glob matches now, to tell later which of them a run has written. */
export async function watchReports(glob: string, cwd: string): Promise<{ written(): Promise<string[]> }> {
  async function survey(): Promise<Map<string, bigint>> {
    const paths = await findFiles(glob.startsWith("~") ? userPath(cwd, glob) : glob, {
      cwd,
      expandDirectories: false,
      followSymbolicLinks: false,
    });
    const files = new Map<string, bigint>();
    for (const path of paths.map((path) => resolve(cwd, path)).sort()) {
      const stats = await stat(path, { bigint: true });
      if (stats.isFile()) files.set(path, stats.mtimeNs);
    }
    return files;
  }
  const older = await survey();
  return {
    written: async () => [...(await survey())].filter(([path, at]) => older.get(path) !== at).map(([path]) => path),
  };
}

export async function readJunitFiles(paths: string[], project: Project): Promise<TestResult[] | undefined> {
  const read = (path: string): Promise<TestResult[]> =>
    readFile(path, "utf8")
      .then(readJunit)
      .catch((error: Error) => [brokenRun(`${path} is no JUnit XML: ${error.message}`)]);
  const results = (await Promise.all(paths.map(read))).flat();
  const locators = RUNNERS.flatMap(({ inline }) => inline?.locator(project) ?? []);
  function placed(result: TestResult): TestResult {
    const isLoadFailure = ({ loadFailure }: Runner): boolean =>
      loadFailure?.test(`${result.name}\n${result.message}`) ?? false;
    if (result.status === "failed" && RUNNERS.some(isLoadFailure)) return { ...result, status: "broken" };
    const sourceFiles = locators.flatMap((locate) => locate(result));
    return sourceFiles.length ? { ...result, isInline: true, sourceFiles } : result;
  }
  return paths.length ? results.map((result) => placed(inProject(result, project.cwd, project))) : undefined;
}
