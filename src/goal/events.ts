// The stored format. A change to it needs a new FORMAT_VERSION and a migration in `decode`.
import { type Static, type TProperties, Type } from "typebox";
import { Check } from "typebox/value";
import { CAUSES } from "./state.ts";

export const FORMAT_VERSION = 1;

const { Optional } = Type;
const text = Type.String();
const texts = Type.Array(text);
const table = Type.Record(text, text);
// A gate or limit that this version does not know must not be dropped in silence.
const closed = { additionalProperties: false };

const process = Optional(Type.Number());
const limit = Optional(Type.Object({ max: Type.Number(), grant: Type.Number() }));
const limits = Type.Object({ turns: limit, tokens: limit, cost: limit, time: limit }, closed);
const checks = texts;
const protect = Type.Array(Type.Object({ globs: texts, digests: table, ignores: table }));
const audit = Type.Union([Type.Object({ model: Optional(text) }), Type.Null()]);
const terms = Type.Object({
  objective: text,
  checklist: Type.Array(Type.Object({ id: text, description: text, criteria: text })),
  gates: Type.Object({ checks, protect, audit }, closed),
  limits,
  process,
});
const proof = Type.Object({
  changed: Optional(texts),
  checks: Optional(Type.Array(Type.Object({ command: text, exitCode: Type.Union([Type.Number(), Type.Null()]) }))),
  audit: Optional(Type.Object({ model: text, approved: Type.Boolean(), findings: text })),
});

const event = <Name extends string, Fields extends TProperties>(name: Name, fields: Fields) =>
  Type.Object({ type: Type.Literal(name), ...fields });

const schema = Type.Union([
  event("start", { terms, by: Type.Enum(["user", "agent"]), head: Optional(text) }),
  event("enqueue", { terms }),
  event("advance", { head: Optional(text), process }),
  event("clearQueue", {}),
  event("edit", { objective: text }),
  event("configure", {
    gates: Type.Object({ checks: Optional(checks), protect: Optional(protect), audit: Optional(audit) }, closed),
    limits,
    process,
  }),
  event("tick", { done: table, reopened: texts }),
  event("wait", { cause: Type.Enum(["agent", "error"]), reason: text, until: Type.Number() }),
  event("wake", { by: Type.Enum(["deadline", "message", "compaction"]) }),
  event("stop", {
    status: Type.Enum(["paused", "blocked", "stalled", "budgetLimited"]),
    cause: Type.Enum([...CAUSES]),
    reason: text,
  }),
  event("resume", { by: Type.Enum(["user", "agent"]), limits, process }),
  event("refuse", { reason: text, proof }),
  event("complete", { evidence: text, proof }),
  event("clear", {}),
]);

export type GoalEvent = Static<typeof schema>;

/** The event in a stored entry, or why it cannot be used. */
export function decode(data: unknown): GoalEvent | { type: "unreadable"; reason: string } {
  const version = (data as { v?: unknown } | null | undefined)?.v;
  if (version === FORMAT_VERSION && Check(schema, data)) return data;
  const isNewer = typeof version === "number" && version > FORMAT_VERSION;
  const reason = isNewer ? `is from a newer pi-goalpost (format ${version})` : "is unreadable";
  return { type: "unreadable", reason: `a goal entry in this session ${reason}` };
}
