// Options that are written as the keys of an object, in JSON or YAML: pi's settings, front matter, or a JSON plan.
import { getNodeValue, type Node, parseTree } from "jsonc-parser";
import { OptionValues, type ValuesByOption } from "./spec.ts";
import type { OptionTable } from "./table.ts";

const normalizeKey = (key: string): string => key.toLowerCase().replace(/[-_]/g, "");

const toCamelCase = (name: string): string => name.replace(/-(.)/g, (_, letter) => letter.toUpperCase());

/** The option that a key means, whether it is written maxCost, max-cost or max_cost. */
export const findOptionByKey = (key: string, options: OptionTable): string | undefined =>
  Object.keys(options).find((name) => normalizeKey(name) === normalizeKey(key));

export const isGoalKey = (key: unknown): boolean => String(key).toLowerCase() === "goal";

/**
 * A number as it was typed, since JSON and YAML both read 500.000 as 500, and the parser of amounts must get to refuse it.
 * Programs write 1e6 and 50.0, which can mean only one thing, so those are given as plain digits.
 */
export function keepSpelling(typed: string): string {
  return /e|\.0$/i.test(typed) ? String(Number(typed)) : typed;
}

function readJsonValue(node: Node, text: string, subject: string): unknown {
  if (node.type === "number") return keepSpelling(text.slice(node.offset, node.offset + node.length));
  if (node.type === "array") return node.children?.map((item) => readJsonValue(item, text, subject));
  if (node.type !== "object") return getNodeValue(node);
  const entries = new Map<string, unknown>();
  for (const property of node.children ?? []) {
    const [key, value] = property.children ?? [];
    if (!key || !value) continue;
    if (entries.has(key.value)) throw new Error(`${subject}.${key.value} is given twice. For several, use a list.`);
    entries.set(key.value, readJsonValue(value, text, subject));
  }
  return Object.fromEntries(entries);
}

/** What a JSON text has under its top-level key "goal", with each number as text. `subject` names that key in errors. */
export function readJsonGoal(text: string, subject: string): { key: string; value: unknown } | undefined {
  const root = parseTree(text);
  if (root?.type !== "object") return undefined;
  const found = (root.children ?? []).filter((property) => isGoalKey(property.children?.[0]?.value));
  if (found.length > 1) throw new Error(`${subject} is given twice. Put all of its options in one object.`);
  const [key, value] = found[0]?.children ?? [];
  if (!key || !value) return undefined;
  return { key: key.value, value: readJsonValue(value, text, subject) };
}

/** `subject` names the object in errors, as "The setting goal" does. `blank` says what a key with no value is. */
export function readKeyed(
  object: unknown,
  options: OptionTable,
  subject: string,
  blank: "absent" | "refused",
): OptionValues {
  if (typeof (object ?? {}) !== "object" || Array.isArray(object)) throw new Error(`${subject} must be an object.`);
  const values: ValuesByOption = {};
  const typedKeys: Record<string, string> = {};
  for (const [key, value] of Object.entries(object ?? {})) {
    const name = findOptionByKey(key, options);
    if (!name) {
      const known = Object.keys(options).map(toCamelCase).join(", ");
      throw new Error(`${subject}.${key} is unknown. The keys are ${known}.`);
    }
    // In a file, a key with nothing after it is a gate or limit that was meant to be filled in.
    if (value === null && blank === "absent") continue;
    const list = [value ?? ""].flat();
    if (list.some((item) => typeof item === "object"))
      throw new Error(`${subject}.${key} takes text, not ${JSON.stringify(value)}. Put it in quotes.`);
    const texts = list.length ? list.map(String) : ["none"];
    typedKeys[name] = key;
    values[name] = [...(values[name] ?? []), ...texts];
  }
  return new OptionValues(values, (name) => `${subject}.${typedKeys[name] ?? toCamelCase(name)}`);
}
