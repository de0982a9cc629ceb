// The results of the goal tools, and the reasons that other tools are blocked.

import type { ShellResult } from "../gates/gate.ts";
import { listGates } from "../gates/state.ts";
import type { Objection } from "../goal/claim.ts";
import type { Denial } from "../goal/loop-state.ts";
import { type Goal, type OpenTasks, openItems, type Plan } from "../goal/state.ts";
import { describeOpenTasks } from "../report/plan.ts";
import { describeStatus, formatRows, formatUsage, listStatusRows } from "../report/status.ts";
import { fence } from "../util/fence.ts";
import { count, duration, keepTail, listSome, oneLine, sentence } from "../util/text.ts";
import { describeChecklist, formatNextItems } from "./checklist.ts";

export const NO_GOAL = "There is no goal.";
export const CREATED = "The goal is created and active. Start on it now.";
export const DECLINED = "The user declined. Nothing changed; do not try again unless asked.";
export const NOBODY_TO_ASK = "This needs the user's approval, and there is nobody to ask. Nothing changed.";
export const CANCELLED = "This was cancelled before the gates finished.";
export const NEEDS_REASON = "Give a reason.";
export const NEEDS_SECONDS = "Give until, or the seconds to wait, from 5 to 21600.";
export const BUDGET_TOO_SMALL = "token_budget must be at least 1000. Leave it out unless the user named one.";
export const BLANK_ITEM = "Every checklist item needs a description and acceptance_criteria.";
export const BAD_DECLARATION = "Nothing changed: each of changed_tests needs a name and a reason.";
export const PAUSED_BY_AGENT = "paused by the agent";

export function explainDenial(denial: Denial, goal: Goal | undefined): string {
  const status = goal ? describeStatus(goal.status) : undefined;
  switch (denial) {
    case "noGoal":
      return NO_GOAL;
    case "notActive":
      return `Nothing changed: the goal is ${status}, and only the user can have it resumed.`;
    case "resumeFirst":
      return `Nothing changed: the goal is ${status}. If the user has asked you to go on, set its status to "active" first.`;
    case "stale":
      return "Nothing changed: the goal was changed after this response began. Read what it now asks first.";
    case "notAsked":
      return "Nothing changed: you may create or resume a goal only in answer to a new request from the user.";
    case "needsReplace":
      return `Nothing changed: there is already a goal, which is ${status}. If the user wants it replaced, set replace_existing.`;
    case "needsApproval":
      return "Nothing changed: this needs the user's approval.";
    case "userResumes":
      return `Nothing changed: the goal is ${status}, and only the user's /goal resume restarts it.`;
    case "alreadyComplete":
      return "The goal is already complete. Reply with your summary.";
    case "alreadyActive":
      return "The goal is already active.";
    case "unknownItem":
      return "Nothing changed: an item id is unknown.";
    case "badItems":
      return "Nothing changed: name each item once, with evidence for each that is completed.";
  }
}

export function explainUnknownItems(ids: string[], { checklist }: Goal): string {
  const quoted = ids.map((id) => JSON.stringify(oneLine(id, 40)));
  const known = checklist.length
    ? `The ids run from item-1 to item-${checklist.length}.`
    : "This goal has no checklist.";
  return `Nothing changed: ${listSome(quoted, 5)} is an unknown item id. ${known}`;
}

const CLAIM_NOW = 'If the whole objective is met, claim now: call update_goal with status "complete".';

export function reportChecklist(goal: Goal): string {
  const state = describeChecklist(goal, 2);
  const canClaim = goal.checklist.length > 0 && !openItems(goal).length && goal.status === "active";
  return canClaim ? `${state} ${CLAIM_NOW}` : state;
}

export const reportStatus = (goal: Goal, now: number): string =>
  formatRows(listStatusRows({ ...goal, checkpoint: undefined }, now));

/** `undo` is the snapshot of the files before the restore. It is undefined if no file had to change. */
export function reportRestore(number: number, undo: number | undefined, goal: Goal): string {
  if (undo === undefined) return `The files are already as in snapshot ${number}.`;
  const reply = `The files are back as in snapshot ${number}. Read a file again before you edit it. {"restore": ${undo}} undoes this.`;
  return goal.checklist.length ? `${reply} ${reportChecklist(goal)}` : reply;
}

export const explainNotRestored = (why: string): string =>
  `Nothing changed: ${why}, and a restore could take the user's work with it. Undo your own edits by hand.`;

/** The goal's state after a call that was accepted, and what the model is to do next. */
export function reportOutcome(goal: Goal, now: number): string {
  const usage = `Usage: ${formatUsage(goal, now)}.`;
  if (goal.status === "active") return "The goal is active.";
  if (goal.status === "complete") {
    const ending = goal.commitFailure ? `, but ${sentence(goal.commitFailure)}` : ".";
    const leftOut = goal.leftOut ? ` ${reportLeftOut(goal.leftOut)}` : "";
    return `The goal is complete${ending}${leftOut} ${usage} Reply with a closing summary, and call no more tools.`;
  }
  if (goal.pendingApproval)
    return `Every gate passed, but ${sentence(oneLine(goal.reason ?? ""))} The user has been shown that, and only they can approve it. ${usage} Reply with a closing summary, and call no more tools.`;
  if (goal.status === "waiting") {
    const why = goal.cause === "error" ? "The reviewer could not be reached, so claim again after the wait. " : "";
    return `${why}Waiting ${duration((goal.until ?? now) - now)}. You will be woken then, or by a message. Until then, make no more calls.`;
  }
  return `The goal is ${describeStatus(goal.status)}: ${sentence(oneLine(goal.reason ?? ""))} ${usage} Stop work on it, and tell the user where it stands.`;
}

export const NO_UNTIL = "Nothing changed: this session cannot run a command for until. Wait with seconds alone.";

export const UNTIL_FINDS_ITSELF =
  "Nothing changed: the search for a process would find the shell that runs until, as the pattern is among its arguments. Put one letter in brackets, as in: ! pgrep -f '[b]uild.sh'";

export const explainUntilTooLong = (chars: number): string =>
  `Nothing changed: until takes at most ${chars} characters. Put the command in a script.`;

export function reportWait(
  ending: "met" | "deadline" | "cannotStart" | "interrupted",
  last: ShellResult | undefined,
  ms: number,
): string {
  const heading = {
    met: `The wait is over after ${duration(ms)}: the command exited 0.`,
    deadline: `The wait ran out after ${duration(ms)}, and the command never exited 0.`,
    cannotStart: "The wait is over, because the command could not run, or gave no exit code.",
    interrupted: `The wait was cut short after ${duration(ms)}, before the command exited 0.`,
  }[ending];
  const output = keepTail(last?.output ?? "", { lines: 60, chars: 4000 });
  const code = last?.exitCode ? ` (exit ${last.exitCode})` : "";
  if (!output) return `${heading} It printed nothing${code}.`;
  return `${heading} Its last output${code}:\n${fence("output", output)}`;
}

export function explainRefusedClaim(why: string, goal: Goal, now: number): string {
  const next =
    goal.status === "active"
      ? 'The goal is still active: fix the cause and claim again, or set status "blocked" if it cannot be fixed honestly.'
      : reportOutcome(goal, now);
  return `Claim refused. ${why}\n${next}`;
}

function adviseAfterPass(goal: Goal): string {
  const open = openItems(goal).length;
  const advice = open
    ? `These gates pass, but a claim must wait: the checklist has ${count(open, "open item")}.`
    : `These gates pass. ${CLAIM_NOW}`;
  const hasReview = listGates(goal.gates).some(({ kind }) => kind === "review");
  return hasReview ? `${advice} The review runs only when you claim.` : advice;
}

/** The reply to check_goal's run of the gates. */
export function reportGateResults(
  explanations: string[],
  kind: "baseline" | "passing" | "failing",
  goal: Goal,
  now: number,
): string {
  if (!explanations.length) return "This goal has no gates that run without a claim.";
  const advice = {
    baseline: "That is the baseline. You can start work now.",
    passing: adviseAfterPass(goal),
    failing: "A claim would be refused now.",
  };
  const next = goal.status === "active" ? advice[kind] : reportOutcome(goal, now);
  return [...explanations, next].join("\n");
}

export function explainObjection(objection: Objection, goal: Goal): string {
  return {
    notLast: "A claim must be the last tool call of its response.",
    workSkipped: "The other calls of this response did not run, because a limit is spent.",
    noEvidence: "Give evidence: what you ran or read, and what it showed.",
    openItems: `Checklist items are open:\n${formatNextItems(goal, 5)}`,
  }[objection];
}

export const reportUncoveredTasks = ({ path }: Plan, open: OpenTasks): string =>
  `${describeOpenTasks(JSON.stringify(path), open)}. You owe only the checklist.`;

export const explainNotCommitted = (why: string): string =>
  `This work is not committed yet, and goes with the next commit. The cause: ${sentence(why)}`;

export const explainRefusedItem = (explanation: string): string =>
  `${explanation}\nThe item stays checked. To commit its work, check it again.`;

export const reportLeftOut = (leftOut: string): string => `The commit leaves out ${leftOut}.`;

export const explainOutsideWorktree = (worktree: string): string =>
  `Not written: that file is in the user's checkout. Your copy of the project is ${JSON.stringify(worktree)}.`;

export const BASELINE_FIRST = 'Not run: the goal has no baseline yet. Call check_goal with {"run": true} first.';
export const NO_ATTEMPTS = "Nothing changed: only a goal with a metric has attempts to restore.";
export const NO_EXCEPTIONS = "protect takes files to protect. Only the user can make an exception.";

export const NO_MORE_WORK =
  "Not run: work on the goal has stopped. Reply with a short summary, and call no more tools.";
