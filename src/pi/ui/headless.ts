// The frontend of pi's print and JSON modes: the answer on stdout, progress on stderr, and the goal's exit code.

import { contentText } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { hasFailed } from "../../engine/session-entries.ts";
import { type GoalEvent, startsNewGoal } from "../../goal/events.ts";
import type { StepContext } from "../../goal/loop-state.ts";
import type { BranchState, Goal } from "../../goal/state.ts";
import { BAD_USAGE, toExitCode } from "../../report/exit-code.ts";
import {
  formatFooter,
  formatRows,
  formatUsage,
  listClosingRows,
  listShown,
  suggestNextStep,
} from "../../report/status.ts";
import { defuseCommands } from "../../util/job-commands.ts";
import { oneLine, plain } from "../../util/text.ts";
import { exitWith, shutDown, writeStdout } from "../host/process.ts";
import { buildGoalId } from "../session/indexer.ts";
import { buildAlert } from "./alert.ts";
import type { Card } from "./cards.ts";
import { type Answer, type Frontend, formatAnswer } from "./frontend.ts";
import { KeepAlive } from "./keep-alive.ts";

const INTERRUPTED = 130;
const NOTHING_CHECKED =
  "--goal or a gate flag was given, but no goal ran, so nothing was checked. Give an objective, as in --goal 'Fix the parser'.";
const OUTDATED =
  "a later prompt changed the files after the gates had passed, so no gate has judged the files as they are now.";

export interface Invocation {
  /** The prompts on pi's command line. */
  prompts: string[];
  /** --goal or a gate flag was given, so a run without a goal has not done what it was asked. */
  expectsGoal(): boolean;
}

const log = (text: string): void => void process.stderr.write(`${defuseCommands(plain(text))}\n`);

const isSignalCode = (exitCode: number): boolean => exitCode > 128;

function describeNextStep(goal: Goal, ctx: ExtensionContext): string | undefined {
  const { sessionManager, cwd } = ctx;
  const isSaved = goal.branch?.worktree ? goal.branch.worktree.session : sessionManager.getSessionFile();
  // The line names its goal, so that it cannot act on another.
  const formatLine = (action: string): string => `pi -p '/goal ${action} ${buildGoalId(sessionManager, cwd, goal)}'`;
  if (goal.pendingApproval && isSaved) return `next, to approve: ${formatLine("approve")}`;
  const next = suggestNextStep(goal);
  if (!next) return undefined;
  if (goal.status === "complete") return `next: ${next}`;
  return `next: ${next} (${isSaved ? `run: ${formatLine("resume")}` : "but pi did not save this session"})`;
}

/** The closing rows, and then one line with the goal's status. */
function formatEnding(goal: Goal, now: number, ctx: ExtensionContext): string {
  // This session is over, so the commands that are named must say which goal they mean.
  const id = buildGoalId(ctx.sessionManager, ctx.cwd, goal);
  const rows = listClosingRows(goal).map((row) => formatRows([row]).replace("(/goal diff)", `(goalpost diff ${id})`));
  const cause = oneLine(goal.reason ?? "", 500).replaceAll("/goal resume --", `/goal resume ${id} --`);
  const reason = cause && `: ${cause}`;
  const parts = [
    `goal: ${goal.status}${reason}`,
    formatUsage(goal, now),
    ...listShown(goal),
    describeNextStep(goal, ctx),
  ];
  return [...rows, parts.filter(Boolean).join(" · ")].join("\n");
}

/** pi prints the last message only if it is the model's. If the run ended on a tool's result, this is what to print. */
function findUnprintedSummary(ctx: ExtensionContext, goal: Goal, startEntryId: string | null): string {
  if (goal.cause === "error" || goal.cause === "shutdown") return "";
  const branch = ctx.sessionManager.getBranch();
  const sinceStart = branch.slice(branch.findLastIndex(({ id }) => id === startEntryId) + 1);
  const messages = sinceStart.filter(({ type }) => type === "message" || type === "custom_message");
  for (const entry of messages.toReversed()) {
    if (entry.type !== "message" || entry.message.role !== "assistant" || hasFailed(entry.message)) continue;
    if (entry === messages.at(-1)) return "";
    return contentText(entry.message.content).trim() || (goal.evidence ?? "");
  }
  return "";
}

class HeadlessFrontend implements Frontend {
  readonly #ctx: ExtensionContext;
  readonly #invocation: Invocation;
  readonly #keepAlive: KeepAlive;
  /** The latest goal that this process ran. It decides the exit code. */
  #goal: Goal | undefined;
  /** The session's entry at which that goal began or was resumed. */
  #startEntryId: string | null = null;
  #lastLoggedTurn = 0;
  /** We are ending the process ourselves, with an exit code that is already chosen. */
  #isQuitting = false;
  /** A later prompt of the user's has followed the goal's end. */
  #hasLaterPrompt = false;

  constructor(pi: ExtensionAPI, ctx: ExtensionContext, invocation: Invocation) {
    this.#ctx = ctx;
    this.#invocation = invocation;
    this.#keepAlive = new KeepAlive(pi);
  }

  announce(event: GoalEvent, card: Card | undefined, { goal }: BranchState): void {
    // An approval completes a goal that this process has not run.
    const isApproved = event.type === "complete" && !this.#goal;
    const begins = startsNewGoal(event) || event.type === "resume" || isApproved;
    if (begins) this.#beginGoal(goal);
    if (goal && (begins || this.#goal)) this.#goal = goal;
    const isPrintedAtClose = this.#goal !== undefined && (event.type === "stop" || event.type === "complete");
    if (card && !isPrintedAtClose) log(formatAnswer(card));
  }

  #beginGoal(goal: Goal | undefined): void {
    if (this.#goal) log(formatEnding(this.#goal, Date.now(), this.#ctx));
    else this.#takeOverProcess();
    this.#startEntryId = this.#ctx.sessionManager.getLeafId();
    this.#lastLoggedTurn = goal?.usage.turns ?? 0;
  }

  #takeOverProcess(): void {
    exitWith((piCode) => this.#chooseExitCode(piCode));
    process.once("SIGINT", this.#interrupt);
    // A reader of the progress that goes away, as `head` does, must not take the goal with it.
    process.stderr.on("error", () => {});
  }

  /** Left to Node, Ctrl+C would skip the receipt and orphan the commands that pi runs. */
  readonly #interrupt = (): void => void this.#quit(INTERRUPTED);

  #chooseExitCode(piCode: number): number {
    if (!this.#goal || isSignalCode(piCode)) return piCode;
    // An error in the closing summary does not undo a completion, but an error in a later prompt is reported.
    if (this.#goal.status === "complete" && this.#hasLaterPrompt) return piCode;
    return toExitCode(this.#goal);
  }

  #quit(code: number): Promise<void> {
    this.#isQuitting = true;
    exitWith(() => code);
    return shutDown();
  }

  refresh(context: StepContext): void {
    const { goal } = context.branch;
    if (goal && goal.objective === this.#goal?.objective) this.#goal = goal;
    this.#hasLaterPrompt = !context.loop.hold;
    if (goal?.status === "active" && goal.usage.turns > this.#lastLoggedTurn) {
      const lastNote = goal.checkpoint ? ` · ${oneLine(goal.checkpoint, 120)}` : "";
      log(formatFooter(goal, context.now) + lastNote);
      this.#lastLoggedTurn = goal.usage.turns;
    }
    this.#keepAlive.refresh(context);
  }

  async answer(answer: Answer): Promise<void> {
    if (this.#ctx.mode === "json")
      return writeStdout(`${JSON.stringify({ type: "goal_answer", text: formatAnswer(answer) })}\n`);
    if (typeof answer === "string" || !("patch" in answer)) return writeStdout(`${formatAnswer(answer)}\n`);
    // A patch keeps its exact bytes for `git apply`, but a terminal gets no control characters.
    await writeStdout(process.stdout.isTTY ? plain(String(answer.patch)) : answer.patch);
  }

  alert(goal: Goal): void {
    if (process.stderr.isTTY) process.stderr.write(buildAlert(goal, process.env));
  }

  progress(text: string): void {
    log(`goal: ${text}`);
  }

  warn(text: string): void {
    log(`goal: warning: ${text}`);
  }

  async refuse(cause: string): Promise<void> {
    log(`goal: ${cause}`);
    await this.#quit(BAD_USAGE);
  }

  /** After a last command that ran nothing we quit, or pi would print an earlier reply or exit 1 for an earlier error. */
  async finishCommand(typed?: string): Promise<void> {
    const wasBusy = await this.#keepAlive.hold();
    if (wasBusy || typed === undefined || this.#ctx.mode === "json") return;
    const lastPrompt = this.#invocation.prompts.at(-1) ?? typed;
    if (lastPrompt.trim() !== typed.trim()) return;
    if (this.#lacksExpectedGoal()) return this.refuse(NOTHING_CHECKED);
    await this.#quit(this.#goal ? toExitCode(this.#goal) : 0);
  }

  #lacksExpectedGoal(): boolean {
    return this.#invocation.expectsGoal() && !this.#goal;
  }

  runEnded(): void {
    this.#keepAlive.runEnded();
  }

  abandon(): void {
    this.#keepAlive.release();
  }

  async close({ branch, now }: StepContext, isOutdated: boolean): Promise<void> {
    process.off("SIGINT", this.#interrupt);
    if (this.#lacksExpectedGoal() && !this.#isQuitting) {
      log(`goal: ${NOTHING_CHECKED}`);
      exitWith((piCode) => (isSignalCode(piCode) ? piCode : BAD_USAGE));
    }
    if (!this.#goal) return;
    if (isOutdated && this.#goal.status === "complete") {
      log(`goal: ${OUTDATED}`);
      // We quit by raising a signal, so pi's code for a signal is no real interruption then.
      exitWith((piCode) => (isSignalCode(piCode) && !this.#isQuitting ? piCode : 1));
    }
    if (this.#ctx.mode === "print" && !this.#isQuitting) {
      const summary = findUnprintedSummary(this.#ctx, this.#goal, this.#startEntryId);
      if (summary) await writeStdout(`${plain(summary)}\n`);
    }
    log(branch.goal ? formatEnding(this.#goal, now, this.#ctx) : `goal: cleared, when it was ${this.#goal.status}`);
  }
}

export function createHeadlessFrontend(pi: ExtensionAPI, ctx: ExtensionContext, invocation: Invocation): Frontend {
  return new HeadlessFrontend(pi, ctx, invocation);
}
