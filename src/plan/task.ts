// A task of a plan file, and how it is found again in a file that has been edited since the start.
import { createHash } from "node:crypto";

export const MAX_TASKS = 1000;

export interface Task {
  description: string;
  /** The start of the description. The task is found again by this, since a note may be added on the lines below. */
  firstLine: string;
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
  unreadLines: number[];
  marks: { done: string; open: string };
}

const HASH_CHARS = 6;

const hashTexts = (...texts: string[]): string =>
  createHash("sha256")
    .update(JSON.stringify(texts.map((text) => text.replace(/\s+/g, " ").trim())))
    .digest("base64url")
    .slice(0, HASH_CHARS);

/** Three hashes in a row: of a task's first line, of its headings, and of all its text. A longer shared prefix is a closer match. */
export const buildLocator = ({ firstLine: words, context, description, details }: Task): string =>
  hashTexts(words) + hashTexts(...context) + hashTexts(description, details);

/**
 * The task that each locator stands for, by the locator's index, where that is certain. The closest matches are made
 * first. Tasks that match equally well are paired in their order, and only if there are as many as there were.
 */
export function locateTasks(locators: string[], tasks: Task[]): Map<number, Task> {
  const found = new Map<number, Task>();
  const originals = locators.map((locator, index) => ({ locator, index }));
  const candidates = tasks.map((task) => ({ locator: buildLocator(task), task }));
  for (const hashes of [3, 2, 1]) {
    const takePrefix = ({ locator }: { locator: string }): string => locator.slice(0, hashes * HASH_CHARS);
    const taken = new Set(found.values());
    const missing = originals.filter(({ index }) => !found.has(index));
    const free = candidates.filter(({ task }) => !taken.has(task));
    const freeByPrefix = Map.groupBy(free, takePrefix);
    for (const [prefix, group] of Map.groupBy(missing, takePrefix)) {
      const matches = freeByPrefix.get(prefix) ?? [];
      if (matches.length !== group.length) continue;
      for (const [place, { index }] of group.entries()) found.set(index, matches[place]?.task as Task);
    }
  }
  return found;
}
