// What a gate is. To add one, write a module that exports a `Gate`, and name it in list.ts.
//
// One run of the gates is a `Trial`. Each gate answers it with a `GateOutcome`, whose `proof` is the part that is stored.

import type { TSchema } from "typebox";
import type { ProviderFailure } from "../goal/outage.ts";
import type { ApprovalRequest, ChangedTest, ChecklistItem, Goal } from "../goal/state.ts";
import type { OptionSpec, OptionValues } from "../options/spec.ts";
import type { Snapshots } from "../snapshots/snapshots.ts";
import type { GateCommand } from "../testing/depended-on.ts";

/**
 * `Terms` is what the user agreed to, `Proof` what one run found, and `Baseline` what the opening run found. All three
 * are stored in the session, so they are small and plain JSON. No member is optional: one that does not apply is null.
 */
export interface Gate<Config = unknown, Result = unknown, Baseline = unknown> {
  /** The gate's key in the stored `gates`. */
  id: string;
  /**
   * A `files` gate only reads, and is run again after each gate of another kind. A `command` gate runs the agent's code
   * in the session's shell. A `review` gate asks a second model, and runs only for a claim.
   */
  kind: "files" | "command" | "review";
  /** Each is an option of /goal, a --goal-… flag, and a key of a goal file. */
  options: Record<string, OptionSpec>;
  stored: {
    config: TSchema;
    result: TSchema;
    /** The gate's key in the stored `proof`. */
    proofKey: string;
    /** What stands for the terms when the goal does not have this gate. */
    none: null | [];
  };

  /** From options to terms. It is called when any of them is given, before any request, and throws for bad usage. */
  prepare(given: OptionValues, setup: ConfigureContext<Config>): Promise<Prepared<Config>>;
  /** Join the terms of a flag to the goal's own, dropping nothing of either. It throws if they cannot both hold. */
  merge(own: Config, added: Config): Config;
  /** Load what a run needs, so that no later change to these files alters a verdict. It throws if none could run. */
  load(config: Config, setup: ConfigureContext<Config>): Promise<void>;

  /** For a gate that compares with the start. It needs snapshots, and no work is done until the baseline is taken. */
  baseline: {
    stored: TSchema;
    /** It throws if there can be none, which blocks the goal with that cause. */
    take(config: Config, context: GateContext<Result>): Promise<{ baseline: Baseline; outcome: GateOutcome<Result> }>;
  } | null;
  /** A throw refuses. */
  run(state: GateState<Config, Result, Baseline>, context: GateContext<Result>): Promise<GateOutcome<Result>>;
  /** What the gate does between its runs. */
  hooks: Hooks<Config, Result, Baseline>;

  /** For the model: each line is a condition that a claim must meet. It is sent again after a compaction. */
  brief(state: GateState<Config, Result, Baseline>, goal: Goal): string[];
  /** For the status view and the opening card: what the gate asks, as "name: detail". */
  status(state: GateState<Config, Result, Baseline>): string[];
  /** For the closing card: what the run that passed has shown. */
  card(state: GateState<Config, Result, Baseline> & { result: Result }): string[];
  /** The gate's fields in the receipt, which has them also when the goal lacks the gate. */
  receipt(state: GateState<Config, Result, Baseline> | undefined): Record<string, unknown>;
  /** For the Markdown receipt: items of its list of gates, sections by their titles, and what a reviewer must see first. */
  markdown(state: GateState<Config, Result, Baseline>): {
    items: string[];
    sections?: Record<string, string>;
    attention?: string[];
  };
}

export interface Hooks<Config, Result, Baseline> {
  /** Why pi's `edit` or `write` may not touch this path. That saves a turn; only a run decides. */
  refuseWrite?(config: Config, cwd: string, path: string): Promise<string | undefined>;
  /** The commands whose files, when they change, are named on the closing card. */
  commands?(config: Config): GateCommand[];
  /** Absolute paths that the gate itself writes to. */
  ownFiles?(config: Config, cwd: string): string[];
  /** The file that the checklist comes from. The model is told to read it, as its other text applies to every item. */
  checklistFile?(config: Config): string;
  /** Checklist items are being checked or reopened. What it throws is a warning. */
  onTick?(config: Config, cwd: string, ticks: { done: string[]; reopened: string[] }): Promise<void>;
  /** What the user should know of the files when the goal resumes or stops short. */
  remark?(config: Config, cwd: string, goal: Goal): Promise<string | undefined>;
  /** The number of the snapshot that the goal should end on, if it stops short. */
  bestSnapshot?(state: GateState<Config, Result, Baseline>): number | undefined;
  /** Between claims: why the files are worse than at the start, if they are. An item's work is not committed then. */
  isNoWorse?(state: GateState<Config, Result, Baseline>, context: GateContext<Result>): Promise<string | undefined>;
  /** In a few words for a run's last line, what the pass has shown. */
  shown?(state: GateState<Config, Result, Baseline>): string;
  /** Plain lines for the widget. */
  widget?(state: GateState<Config, Result, Baseline>): string[];
  /** Mend what a run that was killed left behind. It is called after each run, and at the next start after a kill. It returns what it did. */
  recover?(snapshots: Snapshots): Promise<string | undefined>;
  /** What to tell the user who starts a goal with no gate, if this one would work here. */
  suggest?(cwd: string): Promise<string | undefined>;
}

/** All that the goal knows of one gate. */
export interface GateState<Config = unknown, Result = unknown, Baseline = unknown> {
  config: Config;
  baseline?: Baseline | undefined;
  /** The keys of each `ApprovalRequest` that the user has granted. */
  approvals?: string[];
  /** Of the latest run of the gates, if it reached this one. */
  result?: Result | undefined;
  /** The runs that reached this gate, oldest first: from the opening run on, or else since the objective was worded. */
  history: { result: Result; snapshot: number | undefined; othersPassed: boolean }[];
}

export interface ConfigureContext<Config = unknown> {
  cwd: string;
  /** The gate's terms so far, when the user is changing a goal that has it. */
  current: Config | undefined;
  /** Absolute paths that pi or the goal writes to, such as the receipt. They are no change of the agent's. */
  ownFiles: string[];
  /** Tell the user something. When a running goal is being changed, it goes into the log too. */
  warn(text: string): void;
  /** Make ready a reviewer on this model, or else on the session's. Returns provider/id, and throws if it cannot be used. */
  requireReviewer(model: string | undefined): Promise<string>;
}

export interface Prepared<Config> {
  /** Null removes the gate. */
  config: Config | null;
  /** The user named the gate itself again, so its baseline is taken afresh. */
  retakesBaseline?: boolean;
  checklist?: ChecklistItem[];
}

export interface ShellResult {
  /** Null if the command was blocked, timed out or gave no code. */
  exitCode: number | null;
  /** Both streams, and only their end if they are long. */
  output: string;
}

export interface ReviewerVerdict {
  approved: boolean;
  findings?: string;
  /** What the reviewer had no way to check. */
  unverified?: string;
}

export type Review = { model: string; verdict?: ReviewerVerdict } | { failure: ProviderFailure };

/** One run of the gates, and all that a gate may use in it. */
export interface GateContext<Result = unknown> {
  goal: Goal;
  /** Undefined when the gates are run without a claim. */
  evidence: string | undefined;
  /** The old tests that the agent says it had to change. Where no agent could say so, all count as declared. */
  declared: ChangedTest[] | "all";
  cwd: string;
  ownFiles: string[];
  /** The state of the files that this run is about. Undefined when the goal has no snapshots. */
  files: { snapshots: Snapshots; number: number; tree: string } | undefined;
  /** What the gates before this one found, in their order. */
  earlier: GateOutcome[];
  /** This gate's pass in the run just before, if no other tool has been called since and no file has changed. */
  reusablePass: GateOutcome<Result> | undefined;
  signal: AbortSignal | undefined;
  /**
   * Run a command in the session's own bash tool, from `cwd`, for at most 30 minutes. Nothing watches one that `isTimed`,
   * so in a worktree a watched run comes before the one that `isFirst`.
   */
  shell(command: string, options?: { isTimed: boolean; isFirst?: boolean }): Promise<ShellResult>;
  /** Have a second agent judge the claim. `findings` are those of an earlier review. */
  review(model: string | undefined, findings: string | undefined): Promise<Review>;
  /** Whether the goal may still spend tokens and money. */
  hasBudget(): boolean;
}

export interface GateOutcome<Result = unknown> {
  result?: Result;
  /** The result in a few characters, for the footer and the log: "tests 943/956". */
  summary: string;
  /** The result for the model, in a bounded number of lines. A refusal's says all that is needed to mend it. */
  explanation: string;
  /** In a few words for the user, why this is no pass. Only an outcome without it is one. */
  refusal?: string;
  /** The pass holds only once the user approves this. The other gates still run, and must pass first. */
  approval?: ApprovalRequest | undefined;
  /** Something that the user should hear of at once. It goes into the log too. */
  notice?: string | undefined;
  /** Higher is better. A score above every earlier one is progress. */
  score?: number;
  /** The goal cannot go on, for this reason. */
  stop?: { status: "blocked" | "stalled"; reason: string };
  /** A provider failed, which is no verdict. */
  failure?: ProviderFailure;
}
