// What the session keeps of the gate. None of it grows with the number of tests.
//
// The names and values here are in stored sessions, so they keep their spelling.
// A new field is optional, so that a stored goal needs no conversion.
import { type Static, type TSchema, Type } from "typebox";

const text = Type.String();
const flag = Type.Optional(Type.Boolean());
const counts = Type.Object({ passed: Type.Number(), failed: Type.Number(), skipped: Type.Number() });
/** The start of a list, and how long the whole list was. */
const truncated = <Item extends TSchema>(item: Item) => Type.Object({ first: Type.Array(item), total: Type.Number() });
const names = truncated(text);

const changeKind = Type.Enum(["nothing", "tests", "docs", "dependencies", "tooling", "source"]);
const oldSourceFailure = Type.Enum(["failed", "did not load"]);
const changedEntry = Type.Object({
  name: text,
  kind: Type.Enum(["moved", "rewritten", "weakened", "removed", "failing"]),
  /** The agent's reason. */
  reason: Type.Optional(text),
  /** The test's new name. */
  now: Type.Optional(text),
  /** Why the change is of that kind. */
  note: text,
  /** The error that kept its original version from running. Tests that share it are shown together. */
  cause: Type.Optional(text),
  /** For a test whose name is gone, the new names in its file. */
  beside: Type.Optional(text),
  /** The key that the user must have approved, if the change needs approval. */
  key: Type.Optional(text),
});

/** An old test file, with the first of the `total` lines that it has lost. */
const editedFile = Type.Object({ file: text, lines: Type.Array(text), total: Type.Number() });

/** A new test that is skipped, or a new test file that the command misses. */
const neverRanEntry = Type.Object({
  name: text,
  why: Type.Enum(["skipped", "missed"]),
  /** Why nobody could expect it to run here. It then needs no declaration. */
  excuse: Type.Optional(text),
  /** The agent's reason. */
  reason: Type.Optional(text),
});

/** `file` starts at the repository's root. The lines are the first and the last that changed, in the file as it is now. */
const untestedPart = Type.Object({ file: text, line: Type.Number(), endLine: Type.Number() });
const untested = Type.Object({
  /** The parts that can be reverted while every test passes. There is at most one for each run. */
  parts: Type.Array(untestedPart),
  /** How many parts were reverted, including those that gave no verdict. */
  tried: Type.Number(),
  total: Type.Number(),
  /** How many of the tried parts broke the build or left a name undefined. */
  noVerdict: Type.Number(),
});

export const configSchema = Type.Object({
  command: text,
  /** The user gave the command. Otherwise it was detected. */
  isTyped: Type.Boolean(),
  /** --tests-report */
  report: Type.Optional(text),
  /** --tests-files */
  files: Type.Array(text),
  /** --tests-no-worse */
  noWorse: Type.Boolean(),
  /** Nobody asked for the gate. See light.ts. */
  /** The user changed the command or the policy in mid-goal. The work done until then is still the change to judge. */
  keepsStart: flag,
  isLight: flag,
  /** --prove */
  prove: flag,
  /** --tests-may-change */
  mayChange: flag,
  /** --untested */
  untested: flag,
});

/** `tree` holds the files of the baseline, and `record` is the snapshot store's id for the rest. See baseline.ts. */
export const baselineSchema = Type.Object({ tree: text, record: text, counts });

export const resultSchema = Type.Object({
  counts,
  fixed: names,
  added: names,
  flaky: names,
  problems: names,
  /** Tests that were renamed or replaced, by name alone. A stored result may have this, but a new one has `changed`. */
  replaced: Type.Optional(names),
  changed: Type.Optional(truncated(changedEntry)),
  edited: Type.Optional(truncated(editedFile)),
  neverRan: Type.Optional(truncated(neverRanEntry)),
  /** The command that ran in place of the config's, to reach a new module or workspace. */
  widerCommand: Type.Optional(text),
  /** The tests that show the change, each with what it did without the change. */
  shownBy: Type.Optional(truncated(Type.Object({ name: text, without: oldSourceFailure }))),
  /** How many of `shownBy` only did not load. They come last. */
  unloaded: Type.Optional(Type.Number()),
  /** What --untested found. Only a claim that has passed every gate has it. */
  untested: Type.Optional(untested),
  /** What differs from the baseline. */
  touched: Type.Optional(changeKind),
  /** A digest of the config, declarations and approvals that the claim was judged by. */
  basis: Type.Optional(text),
  /** The baseline that this run was judged by, if it was taken on demand. */
  baseline: Type.Optional(baselineSchema),
  /** The light policy ran nothing, because no code had changed. */
  isNotNeeded: flag,
  /** Why the light policy could not judge the claim, and the cure. */
  notRun: Type.Optional(text),
  /** That was for the time that the tests take, so they are not tried again. */
  isTooSlow: flag,
});

export type TestsConfig = Static<typeof configSchema>;
export type TestsBaseline = Static<typeof baselineSchema>;
export type TestsResult = Static<typeof resultSchema>;
export type Untested = Static<typeof untested>;
export type UntestedPart = Static<typeof untestedPart>;
export type ChangeKind = Static<typeof changeKind>;
export type Counts = Static<typeof counts>;
export type TruncatedNames = Static<typeof names>;
export type OldSourceFailure = Static<typeof oldSourceFailure>;
export type ChangedEntry = Static<typeof changedEntry>;
export type EditedFile = Static<typeof editedFile>;
export type NeverRanEntry = Static<typeof neverRanEntry>;
export type TestChangeKind = ChangedEntry["kind"];
