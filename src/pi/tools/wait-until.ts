// A wait on a condition. pi runs another tool only while one of ours is being called, so that call lasts the whole wait.
import { setTimeout as sleep } from "node:timers/promises";
import type { ShellResult } from "../../gates/gate.ts";
import { awaitsBaseline } from "../../goal/tool-use.ts";
import * as say from "../../prompts/replies.ts";
import { hasQueuedMessages } from "../host/internals.ts";
import { hasOwnBash, runInShell } from "./shell.ts";
import { act, type GoalToolCall, type Reply, requireAction } from "./tool-call.ts";

export const DEFAULT_DEADLINE_SECONDS = 3600;
const MOST_COMMAND_CHARS = 4000;
const FIRST_PAUSE_MS = 2000;
const LONGEST_PAUSE_MS = 30_000;
/** The command runs once more this long before the deadline, so that the model is not told of a stale failure. */
const LAST_RUN_MS = 1000;
/** pi has no event for a message that is queued behind a tool call. */
const LOOK_MS = 100;
/** What a shell gives for a command that it cannot find or execute. */
const CANNOT_START = [126, 127];
/** A search for a process by its command line always finds the shell that runs the search, so it would never end. */
const FINDS_ITSELF = [
  /\bpgrep\b(?![^;&|]*[[^])[^;&|]*\s(-[a-z]*f|--full)/,
  /\bps\s+(a\w*x\w*|-[eA]f\w*)\s*\|\s*grep\b(?![^;&|]*[[^]|[^;&]*grep -\w*v)/,
];

interface Wait {
  command: string;
  reason: string;
  ms: number;
}

/** The pause grows with the time waited, so the end is noticed at most a fifth of that time late. */
export function pauseAfter(waitedMs: number, deadlineMs: number): number {
  const toLastRun = deadlineMs - LAST_RUN_MS - waitedMs;
  return Math.min(Math.max(FIRST_PAUSE_MS, waitedMs / 5), LONGEST_PAUSE_MS, toLastRun > 0 ? toLastRun : Infinity);
}

/** Whether trying again is useless. A command that `hasRun` but gave no exit code has only timed out, or lost its code. */
function cannotStart(command: string, { exitCode, output }: ShellResult, hasRun: boolean): boolean {
  if (exitCode === null ? !hasRun : CANNOT_START.includes(exitCode)) return true;
  // In a pipe or a substitution, the shell's complaint is the only sign. One about another word comes from a log.
  const words = command.split(/[\s;&|()`"']+/);
  const missing = [...output.matchAll(/^\S*sh: (?:line \d+: )?(\S+): command not found/gm)];
  return missing.some(([, word = ""]) => words.includes(word)) || /^\S*sh: -c: .*(syntax error|EOF)/m.test(output);
}

/** Run the command until it settles the wait, or until `isOver` says that something else has. */
async function poll(
  call: GoalToolCall,
  { command, ms }: Wait,
  isOver: () => boolean,
): Promise<ShellResult | undefined> {
  const ended = new AbortController();
  const signal = AbortSignal.any([ended.signal, ...(call.signal ? [call.signal] : [])]);
  const watch = setInterval(() => isOver() && ended.abort(), LOOK_MS);
  const began = Date.now();
  let last: ShellResult | undefined;
  try {
    while (!signal.aborted) {
      const runs = call.turn?.ran.size;
      const result = await runInShell(call, command, { signal });
      // A run that was cut short has less to tell than the one before it.
      if (signal.aborted) return last ?? { exitCode: null, output: result.output };
      last = result;
      if (result.exitCode === 0 || cannotStart(command, result, call.turn?.ran.size !== runs && hasOwnBash(call)))
        break;
      await sleep(pauseAfter(Date.now() - began, ms), undefined, { signal }).catch(() => {});
    }
    return last;
  } finally {
    clearInterval(watch);
  }
}

export async function waitUntil(call: GoalToolCall, wait: Wait): Promise<Reply> {
  const { pi, ctx, journal, engine, turn, signal } = call;
  const { command } = wait;
  requireAction(call, "wait");
  if (awaitsBaseline(journal.context)) throw new Error(say.BASELINE_FIRST);
  if (!pi.getActiveTools().includes("bash")) throw new Error(say.NO_UNTIL);
  if (command.length > MOST_COMMAND_CHARS) throw new Error(say.explainUntilTooLong(MOST_COMMAND_CHARS));
  if (FINDS_ITSELF.some((search) => search.test(command))) throw new Error(say.UNTIL_FINDS_ITSELF);
  const began = Date.now();
  const waiting = await act(call, { type: "wait", ...wait });
  if (waiting.status !== "waiting") return { text: say.reportOutcome(waiting, began) };

  const isWaiting = (): boolean => !journal.isClosed && journal.goal?.status === "waiting";
  let isInterrupted = false;
  const last = await poll(call, wait, () => {
    isInterrupted = !isWaiting() || hasQueuedMessages(ctx);
    return isInterrupted;
  });
  if (journal.isClosed || signal?.aborted) return { text: say.reportWait("interrupted", last, Date.now() - began) };
  const failure = isInterrupted ? "interrupted" : "cannotStart";
  const ending = last?.exitCode === 0 ? "met" : failure;
  // A queued message wakes the goal when pi delivers it, as in any wait.
  if (isWaiting() && ending !== "interrupted") await engine.dispatch({ pi: { type: "waitSettled" } });
  if (ending === "met") {
    const progress = turn?.count({
      tool: "until",
      kind: "other",
      args: "",
      output: last?.output ?? "",
      isError: false,
    });
    if (progress && last?.output.trim()) await engine.dispatch({ pi: { type: "progressed", progress } });
  }
  const isLate = ending === "interrupted" && Date.now() >= (waiting.until ?? 0);
  const text = say.reportWait(isLate ? "deadline" : ending, last, Date.now() - began);
  const goal = journal.goal;
  const hasStopped = goal !== undefined && !isWaiting() && goal.status !== "active";
  return { text: hasStopped ? `${text}\n${say.reportOutcome(goal, Date.now())}` : text };
}
