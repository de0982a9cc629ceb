// The options under `goal` in pi's settings. pi has the values, but only the files show what was lost in reading them.
import { readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { oneLine } from "../util/text.ts";
import { readJsonGoal, readKeyed } from "./keyed.ts";
import type { OptionValues } from "./spec.ts";
import { type OptionTable, selectOptions } from "./table.ts";

const SUBJECT = "The setting goal";

type GoalSettings = Record<string, unknown>;

/** The file's `goal` as pi parses it, and as it was typed. It throws for a file that pi takes for empty settings. */
function readSettingsFile(path: string): { parsed: GoalSettings; typed: GoalSettings } | undefined {
  let text: string;
  let parsed: GoalSettings;
  try {
    text = new TextDecoder().decode(readFileSync(path));
    if (!text.trim()) return undefined;
    parsed = JSON.parse(text)?.goal ?? {};
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === "ENOENT" || code === "ENOTDIR") return undefined;
    throw new Error(
      `${path} cannot be read, so a goal would lack its gates and limits: ${oneLine(message, 200)}. Mend it, and use /reload or start pi again.`,
    );
  }
  const goal = readJsonGoal(text, `In ${path}, goal`);
  if (!goal?.value) return undefined;
  if (goal.key !== "goal") throw new Error(`In ${path}, "${goal.key}" does not apply. Write it as "goal".`);
  return { parsed, typed: goal.value as GoalSettings };
}

/** `loaded` is what pi has under `goal`, and `paths` are the files that it merged that from, the one that wins last. */
export function readSettings(loaded: unknown, paths: string[], table: OptionTable): OptionValues {
  const files = paths.map(readSettingsFile).filter((file) => file !== undefined);
  const settings = structuredClone(loaded) as GoalSettings;
  if (typeof loaded === "object")
    for (const [key, value] of Object.entries(loaded ?? {})) {
      // An app that embeds pi may have settings that come from no file.
      const source = files.findLast(({ parsed }) => isDeepStrictEqual(parsed[key], value));
      if (source) settings[key] = source.typed[key];
    }
  return readKeyed(settings, selectOptions(table, "setting"), SUBJECT, "absent");
}
