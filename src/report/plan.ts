// A goal's plan in words. It is shown beside the gates, though it refuses nothing: the core enforces its checklist.
import type { GateView } from "../gates/gate.ts";
import type { OpenTasks, Plan } from "../goal/state.ts";
import { span } from "../util/markdown.ts";
import { count, oneLine } from "../util/text.ts";

/** `path` is the plan's path as it is to be shown, and `quote` makes a task's text safe to show there. */
export function describeOpenTasks(
  path: string,
  open: OpenTasks,
  quote: (text: string) => string = JSON.stringify,
): string {
  const lines = open.lines.map(({ line, text }) => `line ${line} ${quote(text)}`);
  const more = open.count > lines.length ? ", and more" : "";
  return `${path} has ${count(open.count, "open task")} that the goal does not cover: ${lines.join(", ")}${more}`;
}

function describeResult(plan: Plan, open: OpenTasks | undefined): string[] {
  const path = oneLine(plan.path);
  if (open?.count === 0) return [`every task of ${path} is checked, on the agent's word`];
  const checked = `the ${count(plan.locators.length, "task")} taken from ${path} at the start: checked, on the agent's word`;
  return open ? [checked, describeOpenTasks(path, open)] : [checked];
}

/** `open` is what the latest run of the gates found in the file. It is undefined if the file could not be read. */
export function describePlan(plan: Plan, open: OpenTasks | undefined): GateView {
  const { path, locators } = plan;
  const uncovered = open?.count ? open : undefined;
  return {
    brief: [
      `Every task of ${JSON.stringify(path)} is checked off with check_goal, which ticks it in the file. Ticking, rewording or deleting a task there yourself changes nothing that you owe.`,
    ],
    status: [`plan: ${oneLine(path)} (${count(locators.length, "task")})`],
    card: describeResult(plan, open),
    shown: uncovered ? `${count(uncovered.count, "task")} still open in ${oneLine(path)}` : undefined,
    receipt: { plan: { path, open: open?.lines ?? null, openCount: open?.count ?? null } },
    markdown: { items: [], attention: uncovered ? [describeOpenTasks(span(path), uncovered, span)] : [] },
  };
}
