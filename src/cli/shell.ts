// Running a gate's commands as the user would. It is bash where there is one, as in pi, so that the two agree.

import type { ShellResult } from "../gates/gate.ts";
import { listGitTraceVariables } from "../snapshots/index-lock.ts";
import { exec } from "../util/exec.ts";
import { duration } from "../util/text.ts";

const TIMEOUT_SECONDS = 30 * 60;
const IN_BASH = 'exec "$(command -v bash || echo sh)" -c "$1" 2>&1 </dev/null';

export async function runInShell(
  command: string,
  cwd: string,
  signal: AbortSignal,
  seconds = TIMEOUT_SECONDS,
): Promise<ShellResult> {
  const env = { ...process.env, ...listGitTraceVariables() };
  // A run that outlived us would write into the files that are put back.
  const options = { cwd, env, signal, timeoutMs: seconds * 1000, tailBytes: 50_000, diesWithUs: true };
  const { exitCode, stdout, timedOut } = await exec("sh", ["-c", IN_BASH, "sh", command], options);
  return {
    exitCode,
    output: timedOut ? `${stdout}\nThe command timed out after ${duration(seconds * 1000)}.` : String(stdout),
  };
}
