// --goal-on-stop. It is the user's own command and runs none of the agent's code, so it does not go through pi's bash tool.

import type { Receipt } from "../report/receipt.ts";
import { exec } from "../util/exec.ts";
import { oneLine, plain } from "../util/text.ts";

const TIMEOUT_MS = 30_000;

/** The reason is the model's text, so it reaches the command as data, and never as a part of it. */
export async function runOnStop(command: string, cwd: string, receipt: Receipt): Promise<void> {
  const env = { ...process.env, GOAL_STATUS: receipt.status ?? "", GOAL_REASON: plain(receipt.reason ?? "") };
  const { exitCode, timedOut, stderr } = await exec(command, [], {
    shell: process.env.SHELL || true,
    cwd,
    env,
    input: `${JSON.stringify(receipt, null, 2)}\n`,
    timeoutMs: TIMEOUT_MS,
    tailBytes: 500,
  }).catch((error: Error) => fail(error.message));
  if (timedOut) fail("it was ended after 30 seconds.");
  if (exitCode !== 0) fail(`it ended with ${exitCode ?? "a signal"}. ${oneLine(String(stderr), 500)}`.trim());
}

function fail(cause: string): never {
  throw new Error(`The on-stop command failed: ${cause}`);
}
