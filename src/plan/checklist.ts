// From a plan file to the goal's checklist, and from checked items back to marks in the file.
import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import type { ChecklistItem, OpenTasks, Plan } from "../goal/state.ts";
import { isNone } from "../options/amounts.ts";
import type { OptionSpec, OptionValues } from "../options/spec.ts";
import { projectPath, userPath } from "../util/paths.ts";
import { exact, listSome, oneLine } from "../util/text.ts";
import { replaceFile } from "../util/write.ts";
import { readPlan } from "./file.ts";
import { locate, locatorOf, MAX_TASKS, type ParsedPlan, type Task } from "./task.ts";

const MOST_LINES_KEPT = 10;

const idAt = (index: number): string => `item-${index + 1}`;

/** Our own errors continue a sentence about the file, and the system's do not. */
function problemWith(name: string, error: unknown): string {
  const { code, message } = error as NodeJS.ErrnoException;
  return `${oneLine(name)} ${code || error instanceof RangeError ? `cannot be used: ${message}` : message}`;
}

function itemFor({ description, context, details, isDone }: Task, index: number, all: Task[]): ChecklistItem {
  // A heading that every task stands under says nothing about one of them.
  const own = context.filter((name, depth) => all.some((task) => task.context[depth] !== name));
  const place = own.length ? `Under: ${own.map((name) => oneLine(name, 120)).join(" > ")}` : "";
  return {
    id: idAt(index),
    description,
    criteria: [place, details].filter(Boolean).join("\n"),
    ...(isDone ? { evidence: "It was already ticked in the plan when the goal began." } : {}),
  };
}

function usablePlan(file: string, warn: (problem: string) => void): ParsedPlan {
  const plan = readPlan(file);
  const { tasks, unread } = plan;
  if (unread.length)
    warn(`has what looks like a task but is not read as one, on line ${listSome(unread.map(String), MAX_TASKS)}`);
  if (!tasks.length) throw new Error('has no task. Write each as "- [ ] …", or in JSON with "passes": false');
  if (tasks.length > MAX_TASKS)
    throw new Error(`has ${exact(tasks.length)} tasks, and the limit is ${exact(MAX_TASKS)}`);
  if (tasks.every(({ isDone }) => isDone)) throw new Error("has no open task");
  return plan;
}

/** pi's editor completes a file's name after an "@", and leaves that in. */
const stripAtSign = (typed: string): string => typed.replace(/^@(?=.)/, "");

export const PLAN_OPTIONS: Record<string, OptionSpec> = {
  plan: {
    value: "PATH",
    help: "Make the tasks of this Markdown or JSON file the checklist",
    objective: (typed) => `Every task in ${stripAtSign(typed)} is done.`,
  },
};

function readTypedPath(options: OptionValues): string | undefined {
  const value = options.one("plan");
  return value === undefined || isNone(value) ? undefined : stripAtSign(value);
}

/** The path of the plan that these options name, as a goal stores it. */
export function findPlanPath(options: OptionValues, cwd: string): string | undefined {
  const typed = readTypedPath(options);
  return typed && projectPath(cwd, userPath(cwd, typed));
}

/** The plan that these options name, if any, and its tasks as a checklist. It throws if the file is no plan. */
export function openPlan(
  options: OptionValues,
  cwd: string,
  warn: (text: string) => void,
): { plan: Plan; checklist: ChecklistItem[] } | undefined {
  const typed = readTypedPath(options);
  if (typed === undefined) return undefined;
  const file = userPath(cwd, typed);
  try {
    const { title, tasks } = usablePlan(file, (problem) => warn(`${oneLine(typed)} ${problem}.`));
    const plan: Plan = { path: projectPath(cwd, file), locators: tasks.map(locatorOf) };
    if (title) plan.title = oneLine(title);
    return { plan, checklist: tasks.map(itemFor) };
  } catch (error) {
    throw new Error(`${options.label("plan")}: ${problemWith(typed, error)}.`, { cause: error });
  }
}

/** The goal writes its ticks there, so a change to these absolute paths is not the agent's. */
export function listPlanFiles({ path }: Plan, cwd: string): string[] {
  const file = resolve(cwd, path);
  return [...new Set([file, existsSync(file) ? realpathSync(file) : file])];
}

/** Set the marks of these items, by their index, and return those that were not found. */
function setMarks(file: string, locators: string[], wanted: Map<number, boolean>): number[] {
  const { text, tasks, marks } = readPlan(file);
  const found = locate(locators, tasks);
  const edits = [...found].filter(([index, { isDone }]) => wanted.get(index) === !isDone).map(([, task]) => task);
  // From the end backwards, so that no edit moves the next one's place.
  const edited = edits
    .sort((a, b) => b.mark.offset - a.mark.offset)
    .reduce(
      (result, { isDone, mark }) =>
        result.slice(0, mark.offset) + (isDone ? marks.open : marks.done) + result.slice(mark.offset + mark.length),
      text,
    );
  if (edits.length) replaceFile(file, edited);
  return [...wanted.keys()].filter((index) => !found.has(index));
}

export function markTasks({ path, locators }: Plan, cwd: string, ticks: { done: string[]; reopened: string[] }): void {
  const [done, reopened] = [new Set(ticks.done), new Set(ticks.reopened)];
  const indexes = [...locators.keys()].filter((index) => done.has(idAt(index)) || reopened.has(idAt(index)));
  if (!indexes.length) return;
  const unmarked = (missed: number[]): string =>
    `The file was not updated for ${listSome(missed.map(idAt), 5)}. The goal's own checklist is up to date, and it is what counts.`;
  let lost: number[];
  try {
    lost = setMarks(resolve(cwd, path), locators, new Map(indexes.map((index) => [index, !reopened.has(idAt(index))])));
  } catch (error) {
    throw new Error(`${problemWith(path, error)}. ${unmarked(indexes)}`, { cause: error });
  }
  if (lost.length)
    throw new Error(
      `A task in ${oneLine(path)} was deleted or reworded, or cannot be told from a copy. ${unmarked(lost)}`,
    );
}

/** What is open in the file, less the checklist's open items. It is undefined if the file is no plan any more. */
export function findOpenTasks(
  { path, locators }: Plan,
  cwd: string,
  checklist: ChecklistItem[],
): OpenTasks | undefined {
  let plan: ReturnType<typeof readPlan>;
  try {
    plan = readPlan(resolve(cwd, path));
  } catch {
    return undefined;
  }
  const owedIds = new Set(checklist.filter(({ evidence }) => !evidence).map(({ id }) => id));
  const owed = new Set(
    [...locate(locators, plan.tasks)].flatMap(([index, task]) => (owedIds.has(idAt(index)) ? task : [])),
  );
  const lines = plan.text.split(/\r\n?|\n/);
  const open = [
    ...plan.tasks.filter((task) => !task.isDone && !owed.has(task)),
    ...plan.unread.map((line) => ({ line, description: lines[line - 1] ?? "" })),
  ];
  return {
    count: open.length,
    lines: open.slice(0, MOST_LINES_KEPT).map(({ line, description }) => ({ line, text: oneLine(description, 80) })),
  };
}
