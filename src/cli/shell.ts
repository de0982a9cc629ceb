// Running a gate's commands as the user would. It is bash where there is one, as in pi, so that the two agree.

import type { ShellResult } from "../gates/gate.ts";
import { listGitTraceVariables } from "../snapshots/index-lock.ts";
import { exec } from "../util/exec.ts";

const TIMEOUT_MS = 30 * 60_000;
const IN_BASH = 'exec "$(command -v bash || echo sh)" -c "$1" 2>&1 </dev/null';

export async function runInShell(command: string, cwd: string, signal: AbortSignal): Promise<ShellResult> {
  const env = { ...process.env, ...listGitTraceVariables() };
  // A run that outlived us would write into the files that are put back.
  const options = { cwd, env, signal, timeoutMs: TIMEOUT_MS, tailBytes: 50_000, diesWithUs: true };
  const { exitCode, stdout, timedOut } = await exec("sh", ["-c", IN_BASH, "sh", command], options);
  return { exitCode, output: timedOut ? `${stdout}\nThe command timed out after 30 minutes.` : String(stdout) };
}
