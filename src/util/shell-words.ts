// What can be told of a shell command without running it.
import { type ParseEntry, parse } from "shell-quote";

/** At the end of a pipe these judge what they read, so their exit code is the one that the user wants. */
const JUDGING_PROGRAMS = /^([ef]?grep|rg|diff|cmp|test|\[\[?|xargs|sh|bash|node|python[\d.]*|while|read)$/;
const SEPARATORS = new Set([";", "&&", "||", "&"]);

function parseCommand(command: string): ParseEntry[] {
  // The parser takes a line break for a space, and would let a comment run to the end of the text. So this joins
  // continued lines, drops comments, and makes a semicolon of each line break that ends a command.
  const oneLine = command
    .replaceAll("\\\n", " ")
    .replace(/('[^']*'|"(?:[^"\\]|\\.)*")|(?<!\S)#.*/g, "$1")
    .replace(/('[^']*'|"(?:[^"\\]|\\.)*"|[|&]\s*)|\n/g, (_, kept) => kept ?? " ; ");
  try {
    return parse(oneLine, (name) => `$${name}`);
  } catch {
    return command.split(/\s+/).filter(Boolean);
  }
}

const getOperator = (entry: ParseEntry): string => (typeof entry === "object" && "op" in entry ? entry.op : "");

/** The words of each simple command, without their quotes. Variables and globs stay as they were written. */
export function splitCommands(script: string): string[][] {
  const commands: string[][] = [];
  // Line by line, so that one which cannot be parsed does not spoil the rest.
  for (const line of script.replaceAll("\\\n", " ").split("\n")) {
    commands.push([]);
    for (const entry of parseCommand(line)) {
      if (typeof entry === "string") commands.at(-1)?.push(entry);
      else if ("pattern" in entry) commands.at(-1)?.push(entry.pattern);
      else if (!/[<>]/.test(getOperator(entry))) commands.push([]);
    }
  }
  return commands.filter((words) => words.length > 0);
}

export const splitShellWords = (command: string): string[] => splitCommands(command).flat();

/** Whether the exit code of this last stage of a pipe depends on what it reads. */
function judgesInput([program = "", ...args]: string[]): boolean {
  const name = program.split("/").at(-1) ?? "";
  // `grep -v` only drops lines, and succeeds as long as any is left.
  if (/^([ef]?grep|rg)$/.test(name) && args.some((arg) => /^-[a-z]*v/.test(arg)))
    return args.some((arg) => /^-[a-z]*q/.test(arg));
  if (name === "jq") return args.some((arg) => /^(-[a-z]*e|--exit-status)/.test(arg));
  return JUDGING_PROGRAMS.test(name) || args.some((arg) => /\bexit\b/.test(arg));
}

/** The entries that are not inside $(…) or <(…). A pipe in those gives a text, and its exit code was never the point. */
function dropSubstitutions(entries: ParseEntry[]): ParseEntry[] {
  const outside: ParseEntry[] = [];
  const openGroups: ("substitution" | "subshell")[] = [];
  for (const [index, entry] of entries.entries()) {
    const operator = getOperator(entry);
    const previous = entries[index - 1];
    const followsDollar = typeof previous === "string" && previous.endsWith("$");
    if (operator.endsWith("(")) openGroups.push(operator === "(" && !followsDollar ? "subshell" : "substitution");
    else if (operator === ")") openGroups.pop();
    else if (!openGroups.includes("substitution")) outside.push(entry);
  }
  return outside;
}

/** The words of the last command of each pipe. */
function listLastStages(entries: ParseEntry[]): string[][] {
  const stages: string[][] = [];
  let stage: string[] | undefined;
  for (const entry of entries) {
    const operator = getOperator(entry);
    if (operator === "|" || operator === "|&") {
      stage = [];
    } else if (typeof entry === "string") {
      stage?.push(entry);
    } else if (stage && SEPARATORS.has(operator)) {
      stages.push(stage);
      stage = undefined;
    }
  }
  return stage ? [...stages, stage] : stages;
}

/** Whether the command has a pipe that exits 0 even when the program at its start fails. */
export function hidesExitCode(command: string): boolean {
  const words = splitShellWords(command);
  const setsPipefail = /o pipefail\b/.test(words.join(" ").replace("+o pipefail", ""));
  if (setsPipefail || command.includes("PIPESTATUS")) return false;

  const [program = "", flag = "", script = ""] = words;
  const runsScript = /^(ba|z|da)?sh$/.test(program) && /^-[a-z]*c$/.test(flag);
  if (runsScript && hidesExitCode(script)) return true;
  return listLastStages(dropSubstitutions(parseCommand(command))).some((stage) => !judgesInput(stage));
}
