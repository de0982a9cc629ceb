// What the readers of the two formats give.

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
  /** Where its mark is in the file's text. */
  mark: { offset: number; length: number };
}

export interface ParsedPlan {
  tasks: Task[];
  /** The offsets of what looks like an open task and is not read as one. */
  doubtful: number[];
  marks: { done: string; open: string };
}

export const lineAt = (text: string, offset: number): number => text.slice(0, offset).split(/\r\n?|\n/).length;
