// Running another program, and collecting what it prints. No other file starts a process.
import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";

export interface ExecOptions {
  cwd: string;
  timeoutMs: number;
  env?: NodeJS.ProcessEnv;
  input?: string | Uint8Array | undefined;
  /** Kills the program, and makes the call throw. */
  signal?: AbortSignal | undefined;
  /** Run `program` as a command line in this shell. True is the system's shell. */
  shell?: string | true;
  /** Keep only the end of each stream, and do not wait for a server that the program left running to close it. */
  tailBytes?: number;
  /** Kill the program if this process dies first, even by `kill -9`. It needs `sh`. */
  diesWithUs?: boolean;
}

export interface ExecResult {
  /** Null if a signal ended the program. */
  exitCode: number | null;
  timedOut: boolean;
  stdout: Buffer;
  stderr: Buffer;
}

const DRAIN_MS = 200;
/** A program that is asked to stop gets this long to clean up, as git must to remove its lock files. */
const GRACE_MS = 1000;

/** The first line kills the process group when descriptor 3 closes with no word, which is what our death does. */
const WITH_LIFELINE = `(read -r _ <&3 || kill -KILL 0) >/dev/null 2>&1 &
exec "$@" 3<&-`;

function collect(stream: Readable | null, tailBytes: number | undefined): () => Buffer {
  let chunks: Buffer[] = [];
  stream?.on("data", (chunk: Buffer) => {
    chunks.push(chunk);
    if (tailBytes) chunks = [Buffer.concat(chunks).subarray(-tailBytes)];
  });
  return () => Buffer.concat(chunks);
}

function signalGroup(child: ChildProcess, signal: NodeJS.Signals): void {
  try {
    process.kill(-Number(child.pid), signal);
  } catch {
    // Windows has no process groups.
    child.kill(signal);
  }
}

/**
 * The program gets a process group of its own and no terminal. So all of it can be stopped, it cannot prompt, and a
 * Ctrl-C reaches it only through `signal`.
 */
export async function exec(program: string, args: string[], options: ExecOptions): Promise<ExecResult> {
  const { cwd, env, shell, signal, tailBytes, diesWithUs } = options;
  signal?.throwIfAborted();
  const common = { cwd, env, shell, detached: process.platform !== "win32" };
  const child: ChildProcess = diesWithUs
    ? spawn("sh", ["-c", WITH_LIFELINE, "sh", program, ...args], { ...common, stdio: ["pipe", "pipe", "pipe", "pipe"] })
    : spawn(program, args, common);
  // This throws if the program cannot start. The child may then have no streams.
  await once(child, "spawn");
  const lifeline = (child.stdio[3] as Socket | undefined)?.on("error", () => {});
  const stdout = collect(child.stdout, tailBytes);
  const stderr = collect(child.stderr, tailBytes);
  // A program need not read its input.
  child.stdin?.on("error", () => {}).end(options.input);

  const killed = Promise.withResolvers<void>();
  const exited = once(child, "exit");
  const kill = async (): Promise<void> => {
    signalGroup(child, "SIGTERM");
    await Promise.race([exited.catch(() => {}), sleep(GRACE_MS, undefined, { ref: false })]);
    signalGroup(child, "SIGKILL");
    killed.resolve();
  };
  let timedOut = false;
  const timer = setTimeout(() => {
    timedOut = true;
    void kill();
  }, options.timeoutMs);
  signal?.addEventListener("abort", kill);
  if (signal?.aborted) void kill();
  const closed = new Promise((resolve) => child.once("close", resolve));
  try {
    const [exitCode] = await exited;
    lifeline?.end("\n");
    await Promise.race([closed, tailBytes ? sleep(DRAIN_MS, undefined, { ref: false }) : killed.promise]);
    signal?.throwIfAborted();
    return { exitCode, timedOut, stdout: stdout(), stderr: stderr() };
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", kill);
    // What the program left running in the background must not keep us alive.
    for (const stream of [child.stdout, child.stderr]) (stream as Socket | null)?.unref();
  }
}

/** What a quick program prints, for a caller that cannot wait for a promise. It is empty if the program cannot start. */
export function readOutputSync(program: string, args: string[], env: NodeJS.ProcessEnv): string {
  return spawnSync(program, args, { encoding: "utf8", env }).stdout ?? "";
}

/**
 * Have `sh` run the script when this process ends, even by `kill -9`. It returns the function that cancels that.
 * Where there is no `sh`, nothing happens.
 */
export function runIfWeDie(script: string, args: string[]): () => void {
  // Our death closes its input with no line to read.
  const watcher = spawn("sh", ["-c", `read -r _ && exit\n${script}`, "sh", ...args], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  watcher.on("error", () => {}).unref();
  watcher.stdin.on("error", () => {});
  return () => watcher.stdin.end("\n");
}
