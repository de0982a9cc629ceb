// The options that /goal and the --goal-… flags share, from text to values.
import type { Amounts } from "../goal/limits.ts";
import { LIMIT_KINDS } from "../goal/state.ts";
import { isNone, parseLimit, parseSwitch } from "./amounts.ts";

/** Every value that each option was given, by its name without dashes. */
export type Given = Record<string, string[] | undefined>;

/** A kind that is undefined was not named. An empty list, or a false audit, removes it. */
export interface Options {
  checks?: string[];
  protect?: string[];
  audit?: boolean;
  /** Null is the session's model. */
  auditModel?: string | null;
  amounts: Amounts;
}

export const NO_OPTIONS: Options = { amounts: {} };

/** The value of an option that does not repeat. `prefix` is how its name is typed: "--" or "--goal-". */
export function single(given: Given, name: string, prefix: string): string | undefined {
  const values = [...new Set(given[name])];
  if (values.length > 1) throw new Error(`${prefix}${name} is given more than once, with different values.`);
  if (values[0]?.trim() === "") throw new Error(`${prefix}${name} is empty.`);
  return values[0];
}

function several(given: Given, name: string, prefix: string): string[] | undefined {
  const values = given[name] && [...new Set(given[name].map((value) => value.trim()))];
  // An unset shell variable would otherwise be a check that always passes.
  if (values?.includes("")) throw new Error(`${prefix}${name} is empty.`);
  if (!values?.some(isNone)) return values;
  if (values.length > 1) throw new Error(`${prefix}${name} none cannot be combined with other values.`);
  return [];
}

export function readOptions(given: Given, prefix: string): Options {
  const amounts: Amounts = {};
  for (const kind of LIMIT_KINDS) {
    const typed = single(given, `max-${kind}`, prefix);
    if (typed !== undefined) amounts[kind] = parseLimit(kind, typed, `${prefix}max-${kind}`);
  }
  const [switched, model] = [single(given, "audit", prefix), single(given, "audit-model", prefix)];
  const audit = switched === undefined ? undefined : parseSwitch(switched, `${prefix}audit`);
  const auditModel = model && isNone(model) ? null : model?.trim();
  if (audit === false && auditModel) throw new Error(`${prefix}audit-model needs the audit, which is turned off.`);
  return {
    checks: several(given, "check", prefix),
    protect: several(given, "protect", prefix),
    audit: auditModel ? true : audit,
    auditModel,
    amounts,
  };
}
