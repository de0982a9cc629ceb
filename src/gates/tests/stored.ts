// What the session keeps of the gate. None of it grows with the number of tests.
import { type Static, Type } from "typebox";

const texts = Type.Array(Type.String());
const counts = Type.Object({ passed: Type.Number(), failed: Type.Number(), skipped: Type.Number() });
/** The first hundred of a list, and how long it was. */
const names = Type.Object({ first: texts, total: Type.Number() });

export const termsSchema = Type.Object({
  command: Type.String(),
  /** The user gave the command. Otherwise it was detected. */
  isTyped: Type.Boolean(),
  report: Type.Optional(Type.String()),
  files: texts,
  noWorse: Type.Boolean(),
});

/** `tree` holds the files of the start, and `record` is the store's id of the rest. */
export const baselineSchema = Type.Object({ tree: Type.String(), record: Type.String(), counts });

export const proofSchema = Type.Object({
  counts,
  fixed: names,
  added: names,
  flaky: names,
  /** Old tests that passed in their original form, and that the agent has renamed, moved, merged or replaced. */
  replaced: names,
  problems: names,
});

export type Counts = Static<typeof counts>;
export type Names = Static<typeof names>;
export type Terms = Static<typeof termsSchema>;
export type Baseline = Static<typeof baselineSchema>;
export type Proof = Static<typeof proofSchema>;
