// Running a gate's commands as the user would. It is bash where there is one, as in pi, so that the two agree.
import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { ShellResult } from "../gates/gate.ts";

const TIMEOUT_MS = 30 * 60_000;
const MOST_OUTPUT_CHARS = 50_000;
/** A server that the command left running may hold its output open for ever. */
const DRAIN_MS = 200;

/**
 * The command has a process group of its own, so that all of it can be stopped. The first line stops it when descriptor 3
 * closes with no word, which also happens when we are killed: a run that went on would write into the files that are put back.
 */
const SCRIPT = `(read -r _ <&3 || kill -KILL 0) >/dev/null 2>&1 &
exec "$(command -v bash || echo sh)" -c "$1" 2>&1 3<&-`;

export async function runInShell(command: string, cwd: string, signal: AbortSignal): Promise<ShellResult> {
  signal.throwIfAborted();
  const child = spawn("sh", ["-c", SCRIPT, "sh", command], {
    cwd,
    detached: true,
    stdio: ["ignore", "pipe", "ignore", "pipe"],
  });
  const lifeline = (child.stdio[3] as Socket).on("error", () => {});
  let output = "";
  child.stdout?.setEncoding("utf8").on("data", (chunk) => {
    output = (output + chunk).slice(-MOST_OUTPUT_CHARS);
  });
  const stop = (): void => void lifeline.destroy();
  const timer = setTimeout(() => {
    output += "\nThe command timed out after 30 minutes.";
    stop();
  }, TIMEOUT_MS);
  signal.addEventListener("abort", stop);
  const closed = new Promise((resolve) => child.once("close", resolve));
  try {
    const [exitCode] = await once(child, "exit");
    lifeline.end("\n");
    await Promise.race([closed, sleep(DRAIN_MS, undefined, { ref: false })]);
    return { exitCode, output };
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", stop);
    (child.stdout as Socket | null)?.unref();
  }
}
