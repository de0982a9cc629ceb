// The process that pi runs in, of which pi's API says nothing. test/pi/host.test.ts fails if pi changes any of this.
import type { SessionStartEvent } from "@earendil-works/pi-coding-agent";
import { VERSION } from "@earendil-works/pi-coding-agent";

/** A value that outlives /reload, which loads our modules afresh. The first to ask for it makes it. */
export function processWide<Value>(name: string, make: () => Value): Value {
  const key = Symbol.for(`pi-goalpost.${name}`);
  if (!Reflect.has(globalThis, key)) Reflect.set(globalThis, key, make());
  return Reflect.get(globalThis, key);
}

/** pi's command line names its process. An app that embeds pi, even one that pi started, has its own name. */
export const isPiCommandLine = (): boolean =>
  process.env.PI_CODING_AGENT === "true" && /^pi(-rpc)?$/.test(process.title);

/** A session on its way to a worktree (move.ts). The session that opens there sets `startInWorktree`. */
export interface SessionMove {
  sessionFile: string;
  /** Whether the project's own pi set-up is trusted in the checkout, if it has any. */
  isTrusted: boolean | undefined;
  startInWorktree?(handover: unknown): Promise<void>;
}

export const moving = processWide("move", (): { current?: SessionMove | undefined } => ({}));

const main = processWide("main", () => ({ hasStarted: false }));

export const hasSessionStarted = (): boolean => main.hasStarted;

/** pi's command line points stdout's `write` at stderr. An app may wrap that method too, and Bun has its own. */
const hasPiTakenStdout = (): boolean =>
  isPiCommandLine() ? Object.hasOwn(process.stdout, "write") : String(process.stdout.write).includes("rawStderrWrite");

/**
 * Whether this is the session of a `pi -p` or `pi --mode json` process. Sessions opened through the SDK also say that
 * their mode is print. But only pi's command line takes over stdout, and its session is the first to start.
 */
export function ownsProcess(reason: SessionStartEvent["reason"]): boolean {
  const isGuest = reason === "startup" && main.hasStarted;
  main.hasStarted = true;
  return !isGuest && hasPiTakenStdout();
}

/** In a headless run pi points `process.stdout.write` at stderr. The stream's own method still writes to stdout. */
export const writeStdout = (text: string | Uint8Array): Promise<void> =>
  new Promise((done) => Object.getPrototypeOf(process.stdout).write.call(process.stdout, text, () => done()));

/**
 * Shut a headless pi down in order, now. `ctx.shutdown()` does nothing in print mode, but pi's SIGTERM handler ends its
 * child processes, tells every extension, and exits.
 */
export async function shutDown(): Promise<void> {
  if (process.emit("SIGTERM", "SIGTERM")) await new Promise(() => {});
}

let choose: ((piCode: number) => number) | undefined;

/** pi's API cannot set the exit code, and pi sets its own after an errored or aborted response. An `exit` handler has the last word. */
export function exitWith(chooser: (piCode: number) => number): void {
  if (!choose)
    process.on("exit", (piCode) => {
      process.exitCode = choose?.(piCode);
    });
  choose = chooser;
}

// Where pi's releases differ.

const rank = (version: string): number =>
  version.split(".", 3).reduce((sum, part) => sum * 1000 + Number.parseInt(part, 10), 0);

/** The error to give if this pi is older than `needed`. */
export const needsNewerPi = (what: string, needed: string): string | undefined =>
  rank(VERSION) < rank(needed) ? `${what} needs pi ${needed} or later, and this is pi ${VERSION}.` : undefined;

/** On older releases, a run that a hidden message starts lacks other extensions' system prompts, which breaks the cache. */
export const HIDDEN_WAKE_BREAKS_CACHE = rank(VERSION) < rank("1.10.0");
