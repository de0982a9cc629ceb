// /goal and /make-goal.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { copyToClipboard, stripFrontmatter } from "@earendil-works/pi-coding-agent";
import { cannot, NO_GOAL } from "../goal/controls.ts";
import { type Goal, isUnfinished } from "../goal/state.ts";
import { parseCommand, type Request } from "../input/command-line.ts";
import { cleanObjective, readObjective } from "../input/objective.ts";
import { NO_OPTIONS } from "../input/options.ts";
import { help } from "../input/syntax.ts";
import { drafting } from "../prompts/brief.ts";
import { count, cut, oneLine } from "../text.ts";
import { type Card, toneOf } from "../ui/cards.ts";
import { reportOf } from "../ui/report.ts";
import { nextStep, type Row, statusRows } from "../ui/status.ts";
import { order, resume, start } from "./actions.ts";
import type { Attachment, Driver } from "./driver.ts";
import { fullReceipt } from "./report-file.ts";
import { changesFor, newTerms } from "./terms.ts";

const SKILL = fileURLToPath(new URL("../../skills/write-goal/SKILL.md", import.meta.url));

function currentGoal({ goal }: Driver): Goal {
  if (!goal) throw new Error(NO_GOAL);
  return goal;
}

function statusView({ scene: { ledger, now }, ctx }: Driver): Card | string {
  const { goal, queue } = ledger;
  if (!goal)
    return queue.length ? `There is no goal. /goal resume starts the queue (${count(queue.length, "goal")}).` : NO_GOAL;
  // In the terminal, a long objective would push the rest off the screen. /goal report has it whole.
  const shown = ctx.mode === "tui" ? { ...goal, objective: cut(goal.objective, 600) } : goal;
  const more: Row[] = [
    ["Queue", queue.length ? count(queue.length, "goal") : ""],
    ["Next", nextStep(goal) ?? ""],
  ];
  return { tone: toneOf(goal), title: "Goal", rows: [...statusRows(shown, now), ...more.filter(([, value]) => value)] };
}

function queueView({ scene: { ledger } }: Driver): Card | string {
  const rows = ledger.queue.map(({ objective }, index): Row => [String(index + 1), oneLine(objective)]);
  return rows.length
    ? { tone: "accent", title: "Queued goals", rows }
    : "The queue is empty. Add to it with /goal --next <objective>.";
}

async function edit(driver: Driver): Promise<void> {
  const { ctx, outlet } = driver;
  const goal = currentGoal(driver);
  const { revision } = driver.scene.ledger;
  if (!isUnfinished(goal)) throw new Error(cannot("edit", goal));
  if (!ctx.hasUI) throw new Error("/goal edit needs pi's editor. Here, use /goal --replace <objective>.");
  driver.letNextCommandRun();
  const edited = await ctx.ui.editor("Edit the objective", goal.objective);
  if (edited === undefined || edited.trim() === goal.objective) return outlet.answer("The objective is unchanged.");
  await driver.attempt(
    async () => order(driver, { type: "edit", objective: cleanObjective(edited), revision }),
    edited,
  );
}

async function perform(driver: Driver, request: Request): Promise<void> {
  const { ctx, outlet, config } = driver;
  switch (request.type) {
    case "start": {
      const objective = request.file ? await readObjective(ctx.cwd, request.file) : cleanObjective(request.objective);
      return start(driver, { ...request, objective });
    }
    case "resume":
      return resume(driver, request.options);
    case "configure":
      return order(driver, {
        type: "configure",
        changes: await changesFor(driver, currentGoal(driver), request.options),
      });
    case "pause":
    case "clear":
      return order(driver, { type: request.type });
    case "resume cancel":
      return order(driver, { type: "cancelWake" });
    case "queue clear":
      return driver.scene.ledger.queue.length
        ? order(driver, { type: "clearQueue" })
        : outlet.answer(queueView(driver));
    case "edit":
      return edit(driver);
    case "copy":
      await copyToClipboard(currentGoal(driver).objective);
      return outlet.answer("The objective is copied.");
    case "status":
      return outlet.answer(statusView(driver));
    case "queue":
      return outlet.answer(queueView(driver));
    case "report":
      return outlet.answer(driver.goal ? reportOf(fullReceipt(driver.goal, ctx.cwd, config.reportPath)) : NO_GOAL);
    case "help":
      return outlet.answer(help());
  }
}

async function makeGoal(driver: Driver, task: string): Promise<void> {
  const text = cleanObjective(task, "The task after /make-goal");
  if (!driver.pi.getActiveTools().includes("create_goal"))
    throw new Error("/make-goal needs the create_goal tool, which is not active.");
  // Fail now, and not after the drafting, if no goal could run.
  await newTerms(driver, text, NO_OPTIONS);
  const skill = stripFrontmatter(readFileSync(SKILL, "utf8")).trim();
  driver.prompt(drafting(skill, SKILL, text), "drafting");
}

/** `typed` is the whole input, from the slash on. */
export async function runCommand(driver: Driver, typed: string, attachment?: Attachment): Promise<void> {
  const [, name = "", args = ""] = /^\s*\/(\S+)(.*)$/s.exec(typed) ?? [];
  driver.attachment = attachment?.text || attachment?.images?.length ? attachment : undefined;
  const isDone = await driver.attempt(
    () => (name.toLowerCase() === "goal" ? perform(driver, parseCommand(args)) : makeGoal(driver, args)),
    typed.trimEnd(),
  );
  if (isDone && driver.attachment)
    driver.outlet.warn("The command started no run, so the input attached to it was not used.");
  driver.attachment = undefined;
  driver.letNextCommandRun();
  if (isDone) await driver.outlet.finishCommand(typed);
}
