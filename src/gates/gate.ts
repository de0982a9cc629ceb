// What a gate is: one condition that a claim must meet. To add one, export a `Gate` from a module and name it in list.ts.
import type { TSchema } from "typebox";
import type { ProviderFailure } from "../goal/outage.ts";
import type { ApprovalRequest, ChangedTest, Goal } from "../goal/state.ts";
import type { OptionSpec, OptionValues } from "../options/spec.ts";
import type { Snapshots } from "../snapshots/snapshots.ts";
import type { GateCommand } from "../testing/depended-on.ts";

/**
 * `Config` is what the user asked of the gate, `Result` is what one run found, and `Baseline` is what the gate found
 * before the work began. All three are stored in the session, so they are small and plain JSON.
 */
export interface Gate<Config = unknown, Result = unknown, Baseline = unknown> {
  id: string;
  /**
   * A `files` gate only reads files, so it is run again after each gate of another kind. A `command` gate runs the
   * project's code in the session's shell. A `review` gate asks a second model, and runs only for a claim.
   */
  kind: "files" | "command" | "review";
  /** Each is an option of /goal, a --goal-… flag, and a key of a goal file. */
  options: Record<string, OptionSpec>;
  /** Those of its switches that exclude each other. See options/resolve.ts. */
  choice?: string[];
  schema: { config: TSchema; result: TSchema; baseline?: TSchema };

  /** Turn options into a config. It is called before any request if one of them is given, and throws for bad usage. */
  configure(options: OptionValues, context: ConfigureContext<Config>): Promise<Configured<Config>>;
  /** Join a flag's config to the goal's own, dropping nothing of either. It throws if they cannot both hold. */
  merge(own: Config, added: Config): Config;

  /** For a gate that a goal may have although the user has not asked for it. It never keeps a goal from starting. */
  optional?: {
    appliesTo(config: Config): boolean;
    /** The pass that stands in for a run, in a session that cannot run the gate. */
    skip(why: string): GateOutcome<Result>;
  };

  /** For a gate that compares with the start. It needs snapshots. */
  baseline?: {
    /** With `beforeWork` the agent may not work until it is taken. With `onDemand`, `run` takes one if it needs one. */
    when(config: Config): "beforeWork" | "onDemand";
    /** It throws if there can be no baseline, which blocks the goal with that cause. */
    take(config: Config, context: GateContext<Result>): Promise<{ baseline: Baseline; outcome: GateOutcome<Result> }>;
  };
  /** The gate also runs before a finished checklist item is committed. */
  judgesItems?: true;
  /** An error counts as a refusal. */
  run(state: GateState<Config, Result, Baseline>, context: GateContext<Result>): Promise<GateOutcome<Result>>;

  describe(state: GateState<Config, Result, Baseline>): GateView;
  /** Why pi's `edit` or `write` may not touch this absolute path. That saves the agent a turn, but only a run decides. */
  guardWrite?(config: Config, cwd: string, path: string): string | undefined;
}

/** All of a gate's wording. */
export interface GateView {
  /** For the model. Each line is a condition that a claim must meet. */
  brief: string[];
  /** For the status view and the first card: what the gate asks, as "name: detail". */
  status: string[];
  /** For the last card: what the run that passed has shown. It is empty until there is a result. */
  card: string[];
  /** For the last line of a headless run: what the pass has shown, in a few words. */
  shown?: string | undefined;
  /** Plain lines for the widget above the editor. */
  widget?: string[];
  /** The gate's fields in the JSON receipt. */
  receipt: Record<string, unknown>;
  /** For the Markdown receipt: items of its list of gates, sections by title, and what a reviewer must see first. */
  markdown: { items: string[]; sections?: Record<string, string>; attention?: string[] };
  /** The commands that the gate runs. If the agent changes a file that they name, the last card says so. */
  commands?: GateCommand[];
}

/** All that the goal knows of one gate. */
export interface GateState<Config = unknown, Result = unknown, Baseline = unknown> {
  config: Config;
  baseline?: Baseline | undefined;
  /** The keys of each `ApprovalRequest` that the user has granted. */
  approvals?: string[];
  /** From the latest run of the gates, if that run reached this gate. */
  result?: Result | undefined;
  /** The runs that reached this gate, oldest first. They start at the baseline, or else at the last edit of the objective. */
  history: { result: Result; snapshot: number | undefined; othersPassed: boolean }[];
}

export interface ConfigureContext<Config = unknown> {
  cwd: string;
  /** The gate's config so far, when the user is changing a goal that has the gate. */
  current: Config | undefined;
  /** Absolute paths that pi or the goal writes to, such as the receipt. They are no change of the agent's. */
  ownFiles: string[];
  /** Tell the user something. When a running goal is being changed, it goes into the log too. */
  warn(text: string): void;
  /** Check that this model, or else the session's, can review. It returns provider/id, and throws if it cannot. */
  requireReviewer(model: string | undefined): Promise<string>;
}

export interface Configured<Config> {
  /** Null removes the gate. */
  config: Config | null;
  /** The user named the gate itself again, so its baseline is taken afresh. */
  retakesBaseline?: boolean;
}

export interface ShellOptions {
  /** What the user is told is running, if the command itself would mean nothing to them. */
  label?: string | undefined;
  timeoutSeconds?: number | undefined;
  isTimed?: boolean;
  isFirst?: boolean;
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

/**
 * Why the gates are run. `check`: the agent wants to know where it stands. `item`: a checklist item is about to be
 * committed. `claim`: the agent says that the goal is complete.
 */
export type Purpose = "check" | "item" | "claim";

/** All that a gate may use in one run. */
export interface GateContext<Result = unknown> {
  goal: Goal;
  purpose: Purpose;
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
   * Run a command in the session's own bash tool, from `cwd`, for at most 30 minutes. In a worktree, commands are watched
   * for loading another checkout's source. One that `isTimed` is not, so the one that `isFirst` gets a watched run too.
   */
  shell(command: string, options?: ShellOptions): Promise<ShellResult>;
  /** Run the job with the change staged in git's index, if the goal commits. No other tree may be swapped in. */
  whileStaged<Value>(job: () => Promise<Value>): Promise<Value>;
  /** Have a second agent judge the claim. `findings` are those of an earlier review. */
  review(model: string | undefined, findings: string | undefined): Promise<Review>;
  /** Whether the goal may still spend tokens and money. */
  hasBudget(): boolean;
}

/** A gate's answer to one run. It is a pass unless it has a `refusal`, a `stop` or a `failure`. */
export interface GateOutcome<Result = unknown> {
  /** The part that is stored. */
  result?: Result;
  /** The result in a few characters, for the footer and the log: "tests 943/956". */
  summary: string;
  /** The result for the model, in a bounded number of lines. After a refusal, it says all that is needed to mend it. */
  explanation: string;
  /** For the user, in a few words, why this is no pass. */
  refusal?: string | undefined;
  /** The refusal is only a way to tell the agent something, so it does not count towards a stall. */
  isReminder?: boolean;
  /** Slow work that is worth doing only for a claim that has passed every gate. Its outcome replaces this one. */
  afterAllPass?(pass: GateOutcome<Result>, context: GateContext<Result>): Promise<GateOutcome<Result>>;
  /** The pass counts only once the user approves this. The other gates still run, and must pass first. */
  approval?: ApprovalRequest | undefined;
  /** Something that the user should hear of at once. It goes into the log too. */
  notice?: string | undefined;
  /** This is a baseline of the goal's start, although the files have changed since. */
  isOfStart?: boolean;
  /** Higher is better. A score above every earlier one is progress. */
  score?: number;
  /** The goal cannot go on, for this reason. */
  stop?: { status: "blocked" | "stalled"; reason: string } | undefined;
  /** A provider failed, so there is no answer either way. */
  failure?: ProviderFailure;
}
