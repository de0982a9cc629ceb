// The subcommands, options and flags, as data: the parser, the help and tab completion all read these tables.

export const SUBCOMMANDS = {
  status: "Show the goal",
  pause: "Stop continuing, and keep the goal",
  resume: "Continue; takes options too",
  "resume cancel": "Drop a scheduled wake",
  clear: "Drop the goal (also: stop, cancel)",
  edit: "Edit the objective",
  copy: "Copy the objective",
  queue: "Show the queued goals",
  "queue clear": "Empty the queue",
  report: "Show the receipt",
  help: "Show how to use /goal",
};

export interface OptionSpec {
  /** What the value is called. An option without one is a switch. */
  value?: string;
  help: string;
}

const SHARED: Record<string, OptionSpec> = {
  check: { value: "CMD", help: "A command that must exit 0 (repeats)" },
  protect: { value: "GLOB", help: "Files that must be unchanged (repeats)" },
  audit: { help: "An independent reviewer must agree" },
  "audit-model": { value: "ID", help: "The reviewer's model, as provider/id" },
  "max-turns": { value: "N", help: "Limit on model responses, such as 50" },
  "max-tokens": { value: "N", help: "Limit on tokens, such as 2M" },
  "max-cost": { value: "USD", help: "Limit on cost, such as 5" },
  "max-time": { value: "TIME", help: "Limit on time, such as 8h" },
  file: { value: "PATH", help: "Take the objective from a file" },
};

export const OPTIONS: Record<string, OptionSpec> = {
  ...SHARED,
  next: { help: "Queue it until the current goal completes" },
  replace: { help: "Replace an unfinished goal without asking" },
};

export const FLAGS: Record<string, OptionSpec> = {
  goal: { value: "TEXT", help: "Start with this goal" },
  ...Object.fromEntries(Object.entries(SHARED).map(([name, spec]) => [`goal-${name}`, spec])),
  "goal-confirm": { help: "Ask before the agent creates or resumes a goal" },
  "goal-progress-interval": { value: "N", help: "Restate the goal every N turns (default 20, 0 for never)" },
  "goal-report": { value: "FILE", help: "Write the goal's receipt: JSON, or Markdown for .md" },
  "goal-max-wait": { value: "TIME", help: "How long to sit out a provider outage (default 6h, 0 for never)" },
};

/** Whether the text is one of our commands, however it is spaced or cased. pi itself knows only "/goal ". */
export const commandIn = (text: string): boolean => /^\s*\/(goal|make-goal|create-goal)(\s|$)/i.test(text);

interface Completion {
  value: string;
  label: string;
  description: string;
}

/** pi replaces all that follows "/goal " with the chosen value. */
export function completions(typed: string): Completion[] | null {
  const lower = typed.toLowerCase();
  // Enter takes an offered completion, so none is offered for what is already whole.
  if (Object.hasOwn(SUBCOMMANDS, lower.trim())) return null;
  const subcommands = Object.entries(SUBCOMMANDS)
    .filter(([name]) => name.startsWith(lower))
    .map(([name, description]) => ({ value: name, label: name, description }));
  const [, before = "", partial] = /^((?:resume |--).*\s|resume\s|)(--?[\w-]*|)$/is.exec(typed) ?? [];
  const wantsOption = typed === "" || (partial && !Object.hasOwn(OPTIONS, partial.slice(2)));
  const options = Object.entries(wantsOption ? OPTIONS : {})
    .filter(([name]) => `--${name}`.startsWith(partial?.toLowerCase() ?? ""))
    .map(([name, { help }]) => ({ value: `${before}--${name} `, label: `--${name}`, description: help }));
  return subcommands.length + options.length ? [...subcommands, ...options] : null;
}

export function help(): string {
  const options = Object.entries(OPTIONS).map(([name, { value, help }]) => [`--${name} ${value ?? ""}`, help]);
  const table = (rows: string[][]): string =>
    rows.map(([left = "", right]) => `  ${left.padEnd(18)}${right}`).join("\n");
  return [
    "/goal [options] <objective>   Work until the objective is proven true",
    "/goal [options]               Change the goal; none removes a gate or limit",
    "/make-goal <task>             Have the agent draft the goal",
    `\n/goal <subcommand>\n${table(Object.entries(SUBCOMMANDS))}`,
    `\nOptions come first, and -- ends them. There are no gates or limits by default.\n${table(options)}`,
    "\nExample: /goal --check 'npm test' --protect 'test/**' --max-cost 5 Fix the tests",
  ].join("\n");
}
