// A goal kept in files: the objective of --file, and the options that it and a plan carry.

import { createReadStream } from "node:fs";
import { text as readText } from "node:stream/consumers";
import { stripComments } from "jsonc-parser";
import { dropMention, resolveUserPath } from "../util/paths.ts";
import { type GoalFile, readFrontMatter } from "./front-matter.ts";
import { findOptionByKey, readJsonGoal, readKeyed } from "./keyed.ts";
import { cleanObjective, readObjectiveFile } from "./objective.ts";
import { joinOptions } from "./resolve.ts";
import { OptionValues } from "./spec.ts";
import { type OptionTable, readLimits, selectOptions } from "./table.ts";

/** No plan is larger, and in JSON its options may come last. */
const MAX_PLAN_BYTES = 2 * 2 ** 20;

interface FileContext {
  cwd: string;
  table: OptionTable;
  warn(text: string): void;
}

export interface GoalFiles {
  objective: string;
  options: OptionValues;
}

/** The options at the top of a JSON file. Other tools keep their own things under that key, which is only a warning. */
function readJsonOptions({ name, text, table, warn }: GoalFile): OptionValues {
  const subject = `In ${name}, goal`;
  const goal = readJsonGoal(text, subject)?.value;
  if (goal == null) return new OptionValues();
  if (Object.keys(goal).some((key) => findOptionByKey(key, table))) return readKeyed(goal, table, subject, "refused");
  warn(`In ${name}, "goal" names no gate or limit, so it does not apply. It takes an object, as in {"tests": true}.`);
  return new OptionValues();
}

function parseGoalFile(name: string, text: string, context: FileContext): { options: OptionValues; body: string } {
  const file = { name, text, table: selectOptions(context.table, "file"), warn: context.warn };
  const isJson = /^[\s[]*\{\s*"/.test(stripComments(text));
  const parsed = isJson ? { options: readJsonOptions(file), body: text } : readFrontMatter(file);
  // A bad limit is refused even if another place overrides it.
  readLimits(parsed.options);
  return parsed;
}

/** Empty if the file cannot be read. Whatever opens it as a plan says why. */
function readPlanText(cwd: string, typed: string): Promise<string> {
  const stream = createReadStream(resolveUserPath(cwd, dropMention(cwd, typed)), { end: MAX_PLAN_BYTES });
  return readText(stream).catch(() => "");
}

/** The objective of a new goal, and the options in its files. `typed` is the objective, unless a file gives it. */
export async function readGoalFiles(
  typed: string | undefined,
  line: OptionValues,
  context: FileContext,
): Promise<GoalFiles> {
  const { cwd, table } = context;
  let objective = typed;
  let options = new OptionValues();
  const file = line.one("file");
  if (file !== undefined) {
    const parsed = parseGoalFile(file, await readObjectiveFile(cwd, file), context);
    objective = parsed.body;
    options = parsed.options;
  }
  for (const [name, spec] of Object.entries(table)) {
    if (!spec.objective) continue;
    const path = joinOptions(table, line, options).oneUnlessNone(name);
    if (path === undefined) continue;
    objective ||= spec.objective(dropMention(cwd, path));
    if (path === file) continue;
    const plan = parseGoalFile(path, await readPlanText(cwd, path), context);
    options = joinOptions(table, options, plan.options);
  }
  const subject = file ? `The objective file ${file}` : undefined;
  return { objective: cleanObjective(objective ?? "", subject), options };
}
