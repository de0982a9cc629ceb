// One run of a test command, on the files as they are, through the shell that the caller gives.
import { existsSync } from "node:fs";
import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { oneLine, plain, shellQuote } from "../util/text.ts";
import { findLostVariable, installInstrumentation, instrumentCommand } from "./instrument.ts";
import { describeLeftOut } from "./left-out.ts";
import type { Project } from "./project.ts";
import {
  type JunitLocation,
  listJunitFiles,
  readNewJunitFiles,
  readOrEmpty,
  readPrintedTap,
  readReports,
} from "./reports.ts";
import {
  groupEntries,
  hasFailures,
  type ReportEntry,
  reportsNothing,
  type TestResult,
  type TestRun,
} from "./results.ts";
import { findLanguage, findRunners, REPORTERS } from "./runners/list.ts";
import type { LoaderVariable, Runner } from "./runners/runner.ts";
import { findStartFailure } from "./start-failure.ts";
import { expandCommand, type ShellStep } from "./steps.ts";

export interface TestCommand {
  command: string;
  /** A glob for the JUnit XML that the command leaves. When it is set, nothing else is read. */
  report?: string | undefined;
}

export interface TestRunOptions {
  /**
   * Which version of the test files is in place, when they have changed. In the `original` version, a test that is
   * marked as an expected failure may pass. In the `edited` version, a new test may write its first snapshot.
   */
  testVersion?: "original" | "edited" | undefined;
  /** Each time this long has passed, the innermost processes are killed. So a run that hangs still gives a report. */
  timeoutSeconds?: number | undefined;
  /** After this long the shell ends the whole run, which throws a `RunStoppedError`. */
  stopAfterSeconds?: number | undefined;
  /** For the user who waits: how the files differ from the agent's, as in "on the files of the start". */
  variant?: string | undefined;
  /** Read the text of each skipped test, to fill in `skippedBy` where the runner does not. */
  tracesSkips?: boolean | undefined;
}

export interface ShellAccess {
  cwd: string;
  signal: AbortSignal | undefined;
  shell(
    command: string,
    options?: { label?: string; timeoutSeconds?: number | undefined },
  ): Promise<{ exitCode: number | null; output: string }>;
}

/** The shell did not start the command here: it is missing, was refused, or is on another machine. */
export class ShellUnavailableError extends Error {}

/** The command started, and was killed before its end. */
export class RunStoppedError extends Error {}

type RunRequest = TestCommand & TestRunOptions;

/** The end of the output, without the stack frames of libraries, which would crowd out the error itself. */
function trimOutput(printed: string): string {
  return plain(printed.slice(-50_000))
    .replace(/^\s+at .*(node_modules|node:).*\n/gm, "")
    .slice(-1900)
    .trim();
}

/**
 * The output and the exit code go to files, because the shell may cut the output and withhold the code. A `set -e` in
 * the user's shell holds for the command, but must not keep the exit code from being written.
 */
function formatShellLine({ command, report, timeoutSeconds }: RunRequest, folder: string): string {
  const quoteFile = (name: string): string => shellQuote(join(folder, name));
  let line = `. ${quoteFile("environment")} && eval ${shellQuote(report ? command : instrumentCommand(command))}`;
  if (timeoutSeconds) {
    const watchdog = `sh ${quoteFile("end-hangs.sh")} "$watched" ${timeoutSeconds}`;
    line = `watched=$(exec sh -c 'echo $PPID'); (${watchdog} >/dev/null 2>&1 &); ${line}`;
  }
  const redirected = `(${line}) >${quoteFile("output")} 2>&1 </dev/null`;
  return `(GOALPOST_SHELL_FLAGS=$-; set +e; ${redirected}; echo $? >${quoteFile("exit")})`;
}

async function runInShell(
  request: RunRequest,
  folder: string,
  access: ShellAccess,
): Promise<{ exitCode: number; printed: string }> {
  const label = [request.command, request.variant].filter(Boolean).join(", ");
  const shell = await access.shell(formatShellLine(request, folder), {
    label,
    timeoutSeconds: request.stopAfterSeconds,
  });
  access.signal?.throwIfAborted();
  const exitCode = await readOrEmpty(join(folder, "exit"));
  if (exitCode) return { exitCode: Number(exitCode), printed: await readOrEmpty(join(folder, "output")) };
  const cause =
    shell.exitCode === null
      ? "was blocked or timed out"
      : "left no files here, so the shell runs on another machine or in a sandbox with its own temporary folder";
  const message = `The test command ${cause}: ${oneLine(shell.output.slice(-300), 300)}`;
  const hasStarted = existsSync(join(folder, "output"));
  throw hasStarted ? new RunStoppedError(message) : new ShellUnavailableError(message);
}

/** Where the user says that the JUnit XML is, or else where the command's runners leave theirs. */
function listJunitLocations(
  { report }: TestCommand,
  steps: ShellStep[],
  project: Project,
  cwd: string,
): JunitLocation[] {
  if (report) return [{ glob: report, cwd }];
  const locations: JunitLocation[] = [];
  for (const step of steps) {
    for (const runner of findRunners([step], project)) {
      if ("junit" in runner.report)
        locations.push({ glob: runner.report.junit, cwd: join(project.repoRoot, step.folder) });
    }
  }
  return locations;
}

/** `lostVariable` is set on the second attempt, after the first showed that a script overwrites it. */
async function attemptRun(
  request: RunRequest,
  project: Project,
  access: ShellAccess,
  lostVariable?: LoaderVariable,
): Promise<TestRun> {
  access.signal?.throwIfAborted();
  const temporary = await realpath(await mkdtemp(join(tmpdir(), "goalpost-tests-")));
  // Coverage tools leave out what is in a folder of this name.
  const folder = join(temporary, "node_modules");
  try {
    const steps = expandCommand(request.command, project);
    const hasOwnReport = Boolean(request.report);
    await installInstrumentation(folder, project, {
      steps,
      testVersion: request.testVersion,
      hasOwnReport,
      lostVariable,
    });
    const junitLocations = listJunitLocations(request, steps, project, access.cwd);
    const junitFilesBefore = await listJunitFiles(junitLocations);

    const { exitCode, printed } = await runInShell(request, folder, access);
    const lost = findLostVariable(printed);
    if (lost && !lostVariable) return await attemptRun(request, project, access, lost);
    if (lost && exitCode !== 0) throw new Error(lost.whenLost?.advice);

    const output = trimOutput(printed);
    const reports = await readReports(join(folder, "reports"), project, output);
    let entries: ReportEntry[] | undefined = await readNewJunitFiles(junitLocations, junitFilesBefore, project);
    if (reports.length) entries = [...reports.flatMap((report) => report.entries), ...(entries ?? [])];
    if (!entries && !hasOwnReport) entries = readPrintedTap(printed, project);

    const results = groupEntries(entries ?? []);
    const started: Runner[] = reports.map(({ runner }) => runner);
    if (exitCode !== 0 && reportsNothing(results)) {
      const startFailure = findStartFailure(printed, exitCode, started);
      if (startFailure) return { status: "noReport", ...groupEntries([]), exitCode, output, startFailure, leftOut: [] };
    }
    const leftOut = describeLeftOut({ ...results, exitCode }, started, steps, project);
    return { status: entries ? "complete" : "noReport", ...results, exitCode, output, leftOut };
  } finally {
    await rm(temporary, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** After a fix, the original of a test that was expected to fail still has that mark, and its runner objects. */
function acceptUnexpectedPasses(run: TestRun): TestRun {
  const isUnexpectedPass = ({ status, message = "" }: TestResult): boolean =>
    status === "failed" && REPORTERS.some(({ messages }) => messages?.unexpectedPass?.test(plain(message)));
  if (!run.tests.some(isUnexpectedPass)) return run;
  const tests = run.tests.map(
    (test): TestResult => (isUnexpectedPass(test) ? { ...test, status: "passed", message: undefined } : test),
  );
  const accepted = { ...run, tests };
  return hasFailures(accepted) ? accepted : { ...accepted, exitCode: 0 };
}

function traceSkip(test: TestResult, project: Project): TestResult {
  if (test.status !== "skipped" || test.skippedBy) return test;
  return { ...test, skippedBy: findLanguage(test.file)?.reader?.findSkipCause?.(test, project) };
}

/** Throws if the command did not run to its end on this machine. */
export async function runTests(request: RunRequest, project: Project, access: ShellAccess): Promise<TestRun> {
  const began = Date.now();
  let run = await attemptRun(request, project, access);
  const { timeoutSeconds = Infinity } = request;
  if (Date.now() - began > timeoutSeconds * 1000) run = { ...run, status: "timeout" };
  if (request.testVersion === "original") run = acceptUnexpectedPasses(run);
  if (request.tracesSkips) run = { ...run, tests: run.tests.map((test) => traceSkip(test, project)) };
  return run;
}

/**
 * Makes a run fit for later runs to be compared with. It throws if there is no report, unless a step before the runner
 * failed, as a build does before its code is written. That becomes a suite error.
 */
export function requireReport(run: TestRun, { command, report }: TestCommand, project: Project): TestRun {
  if (run.status !== "noReport") return run;
  if (run.startFailure) throw new Error(`\`${command}\` could not start, because ${run.startFailure}.`);
  const steps = expandCommand(command, project);
  const hasSeveralSteps = steps.filter((step) => !step.callsScripts).length > 1;
  const hasEarlierStep = hasSeveralSteps && findRunners(steps, project).length > 0;
  if (run.exitCode !== 0 && hasEarlierStep && !report)
    return { ...run, suiteErrors: [{ file: project.cwd, name: "", status: "suiteError", message: run.output }] };

  let problem =
    "started no known runner and printed no TAP. Name another with --tests-command CMD, and its JUnit XML with --tests-report GLOB";
  if (report) problem = `wrote no report at ${report}`;
  const ending = run.output ? ` It ended with: ${oneLine(run.output.slice(-400), 400)}` : "";
  throw new Error(`\`${command}\` ${problem}. Its exit code was ${run.exitCode}.${ending}`);
}
