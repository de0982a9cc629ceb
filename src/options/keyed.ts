// Options that are written as the keys of an object, in pi's settings or in a goal file's front matter.
import { OptionValues, type Values } from "./spec.ts";
import type { OptionTable } from "./table.ts";

const bare = (key: string): string => key.toLowerCase().replace(/[-_]/g, "");

const camelCase = (name: string): string => name.replace(/-(.)/g, (_, letter) => letter.toUpperCase());

/** The option that a key means, whether it is written maxCost, max-cost or max_cost. */
export const findOptionByKey = (key: string, options: OptionTable): string | undefined =>
  Object.keys(options).find((name) => bare(name) === bare(key));

/** `subject` names the object in errors, as "The setting goal" does. */
export function readKeyed(
  object: unknown,
  options: OptionTable,
  subject: string,
  blank: "absent" | "refused",
): OptionValues {
  if (typeof (object ?? {}) !== "object" || Array.isArray(object)) throw new Error(`${subject} must be an object.`);
  const values: Values = {};
  const keys: Record<string, string> = {};
  for (const [key, value] of Object.entries(object ?? {})) {
    const name = findOptionByKey(key, options);
    if (!name)
      throw new Error(`${subject}.${key} is unknown. The keys are ${Object.keys(options).map(camelCase).join(", ")}.`);
    // In a file, a key with nothing after it is a gate or limit that was meant to be filled in.
    if (value === null && blank === "absent") continue;
    const list = [value ?? ""].flat();
    if (list.some((item) => typeof item === "object"))
      throw new Error(`${subject}.${key} takes text, not ${JSON.stringify(value)}. Put it in quotes.`);
    keys[name] = key;
    values[name] = [...(values[name] ?? []), ...(list.length ? list.map(String) : ["none"])];
  }
  return new OptionValues(values, (name) => `${subject}.${keys[name] ?? camelCase(name)}`);
}
