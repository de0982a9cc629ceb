// The stored format. Format 2 only adds to format 1, so one schema reads both, and readers of the stream lose no field.
import { type Static, type TProperties, type TSchema, Type } from "typebox";
import { Check } from "typebox/value";
import { CAUSES, type Gates, gateIds, type Proof } from "./state.ts";

export const FORMAT_VERSION = 2;

const { Optional } = Type;
const text = Type.String();
const texts = Type.Array(text);
const index = Type.Integer({ minimum: 0 });
/** These are handed to git, and must not read as its options. */
const objectId = Type.String({ pattern: "^[0-9a-f]+$" });
const byGate = Type.Record(text, Type.Unknown());

const process = Optional(Type.Number());
const limit = Optional(Type.Object({ max: Type.Number(), grant: Type.Number() }));
// The schema is closed because a limit that this version does not know must not be dropped in silence.
const limits = Type.Object({ turns: limit, tokens: limit, cost: limit, time: limit }, { additionalProperties: false });
const terms = Type.Object({
  objective: text,
  checklist: Type.Array(Type.Object({ id: text, description: text, criteria: text, evidence: Optional(text) })),
  gates: byGate,
  limits,
  process,
});
const result = Type.Object({ passed: Type.Boolean(), summary: text, score: Optional(Type.Number()) });
const gateRun = {
  proof: byGate,
  results: Optional(Type.Record(text, result)),
  snapshot: Optional(index),
  head: Optional(text),
};
const lineCounts = Type.Object({ files: Type.Number(), insertions: Type.Number(), deletions: Type.Number() });

const event = <Name extends string, Fields extends TProperties>(name: Name, fields: Fields) =>
  Type.Object({ type: Type.Literal(name), ...fields });

const schema = Type.Union([
  event("start", { terms, by: Type.Enum(["user", "agent"]), head: Optional(text) }),
  event("enqueue", { terms }),
  event("advance", { head: Optional(text), process }),
  event("clearQueue", {}),
  event("edit", { objective: text }),
  event("configure", { gates: byGate, limits, process, retake: Optional(texts) }),
  event("tick", { done: Type.Record(text, text), reopened: texts }),
  event("wait", { cause: Type.Enum(["agent", "error"]), reason: text, until: Type.Number() }),
  event("wake", { by: Type.Enum(["deadline", "message", "compaction"]) }),
  event("stop", {
    status: Type.Enum(["paused", "blocked", "stalled", "budgetLimited"]),
    cause: Type.Enum([...CAUSES]),
    reason: text,
  }),
  event("resume", { by: Type.Enum(["user", "agent"]), limits, process }),
  event("refuse", { reason: text, ...gateRun }),
  event("complete", { evidence: text, ...gateRun }),
  event("clear", {}),
  event("run", { ...gateRun, baselines: Optional(byGate) }),
  event("snapshot", {
    number: index,
    tree: objectId,
    head: Optional(text),
    step: lineCounts,
    total: lineCounts,
    gateFiles: texts,
    leftAlone: Optional(text),
    store: Optional(Type.Object({ id: text, top: text, ownFiles: texts })),
  }),
  event("restore", { to: index, undo: index, by: Type.Enum(["user", "agent", "goal"]) }),
  event("remark", { text }),
]);

export type GoalEvent = Static<typeof schema>;

/** The forms in which one gate is stored. */
export interface GateForms {
  id: string;
  stored: { terms: TSchema; proof: TSchema; proofKey: string };
  baseline: { stored: TSchema } | null;
}

function hasSoundGates(event: GoalEvent, version: number, forms: GateForms[]): boolean {
  const gates: Gates = "terms" in event ? event.terms.gates : "gates" in event ? event.gates : {};
  const proof: Proof = "proof" in event ? event.proof : {};
  const baselines = (event.type === "run" && event.baselines) || {};
  const isSoundGate = (id: string): boolean => {
    const form = forms.find((known) => known.id === id);
    // Format 1 had a fixed set of gates. In format 2 an unknown one is a later release's, and refuses every claim.
    return form ? Check(form.stored.terms, gates[id]) : version > 1;
  };
  return (
    gateIds(gates).every(isSoundGate) &&
    forms.every(({ id, baseline }) => !baseline || !(id in baselines) || Check(baseline.stored, baselines[id])) &&
    forms.every(({ stored }) => proof[stored.proofKey] === undefined || Check(stored.proof, proof[stored.proofKey]))
  );
}

/** The event in a stored entry, or why it cannot be used. */
export function decode(data: unknown, forms: GateForms[]): GoalEvent | { type: "unreadable"; reason: string } {
  const version = (data as { v?: unknown } | null | undefined)?.v;
  const isKnown = version === 1 || version === FORMAT_VERSION;
  if (isKnown && Check(schema, data) && hasSoundGates(data, version, forms)) return data;
  const isNewer = typeof version === "number" && version > FORMAT_VERSION;
  const reason = isNewer ? `is from a newer pi-goalpost (format ${version})` : "is unreadable";
  return { type: "unreadable", reason: `a goal entry in this session ${reason}` };
}

/** The goal has completed, or has stopped for a reason that the user does not already know. */
export const isEnding = (event: GoalEvent): boolean =>
  event.type === "complete" ||
  (event.type === "stop" && !["user", "interrupt", "restore", "shutdown", "declined"].includes(event.cause));

export const startsNewGoal = ({ type }: GoalEvent): boolean => type === "start" || type === "advance";
