// The --goal flags as they were typed. pi keeps only the last of a repeated flag, and lets a switch swallow the next word.
import { type ExtensionAPI, parseArgs } from "@earendil-works/pi-coding-agent";
import type { Given } from "../input/options.ts";
import { FLAGS } from "../input/syntax.ts";

export interface Argv {
  /** By name without "goal-"; --goal itself is under "". */
  given: Given;
  prompts: string[];
  hasFileArguments: boolean;
  /** Prompts that pi took for the value of a switch. */
  swallowed: string[];
  /** pi stops by itself for a flag that it does not know or that lacks its value, but with exit code 1. */
  isMalformed: boolean;
}

export function readArgv(args: string[]): Argv {
  const { messages, fileArgs, unknownFlags } = parseArgs(args);
  const argv: Argv = {
    given: {},
    prompts: messages,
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
    argv.isMalformed ||= spec?.value !== undefined && value === true;
    const isPrompt = spec && !spec.value && !arg.includes("=") && !/^(true|false|none)$/i.test(String(value));
    if (isPrompt) argv.swallowed.push(String(value));
    const name = flag.slice("goal-".length);
    if (spec) argv.given[name] = [...(argv.given[name] ?? []), isPrompt ? "true" : String(value)];
  }
  return argv;
}

/** What pi says that it was given. A session that a program opens inside this process does not get the process's flags. */
export function flagsInForce(pi: ExtensionAPI, argv: Argv): Given {
  const given: Given = {};
  for (const flag of Object.keys(FLAGS)) {
    const [name, value] = [flag.slice("goal-".length), pi.getFlag(flag)];
    if (value !== undefined) given[name] = argv.given[name] ?? [String(value)];
  }
  return given;
}

/** pi reads piped input before any session starts, and does not say whether there was some. Listen as it reads. */
export function watchStdin(): { hasText: boolean } {
  const piped = { hasText: false };
  process.stdin.once("resume", () =>
    process.stdin.on("data", (chunk) => {
      piped.hasText ||= /\S/.test(String(chunk));
    }),
  );
  return piped;
}
