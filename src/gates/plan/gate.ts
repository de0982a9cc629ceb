// A plan file's tasks are the checklist. The core enforces that list, so this gate only keeps the file in step with it.
import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { type Static, Type } from "typebox";
import { lazily } from "../../lazily.ts";
import { isNone } from "../../options/amounts.ts";
import { count, oneLine } from "../../text/format.ts";
import { span } from "../../text/markdown.ts";
import type { Gate } from "../gate.ts";

const planTerms = Type.Object({
  /** Relative to the working directory. */
  path: Type.String(),
  /** The heading of the file, if it has one. */
  title: Type.Optional(Type.String()),
  /** What finds each item's task in the file, in the checklist's order. */
  locators: Type.Array(Type.String()),
});
export type PlanTerms = Static<typeof planTerms>;

const checklistCode = lazily(() => import("./checklist.ts"));

/** pi's editor completes a file's name after an "@", and leaves that in. */
const pathIn = (typed: string): string => typed.replace(/^@(?=.)/, "");

export const plan: Gate<PlanTerms, true> = {
  id: "plan",
  kind: "files",
  options: {
    plan: {
      value: "PATH",
      help: "Make the tasks of this Markdown or JSON file the checklist",
      objective: (typed) => `Every task in ${pathIn(typed)} is done.`,
    },
  },
  stored: { terms: planTerms, proof: Type.Literal(true), proofKey: "plan", none: null },

  async prepare(given, setup) {
    const typed = given.one("plan");
    if (typed === undefined || isNone(typed)) return { terms: null };
    return (await checklistCode()).openPlan(pathIn(typed), given.label("plan"), setup);
  },
  merge(own, added) {
    if (own.path === added.path) return own;
    throw new Error(`The goal follows the plan ${oneLine(own.path)}, and cannot follow ${oneLine(added.path)} too.`);
  },
  async load() {
    await checklistCode();
  },

  baseline: null,
  run: async () => ({ proof: true, summary: "", explanation: "" }),
  hooks: {
    ownFiles({ path }, cwd) {
      const file = resolve(cwd, path);
      return [...new Set([file, existsSync(file) ? realpathSync(file) : file])];
    },
    async onTick(terms, cwd, ticks) {
      (await checklistCode()).tick(terms, cwd, ticks);
    },
  },

  brief: ({ terms }) => [
    `Every task of ${JSON.stringify(terms.path)} is checked off with check_goal, which ticks it in the file. Ticking, rewording or deleting a task there yourself changes nothing that you owe.`,
  ],
  status: ({ terms }) => [`plan: ${oneLine(terms.path)} (${count(terms.locators.length, "task")})`],
  card: ({ terms }) => [`every task of ${oneLine(terms.path)} is checked, on the agent's word`],
  receipt: (state) => ({ plan: state ? { path: state.terms.path } : null }),
  markdown: ({ terms }) => ({ items: [`Plan ${span(terms.path)} (${count(terms.locators.length, "task")})`] }),
};
