// What the session stores of a metric: its config, its baseline and the result of each attempt.
import { type Static, Type } from "typebox";
import type { GateState } from "../gate.ts";

export const CONFIG_SCHEMA = Type.Object({
  command: Type.String(),
  direction: Type.Union([Type.Literal("minimize"), Type.Literal("maximize")]),
  /** At most one of `target` and `improve` is set. With neither, any real gain is enough. */
  target: Type.Optional(Type.Object({ value: Type.Number(), unit: Type.String() })),
  /** In percent of the baseline. */
  improve: Type.Optional(Type.Number()),
  /** The name of the METRIC line to read. Without it, the baseline takes the last one. */
  name: Type.Optional(Type.String()),
  samples: Type.Optional(Type.Integer({ minimum: 1 })),
});

/** Some runs of the command: their mean, their standard deviation and their number. */
const SAMPLE_SCHEMA = Type.Object({ mean: Type.Number(), spread: Type.Number(), runs: Type.Integer({ minimum: 1 }) });

/** Every later value is in the baseline's `unit`, and comes from a METRIC line of the same `name`, if it has one. */
export const BASELINE_SCHEMA = Type.Object({
  sample: SAMPLE_SCHEMA,
  unit: Type.String(),
  name: Type.String(),
  /** The stream whose last line has the value, when no METRIC line has it. Older sessions did not record it. */
  stream: Type.Optional(Type.Union([Type.Literal("stdout"), Type.Literal("stderr")])),
  /** It is 1 for a command that exits 1 when it works, such as a linter with findings. Older sessions lack it. */
  exitCode: Type.Optional(Type.Integer()),
  /** What the command wrote to stderr besides its value, if anything. */
  complaint: Type.Optional(Type.String()),
});

export const RESULT_SCHEMA = Type.Object({
  /** Null for an attempt that gave no value. */
  sample: Type.Union([SAMPLE_SCHEMA, Type.Null()]),
  /** Set when a claim's value met the target, and more runs were made to confirm that. */
  confirmed: Type.Optional(Type.Boolean()),
  /** This attempt stalled the goal, so the count of attempts with no gain starts again after it. */
  stalled: Type.Optional(Type.Literal(true)),
});

export type MetricConfig = Static<typeof CONFIG_SCHEMA>;
export type Sample = Static<typeof SAMPLE_SCHEMA>;
export type MetricBaseline = Static<typeof BASELINE_SCHEMA>;
export type MetricResult = Static<typeof RESULT_SCHEMA>;
export type MetricState = GateState<MetricConfig, MetricResult, MetricBaseline>;
export type Attempt = MetricState["history"][number];

export const DEFAULT_SAMPLES = 5;
