// A plan file's tasks are the checklist. The core enforces that list, so this gate only keeps the file in step with it.
import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import type { Gate, GateContext, GateOutcome, GateState } from "../gates/gate.ts";
import { isNone } from "../options/amounts.ts";
import { span } from "../util/markdown.ts";
import { count, oneLine } from "../util/text.ts";
import { openPlan, stillOpen, tick } from "./checklist.ts";
import { type PlanProof, type PlanTerms, planProof, planTerms, type StillOpen, stillOpenText } from "./stored.ts";

/** pi's editor completes a file's name after an "@", and leaves that in. */
const pathIn = (typed: string): string => typed.replace(/^@(?=.)/, "");

const openIn = (result: PlanProof | undefined): StillOpen | undefined =>
  typeof result === "object" && result.count ? result : undefined;

/** It never refuses: the goal owes the tasks of the start, and only tells of any others. */
async function run(
  { config }: GateState<PlanTerms>,
  { cwd, goal }: GateContext<PlanProof>,
): Promise<GateOutcome<PlanProof>> {
  const result = stillOpen(config, cwd, goal.checklist) ?? true;
  const open = openIn(result);
  if (!open) return { result, summary: "", explanation: "" };
  const explanation = `${stillOpenText(JSON.stringify(config.path), open)}. You owe only the checklist.`;
  return { result, summary: `${open.count} more open in the plan`, explanation };
}

function card({ config, result }: GateState<PlanTerms, PlanProof>): string[] {
  const [path, open] = [oneLine(config.path), openIn(result)];
  if (result !== true && !open) return [`every task of ${path} is checked, on the agent's word`];
  const checked = `the ${count(config.locators.length, "task")} taken from ${path} at the start: checked, on the agent's word`;
  return open ? [checked, stillOpenText(path, open)] : [checked];
}

function markdown({ config, result }: GateState<PlanTerms, PlanProof>): {
  items: string[];
  attention: string[];
} {
  const [path, open] = [span(config.path), openIn(result)];
  return { items: [], attention: open ? [stillOpenText(path, open, span)] : [] };
}

function receiptOf({ config, result }: GateState<PlanTerms, PlanProof>): Record<string, unknown> {
  const known = typeof result === "object" ? result : undefined;
  return { path: config.path, open: known?.lines ?? null, openCount: known?.count ?? null };
}

export const plan: Gate<PlanTerms, PlanProof> = {
  id: "plan",
  kind: "files",
  options: {
    plan: {
      value: "PATH",
      help: "Make the tasks of this Markdown or JSON file the checklist",
      objective: (typed) => `Every task in ${pathIn(typed)} is done.`,
    },
  },
  stored: { config: planTerms, result: planProof, proofKey: "plan", none: null },

  async prepare(given, setup) {
    const typed = given.one("plan");
    if (typed === undefined || isNone(typed)) return { config: null };
    return openPlan(pathIn(typed), given.label("plan"), setup);
  },
  merge(own, added) {
    if (own.path === added.path) return own;
    throw new Error(`The goal follows the plan ${oneLine(own.path)}, and cannot follow ${oneLine(added.path)} too.`);
  },
  async load() {},

  baseline: null,
  run,
  hooks: {
    ownFiles({ path }, cwd) {
      const file = resolve(cwd, path);
      return [...new Set([file, existsSync(file) ? realpathSync(file) : file])];
    },
    checklistFile: ({ path }) => path,
    async onTick(config, cwd, ticks) {
      tick(config, cwd, ticks);
    },
    async remark(config, cwd, goal) {
      const open = openIn(stillOpen(config, cwd, goal.checklist));
      return open && `${stillOpenText(oneLine(config.path), open)}.`;
    },
    shown({ config, result }) {
      const open = openIn(result);
      return open ? `${count(open.count, "task")} still open in ${oneLine(config.path)}` : "";
    },
  },

  brief: ({ config }) => [
    `Every task of ${JSON.stringify(config.path)} is checked off with check_goal, which ticks it in the file. Ticking, rewording or deleting a task there yourself changes nothing that you owe.`,
  ],
  status: ({ config }) => [`plan: ${oneLine(config.path)} (${count(config.locators.length, "task")})`],
  card,
  receipt: (state) => ({ plan: state ? receiptOf(state) : null }),
  markdown,
};
