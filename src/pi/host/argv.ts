// The --goal flags as they were typed. pi keeps only the last of a repeated flag, and lets a switch swallow the next word.
import { type ExtensionAPI, parseArgs } from "@earendil-works/pi-coding-agent";
import { OPTIONS } from "../../gates/configure.ts";
import { readSwitch } from "../../options/amounts.ts";
import { OptionValues, type ValuesByOption } from "../../options/spec.ts";
import { listFlags } from "../../options/table.ts";

const FLAGS = listFlags(OPTIONS);

/** Whether the flag, named without "goal-", is about the one goal that the process starts with. */
export const startsGoal = (name: string): boolean =>
  name === "" || name === "file" || OPTIONS[name]?.objective !== undefined;

export interface Argv {
  /** By name without "goal-"; --goal itself is under "". */
  values: ValuesByOption;
  prompts: string[];
  hasFileArguments: boolean;
  /** Prompts that pi took for the value of a switch. */
  swallowed: string[];
  /** A flag is unknown, or lacks its value. */
  isMalformed: boolean;
}

export function readArgv(args: string[]): Argv {
  const { messages, fileArgs, unknownFlags } = parseArgs(args);
  const argv: Argv = {
    values: {},
    prompts: messages.filter(Boolean),
    hasFileArguments: fileArgs.length > 0,
    swallowed: [],
    isMalformed: false,
  };
  for (const [index, arg] of args.entries()) {
    if (arg === "--") break;
    if (!/^--goal(-|=|$)/.test(arg)) continue;
    const [flag = "", value] = [...parseArgs(args.slice(index, index + 2)).unknownFlags][0] ?? [];
    if (!unknownFlags.has(flag)) continue;
    const spec = FLAGS[flag];
    const lacksValue = spec?.value !== undefined && value === true;
    if (!spec || lacksValue) argv.isMalformed = true;
    if (!spec) continue;
    const isPrompt = !spec.value && !arg.includes("=") && readSwitch(value) === undefined;
    if (isPrompt) argv.swallowed.push(String(value));
    const name = flag.slice("goal-".length);
    argv.values[name] = [...(argv.values[name] ?? []), isPrompt ? "true" : String(value)];
  }
  return argv;
}

/** What pi says that it was given. A session that a program opens inside this process does not get the process's flags. */
export function readFlagValues(pi: ExtensionAPI, argv: Argv): OptionValues {
  const values: ValuesByOption = {};
  for (const flag of Object.keys(FLAGS)) {
    const name = flag.slice("goal-".length);
    const value = pi.getFlag(flag);
    if (value !== undefined) values[name] = argv.values[name] ?? [String(value)];
  }
  return new OptionValues(values, (name) => (name ? `--goal-${name}` : "--goal"));
}

export const stdin = { hasText: false };

/** pi reads piped input before any session starts, and does not say whether there was any. */
export function watchStdin(): void {
  if (process.stdin.isTTY) return;
  process.stdin.once("resume", () =>
    process.stdin.on("data", (chunk) => {
      stdin.hasText ||= /\S/.test(String(chunk));
    }),
  );
}
