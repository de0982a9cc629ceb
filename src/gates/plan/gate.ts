// A plan file's tasks are the checklist. The core enforces that list, so this gate only keeps the file in step with it.
import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { isNone } from "../../options/amounts.ts";
import { count, oneLine } from "../../text/format.ts";
import { span } from "../../text/markdown.ts";
import type { Gate, GateOutcome, GateState, Trial } from "../gate.ts";
import { openPlan, stillOpen, tick } from "./checklist.ts";
import { type PlanProof, type PlanTerms, planProof, planTerms, type StillOpen, stillOpenText } from "./stored.ts";

/** pi's editor completes a file's name after an "@", and leaves that in. */
const pathIn = (typed: string): string => typed.replace(/^@(?=.)/, "");

const openIn = (proof: PlanProof | undefined): StillOpen | undefined =>
  typeof proof === "object" && proof.count ? proof : undefined;

/** It never refuses: the goal owes the tasks of the start, and only tells of any others. */
async function run({ terms }: GateState<PlanTerms>, { cwd, goal }: Trial<PlanProof>): Promise<GateOutcome<PlanProof>> {
  const proof = stillOpen(terms, cwd, goal.checklist) ?? true;
  const open = openIn(proof);
  if (!open) return { proof, summary: "", explanation: "" };
  const explanation = `${stillOpenText(JSON.stringify(terms.path), open)}. You owe only the checklist.`;
  return { proof, summary: `${open.count} more open in the plan`, explanation };
}

function card({ terms, proof }: GateState<PlanTerms, PlanProof>): string[] {
  const [path, open] = [oneLine(terms.path), openIn(proof)];
  if (proof !== true && !open) return [`every task of ${path} is checked, on the agent's word`];
  const checked = `the ${count(terms.locators.length, "task")} taken from ${path} at the start: checked, on the agent's word`;
  return open ? [checked, stillOpenText(path, open)] : [checked];
}

function markdown({ terms, proof }: GateState<PlanTerms, PlanProof>): { items: string[]; attention: string[] } {
  const [path, open] = [span(terms.path), openIn(proof)];
  return { items: [], attention: open ? [stillOpenText(path, open, span)] : [] };
}

function receiptOf({ terms, proof }: GateState<PlanTerms, PlanProof>): Record<string, unknown> {
  const known = typeof proof === "object" ? proof : undefined;
  return { path: terms.path, open: known?.lines ?? null, openCount: known?.count ?? null };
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
  stored: { terms: planTerms, proof: planProof, proofKey: "plan", none: null },

  async prepare(given, setup) {
    const typed = given.one("plan");
    if (typed === undefined || isNone(typed)) return { terms: null };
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
    async onTick(terms, cwd, ticks) {
      tick(terms, cwd, ticks);
    },
    async remark(terms, cwd, goal) {
      const open = openIn(stillOpen(terms, cwd, goal.checklist));
      return open && `${stillOpenText(oneLine(terms.path), open)}.`;
    },
    shown({ terms, proof }) {
      const open = openIn(proof);
      return open ? `${count(open.count, "task")} still open in ${oneLine(terms.path)}` : "";
    },
  },

  brief: ({ terms }) => [
    `Every task of ${JSON.stringify(terms.path)} is checked off with check_goal, which ticks it in the file. Ticking, rewording or deleting a task there yourself changes nothing that you owe.`,
  ],
  status: ({ terms }) => [`plan: ${oneLine(terms.path)} (${count(terms.locators.length, "task")})`],
  card,
  receipt: (state) => ({ plan: state ? receiptOf(state) : null }),
  markdown,
};
