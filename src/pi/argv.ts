// The --goal flags as they were typed. pi keeps only the last of a repeated flag, and lets a switch swallow the next word.
import { type ExtensionAPI, parseArgs } from "@earendil-works/pi-coding-agent";
import { readSwitch } from "../input/amounts.ts";
import type { Given } from "../input/options.ts";
import { FLAGS } from "../input/syntax.ts";
import { BAD_USAGE, exitWith } from "./exit.ts";

export interface Argv {
  /** By name without "goal-"; --goal itself is under "". */
  given: Given;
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
    given: {},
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
    argv.isMalformed ||= !spec || (spec.value !== undefined && value === true);
    const isPrompt = spec && !spec.value && !arg.includes("=") && readSwitch(value) === undefined;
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

export const stdin = { hasText: false };

/** Two things happen before any session starts: pi rejects a malformed flag, and it reads piped input. */
export async function watchStartUp(): Promise<void> {
  const { isMalformed, given } = readArgv(process.argv.slice(2));
  if (isMalformed) {
    // pi's code for that is 1, which here means a provider error.
    exitWith((piCode) => (piCode === 1 ? BAD_USAGE : piCode));
    (await import("./report-file.ts")).voidReport(given.report?.at(-1));
  }
  if (process.stdin.isTTY) return;
  process.stdin.once("resume", () =>
    process.stdin.on("data", (chunk) => {
      stdin.hasText ||= /\S/.test(String(chunk));
    }),
  );
}
