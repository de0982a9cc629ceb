// What the session keeps of the gate. None of it grows with the number of tests. Fields that older releases lack are optional.
import { type Static, type TSchema, Type } from "typebox";

const text = Type.String();
const flag = Type.Optional(Type.Boolean());
const counts = Type.Object({ passed: Type.Number(), failed: Type.Number(), skipped: Type.Number() });
/** The start of a list, and how long it was. */
const someOf = <Item extends TSchema>(item: Item) => Type.Object({ first: Type.Array(item), total: Type.Number() });
const names = someOf(text);

const without = Type.Enum(["failed", "did not load"]);
const changedTest = Type.Object({
  name: text,
  kind: Type.Enum(["moved", "rewritten", "weakened", "removed"]),
  reason: Type.Optional(text),
  now: Type.Optional(text),
  /** Why it is of that kind. */
  note: text,
  /** What the user must have approved, if anything. */
  key: Type.Optional(text),
});

export const termsSchema = Type.Object({
  command: text,
  /** The user gave the command. Otherwise it was detected. */
  isTyped: Type.Boolean(),
  report: Type.Optional(text),
  files: Type.Array(text),
  noWorse: Type.Boolean(),
  prove: flag,
  mayChange: flag,
});

/** `tree` holds the files of the start, and `record` is the store's id of the rest. */
export const baselineSchema = Type.Object({ tree: text, record: text, counts });

export const proofSchema = Type.Object({
  counts,
  fixed: names,
  added: names,
  flaky: names,
  problems: names,
  /** What older releases stored in place of `changed`. */
  replaced: Type.Optional(names),
  changed: Type.Optional(someOf(changedTest)),
  shownBy: Type.Optional(someOf(Type.Object({ name: text, without }))),
  /** How many of those only did not load. They come last. */
  unloaded: Type.Optional(Type.Number()),
  /** What differs from the start. */
  touched: Type.Optional(Type.Enum(["nothing", "tests", "source"])),
  /** Stands for the terms, declarations and approvals that it was judged by. */
  basis: Type.Optional(text),
});

export type Counts = Static<typeof counts>;
export type Names = Static<typeof names>;
export type Without = Static<typeof without>;
export type ChangedEntry = Static<typeof changedTest>;
export type Kind = ChangedEntry["kind"];
export type Terms = Static<typeof termsSchema>;
export type Baseline = Static<typeof baselineSchema>;
export type Proof = Static<typeof proofSchema>;
/** What the user has asked for and approved. */
export type Agreed = { config: Terms; approvals?: string[] };
