// From a plan file to the goal's checklist, and from checked items back to marks in the file.

import { isUtf8 } from "node:buffer";
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import type { ChecklistItem, OpenTasks, Plan } from "../goal/state.ts";
import { isNone } from "../options/amounts.ts";
import type { OptionSpec, OptionValues } from "../options/spec.ts";
import { dropMention, projectPath, resolveUserPath } from "../util/paths.ts";
import { exact, listSome, oneLine } from "../util/text.ts";
import { replaceFile } from "../util/write.ts";
import { readJson } from "./json.ts";
import { readMarkdown } from "./markdown.ts";
import { buildLocator, locateTasks, MAX_TASKS, type ParsedPlan, type Task } from "./task.ts";

const MAX_LINES_KEPT = 10;

const toItemId = (index: number): string => `item-${index + 1}`;

/** Our own errors complete a sentence that starts with the file's name. The system's errors need a lead-in. */
function describeProblem(name: string, error: unknown): string {
  const { code, message } = error as NodeJS.ErrnoException;
  const isSystemError = code || error instanceof RangeError;
  return isSystemError ? `${oneLine(name)} cannot be used: ${message}` : `${oneLine(name)} ${message}`;
}

function toChecklistItem({ description, context, details, isDone }: Task, index: number, all: Task[]): ChecklistItem {
  // A heading that every task stands under says nothing about one of them.
  const headings = context.filter((name, depth) => all.some((task) => task.context[depth] !== name));
  const place = headings.length ? `Under: ${headings.map((name) => oneLine(name, 120)).join(" > ")}` : "";
  const criteria = [place, details].filter(Boolean).join("\n");
  const item: ChecklistItem = { id: toItemId(index), description, criteria };
  if (isDone) item.evidence = "It was already ticked in the plan when the goal began.";
  return item;
}

function readUsablePlan(file: string, warn: (problem: string) => void): ParsedPlan {
  const plan = readPlan(file);
  const { tasks, unreadLines: unread } = plan;
  if (unread.length)
    warn(`has what looks like a task but is not read as one, on line ${listSome(unread.map(String), MAX_TASKS)}`);
  if (!tasks.length) throw new Error('has no task. Write each as "- [ ] …", or in JSON with "passes": false');
  if (tasks.length > MAX_TASKS)
    throw new Error(`has ${exact(tasks.length)} tasks, and the limit is ${exact(MAX_TASKS)}`);
  if (tasks.every(({ isDone }) => isDone)) throw new Error("has no open task");
  return plan;
}

export const PLAN_OPTIONS: Record<string, OptionSpec> = {
  plan: {
    value: "PATH",
    help: "Make the tasks of this Markdown or JSON file the checklist",
    objective: (path) => `Every task in ${path} is done.`,
  },
};

function readTypedPath(options: OptionValues, cwd: string): string | undefined {
  const value = options.one("plan");
  return value === undefined || isNone(value) ? undefined : dropMention(cwd, value);
}

/** The path of the plan that these options name, as a goal stores it. */
export function findPlanPath(options: OptionValues, cwd: string): string | undefined {
  const typed = readTypedPath(options, cwd);
  if (!typed) return typed;
  return projectPath(cwd, resolveUserPath(cwd, typed));
}

/** The plan that these options name, if any, and its tasks as a checklist. It throws if the file is no plan. */
export function openPlan(
  options: OptionValues,
  cwd: string,
  warn: (text: string) => void,
): { plan: Plan; checklist: ChecklistItem[] } | undefined {
  const typed = readTypedPath(options, cwd);
  if (typed === undefined) return undefined;
  const file = resolveUserPath(cwd, typed);
  try {
    const { title, tasks } = readUsablePlan(file, (problem) => warn(`${oneLine(typed)} ${problem}.`));
    const plan: Plan = { path: projectPath(cwd, file), locators: tasks.map(buildLocator) };
    if (title) plan.title = oneLine(title);
    return { plan, checklist: tasks.map(toChecklistItem) };
  } catch (error) {
    throw new Error(`${options.label("plan")}: ${describeProblem(typed, error)}.`, { cause: error });
  }
}

/** The goal writes its ticks there, so a change to these absolute paths is not the agent's. */
export function listPlanFiles({ path }: Plan, cwd: string): string[] {
  const file = resolve(cwd, path);
  return [...new Set([file, existsSync(file) ? realpathSync(file) : file])];
}

/** `wanted` says, by a task's index, whether it is to be marked done. It returns the indexes that were not found. */
function setMarks(file: string, locators: string[], wanted: Map<number, boolean>): number[] {
  const { text, tasks, marks } = readPlan(file);
  const found = locateTasks(locators, tasks);
  const toFlip = [...found].filter(([index, { isDone }]) => wanted.get(index) === !isDone).map(([, task]) => task);
  // From the end backwards, so that no edit moves the next one's place.
  toFlip.sort((a, b) => b.mark.offset - a.mark.offset);
  let edited = text;
  for (const { isDone, mark } of toFlip) {
    const newMark = isDone ? marks.open : marks.done;
    edited = edited.slice(0, mark.offset) + newMark + edited.slice(mark.offset + mark.length);
  }
  if (toFlip.length) replaceFile(file, edited);
  return [...wanted.keys()].filter((index) => !found.has(index));
}

const describeUnmarked = (indexes: number[]): string =>
  `The file was not updated for ${listSome(indexes.map(toItemId), 5)}. The goal's own checklist is up to date, and it is what counts.`;

/** Tick and untick these items in the plan's file. It throws if any of them could not be marked. */
export function markTasks({ path, locators }: Plan, cwd: string, ticks: { done: string[]; reopened: string[] }): void {
  const done = new Set(ticks.done);
  const reopened = new Set(ticks.reopened);
  const wanted = new Map<number, boolean>();
  for (const index of locators.keys()) {
    if (reopened.has(toItemId(index))) wanted.set(index, false);
    else if (done.has(toItemId(index))) wanted.set(index, true);
  }
  if (!wanted.size) return;

  let missing: number[];
  try {
    missing = setMarks(resolve(cwd, path), locators, wanted);
  } catch (error) {
    throw new Error(`${describeProblem(path, error)}. ${describeUnmarked([...wanted.keys()])}`, { cause: error });
  }
  if (missing.length)
    throw new Error(
      `A task in ${oneLine(path)} was deleted or reworded, or cannot be told from a copy. ${describeUnmarked(missing)}`,
    );
}

/** The file's open tasks that no open item of the checklist covers. It is undefined if the file is no longer a plan. */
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
  const openIds = new Set(checklist.filter(({ evidence }) => !evidence).map(({ id }) => id));
  const covered = new Set<Task>();
  for (const [index, task] of locateTasks(locators, plan.tasks)) if (openIds.has(toItemId(index))) covered.add(task);
  const lines = plan.text.split(/\r\n?|\n/);
  const open = [
    ...plan.tasks.filter((task) => !task.isDone && !covered.has(task)),
    ...plan.unreadLines.map((line) => ({ line, description: lines[line - 1] ?? "" })),
  ];
  return {
    count: open.length,
    lines: open.slice(0, MAX_LINES_KEPT).map(({ line, description }) => ({ line, text: oneLine(description, 80) })),
  };
}

const MAX_MEGABYTES = 2;

/** The text keeps its byte order mark, so that it is written back byte for byte. */
function readText(file: string): string {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats) throw new Error("does not exist");
  if (!stats.isFile()) throw new Error("is not a regular file");
  if (stats.size > MAX_MEGABYTES * 2 ** 20) throw new Error(`is larger than ${MAX_MEGABYTES} MB`);
  const bytes = readFileSync(file);
  if (!isUtf8(bytes) || bytes.includes(0)) throw new Error("is not UTF-8 text");
  return bytes.toString();
}

/** It is synchronous, so that two ticks cannot overwrite each other. What it throws completes a sentence that starts with the file's name. */
function readPlan(file: string): ParsedPlan & { text: string } {
  const text = readText(file);
  const isJson = /\.jsonc?$/i.test(file) || /^[\s[]*\{\s*"/.test(text);
  return { text, ...(isJson ? readJson(text) : readMarkdown(text)) };
}
