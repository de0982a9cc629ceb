// From a plan file to the goal's checklist, and from checked items back to marks in the file.
import { resolve } from "node:path";
import type { Item } from "../../goal/state.ts";
import { exact, oneLine, someOf } from "../../text/format.ts";
import { projectPath, userPath } from "../../workspace/paths.ts";
import { replaceFile } from "../../workspace/write.ts";
import type { Prepared, Setup } from "../gate.ts";
import { readPlan } from "./file.ts";
import type { PlanTerms } from "./gate.ts";
import { lineAt, locate, locatorOf, MAX_TASKS, type ParsedPlan, type Task } from "./task.ts";

const MOST_LINES_NAMED = 10;

const idAt = (index: number): string => `item-${index + 1}`;

/** Our own errors continue a sentence about the file, and the system's do not. */
function problemWith(name: string, error: unknown): string {
  const { code, message } = error as NodeJS.ErrnoException;
  return `${oneLine(name)} ${code || error instanceof RangeError ? `cannot be used: ${message}` : message}`;
}

function itemFor({ description, context, details, isDone }: Task, index: number): Item {
  const place = context.length ? `Under: ${context.map((name) => oneLine(name, 120)).join(" > ")}` : "";
  return {
    id: idAt(index),
    description,
    criteria: [place, details].filter(Boolean).join("\n"),
    ...(isDone ? { evidence: "It was already ticked in the plan when the goal began." } : {}),
  };
}

function usablePlan(file: string, warn: (problem: string) => void): ParsedPlan {
  const plan = readPlan(file);
  const { text, tasks, unread } = plan;
  if (unread.length) {
    const lines = unread.slice(0, MOST_LINES_NAMED).map((offset) => lineAt(text, offset));
    const more = unread.length > lines.length ? " and more" : "";
    warn(`has what looks like a task but is not read as one, on line ${lines.join(", ")}${more}`);
  }
  if (!tasks.length) throw new Error('has no task. Write each as "- [ ] …", or in JSON with "passes": false');
  if (tasks.length > MAX_TASKS)
    throw new Error(`has ${exact(tasks.length)} tasks, and the limit is ${exact(MAX_TASKS)}`);
  if (tasks.every(({ isDone }) => isDone)) throw new Error("has no open task");
  return plan;
}

export function openPlan(typed: string, label: string, { cwd, warn }: Setup<PlanTerms>): Prepared<PlanTerms> {
  const file = userPath(cwd, typed);
  try {
    const { title, tasks } = usablePlan(file, (problem) => warn(`${oneLine(typed)} ${problem}.`));
    const terms = { path: projectPath(cwd, file), locators: tasks.map(locatorOf) };
    return { terms: title ? { ...terms, title: oneLine(title) } : terms, checklist: tasks.map(itemFor) };
  } catch (error) {
    throw new Error(`${label}: ${problemWith(typed, error)}.`, { cause: error });
  }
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

export function tick({ path, locators }: PlanTerms, cwd: string, ticks: { done: string[]; reopened: string[] }): void {
  const [done, reopened] = [new Set(ticks.done), new Set(ticks.reopened)];
  const indexes = [...locators.keys()].filter((index) => done.has(idAt(index)) || reopened.has(idAt(index)));
  if (!indexes.length) return;
  const unmarked = (missed: number[]): string =>
    `The file was not updated for ${someOf(missed.map(idAt), 5)}. The goal's own checklist is up to date, and it is what counts.`;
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
