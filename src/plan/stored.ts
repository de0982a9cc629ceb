// What the session keeps of a plan, and how what is still open in its file is put into words.
import { type Static, Type } from "typebox";
import { count } from "../util/text.ts";

export const planTerms = Type.Object({
  /** Relative to the working directory. */
  path: Type.String(),
  /** The heading of the file, if it has one. */
  title: Type.Optional(Type.String()),
  /** What finds each item's task in the file, in the checklist's order. */
  locators: Type.Array(Type.String()),
});
export type PlanTerms = Static<typeof planTerms>;

/** What was open in the file and not on the checklist: tasks added or reopened since the start, and unread lines. */
const stillOpen = Type.Object({
  count: Type.Integer(),
  /** The first few. */
  lines: Type.Array(Type.Object({ line: Type.Integer(), text: Type.String() })),
});
export type StillOpen = Static<typeof stillOpen>;

/** It is `true` where nothing is known of the file: it could not be read, or the run is of format 2. */
export const planProof = Type.Union([Type.Literal(true), stillOpen]);
export type PlanProof = Static<typeof planProof>;

export function stillOpenText(path: string, open: StillOpen, quote: (text: string) => string = JSON.stringify): string {
  const lines = open.lines.map(({ line, text }) => `line ${line} ${quote(text)}`);
  const more = open.count > lines.length ? ", and more" : "";
  return `${path} has ${count(open.count, "open task")} that the goal does not cover: ${lines.join(", ")}${more}`;
}
