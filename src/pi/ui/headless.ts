// Print and JSON modes: the answer on stdout, progress on stderr, and a true exit code.
import { contentText } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { hasFailed } from "../../engine/session-entries.ts";
import { startsNewGoal } from "../../goal/events.ts";
import type { Goal } from "../../goal/state.ts";
import { reopenLine } from "../../report/branch.ts";
import { BAD_USAGE, exitCodeOf } from "../../report/exit-code.ts";
import { closingRows, footer, nextStep, rowsAsText, shownWords, usageLine } from "../../report/status.ts";
import { oneLine, plain, shellQuote } from "../../util/text.ts";
import { exitWith, shutDown, writeStdout } from "../host/process.ts";
import { alertFor } from "./alert.ts";
import { answerText, type Frontend } from "./frontend.ts";
import { KeepAlive } from "./keep-alive.ts";

const INTERRUPTED = 130;
const NOTHING_CHECKED = "--goal or a gate flag was given, but no goal ran, so nothing was checked.";
const OUTDATED = "a later prompt changed the files after the gates had passed, so their verdict no longer holds.";

export interface Invocation {
  /** The prompts on pi's command line. */
  prompts: string[];
  /** --goal or a gate flag was given, so a run without a goal has not done what it was asked. */
  expectsGoal(): boolean;
}

const log = (text: string): void => void process.stderr.write(`${plain(text)}\n`);

/** An approval is a whole line for the shell, and names its session so that it cannot reach another goal. */
function nextText(goal: Goal, ctx: ExtensionContext): string | undefined {
  const session = goal.pendingApproval && (goal.branch?.worktree?.session ?? ctx.sessionManager.getSessionFile());
  if (session) return `next, to approve: pi --session ${shellQuote(session)} -p '/goal approve'`;
  const next = nextStep(goal);
  if (goal.status === "complete") return next && `next: ${next}`;
  return next && `next: ${next} (with ${reopenLine(goal) ?? "pi --continue"})`;
}

function statusLine(goal: Goal, now: number, ctx: ExtensionContext): string {
  const reason = goal.reason && `: ${oneLine(goal.reason, 500)}`;
  const rows = closingRows(goal).map((row) => `${rowsAsText([row])}\n`);
  const parts = [usageLine(goal, now), ...shownWords(goal), nextText(goal, ctx)].filter(Boolean);
  return `${rows.join("")}goal: ${goal.status}${reason ?? ""} · ${parts.join(" · ")}`;
}

/** pi prints the last message only if it is the model's. This is the summary when the run ended on a tool result. */
function unprintedSummary(ctx: ExtensionContext, goal: Goal, beganAt: string | null): string {
  if (goal.cause === "error" || goal.cause === "shutdown") return "";
  const branch = ctx.sessionManager.getBranch();
  const ownPart = branch.slice(branch.findLastIndex(({ id }) => id === beganAt) + 1);
  const messages = ownPart.filter(({ type }) => type === "message" || type === "custom_message");
  for (const entry of messages.toReversed()) {
    if (entry.type !== "message" || entry.message.role !== "assistant" || hasFailed(entry.message)) continue;
    return entry === messages.at(-1) ? "" : contentText(entry.message.content).trim() || (goal.evidence ?? "");
  }
  return "";
}

export function headless(pi: ExtensionAPI, ctx: ExtensionContext, invocation: Invocation): Frontend {
  /** The latest goal that this process ran. */
  let ran: Goal | undefined;
  /** The entry at which it began or was resumed. */
  let beganAt: string | null = null;
  /** `quitting`: we end the process ourselves, with a code that is already chosen. */
  let stage: "running" | "quitting" = "running";
  let loggedTurn = 0;
  /** What followed the verdict of a complete goal: nothing, or a later prompt of the user's. */
  let sequel: "none" | "prompt" = "none";
  const keepAlive = new KeepAlive(pi);

  function quit(code: number): Promise<void> {
    stage = "quitting";
    exitWith(() => code);
    return shutDown();
  }

  // Left to Node, Ctrl+C would skip the receipt and orphan the commands that pi runs.
  const interrupt = (): void => void quit(INTERRUPTED);
  const missedGoal = (): boolean => invocation.expectsGoal() && !ran;

  function exitCode(piCode: number): number {
    // An error in the closing summary takes nothing from the verdict. One in a later prompt is that prompt's own.
    const isPisOwn = piCode > 128 || (ran?.status === "complete" && sequel === "prompt");
    return ran && !isPisOwn ? exitCodeOf(ran) : piCode;
  }

  function begin(goal: Goal | undefined): void {
    if (ran) log(statusLine(ran, Date.now(), ctx));
    else {
      exitWith(exitCode);
      process.once("SIGINT", interrupt);
      // A reader of the progress that goes away, as `head` does, must not take the goal with it.
      process.stderr.on("error", () => {});
    }
    beganAt = ctx.sessionManager.getLeafId();
    loggedTurn = goal?.usage.turns ?? 0;
  }

  return {
    announce(event, card, { goal }) {
      // An approval completes a goal that this process has not run.
      const begins = startsNewGoal(event) || event.type === "resume" || (event.type === "complete" && !ran);
      if (begins) begin(goal);
      if (goal && (begins || ran)) ran = goal;
      const isInStatusLine = ran && (event.type === "stop" || event.type === "complete");
      if (card && !isInStatusLine) log(rowsAsText([["", card.title], ...card.rows]));
    },

    refresh(context) {
      const { goal } = context.branch;
      if (ran && goal && goal.objective === ran.objective) ran = goal;
      sequel = context.loop.hold ? "none" : "prompt";
      if (goal?.status === "active" && goal.usage.turns > loggedTurn) {
        log(footer(goal, context.now) + (goal.checkpoint ? ` · ${oneLine(goal.checkpoint, 120)}` : ""));
        loggedTurn = goal.usage.turns;
      }
      keepAlive.refresh(context);
    },

    async answer(answer) {
      if (ctx.mode === "json")
        return writeStdout(`${JSON.stringify({ type: "goal_answer", text: answerText(answer) })}\n`);
      if (typeof answer === "string" || !("patch" in answer)) return writeStdout(`${answerText(answer)}\n`);
      // A patch is exact for `git apply`, and only text for a terminal.
      await writeStdout(process.stdout.isTTY ? plain(String(answer.patch)) : answer.patch);
    },

    alert(goal) {
      if (process.stderr.isTTY) process.stderr.write(alertFor(goal, process.env));
    },
    hint: (text) => log(`goal: ${text}`),
    warn: (text) => log(`goal: warning: ${text}`),

    async refuse(cause) {
      log(`goal: ${cause}`);
      await quit(BAD_USAGE);
    },

    async finishCommand(typed) {
      const wasBusy = await keepAlive.hold();
      // After a command that ran nothing, pi would print an earlier reply, or exit 1 for an earlier error.
      const isLast = typed !== undefined && (invocation.prompts.at(-1) ?? typed).trim() === typed.trim();
      if (wasBusy || !isLast || ctx.mode === "json") return;
      if (missedGoal()) return this.refuse(NOTHING_CHECKED);
      await quit(ran ? exitCodeOf(ran) : 0);
    },

    runEnded: () => keepAlive.runEnded(),
    abandon: () => keepAlive.release(),

    async close({ branch, now }, isOutdated) {
      process.off("SIGINT", interrupt);
      if (missedGoal() && stage === "running") {
        log(`goal: ${NOTHING_CHECKED}`);
        exitWith((piCode) => (piCode > 128 ? piCode : BAD_USAGE));
      }
      if (!ran) return;
      if (isOutdated && ran.status === "complete") {
        log(`goal: ${OUTDATED}`);
        // When we quit by ourselves, pi's code is that of the signal that we borrow to do so.
        exitWith((piCode) => (piCode > 128 && stage === "running" ? piCode : 1));
      }
      const summary = ctx.mode === "print" && stage === "running" ? unprintedSummary(ctx, ran, beganAt) : "";
      if (summary) await writeStdout(`${plain(summary)}\n`);
      log(branch.goal ? statusLine(ran, now, ctx) : `goal: cleared, when it was ${ran.status}`);
    },
  };
}
