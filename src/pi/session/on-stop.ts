// --goal-on-stop. It is the user's own command and runs none of the agent's code, so it does not go through pi's bash tool.
import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Receipt } from "../../report/receipt.ts";
import { oneLine, plain } from "../../text/format.ts";

const TIMEOUT_MS = 30_000;

/** The reason is the model's text, so it reaches the command as data, and never as a part of it. */
export async function runOnStop(command: string, cwd: string, receipt: Receipt): Promise<void> {
  const env = { ...process.env, GOAL_STATUS: receipt.status ?? "", GOAL_REASON: plain(receipt.reason ?? "") };
  const child = spawn(command, {
    shell: process.env.SHELL || true,
    cwd,
    env,
    detached: true,
    stdio: ["pipe", "ignore", "pipe"],
  });
  let errors = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    errors = (errors + text).slice(-500);
  });
  // A command need not read the receipt.
  child.stdin.on("error", () => {}).end(`${JSON.stringify(receipt, null, 2)}\n`);
  try {
    const [code, signal] = await once(child, "exit", { signal: AbortSignal.timeout(TIMEOUT_MS) });
    if (code !== 0) throw new Error(`it ended with ${code ?? signal}. ${oneLine(errors, 500)}`.trim());
  } catch (error) {
    const isLate = (error as Error).name === "AbortError";
    if (isLate && child.pid) process.kill(process.platform === "win32" ? child.pid : -child.pid, "SIGKILL");
    throw new Error(
      `The on-stop command failed: ${isLate ? "it was ended after 30 seconds." : (error as Error).message}`,
    );
  } finally {
    // What it left running in the background must not keep pi alive.
    child.stderr.destroy();
  }
}
