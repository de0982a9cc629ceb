// Carries out /goal, with its subcommands, and /make-goal.

import { fileURLToPath } from "node:url";
import { copyToClipboard } from "@earendil-works/pi-coding-agent";
import { formatPullRequest } from "../../engine/commits/pull-request.ts";
import { listGoalsHere } from "../../engine/goal-index.ts";
import { buildGoalTable, listNeeds } from "../../engine/goal-list.ts";
import { OPTIONS } from "../../gates/configure.ts";
import { isUnfinished } from "../../goal/state.ts";
import { explainWrongStatus } from "../../goal/user-commands.ts";
import { type GoalCommand, parseCommand } from "../../options/command-line.ts";
import { type Completion, formatHelp, listCompletions } from "../../options/help.ts";
import { cleanObjective } from "../../options/objective.ts";
import { OptionValues } from "../../options/spec.ts";
import { selectOptions } from "../../options/table.ts";
import { writeDraftRequest } from "../../prompts/brief.ts";
import { listApprovalRows, listStatusRows, type Row, suggestNextStep } from "../../report/status.ts";
import { count, oneLine, truncate } from "../../util/text.ts";
import { sendPrompt } from "../session/message-origin.ts";
import { orRefuse, type Using } from "../session/parts.ts";
import { readSkill } from "../session/skills.ts";
import { type Card, chooseTone } from "../ui/cards.ts";
import { buildGoalSpec, buildSpecChanges, readProposal } from "./goal-spec.ts";
import { restore, showDiff, showLog } from "./history.ts";
import { goToListedGoal } from "./listed-goal.ts";
import { approveGoal, resumeGoal, startGoal } from "./start.ts";
import { explainNoGoal, requireGoal, sendUserCommand, takePrompt, type UserRequest } from "./user-request.ts";

const SKILL = fileURLToPath(new URL("../../../skills/write-goal/SKILL.md", import.meta.url));
const COMMAND_OPTIONS = selectOptions(OPTIONS, "command");

function buildStatusCard(parts: Using<"ctx" | "journal" | "dataDir" | "cwd">): Card | string {
  const { ctx, journal } = parts;
  const { branch, now } = journal.context;
  const { goal, queue } = branch;
  if (!goal && queue.length) return `There is no goal. /goal resume starts the queue (${count(queue.length, "goal")}).`;
  if (!goal) return explainNoGoal(parts);
  // In the terminal, a long objective would push the rest off the screen. /goal report has it whole.
  const shown = ctx.mode === "tui" ? { ...goal, objective: truncate(goal.objective, 600) } : goal;
  const more: Row[] = [
    ...listApprovalRows(goal),
    ["Queue", queue.length ? count(queue.length, "goal") : ""],
    ["Next", suggestNextStep(goal) ?? ""],
  ];
  return {
    tone: chooseTone(goal),
    title: "Goal",
    rows: [...listStatusRows(shown, now), ...more.filter(([, value]) => value)],
  };
}

function buildQueueCard({ journal }: Using<"journal">): Card | string {
  const rows = journal.context.branch.queue.map(({ objective }, index): Row => [String(index + 1), oneLine(objective)]);
  return rows.length
    ? { tone: "accent", title: "Queued goals", rows }
    : "The queue is empty. Add to it with /goal --next <objective>.";
}

function formatGoalList({ dataDir, cwd }: Using<"dataDir" | "cwd">): string {
  const records = listGoalsHere(dataDir, cwd);
  if (!records.length) return "No goals are on record here.";
  const table = buildGoalTable(records, Date.now()).map((cells) => cells.join("  "));
  return [...table, ...listNeeds(records, "pi")].join("\n");
}

async function editObjective(request: UserRequest): Promise<void> {
  const { ctx, journal, frontend } = request;
  const goal = requireGoal(request);
  const { revision } = journal.context.branch;
  if (!isUnfinished(goal)) throw new Error(explainWrongStatus("edit", goal));
  if (!ctx.hasUI) throw new Error("/goal edit needs pi's editor. Here, use /goal --replace <objective>.");
  request.letNextRun?.();
  const edited = await ctx.ui.editor("Edit the objective", goal.objective);
  if (edited === undefined || edited.trim() === goal.objective) return frontend.answer("The objective is unchanged.");
  await orRefuse(
    request,
    async () => sendUserCommand(request, { type: "edit", objective: cleanObjective(edited), revision }),
    edited,
  );
}

async function showReport(request: UserRequest): Promise<void> {
  const { ctx, journal, engine, frontend, letNextRun } = request;
  const { goal } = journal;
  if (!goal) return frontend.answer(explainNoGoal(request));
  if (!ctx.isIdle()) letNextRun?.();
  return frontend.answer(formatPullRequest(goal, await engine.receipt()));
}

async function perform(request: UserRequest, command: GoalCommand): Promise<void> {
  const { ctx, journal, frontend } = request;
  switch (command.type) {
    case "start":
      return startGoal(request, await readProposal(request, command.objective, command.values));
    case "resume":
      return resumeGoal(request, command.values);
    case "approve":
      return approveGoal(request);
    case "listed":
      return goToListedGoal(request, command);
    case "configure": {
      const changes = await buildSpecChanges(request, requireGoal(request), command.values);
      return sendUserCommand(request, { type: "configure", changes });
    }
    case "pause":
    case "clear":
      return sendUserCommand(request, { type: command.type });
    case "resume cancel":
      return sendUserCommand(request, { type: "cancelWake" });
    case "queue clear":
      return journal.context.branch.queue.length
        ? sendUserCommand(request, { type: "clearQueue" })
        : frontend.answer(buildQueueCard(request));
    case "edit":
      return editObjective(request);
    case "copy":
      await copyToClipboard(requireGoal(request).objective);
      return frontend.answer("The objective is copied.");
    case "bare":
      // In a script this is `/goal $UNSET`, and exit code 0 would say that its goal was met.
      if (!journal.goal && !ctx.hasUI) throw new Error(explainNoGoal(request));
      return frontend.answer(buildStatusCard(request));
    case "status":
      return frontend.answer(buildStatusCard(request));
    case "queue":
      return frontend.answer(buildQueueCard(request));
    case "list":
      return frontend.answer(formatGoalList(request));
    case "log":
      return showLog(request);
    case "diff":
      return showDiff(request, command.from, command.to);
    case "restore":
      return restore(request, command.target);
    case "report":
      return showReport(request);
    case "help":
      return frontend.answer(formatHelp(COMMAND_OPTIONS));
  }
}

async function makeGoal(request: UserRequest, task: string): Promise<void> {
  const { pi } = request;
  const text = cleanObjective(task, "The task after /make-goal");
  if (!pi.getActiveTools().includes("create_goal"))
    throw new Error("/make-goal needs the create_goal tool, which is not active. Start pi with --tools +create_goal.");
  // Fail now, and not after the drafting, if no goal could run.
  await buildGoalSpec(request, { objective: text, options: new OptionValues(), by: "agent" });
  sendPrompt(request, takePrompt(request, writeDraftRequest(readSkill("write-goal", SKILL), text)), "drafting");
}

/** `typed` is the whole input, from the slash on. */
export async function runCommand(request: UserRequest, typed: string): Promise<void> {
  const { cwd, frontend } = request;
  const [, name = "", args = ""] = /^\s*\/(\S+)(.*)$/s.exec(typed) ?? [];
  const run = (): Promise<void> =>
    name.toLowerCase() === "goal"
      ? perform(request, parseCommand(args, COMMAND_OPTIONS, cwd))
      : makeGoal(request, args);
  // A refused command goes back to the editor. There, a failed look at the log would become the start of the next one.
  const isAboutLog = /^\s*(diff|restore|log|undo)[\s\d.#]*$/i.test(args);
  const isDone = await orRefuse(request, run, isAboutLog ? undefined : typed.trimEnd());
  // The session has moved to a worktree, where the command was finished.
  if (request.journal.isClosed) return;
  if (isDone && (request.attachment?.text || request.attachment?.images?.length))
    frontend.warn("The command started no run, so the input attached to it was not used.");
  request.letNextRun?.();
  if (isDone) await frontend.finishCommand(typed);
}

export const completeCommand = (typed: string): Completion[] | null => listCompletions(typed, COMMAND_OPTIONS);
