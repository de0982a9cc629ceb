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
      commit_message: Optional(text),
    }),
  },
  update_goal: {
    description: "Claim completion, or stop or wait. paused or active: only if the user asks.",
    parameters: Type.Object({
      status: Type.Unsafe<(typeof STATUSES)[number]>({ type: "string", enum: STATUSES }),
      evidence: Optional(text),
      reason: Optional(text),
      seconds: Optional(Type.Number()),
      until: Optional(text),
      changed_tests: Optional(Type.Array(Type.Object({ name: text, reason: text, now: Optional(text) }))),
      commit_message: Optional(text),
      pr_description: Optional(text),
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
function toList(value: unknown): unknown[] {
  try {
    return [typeof value === "string" ? JSON.parse(value) : value].flat();
  } catch {
    return [value];
  }
}

/** pi would coerce false to snapshot 0, and true to snapshot 1. The text makes pi refuse the argument. */
function normalizeSnapshotNumber(value: unknown): unknown {
  if (/^\d+$/.test(String(value).trim())) return Number(value);
  return value === false ? null : "not a number";
}

function normalizeArgument(tool: ToolName, name: string, value: unknown): unknown {
  const schemas: Record<string, unknown> = TOOLS[tool].parameters.properties;
  if (isAbsent(value)) return value;
  if (Type.IsArray(schemas[name])) return toList(value).filter((item) => item !== null);
  if (name === "restore") return normalizeSnapshotNumber(value);
  if (name === "status") return String(value).trim().toLowerCase();
  return value;
}

/** Models fill in arguments that they mean to leave out, so blank ones are dropped before pi checks the rest. */
export function prepareArguments<Args>(tool: ToolName, args: unknown): Args {
  const entries = Object.entries(args ?? {}).map(
    ([name, value]) => [name, normalizeArgument(tool, name, value)] as const,
  );
  const blanks = entries.filter(([, value]) => value !== null && (isAbsent(value) || value === false));

  function isMeant(name: string, value: unknown): boolean {
    // A blank objective stays, to be refused by name.
    if (name === "objective") return true;
    // Snapshot 0 is a real one to go back to. But as one of several blanks it is a filler, and would undo all the work.
    if (name === "restore" && value === 0) return blanks.length === 1;
    return !isAbsent(value);
  }
  return Object.fromEntries(entries.filter(([name, value]) => isMeant(name, value))) as Args;
}
