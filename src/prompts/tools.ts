// The tool declarations. Every session pays for these, with or without a goal, so the rules are in the brief.
import { Type } from "typebox";

const { Optional } = Type;
const text = Type.String();

/** Not every provider takes a union of literals, so these are a plain `enum`. */
const STATUSES = ["complete", "blocked", "waiting", "paused", "active"] as const;

export const TOOLS = {
  get_goal: {
    description: "Show the goal.",
    parameters: Type.Object({}),
  },
  create_goal: {
    description:
      "Only if the user asks. prove: for a fix or feature; tests: for a refactoring; check: a command; protect: globs; token_budget: only the user's.",
    parameters: Type.Object({
      objective: text,
      checklist: Optional(Type.Array(Type.Object({ description: text, acceptance_criteria: text }))),
      prove: Optional(Type.Boolean()),
      tests: Optional(Type.Boolean()),
      check: Optional(text),
      protect: Optional(Type.Array(text)),
      token_budget: Optional(Type.Number()),
      replace_existing: Optional(Type.Boolean()),
    }),
  },
  check_goal: {
    description: "Check off items, or run the gates.",
    parameters: Type.Object({
      completed_items: Optional(Type.Array(Type.Object({ id: text, evidence: text }))),
      reopened_item_ids: Optional(Type.Array(text)),
      run: Optional(Type.Boolean()),
      restore: Optional(Type.Number()),
    }),
  },
  update_goal: {
    description: "paused or active: only if the user asks.",
    parameters: Type.Object({
      status: Type.Unsafe<(typeof STATUSES)[number]>({ type: "string", enum: STATUSES }),
      evidence: Optional(text),
      reason: Optional(text),
      seconds: Optional(Type.Number()),
      until: Optional(text),
      changed_tests: Optional(Type.Array(Type.Object({ name: text, reason: text, now: Optional(text) }))),
    }),
  },
};

export type ToolName = keyof typeof TOOLS;

export const isGoalTool = (name: string): name is ToolName => Object.hasOwn(TOOLS, name);

const isAbsent = (value: unknown): boolean =>
  value === null ||
  value === 0 ||
  (typeof value === "string" && !value.trim()) ||
  (Array.isArray(value) && !value.length);

/** Some models send a list as its JSON text, or send its only item bare. */
function asList(value: unknown): unknown[] {
  try {
    return [typeof value === "string" ? JSON.parse(value) : value].flat();
  } catch {
    return [value];
  }
}

/** Models fill in arguments that they mean to leave out. A blank objective stays, to be refused by name. */
export function prepareArguments<Args>(tool: ToolName, given: unknown): Args {
  const declared: Record<string, unknown> = TOOLS[tool].parameters.properties;
  const tidy = (name: string, value: unknown): unknown => {
    if (isAbsent(value)) return value;
    if (Type.IsArray(declared[name])) return asList(value).filter((item) => item !== null);
    // pi would coerce false to snapshot 0, and true to snapshot 1.
    if (name === "restore")
      return /^\d+$/.test(String(value).trim()) ? Number(value) : value === false ? null : "not a number";
    return name === "status" ? String(value).trim().toLowerCase() : value;
  };
  const entries = Object.entries(given ?? {}).map(([name, value]) => [name, tidy(name, value)] as const);
  // Snapshot 0 is a real one to go back to, but not when it is one of several blanks: that would undo all the work.
  const isOnlyBlank =
    entries.filter(([, value]) => value !== null && (isAbsent(value) || value === false)).length === 1;
  const isMeant = ([name, value]: readonly [string, unknown]): boolean =>
    name === "objective" || !isAbsent(value) || (name === "restore" && value === 0 && isOnlyBlank);
  return Object.fromEntries(entries.filter(isMeant)) as Args;
}
