// The help and the tab completion of /goal.
import type { OptionTable } from "./table.ts";

/** The subcommands of /goal with their help. The parser, the help and tab completion all read this table. */
export const SUBCOMMANDS = {
  status: "Show the goal",
  pause: "Stop the goal, and keep it",
  resume: "Go on with the goal (also: resume ID, resume --max-cost 10)",
  approve: "Agree to the changed tests that the goal has shown (also: approve ID)",
  "resume cancel": "Turn a wait into a pause",
  clear: "Drop the goal (also: stop, cancel)",
  edit: "Edit the objective",
  copy: "Copy the objective",
  queue: "Show the queued goals",
  "queue clear": "Empty the queue",
  list: "List the goals of this repository, in any session",
  log: "List the snapshots of the files",
  diff: "Show what changed (also: diff 3, diff 3..5)",
  restore: "Put the files back (restore 3, restore best)",
  report: "Show the receipt",
  help: "Show how to use /goal",
};

export interface Completion {
  value: string;
  label: string;
  description: string;
}

/** pi replaces all that follows "/goal " with the chosen value. */
export function listCompletions(typed: string, known: OptionTable): Completion[] | null {
  const lower = typed.toLowerCase();
  // Enter takes an offered completion, so none is offered for what is already whole.
  if (Object.hasOwn(SUBCOMMANDS, lower.trim())) return null;
  const subcommands = Object.entries(SUBCOMMANDS)
    .filter(([name]) => name.startsWith(lower))
    .map(([name, description]) => ({ value: name, label: name, description }));
  const completions = [...subcommands, ...completeOption(typed, known)];
  return completions.length ? completions : null;
}

/** The options that the last word could become. None is offered once an objective has begun. */
function completeOption(typed: string, known: OptionTable): Completion[] {
  const [, before = "", partial = ""] = /^((?:resume |--).*\s|resume\s|)(--?[\w-]*|)$/is.exec(typed) ?? [];
  const isUnfinished = partial !== "" && !Object.hasOwn(known, partial.slice(2));
  if (typed !== "" && !isUnfinished) return [];
  return Object.entries(known)
    .filter(([name]) => `--${name}`.startsWith(partial.toLowerCase()))
    .map(([name, { help }]) => ({ value: `${before}--${name} `, label: `--${name}`, description: help }));
}

const EVERYDAY_LINES = [
  ["/goal <objective>", "Work until it is done and no test newly fails"],
  ["/goal --prove <objective>", "Also demand a test that fails without the change"],
  ["/goal --worktree NAME <objective>", "Work on a branch, and end ready for a pull request"],
  ["/goal --max-cost 5 <objective>", "Stop at $5. There is no limit by default"],
  ["/goal", "Show the goal"],
  ["/goal pause, resume, clear", "Stop it, go on with it, or drop it"],
];

const OPTIONS_BY_JOB = {
  "Say how the tests must turn out": ["prove", "tests", "untested", "tests-no-worse", "tests-may-change", "no-tests"],
  "Say how the tests run": ["tests-command", "tests-report", "tests-files", "setup"],
  "Add other gates": ["check", "protect", "audit", "audit-model"],
  "End in a pull request": ["worktree", "base", "commit", "no-verify"],
  "Set limits": ["max-cost", "max-time", "max-turns", "max-tokens"],
  "Work through a plan": ["plan", "fresh-after"],
  "Improve a number": ["minimize", "maximize", "target", "improve", "metric", "samples"],
};

const RULES = `When the agent claims to be done, the gates judge that claim: the tests, and any that you add.
Options come before the objective, and -- ends them. To change the current goal, give options alone.
The value none removes a gate or a limit. /make-goal <task> has the agent draft the goal.`;

function formatTable(rows: string[][], width: number): string {
  return rows.map(([left = "", right]) => `  ${left.padEnd(width)}${right}`).join("\n");
}

function formatOptions(heading: string, names: string[], known: OptionTable): string {
  const rows = names.flatMap((name) => {
    const option = known[name];
    if (!option) return [];
    return [[`--${name} ${option.value ?? ""}`, option.repeats ? `${option.help} (repeats)` : option.help]];
  });
  return `${heading}\n${formatTable(rows, 21)}`;
}

export function formatHelp(known: OptionTable): string {
  const withJob = Object.values(OPTIONS_BY_JOB).flat();
  const others = Object.keys(known).filter((name) => !withJob.includes(name));
  return [
    `Most often\n${formatTable(EVERYDAY_LINES, 35)}`,
    RULES,
    ...Object.entries(OPTIONS_BY_JOB).map(([job, names]) => formatOptions(job, names, known)),
    formatOptions("Other options", others, known),
    `/goal <subcommand>\n${formatTable(Object.entries(SUBCOMMANDS), 21)}`,
  ].join("\n\n");
}
