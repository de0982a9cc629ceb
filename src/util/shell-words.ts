// What can be told of a shell command without running it.
import { type ParseEntry, parse } from "shell-quote";

/** At the end of a pipe these judge what they read, so their exit code is the one that the user wants. */
const JUDGES = /^([ef]?grep|rg|diff|cmp|test|\[\[?|xargs|sh|bash|node|python[\d.]*|while|read)$/;
const SEPARATORS = new Set([";", "&&", "||", "&"]);

function entriesOf(command: string): ParseEntry[] {
  // The parser takes a line break for a space, and would let a comment run to the end of the text.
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

const operatorOf = (entry: ParseEntry): string => (typeof entry === "object" && "op" in entry ? entry.op : "");

/** The words of each simple command, without their quotes. Variables and globs stay as they were written. */
export function splitCommands(script: string): string[][] {
  const commands: string[][] = [];
  // Line by line, so that one which cannot be parsed does not spoil the rest.
  for (const line of script.replaceAll("\\\n", " ").split("\n")) {
    commands.push([]);
    for (const entry of entriesOf(line)) {
      if (typeof entry === "string") commands.at(-1)?.push(entry);
      else if ("pattern" in entry) commands.at(-1)?.push(entry.pattern);
      else if (!/[<>]/.test(operatorOf(entry))) commands.push([]);
    }
  }
  return commands.filter((words) => words.length > 0);
}

export const splitShellWords = (command: string): string[] => splitCommands(command).flat();

function judgesInput([program = "", ...args]: string[]): boolean {
  const name = program.split("/").at(-1) ?? "";
  // `grep -v` only drops lines, and succeeds as long as any is left.
  if (/^([ef]?grep|rg)$/.test(name) && args.some((arg) => /^-[a-z]*v/.test(arg)))
    return args.some((arg) => /^-[a-z]*q/.test(arg));
  if (name === "jq") return args.some((arg) => /^(-[a-z]*e|--exit-status)/.test(arg));
  return JUDGES.test(name) || args.some((arg) => /\bexit\b/.test(arg));
}

/** Whether the command has a pipe that exits 0 even when the program at its start fails. */
export function hidesExitCode(command: string): boolean {
  const entries = entriesOf(command);
  const words = splitShellWords(command);
  if (/o pipefail\b/.test(words.join(" ").replace("+o pipefail", "")) || /PIPESTATUS/.test(command)) return false;
  const script = /^(ba|z|da)?sh$/.test(words[0] ?? "") && /^-[a-z]*c$/.test(words[1] ?? "") ? words[2] : undefined;
  if (script && hidesExitCode(script)) return true;

  let lastStage: string[] | undefined;
  // A pipe inside $(…) or <(…) gives a text, and its exit code was never the point.
  const groups: ("substitution" | "subshell")[] = [];
  for (const [index, entry] of entries.entries()) {
    const operator = operatorOf(entry);
    const followsDollar = typeof entries[index - 1] === "string" && String(entries[index - 1]).endsWith("$");
    if (operator.endsWith("(")) groups.push(operator !== "(" || followsDollar ? "substitution" : "subshell");
    else if (operator === ")") groups.pop();
    else if (groups.includes("substitution")) continue;
    else if (operator === "|" || operator === "|&") lastStage = [];
    else if (typeof entry === "string") lastStage?.push(entry);
    else if (SEPARATORS.has(operator) && lastStage) {
      if (!judgesInput(lastStage)) return true;
      lastStage = undefined;
    }
  }
  return lastStage !== undefined && !judgesInput(lastStage);
}
