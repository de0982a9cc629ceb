// One run of a test command, through the shell that the caller gives.
import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { quote } from "shell-quote";
import { oneLine, plain } from "../text/format.ts";
import { runsKnownRunner } from "./detect.ts";
import { installProbes, keepingProbes, lostVariableIn } from "./probes.ts";
import type { Project } from "./project.ts";
import { readJunitFiles, readOrEmpty, readPrinted, readProbes, watchReports } from "./reports.ts";
import type { Run } from "./results.ts";
import { RUNNERS } from "./runners/list.ts";
import { stepsOf } from "./steps.ts";

export interface Suite {
  command: string;
  report?: string | undefined;
  /** Set when the test side has changed. A new test may write its first snapshot only in the `edited` form. */
  form?: "original" | "edited" | undefined;
  /** The programs whose stand-ins must load a probe again, because a script overwrites what loads it. */
  restoredFor?: string[];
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

/** The output and the exit code go to files, because the shell tool cuts the one and may not give the other. */
function shellLine({ command, report }: Suite, folder: string): string {
  const [environment, output, exit] = ["environment", "output", "exit"].map((name) => quote([join(folder, name)]));
  const line = report ? `eval ${quote([command])}` : `. ${environment} && eval ${quote([keepingProbes(command)])}`;
  return `(${line}) >${output} 2>&1 </dev/null; echo $? >${exit}`;
}

/** It throws if the command did not run to its end on this machine. */
export async function execute(suite: Suite, project: Project, runIn: ShellAccess): Promise<Run> {
  runIn.signal?.throwIfAborted();
  const folder = await realpath(await mkdtemp(join(tmpdir(), "goalpost-tests-")));
  try {
    await installProbes(folder, project, suite.form, suite.restoredFor);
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
    const lost = exitCode === 0 ? undefined : lostVariableIn(printed);
    if (lost && suite.restoredFor) throw new Error(lost.advice);
    if (lost) return await execute({ ...suite, restoredFor: lost.programs }, project, runIn);
    const output = endOf(printed);
    const results = reportFiles
      ? await readJunitFiles(await reportFiles.written(), project)
      : ((await readProbes(join(folder, "reports"), project, output)) ?? readPrinted(printed, project));
    return { results: results ?? [], exitCode, output, hasReport: results !== undefined };
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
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
