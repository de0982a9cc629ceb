// The interface between a session and its user, which each of pi's modes implements in its own way.
import type { GoalEvent } from "../../goal/events.ts";
import type { StepContext } from "../../goal/loop-state.ts";
import type { BranchState, Goal } from "../../goal/state.ts";
import { formatLog, type LogLine } from "../../report/log.ts";
import { formatRows } from "../../report/status.ts";
import { plain } from "../../util/text.ts";
import type { Card } from "./cards.ts";

/** What a /goal command can show. */
export type Answer = string | Card | { log: LogLine[] } | { patch: Buffer; title: string };

export function formatAnswer(answer: Answer): string {
  if (typeof answer === "string") return plain(answer).trimEnd();
  if ("log" in answer) return formatLog(answer.log, Date.now());
  return "patch" in answer ? String(answer.patch) : formatRows([["", answer.title], ...answer.rows]);
}

/** Where the user is: at a screen (screen.ts), reading a process's output (headless.ts), or a program (embedded.ts). */
export interface Frontend {
  /** An event was stored, and `branch` is the state after it. */
  announce(event: GoalEvent, card: Card | undefined, branch: BranchState): void;
  /** Called after every step. */
  refresh(context: StepContext): void;
  answer(answer: Answer): Promise<void>;
  warn(text: string): void;
  /** A gate has been running for long. A screen shows that in the tool's own output. */
  progress(text: string): void;
  /** Call the user back, if they are at a terminal. */
  alert(goal: Goal): void;
  /** Bad usage. `typed` is the input, which must not be lost. */
  refuse(cause: string, typed?: string): Promise<void>;
  /** A command has done its work. Headless, pi would exit on its return. */
  finishCommand(typed?: string): Promise<void>;
  /** A run has ended. Headless, pi would exit now too. */
  runEnded(): void;
  /** The session was disposed of without a shutdown, and pi can no longer be used. */
  abandon(): void;
  /** `isOutdated`: the agent changed the files after the latest run of the gates. */
  close(context: StepContext, isOutdated: boolean): Promise<void>;
}
