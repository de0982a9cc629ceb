// The checklist for the model. It may have 1,000 items, so the model is shown the next few and never all of them.
import { type ChecklistItem, type Goal, openItems } from "../goal/state.ts";
import { defuse } from "../util/fence.ts";
import { count, exact, oneLine, plain, truncate } from "../util/text.ts";

const ITEM_CHARS = 6000;

export function formatItem({ id, description, criteria, evidence }: ChecklistItem): string {
  const details = criteria ? `\n  ${plain(criteria).replaceAll("\n", "\n  ")}` : "";
  return defuse(truncate(`- [${evidence ? "x" : " "}] ${id}: ${oneLine(description, 2000)}${details}`, ITEM_CHARS));
}

const NEXT_ITEMS_CHARS = 2500;

/** The first open item, and as many more as are short enough to be worth sending now. */
export function formatNextItems(goal: Goal, maxItems: number): string {
  const open = openItems(goal);
  const lines: string[] = [];
  let chars = 0;
  for (const text of open.slice(0, maxItems).map(formatItem)) {
    chars += text.length;
    if (lines.length && chars > NEXT_ITEMS_CHARS) break;
    lines.push(text);
  }
  const later = open.length - lines.length;
  if (later) lines.push(`(and ${count(later, "more open item")}, shown as you get there)`);
  return lines.join("\n");
}

export function describeChecklist(goal: Goal, maxItems: number): string {
  const total = goal.checklist.length;
  if (!total) return "This goal has no checklist.";
  const open = openItems(goal).length;
  const tally = `${exact(total - open)} of ${count(total, "item")} checked.`;
  return open ? `${tally} Next:\n${formatNextItems(goal, maxItems)}` : tally;
}

/** A tool's answer without what `describeChecklist` wrote in it. */
export const stripChecklist = (answer: string): string =>
  answer.replace(/[\d,]+ of [\d,]+ items? checked\. Next:(\n(- \[ \] | {2}|\(and )[^\n]*)+/g, "").trim();
