// A run of tests that nobody has asked for, which may well not start or not end, and the words for when it does not.
import { formatProblem } from "../../../testing/compare/problems.ts";
import type { Project } from "../../../testing/project.ts";
import type { TestRun } from "../../../testing/results.ts";
import {
  RunStoppedError,
  runTests,
  type ShellAccess,
  type TestCommand,
  type TestRunOptions,
} from "../../../testing/run-tests.ts";
import { duration, oneLine } from "../../../util/text.ts";

export const OTHER_COMMAND_ADVICE = "If that is not the project's test command, name it with --tests-command CMD.";

/** A run that the shell had to stop counts as a timeout, and one with no report as a failure of the whole suite. */
export async function runTolerantly(
  request: TestCommand & TestRunOptions,
  project: Project,
  access: ShellAccess,
): Promise<TestRun> {
  let run: TestRun;
  try {
    run = await runTests(request, project, access);
  } catch (error) {
    if (!(error instanceof RunStoppedError)) throw error;
    return { status: "timeout", tests: [], suiteErrors: [], exitCode: 1, output: error.message, leftOut: [] };
  }
  if (run.status !== "noReport" || run.exitCode === 0) return run;
  return { ...run, suiteErrors: [{ file: project.cwd, name: "", status: "suiteError", message: run.output }] };
}

/** Whether any test got as far as passing or failing. */
export function hasRunTests({ tests }: TestRun): boolean {
  return tests.some(({ status, didNotRun }) => status !== "skipped" && !didNotRun);
}

/** The line of a command's output that most likely says what went wrong. */
function findCause(output: string): string {
  const lines = output.split("\n").filter((line) => line.trim());
  const cause = lines.find((line) => /not found|no module named|cannot find|error\b/i.test(line)) ?? lines.at(-1);
  return oneLine(cause ?? "", 160);
}

/** In one line, why the run tested nothing, and the cure. */
export function explainNotRun(run: TestRun, command: string, limitSeconds: number): string {
  const subject = `\`${oneLine(command, 100)}\``;
  if (run.status === "timeout")
    return `${subject} takes over ${duration(limitSeconds * 1000)}. Use --tests to wait for it, or --tests-command CMD for a quicker one.`;
  const install = "Install what it needs, or name the command that installs it with --setup CMD.";
  if (run.startFailure) return `${subject} could not start, because ${run.startFailure}. ${install}`;
  const [error] = run.suiteErrors;
  if (error) {
    const cause = findCause(error.message || run.output) || formatProblem({ kind: "suiteError", test: error }, run);
    return `${subject} fails before any test runs (${cause}). ${install} ${OTHER_COMMAND_ADVICE}`;
  }
  if (run.status === "noReport")
    return `${subject} gave no report that can be read. Name its JUnit XML with --tests-report GLOB, or use --check CMD.`;
  return `${subject} found no test to run. Add one, or name another command with --tests-command CMD.`;
}
