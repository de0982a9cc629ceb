// Why a test command could not start its tests, in one line: a program or a dependency is missing.
import { posix } from "node:path";
import { oneLine, plain } from "../util/text.ts";
import { RUNNERS } from "./runners/list.ts";
import type { Runner } from "./runners/runner.ts";

/** Captures the program in the words of bash, dash and bun, or else in those of zsh, or else in those of env. */
const MISSING_PROGRAM =
  /([^\s:]+): (?:command )?not found$|command not found: (\S+)|^\S*env: \W?([\w.-]+)\W?: No such file/m;

/** `started` are the runners that our reporters saw. Ask only about a run that failed and reported no test. */
export function findStartFailure(printed: string, exitCode: number, started: Runner[]): string | undefined {
  const output = plain(printed);
  for (const { name, report } of started) {
    const cause = "parse" in report ? report.messages?.cannotStart?.exec(output)?.[0] : undefined;
    if (cause) return `${name} lacks something that it needs: ${oneLine(cause, 240).replace(/\.$/, "")}`;
  }
  if (started.length > 0) return undefined;

  const module = /No module named '?(\w+)'?$/m.exec(output)?.[1];
  if (RUNNERS.some(({ id }) => id === module)) return `${module} is not installed for that Python`;
  const program = MISSING_PROGRAM.exec(output)?.slice(1).find(Boolean);
  if (program) return `${posix.basename(program)} is not installed, or is not on the PATH`;
  const missingPackage = /npx canceled due to missing packages.*\["(.+?)@/.exec(output)?.[1];
  if (missingPackage) return `${missingPackage} is not installed`;
  if (exitCode !== 126 && exitCode !== 127) return undefined;
  return oneLine(output.trim().split("\n").at(-1) ?? "", 240) || `it exited with ${exitCode}`;
}
