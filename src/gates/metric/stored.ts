// What the session keeps of a metric.
import { type Static, Type } from "typebox";
import type { GateState } from "../gate.ts";

export const TERMS = Type.Object({
  command: Type.String(),
  direction: Type.Union([Type.Literal("minimize"), Type.Literal("maximize")]),
  /** At most one of `target` and `improve` is set. With neither, any real gain is enough. */
  target: Type.Optional(Type.Object({ value: Type.Number(), unit: Type.String() })),
  /** In percent of the baseline. */
  improve: Type.Optional(Type.Number()),
  /** Of the METRIC line to read. Without it, the baseline takes the last one. */
  name: Type.Optional(Type.String()),
  samples: Type.Optional(Type.Integer({ minimum: 1 })),
});

/** Some runs of the command: their mean, their standard deviation and their number. */
const SAMPLE = Type.Object({ mean: Type.Number(), spread: Type.Number(), runs: Type.Integer({ minimum: 1 }) });

/** Every later value is in the baseline's `unit`, and comes from a METRIC line of the same `name`, if it has one. */
export const BASELINE = Type.Object({
  sample: SAMPLE,
  unit: Type.String(),
  name: Type.String(),
  /** Whose last line has the value, when no METRIC line has. */
  stream: Type.Optional(Type.Union([Type.Literal("stdout"), Type.Literal("stderr")])),
  /** It is 1 for a command that exits so when it works, as a linter with findings does. */
  exitCode: Type.Optional(Type.Integer()),
  /** What it wrote to stderr besides its value, if anything. */
  complaint: Type.Optional(Type.String()),
});

export const PROOF = Type.Object({
  /** Null for an attempt that gave no value. */
  sample: Type.Union([SAMPLE, Type.Null()]),
  /** Set when a claim's value met the target, and more runs were made to confirm that. */
  confirmed: Type.Optional(Type.Boolean()),
  /** This attempt stalled the goal, so the count of attempts with no gain starts again after it. */
  stalled: Type.Optional(Type.Literal(true)),
});

export type MetricTerms = Static<typeof TERMS>;
export type Sample = Static<typeof SAMPLE>;
export type Baseline = Static<typeof BASELINE>;
export type Proof = Static<typeof PROOF>;
export type MetricState = GateState<MetricTerms, Proof, Baseline>;
export type Attempt = MetricState["history"][number];

export const DEFAULT_SAMPLES = 5;
