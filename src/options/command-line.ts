// What follows "/goal": a subcommand, or options and then an objective that is kept verbatim.

import { oneLine, shellQuote } from "../util/text.ts";
import { isNone, readSwitch } from "./amounts.ts";
import { SUBCOMMANDS } from "./help.ts";
import { needsArguments, startsSentence } from "./parse/clues.ts";
import { findLostOptions, LOOKAHEAD } from "./parse/lost-options.ts";
import { readWholeValue } from "./parse/split-values.ts";
import {
  findNearestOption,
  findSpec,
  formatOptions,
  readOptionName,
  splitProse,
  type TypedOption,
  takeWord,
} from "./parse/words.ts";
import { type OptionSpecs, OptionValues, type ValuesByOption } from "./spec.ts";

type PlainSubcommand = Exclude<keyof typeof SUBCOMMANDS, "resume" | "diff" | "restore">;

/** `/goal approve ID`, or `/goal resume ID` with any options. */
export interface ListedGoalCommand {
  type: "listed";
  action: "approve" | "resume";
  id: string;
  values: OptionValues;
}

export type GoalCommand =
  | ListedGoalCommand
  | { type: PlainSubcommand }
  | { type: "bare" }
  | { type: "diff"; from?: number; to?: number }
  | { type: "restore"; target: number | "best" | undefined }
  | { type: "resume" | "configure"; values: OptionValues }
  | { type: "start"; values: OptionValues; objective: string };

/** Reads "3", "3..5" or "3 5". A number may have "#" before it. */
export function parseSnapshotRange(text: string): { from?: number; to: number } | undefined {
  const [, from, to] = /^(?:#?(\d+)(?: ?\.{2,3} ?| ))?#?(\d+)$/.exec(text) ?? [];
  if (!to) return undefined;
  return from ? { from: Number(from), to: Number(to) } : { to: Number(to) };
}

const ALIASES = new Map([
  ["stop", "clear"],
  ["cancel", "clear"],
  ["--help", "help"],
  ["-h", "help"],
]);

function parseSubcommand(text: string): GoalCommand | undefined {
  const whole = text.toLowerCase().replace(/\s+/g, " ");
  if (whole === "diff") return { type: "diff" };
  const range = whole.startsWith("diff ") ? parseSnapshotRange(whole.slice("diff ".length)) : undefined;
  if (range) return { type: "diff", ...range };
  if (whole === "restore") return { type: "restore", target: undefined };
  if (whole === "restore best") return { type: "restore", target: "best" };
  const restore = /^restore #?(\d+)$/.exec(whole);
  if (restore) return { type: "restore", target: Number(restore[1]) };
  // A slip must not start a goal with that objective, which would take the place of the one that is to be undone.
  if (/^(undo|revert|rollback)( #?\d+)?$/.test(whole))
    throw new Error("To undo a goal's work, use /goal restore 0, or another number from /goal log.");
  if (/^(diff|restore) [-#.\d ]+($|\/goal\b)/.test(whole))
    throw new Error("Name snapshots by their numbers in /goal log: diff 3, diff 3..5, restore 3 or restore best.");
  if (whole === "resume") return { type: "resume", values: new OptionValues() };
  const name = ALIASES.get(whole) ?? whole;
  return Object.hasOwn(SUBCOMMANDS, name) ? { type: name as PlainSubcommand } : undefined;
}

function startsWithOption(text: string, options: OptionSpecs): boolean {
  if (/^--?[a-z]/i.test(text)) return true;
  return /^[–—]/.test(text) && findSpec(options, readOptionName(splitProse(text)[0])) !== undefined;
}

/** A switch takes the next word only where that cannot start an objective, as "none" does in "none of them fail". */
function switchTakesNextWord(rest: string): boolean {
  const [word = "", next] = rest.trim().split(/\s+/, 2);
  if (readSwitch(word) === undefined) return false;
  return next === undefined || next.startsWith("--") || (isNone(word) && startsSentence(next));
}

/** Options as they were meant, and the text after them. `problem` says how that differs from what was typed. */
interface ParsedOptions {
  meant: TypedOption[];
  rest: string;
  problem?: string | undefined;
}

function takeOption(text: string, options: OptionSpecs, cwd: string): ParsedOptions {
  let taken = takeWord(text);
  const [typedName = "", ...inline] = taken.word.split("=");
  const name = typedName.toLowerCase().replace(/^[-–—]+(goal-)?/, "");
  const spec = findSpec(options, name);
  if (!spec) {
    const nearest = findNearestOption(options, name);
    const guess = nearest ? ` Did you mean --${nearest}?` : "";
    throw new Error(`Unknown option '${typedName}'.${guess} If it is part of the objective, put -- before it.`);
  }
  const dashes = /^[–—]/.test(text) ? "a long dash" : "one hyphen";
  const problem = text.startsWith("--") ? undefined : `${typedName} starts with ${dashes}, and not two hyphens.`;
  let value = inline.length ? inline.join("=") : undefined;
  if (value === undefined && (spec.value || switchTakesNextWord(taken.rest))) {
    if (/^\s*(--|$)/.test(taken.rest)) throw new Error(`--${name} needs a value. /goal help shows what it takes.`);
    taken = takeWord(taken.rest.trimStart());
    value = taken.word;
  }
  const { rest, isQuoted } = taken;
  if (value === undefined) return { meant: [{ name, value }], rest, problem };

  const following = splitProse(rest).slice(0, LOOKAHEAD);
  const whole = readWholeValue({ name, value, isQuoted }, following, options, cwd);
  const end = following[whole.taken - 1]?.end ?? 0;
  if (end) {
    const question = `Is "${oneLine(rest.slice(0, end), 80)}" part of --${name} ${shellQuote(value)}?`;
    return { meant: whole.meant, rest: rest.slice(end), problem: problem ?? question };
  }
  if (spec.value === "CMD" && !isQuoted && needsArguments(value))
    throw new Error(`--${name} would run ${value} with no arguments. Quote the whole command: --${name} '${value} …'`);
  return { meant: whole.meant, rest, problem };
}

/** Read the options that lead, and any that are lost in the objective. `command` is what came before them. */
function readOptions(command: string, text: string, options: OptionSpecs, cwd: string) {
  const meant: TypedOption[] = [];
  let rest = text;
  let problem: string | undefined;
  while (startsWithOption(rest, options)) {
    const parsed = takeOption(rest, options, cwd);
    meant.push(...parsed.meant);
    rest = parsed.rest.trimStart();
    problem ??= parsed.problem;
  }
  const isEscaped = /^--(\s|$)/.test(rest);
  const found = isEscaped ? undefined : findLostOptions(rest, options, cwd);
  problem ??= found?.problem;
  if (!problem) {
    const objective = isEscaped ? rest.slice(2).trim() : rest;
    return { values: collectValues(meant, options), objective, isEscaped };
  }

  const typed = formatOptions([...meant, ...(found?.lost ?? [])], options, "--");
  const line = [command, ...typed, oneLine(found?.objective ?? rest, 300)].join(" ").trim();
  throw new Error(`${problem} Write:\n  ${line}\nIf those words belong to the objective, put -- before the objective.`);
}

function collectValues(typed: TypedOption[], options: OptionSpecs): OptionValues {
  const values: ValuesByOption = {};
  for (const { name, value } of typed) values[name] = [...(values[name] ?? []), value ?? "true"];
  const collected = new OptionValues(values);
  // Reading a value throws if it is empty or contradicts another, and that should happen before anything is changed.
  for (const [name, spec] of Object.entries(options)) {
    if (spec.repeats) collected.many(name);
    else if (spec.value) collected.one(name);
    else collected.isOn(name);
  }
  return collected;
}

/** A word with a digit in it counts as an ID too, so that a mistyped one starts no goal. */
function parseListedGoalCommand(text: string, options: OptionSpecs, cwd: string): ListedGoalCommand | undefined {
  const [, verb, id = "", rest = ""] = /^(approve|resume)\s+([a-f]+|[a-z]*\d\w*)(?:\s+(--.*))?$/is.exec(text) ?? [];
  if (!verb) return undefined;
  const action = verb.toLowerCase() === "approve" ? "approve" : "resume";
  if (action === "approve" && rest) throw new Error(`/goal approve takes no options. Write: /goal approve ${id}`);
  const resume = parseCommand(`resume ${rest}`, options, cwd);
  return { type: "listed", action, id, values: resume.type === "resume" ? resume.values : new OptionValues() };
}

/** It throws for bad usage. `cwd` is where a word is looked for, to tell a path or a program from prose. */
export function parseCommand(typed: string, options: OptionSpecs, cwd = process.cwd()): GoalCommand {
  const text = typed.trim();
  if (!text) return { type: "bare" };
  const subcommand = parseSubcommand(text) ?? parseListedGoalCommand(text, options, cwd);
  if (subcommand) return subcommand;

  const afterResume = text.replace(/^resume\s+/i, "");
  const isResume = afterResume !== text && startsWithOption(afterResume, options);
  const { values, objective, isEscaped } = isResume
    ? readOptions("/goal resume", afterResume, options, cwd)
    : readOptions("/goal", text, options, cwd);
  const file = values.has("file");
  const next = values.isOn("next");
  const replace = values.isOn("replace");
  const suppliesObjective = Object.entries(options).some(
    ([name, spec]) => spec.objective && values.has(name) && !values.saysNone(name),
  );
  const startsGoal = objective !== "" || suppliesObjective || file || next || replace;
  if (isResume && startsGoal)
    throw new Error(
      "/goal resume takes only gates and limits. For an objective that starts this way, put -- before it.",
    );
  if (isResume) return { type: "resume", values };
  if (!startsGoal && !isEscaped) return { type: "configure", values };

  if (next && replace)
    throw new Error(
      "--next and --replace cannot be combined. Use --next to queue the goal, or --replace to start it now.",
    );
  if (file && objective) throw new Error("Give the objective either with --file or as text, not both.");
  if (!isEscaped && parseSubcommand(objective))
    throw new Error(`"${objective}" is a subcommand, and comes before any option. As an objective, put -- before it.`);
  return { type: "start", values, objective };
}
