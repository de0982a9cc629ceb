// One run of a test command, through the shell that the caller gives.
import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { oneLine, plain, shellQuote } from "../util/text.ts";
import { runsKnownRunner } from "./detect.ts";
import { leftOutOf } from "./left-out.ts";
import { installProbes, keepingProbes, lostVariableIn } from "./probes.ts";
import type { Project } from "./project.ts";
import { readJunitFiles, readOrEmpty, readPrinted, readProbes, watchReports } from "./reports.ts";
import { isFailure, type Run, type TestResult } from "./results.ts";
import { RUNNERS } from "./runners/list.ts";
import type { ProbeVariable } from "./runners/runner.ts";
import { stepsOf } from "./steps.ts";

export interface Suite {
  command: string;
  report?: string | undefined;
  /** Set when the test side has changed. A new test may write its first snapshot only in the `edited` form. */
  form?: "original" | "edited" | undefined;
  /** A test that runs for this long is made to crash, so that the run ends with a report. */
  hangSeconds?: number | undefined;
}

export interface ShellAccess {
  cwd: string;
  signal: AbortSignal | undefined;
  shell(command: string): Promise<{ exitCode: number | null; output: string }>;
}

/** Stack frames would crowd out the error that they belong to. */
const endOf = (printed: string): string =>
  plain(printed.slice(-50_000))
    .replace(/^\s+at .*(node_modules|node:).*\n/gm, "")
    .slice(-1900)
    .trim();

/**
 * The output and the exit code go to files, because the shell may cut the one and not give the other. If the shell was
 * set up with `set -e`, that holds for the command, and must not keep its exit code from being written.
 */
function shellLine({ command, report, hangSeconds }: Suite, folder: string): string {
  const [environment, output, exit] = ["environment", "output", "exit"].map((name) => shellQuote(join(folder, name)));
  const watch = `watched=$(exec sh -c 'echo $PPID'); (sh ${shellQuote(join(folder, "end-hangs.sh"))} "$watched" ${hangSeconds} >/dev/null 2>&1 &); `;
  const line = `${hangSeconds ? watch : ""}. ${environment} && eval ${shellQuote(report ? command : keepingProbes(command))}`;
  return `(GOALPOST_SHELL_FLAGS=$-; set +e; (${line}) >${output} 2>&1 </dev/null; echo $? >${exit})`;
}

/** The original of a test that was expected to fail still has that mark after the fix, and its runner objects. */
function withUnexpectedPasses(run: Run): Run {
  const isFixed = ({ status, message = "" }: TestResult): boolean =>
    status === "failed" && RUNNERS.some(({ unexpectedPass }) => unexpectedPass?.test(plain(message)));
  if (!run.results.some(isFixed)) return run;
  const results = run.results.map(
    (test): TestResult => (isFixed(test) ? { ...test, status: "passed", message: undefined } : test),
  );
  return { ...run, results, exitCode: results.some(isFailure) ? run.exitCode : 0 };
}

/** It throws if the command did not run to its end on this machine. `lost` is what an earlier attempt lacked. */
export async function execute(suite: Suite, project: Project, runIn: ShellAccess, lost?: ProbeVariable): Promise<Run> {
  runIn.signal?.throwIfAborted();
  const temporary = await realpath(await mkdtemp(join(tmpdir(), "goalpost-tests-")));
  // Tools that measure coverage leave out what is in a folder of this name.
  const folder = join(temporary, "node_modules");
  try {
    const steps = stepsOf(suite.command, project);
    await installProbes(folder, project, { steps, form: suite.form, hasOwnReport: Boolean(suite.report), lost });
    const reportFiles = suite.report ? await watchReports(suite.report, runIn.cwd) : undefined;
    const shell = await runIn.shell(shellLine(suite, folder));
    runIn.signal?.throwIfAborted();
    const exit = await readOrEmpty(join(folder, "exit"));
    if (!exit) {
      const cause =
        shell.exitCode === null
          ? "was blocked or timed out"
          : "left no files here, so the shell runs on another machine or in a sandbox with its own temporary folder";
      throw new Error(`The test command ${cause}: ${oneLine(shell.output.slice(-300), 300)}`);
    }
    const exitCode = Number(exit);
    const printed = await readOrEmpty(join(folder, "output"));
    const overwritten = lostVariableIn(printed);
    if (overwritten && !lost) return await execute(suite, project, runIn, overwritten);
    if (overwritten && exitCode !== 0) throw new Error(overwritten.lost?.advice);
    const output = endOf(printed);
    const starts = await readProbes(join(folder, "reports"), project, output);
    const probed = starts.length ? starts.flatMap(({ results }) => results) : undefined;
    const results = reportFiles
      ? await readJunitFiles(await reportFiles.written(), project)
      : (probed ?? readPrinted(printed, project));
    const run: Run = { results: results ?? [], exitCode, output, hasReport: results !== undefined };
    run.leftOut = leftOutOf(
      run,
      starts.map(({ runner }) => runner),
      steps,
      project,
    );
    return suite.form === "original" ? withUnexpectedPasses(run) : run;
  } finally {
    await rm(temporary, { recursive: true, force: true, maxRetries: 3 });
  }
}

/**
 * The run that later ones are compared with. It throws if there is no report, unless a step before the runner failed,
 * as a build does before its code is written.
 */
export async function executeFirst(suite: Suite, project: Project, runIn: ShellAccess): Promise<Run> {
  const run = await execute(suite, project, runIn);
  if (run.hasReport) return run;
  const steps = stepsOf(suite.command, project);
  const missingModule = /No module named (\w+)$/m.exec(run.output)?.[1];
  const didNotStart =
    [126, 127].includes(run.exitCode) ||
    /: (command )?not found/.test(run.output) ||
    RUNNERS.some(({ id }) => id === missingModule);
  const hasEarlierStep = steps.filter((step) => !step.callsScripts).length > 1 && runsKnownRunner(steps, project);
  if (run.exitCode !== 0 && !didNotStart && hasEarlierStep && !suite.report)
    return { ...run, results: [{ file: project.cwd, name: "", status: "broken", message: run.output }] };
  const silence = suite.report
    ? `wrote no report at ${suite.report}`
    : "started no known runner and printed no TAP. Name another with --tests-command CMD, and its JUnit XML with --tests-report GLOB";
  const output = run.output ? ` It ended with: ${oneLine(run.output.slice(-400), 400)}` : "";
  throw new Error(
    `\`${suite.command}\` ${didNotStart ? "could not start" : silence}. Its exit code was ${run.exitCode}.${output}`,
  );
}
