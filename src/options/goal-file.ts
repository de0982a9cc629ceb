// A goal kept in a file: its objective, and the options under `goal` in its front matter, or at the top of a JSON plan.

import { createReadStream } from "node:fs";
import { text as textOf } from "node:stream/consumers";
import { parse as parseJsonc } from "jsonc-parser";
import { parse as parseYaml } from "yaml";
import { userPath } from "../util/paths.ts";
import { oneLine } from "../util/text.ts";
import { isNone } from "./amounts.ts";
import { findOptionByKey, readKeyed } from "./keyed.ts";
import { cleanObjective, readObjectiveFile } from "./objective.ts";
import { joinOptions } from "./resolve.ts";
import { OptionValues } from "./spec.ts";
import { type OptionTable, readLimits, selectOptions } from "./table.ts";

/** No plan is larger, and in JSON its options may come last. */
const MAX_PLAN_BYTES = 2 * 2 ** 20;
const FRONT_MATTER = /^---(.*?)\n---(.*)$/s;

interface FileContext {
  cwd: string;
  table: OptionTable;
  warn(text: string): void;
}

/** `body` is the whole text unless the front matter is ours. */
async function split(text: string, name: string, { table, warn }: FileContext) {
  const options = selectOptions(table, "file");
  const whole = { given: new OptionValues(), body: text };
  const [, head, body = ""] = FRONT_MATTER.exec(text.trim().replace(/\r\n?/g, "\n")) ?? [];
  let parsed: unknown;
  try {
    parsed = head && parseYaml(head);
  } catch (error) {
    // Prose between two rules is no YAML either.
    if (!/^\s*goal\s*:/im.test(text)) return whole;
    throw new Error(`The front matter of ${name} cannot be read: ${oneLine((error as Error).message, 300)}`);
  }
  const entries = typeof parsed === "object" ? Object.entries(parsed ?? {}) : [];
  if (!entries.length && /^\s*---\s*goal\s*:/i.test(text))
    throw new Error(`The front matter of ${name} has no closing ---.`);
  const stray = entries
    .map(([key]) => key)
    .filter((key) => findOptionByKey(key.replace(/^goal[-_.]?(?=.)/i, ""), options));
  if (stray.length)
    warn(`In ${name}, ${stray.join(", ")} at the top of the front matter does not apply. Indent it under "goal:".`);
  const [, ours] = entries.find(([key]) => key.toLowerCase() === "goal") ?? [];
  // Other tools keep a sentence under that key.
  if (ours == null || (typeof ours === "string" && !ours.startsWith("-"))) return whole;
  return { given: readKeyed(ours, options, `In ${name}, goal`, "refused"), body: body.trim() };
}

/** The options at the top of a JSON file. Other tools keep their own things under that key, which is only a warning. */
async function optionsInJson(text: string, name: string, { table, warn }: FileContext): Promise<OptionValues> {
  const options = selectOptions(table, "file");
  const [, ours] = Object.entries(parseJsonc(text) ?? {}).find(([key]) => key.toLowerCase() === "goal") ?? [];
  if (ours == null) return new OptionValues();
  if (Object.keys(ours).some((key) => findOptionByKey(key, options)))
    return readKeyed(ours, options, `In ${name}, goal`, "refused");
  warn(`In ${name}, "goal" names no gate or limit, so it does not apply. It takes an object, as in {"tests": true}.`);
  return new OptionValues();
}

/** The objective of a new goal, and the options that its files carry: those of --file, and of a file such as a plan. */
export async function readGoalFiles(
  typed: string | undefined,
  given: OptionValues,
  context: FileContext,
): Promise<{ objective: string; ofFiles: OptionValues }> {
  const { cwd, table } = context;
  const file = given.one("file");
  let [objective, ofFiles] = [typed, new OptionValues()];
  if (file !== undefined)
    ({ body: objective, given: ofFiles } = await split(await readObjectiveFile(cwd, file), file, context));
  for (const [name, spec] of Object.entries(table)) {
    const path = spec.objective && given.over(ofFiles).one(name);
    if (!path || isNone(path)) continue;
    objective ||= spec.objective?.(path);
    // The gate that takes the file says why it cannot be read.
    const start = createReadStream(userPath(cwd, path.replace(/^@/, "")), { end: MAX_PLAN_BYTES });
    const text = await textOf(start).catch(() => "");
    const isJson = /^\s*(\{|\/[/*])/.test(text);
    const own = isJson ? await optionsInJson(text, path, context) : (await split(text, path, context)).given;
    if (path !== file) ofFiles = joinOptions(table, ofFiles, own);
  }
  // A bad limit is refused even if another place overrides it.
  readLimits(ofFiles);
  return { objective: cleanObjective(objective ?? "", file ? `The objective file ${file}` : undefined), ofFiles };
}
