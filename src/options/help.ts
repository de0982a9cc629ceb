// The help and the tab completion of /goal.
import type { OptionTable } from "./table.ts";

/** The subcommands of /goal with their help. The parser, the help and tab completion all read this table. */
export const SUBCOMMANDS = {
  status: "Show the goal",
  pause: "Stop continuing, and keep the goal",
  resume: "Continue; takes options, and the ID of a listed goal",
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

export function formatHelp(known: OptionTable): string {
  const options = Object.entries(known).map(([name, { value, help, repeats }]) => [
    `--${name} ${value ?? ""}`,
    repeats ? `${help} (repeats)` : help,
  ]);
  const formatTable = (rows: string[][]): string =>
    rows.map(([left = "", right]) => `  ${left.padEnd(21)}${right}`).join("\n");
  return [
    "/goal --prove --max-cost 5 Dates in ISO form are read",
    "  works until every test passes and one of them shows the change, or $5 is spent\n",
    "/goal [options] <objective>   Work until the agent's claim of done passes every gate",
    "/goal [options]               Change the goal; none removes a gate or limit",
    "/make-goal <task>             Have the agent draft the goal",
    `\n/goal <subcommand>\n${formatTable(Object.entries(SUBCOMMANDS))}`,
    `\nOptions come first, and -- ends them. With no gate, the agent's word is enough. No limit is set by default.\n${formatTable(options)}`,
  ].join("\n");
}
