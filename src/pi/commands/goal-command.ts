import { fileURLToPath } from "node:url";
import { copyToClipboard } from "@earendil-works/pi-coding-agent";
import { OPTIONS } from "../../gates/configure.ts";
import { isUnfinished } from "../../goal/state.ts";
import { cannot } from "../../goal/user-commands.ts";
import { parseCommand, type Request } from "../../options/command-line.ts";
import { type Completion, completions, help } from "../../options/help.ts";
import { cleanObjective } from "../../options/objective.ts";
import { OptionValues } from "../../options/spec.ts";
import { optionsAt } from "../../options/table.ts";
import { drafting } from "../../prompts/brief.ts";
import { receiptMarkdown } from "../../report/receipt-markdown.ts";
import { approvalRows, nextStep, type Row, statusRows } from "../../report/status.ts";
import { count, oneLine, truncate } from "../../util/text.ts";
import { sendPrompt } from "../session/message-origin.ts";
import { orRefuse, type Using } from "../session/parts.ts";
import { readSkill } from "../session/skills.ts";
import { type Card, toneOf } from "../ui/cards.ts";
import { arrangedTerms, rearranged } from "./arrangements.ts";
import { restore, showDiff, showLog } from "./history.ts";
import { listView, noGoal } from "./other-goals.ts";
import { approve, proposalOf, resume, start } from "./start.ts";
import { changesFor } from "./terms.ts";
import { currentGoal, promptWith, sendControl, type UserRequest } from "./user-request.ts";

const SKILL = fileURLToPath(new URL("../../../skills/write-goal/SKILL.md", import.meta.url));
const COMMAND_OPTIONS = optionsAt(OPTIONS, "command");

function statusView(parts: Using<"ctx" | "journal" | "dataDir" | "cwd">): Card | string {
  const { ctx, journal } = parts;
  const { branch, now } = journal.context;
  const { goal, queue } = branch;
  if (!goal)
    return queue.length
      ? `There is no goal. /goal resume starts the queue (${count(queue.length, "goal")}).`
      : noGoal(parts);
  // In the terminal, a long objective would push the rest off the screen. /goal report has it whole.
  const shown = ctx.mode === "tui" ? { ...goal, objective: truncate(goal.objective, 600) } : goal;
  const more: Row[] = [
    ...approvalRows(goal),
    ["Queue", queue.length ? count(queue.length, "goal") : ""],
    ["Next", nextStep(goal) ?? ""],
  ];
  return { tone: toneOf(goal), title: "Goal", rows: [...statusRows(shown, now), ...more.filter(([, value]) => value)] };
}

function queueView({ journal }: Using<"journal">): Card | string {
  const rows = journal.context.branch.queue.map(({ objective }, index): Row => [String(index + 1), oneLine(objective)]);
  return rows.length
    ? { tone: "accent", title: "Queued goals", rows }
    : "The queue is empty. Add to it with /goal --next <objective>.";
}

async function edit(request: UserRequest): Promise<void> {
  const { ctx, journal, frontend } = request;
  const goal = currentGoal(request);
  const { revision } = journal.context.branch;
  if (!isUnfinished(goal)) throw new Error(cannot("edit", goal));
  if (!ctx.hasUI) throw new Error("/goal edit needs pi's editor. Here, use /goal --replace <objective>.");
  request.letNextRun?.();
  const edited = await ctx.ui.editor("Edit the objective", goal.objective);
  if (edited === undefined || edited.trim() === goal.objective) return frontend.answer("The objective is unchanged.");
  await orRefuse(
    request,
    async () => sendControl(request, { type: "edit", objective: cleanObjective(edited), revision }),
    edited,
  );
}

async function showReport(request: UserRequest): Promise<void> {
  const { ctx, journal, engine, frontend, letNextRun } = request;
  const { goal } = journal;
  if (!goal) return frontend.answer(noGoal(request));
  if (!ctx.isIdle()) letNextRun?.();
  return frontend.answer(receiptMarkdown(goal, await engine.receipt()));
}

async function perform(request: UserRequest, command: Request): Promise<void> {
  const { ctx, journal, frontend } = request;
  switch (command.type) {
    case "start":
      return start(request, await proposalOf(request, command.objective, command.given));
    case "resume":
      return resume(request, command.given);
    case "approve":
      return approve(request);
    case "configure":
      return sendControl(request, {
        type: "configure",
        changes: {
          ...(await rearranged(request, currentGoal(request), command.given)),
          ...(await changesFor(request, currentGoal(request), command.given)),
        },
      });
    case "pause":
    case "clear":
      return sendControl(request, { type: command.type });
    case "resume cancel":
      return sendControl(request, { type: "cancelWake" });
    case "queue clear":
      return journal.context.branch.queue.length
        ? sendControl(request, { type: "clearQueue" })
        : frontend.answer(queueView(request));
    case "edit":
      return edit(request);
    case "copy":
      await copyToClipboard(currentGoal(request).objective);
      return frontend.answer("The objective is copied.");
    case "bare":
      // In a script this is `/goal $UNSET`, and exit code 0 would say that its goal was met.
      if (!journal.goal && !ctx.hasUI) throw new Error(noGoal(request));
      return frontend.answer(statusView(request));
    case "status":
      return frontend.answer(statusView(request));
    case "queue":
      return frontend.answer(queueView(request));
    case "list":
      return frontend.answer(listView(request));
    case "log":
      return showLog(request);
    case "diff":
      return showDiff(request, command.from, command.to);
    case "restore":
      return restore(request, command.target);
    case "report":
      return showReport(request);
    case "help":
      return frontend.answer(help(COMMAND_OPTIONS));
  }
}

async function makeGoal(request: UserRequest, task: string): Promise<void> {
  const { pi } = request;
  const text = cleanObjective(task, "The task after /make-goal");
  if (!pi.getActiveTools().includes("create_goal"))
    throw new Error("/make-goal needs the create_goal tool, which is not active.");
  // Fail now, and not after the drafting, if no goal could run.
  await arrangedTerms(request, { objective: text, given: new OptionValues(), by: "agent" });
  sendPrompt(request, promptWith(request, drafting(readSkill("write-goal", SKILL), text)), "drafting");
}

/** `typed` is the whole input, from the slash on. */
export async function runCommand(request: UserRequest, typed: string): Promise<void> {
  const { cwd, frontend } = request;
  const [, name = "", args = ""] = /^\s*\/(\S+)(.*)$/s.exec(typed) ?? [];
  const isDone = await orRefuse(
    request,
    () =>
      name.toLowerCase() === "goal"
        ? perform(request, parseCommand(args, COMMAND_OPTIONS, cwd))
        : makeGoal(request, args),
    // Left in the editor, a failed look at the log would become the start of the next command.
    /^\s*(diff|restore|log|undo)[\s\d.#]*$/i.test(args) ? undefined : typed.trimEnd(),
  );
  // The session has moved to a worktree, where the command was finished.
  if (request.journal.isClosed) return;
  if (isDone && (request.attachment?.text || request.attachment?.images?.length))
    frontend.warn("The command started no run, so the input attached to it was not used.");
  request.letNextRun?.();
  if (isDone) await frontend.finishCommand(typed);
}

export const completeCommand = (typed: string): Completion[] | null => completions(typed, COMMAND_OPTIONS);
