// The one table of options. /goal, the flags, the settings, goal files, the help and completion all read it.
import type { Amounts } from "../goal/limits.ts";
import { LIMIT_KINDS, type LimitKind } from "../goal/state.ts";
import { parseLimit } from "./amounts.ts";
import { PREFERENCES } from "./preferences.ts";
import type { Option, OptionPlace, OptionSpecs, OptionValues } from "./spec.ts";

export type OptionTable = Record<string, Option>;

const EVERYWHERE: OptionPlace[] = ["command", "flag", "setting", "file"];

const LIMITS: Record<`max-${LimitKind}`, Option> = {
  "max-turns": { value: "N", help: "Limit on model responses, such as 50", places: EVERYWHERE },
  "max-tokens": { value: "N", help: "Limit on tokens, such as 2M", places: EVERYWHERE },
  "max-cost": { value: "USD", help: "Limit on cost, such as 5", places: EVERYWHERE },
  "max-time": { value: "TIME", help: "Limit on time, such as 8h", places: EVERYWHERE },
};

const WORKSPACE: OptionTable = {
  setup: { value: "CMD", help: "Run this once before any work, such as npm ci", places: EVERYWHERE },
  commit: { help: "Commit finished work to the current branch", places: ["command", "flag"] },
  "no-verify": { help: "Commit without running the repository's git hooks", places: ["command", "flag", "setting"] },
  worktree: { value: "NAME", help: "Work on this branch, in a git worktree of its own", places: ["command", "flag"] },
  base: { value: "REF", help: "Start the branch of --worktree here, and not at HEAD", places: ["command", "flag"] },
};

const STARTING: OptionTable = {
  file: { value: "PATH", help: "Take the objective from a file", places: ["command", "flag"] },
  next: { help: "Queue it until the current goal completes", places: ["command"] },
  replace: { help: "Replace an unfinished goal without asking", places: ["command"] },
};

/** `added` holds the options that the gates and the plan declare. */
export function buildOptionTable(added: OptionSpecs): OptionTable {
  const table: OptionTable = {};
  for (const [name, spec] of Object.entries(added))
    table[name] = { ...spec, places: spec.hasSetting ? EVERYWHERE : ["command", "flag", "file"] };
  return { ...table, ...WORKSPACE, ...LIMITS, ...STARTING, ...PREFERENCES };
}

export const selectOptions = (table: OptionTable, place: OptionPlace): OptionTable =>
  Object.fromEntries(Object.entries(table).filter(([, { places }]) => places.includes(place)));

/** pi's flags, by their full names. */
export function listFlags(table: OptionTable): OptionSpecs {
  const flags = Object.entries(selectOptions(table, "flag")).map(([name, option]) => [`goal-${name}`, option]);
  return { goal: { value: "TEXT", help: "Start with this goal" }, ...Object.fromEntries(flags) };
}

export function readLimits(options: OptionValues): Amounts {
  const amounts: Amounts = {};
  for (const kind of LIMIT_KINDS) {
    const typed = options.one(`max-${kind}`);
    if (typed !== undefined) amounts[kind] = parseLimit(kind, typed, options.label(`max-${kind}`));
  }
  return amounts;
}
