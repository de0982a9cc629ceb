// The checklist for the model. It may have 1,000 items, so the model is shown the next few and never all of them.
import { type ChecklistItem, type Goal, openItems } from "../goal/state.ts";
import { defuse } from "../util/fence.ts";
import { count, exact, oneLine, plain, truncate } from "../util/text.ts";

const ITEM_CHARS = 6000;

export function itemText({ id, description, criteria, evidence }: ChecklistItem): string {
  const details = criteria ? `\n  ${plain(criteria).replaceAll("\n", "\n  ")}` : "";
  return defuse(truncate(`- [${evidence ? "x" : " "}] ${id}: ${oneLine(description, 2000)}${details}`, ITEM_CHARS));
}

/** The first open item, and as many more as are short enough to be worth sending now. */
export function nextItems(goal: Goal, most: number, chars = 2500): string {
  const open = openItems(goal);
  const shown: string[] = [];
  for (const text of open.slice(0, most).map(itemText)) {
    if (shown.length && [...shown, text].join("").length > chars) break;
    shown.push(text);
  }
  const later = open.length - shown.length;
  return [...shown, ...(later ? [`(and ${count(later, "more open item")}, shown as you get there)`] : [])].join("\n");
}

export function checklistState(goal: Goal, most: number): string {
  const [all, open] = [goal.checklist.length, openItems(goal).length];
  if (!all) return "This goal has no checklist.";
  const tally = `${exact(all - open)} of ${count(all, "item")} checked.`;
  return open ? `${tally} Next:\n${nextItems(goal, most)}` : tally;
}

/** A tool's answer without what `checklistState` wrote in it. */
export const withoutChecklist = (answer: string): string =>
  answer.replace(/[\d,]+ of [\d,]+ items? checked\. Next:(\n(- \[ \] | {2}|\(and )[^\n]*)+/g, "").trim();
