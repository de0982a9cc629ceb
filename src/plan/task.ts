// A task of a plan file, and how it is found again in a file that has been edited since the start.
import { createHash } from "node:crypto";

export const MAX_TASKS = 1000;

export interface Task {
  description: string;
  /** The part of the description by which it is found again, which leaves out lines that a note could join. */
  words: string;
  /** The headings and items that it stands under, outermost first. */
  context: string[];
  /** Its sub-points or acceptance criteria. */
  details: string;
  isDone: boolean;
  line: number;
  /** Where its mark is in the file's text. */
  mark: { offset: number; length: number };
}

export interface ParsedPlan {
  title: string | undefined;
  tasks: Task[];
  /** The numbers of the lines that look like an open task and are not read as one. */
  unread: number[];
  marks: { done: string; open: string };
}

const PART_CHARS = 6;

const hashOf = (...texts: string[]): string =>
  createHash("sha256")
    .update(JSON.stringify(texts.map((text) => text.replace(/\s+/g, " ").trim())))
    .digest("base64url")
    .slice(0, PART_CHARS);

/** Hashes of a task's words, of where it stands, and of all its text. The longer a shared start, the more alike two are. */
export const locatorOf = ({ words, context, description, details }: Task): string =>
  hashOf(words) + hashOf(...context) + hashOf(description, details);

/**
 * The task that each locator stands for, where that is certain. The closest likeness is settled first. Tasks that are
 * alike are paired in their order, and only if there are as many as there were.
 */
export function locate(locators: string[], tasks: Task[]): Map<number, Task> {
  const found = new Map<number, Task>();
  const present = tasks.map((task) => ({ task, locator: locatorOf(task) }));
  for (const parts of [3, 2, 1]) {
    const likeness = ({ locator }: { locator: string }): string => locator.slice(0, parts * PART_CHARS);
    const taken = new Set(found.values());
    const sought = locators.map((locator, index) => ({ locator, index })).filter(({ index }) => !found.has(index));
    const free = Map.groupBy(
      present.filter(({ task }) => !taken.has(task)),
      likeness,
    );
    for (const [key, group] of Map.groupBy(sought, likeness)) {
      const candidates = free.get(key) ?? [];
      if (candidates.length !== group.length) continue;
      for (const [place, { index }] of group.entries()) found.set(index, candidates[place]?.task as Task);
    }
  }
  return found;
}
