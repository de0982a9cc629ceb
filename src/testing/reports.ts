// Reading what a run left behind: the reports of our reporters, JUnit XML, or TAP.
import { readdir, readFile, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { glob as findFiles } from "tinyglobby";
import { resolveUserPath } from "../util/paths.ts";
import { truncate } from "../util/text.ts";
import { mergeRetries, parseJunit } from "./formats/junit.ts";
import { parseTap } from "./formats/tap.ts";
import type { Project } from "./project.ts";
import type { ReportEntry, SuiteError } from "./results.ts";
import { LANGUAGES, REPORTERS, RUNNERS } from "./runners/list.ts";
import type { Runner } from "./runners/runner.ts";

const MAX_MESSAGE_CHARS = 2000;

export const readOrEmpty = (path: string): Promise<string> => readFile(path, "utf8").catch(() => "");

const makeRunWideError = (message: string): SuiteError => ({ file: "", name: "", status: "suiteError", message });

/** Makes the entry's paths start at the repository's root, and keeps a message, cut short, only for a failure. */
function normalizeEntry(entry: ReportEntry, folder: string, project: Project): ReportEntry {
  const toProjectPath = (path: string): string => project.toProjectPath(resolve(project.repoRoot, folder, path));
  const isFailure = entry.status === "failed" || entry.status === "suiteError";
  const common = {
    file: toProjectPath(entry.file),
    name: entry.name,
    message: isFailure ? truncate(entry.message ?? "", MAX_MESSAGE_CHARS) : undefined,
    isInline: entry.isInline || undefined,
  };
  if (entry.status === "suiteError") return { ...common, status: entry.status };
  const { status, isFreelyNamed, didNotRun, isFlaky, skippedBy } = entry;
  return {
    ...common,
    status,
    isFreelyNamed,
    didNotRun,
    isFlaky,
    skippedBy: skippedBy ? toProjectPath(skippedBy) : undefined,
  };
}

/** What one start of a runner reported. A command may start several runners, or one runner several times. */
export interface ParsedReport {
  runner: Runner;
  entries: ReportEntry[];
}

/** The reports that our reporters left in `reportsFolder`, in the order in which their runners started. */
export async function readReports(reportsFolder: string, project: Project, output: string): Promise<ParsedReport[]> {
  const starts: { name: string; time: number }[] = [];
  for (const name of await readdir(reportsFolder)) {
    starts.push({ name, time: (await stat(join(reportsFolder, name, "cwd"))).mtimeMs });
  }
  const reports: ParsedReport[] = [];
  for (const { name } of starts.sort((a, b) => a.time - b.time)) {
    const runner = RUNNERS.find(({ id }) => name.startsWith(`${id}.`));
    if (!runner || "junit" in runner.report) continue;
    const cwd = await readFile(join(reportsFolder, name, "cwd"), "utf8");
    const folder = project.toProjectPath(cwd.trimEnd());
    const path = join(reportsFolder, name, "report");
    const crash = makeRunWideError(`${runner.id} ended before it had reported on its tests.\n${output}`);
    const entries = runner.report.parse({ text: await readOrEmpty(path), path, folder, crash }, project) ?? [crash];
    reports.push({ runner, entries: entries.map((entry) => normalizeEntry(entry, folder, project)) });
  }
  return reports;
}

/** Returns undefined if the output is not TAP. */
export function readPrintedTap(printed: string, project: Project): ReportEntry[] | undefined {
  return parseTap(printed)?.map((entry) => normalizeEntry(entry, project.cwd, project));
}

/** Where a command leaves JUnit XML. `cwd` is absolute. */
export interface JunitLocation {
  glob: string;
  cwd: string;
}

/** The files at these locations, each with the time of its last change. */
export async function listJunitFiles(locations: JunitLocation[]): Promise<Map<string, bigint>> {
  const files = new Map<string, bigint>();
  for (const { glob, cwd } of locations) {
    const pattern = glob.startsWith("~") ? resolveUserPath(cwd, glob) : glob;
    const matches = await findFiles(pattern, { cwd, expandDirectories: false, followSymbolicLinks: false });
    for (const path of matches.map((match) => resolve(cwd, match)).sort()) {
      const stats = await stat(path, { bigint: true });
      if (stats.isFile()) files.set(path, stats.mtimeNs);
    }
  }
  return files;
}

async function readJunitFile(path: string): Promise<ReportEntry[]> {
  try {
    return mergeRetries(parseJunit(await readFile(path, "utf8")));
  } catch (error) {
    return [makeRunWideError(`${path} is no JUnit XML: ${(error as Error).message}`)];
  }
}

/** JUnit XML reports a file that did not load as a failed test. */
function isLoadFailure({ status, name, message }: ReportEntry): boolean {
  return (
    status === "failed" && REPORTERS.some(({ messages }) => messages?.junitLoadFailure?.test(`${name}\n${message}`))
  );
}

/** Reads the files that were written since `listJunitFiles` returned `before`. Returns undefined if there are none. */
export async function readNewJunitFiles(
  locations: JunitLocation[],
  before: Map<string, bigint>,
  project: Project,
): Promise<ReportEntry[] | undefined> {
  const after = await listJunitFiles(locations);
  const written = [...after.keys()].filter((path) => after.get(path) !== before.get(path));
  if (written.length === 0) return undefined;

  const parsed = (await Promise.all(written.map(readJunitFile))).flat();
  const locators = LANGUAGES.flatMap(({ inlineTests }) => inlineTests?.createLocator(project) ?? []);
  return parsed.map((raw): ReportEntry => {
    const entry = normalizeEntry(raw, project.cwd, project);
    if (isLoadFailure(entry)) return { ...entry, status: "suiteError" };
    const sourceFiles = locators.flatMap((locate) => locate(entry));
    return sourceFiles.length ? { ...entry, isInline: true, sourceFiles } : entry;
  });
}
