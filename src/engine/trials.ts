// One run of the gates, on one state of the files.
import type { GateOutcome, Review, ShellResult } from "../gates/gate.ts";
import { type GateOutcomes, runGates, runOutcomeOf, type SharedTrial } from "../gates/judge.ts";
import { fromEachGate, lacksBaseline, listGates } from "../gates/state.ts";
import type { Verdict } from "../goal/claim.ts";
import { hasBudget } from "../goal/limits.ts";
import { type Goal, hasGates, isSameGoal } from "../goal/state.ts";
import { listPaths } from "../util/text.ts";
import { Denied } from "./journal.ts";
import type { Recorded, Recorder } from "./recorder.ts";
import type { EngineOptions } from "./setup.ts";

/** What a reviewer is asked to judge. */
export interface ReviewRequest {
  goal: Goal;
  evidence: string;
  files: Recorded | undefined;
  model: string | undefined;
  /** Those of an earlier review. */
  findings: string | undefined;
  earlier: GateOutcome[];
  hasBudget(): boolean;
}

/** What the gates may use. In pi these last only as long as one tool call, so they come with each run. */
export interface GateTools {
  shell(command: string): Promise<ShellResult>;
  review(assignment: ReviewRequest): Promise<Review>;
  signal?: AbortSignal | undefined;
  /** No agent made the change, so every changed test counts as declared. */
  declaresAll?: boolean;
  /** Nobody will read what the other gates find at the start, so they are not run. */
  takesBaselinesOnly?: boolean;
}

export interface TrialResult {
  outcomes: GateOutcomes;
  runOutcome: Verdict;
}

interface LatestTrial {
  goal: Goal;
  outcomes: GateOutcomes;
  revision: number;
  /** The files that the gates ran on, and as the gates left them. */
  tree: string | undefined;
  treeAfter: string | undefined;
  /** The most that a tool call has done since. */
  since: "nothing" | "looking" | "work";
}

function withBaselineGates(goal: Goal): Goal {
  const gates = listGates(goal.gates).filter(({ baseline }) => baseline);
  return { ...goal, gates: Object.fromEntries(gates.map(({ id }) => [id, goal.gates[id]])) };
}

export class Trials {
  readonly #setup: EngineOptions;
  readonly #recorder: Recorder;
  #latest: LatestTrial | undefined;

  constructor(setup: EngineOptions, recorder: Recorder) {
    this.#setup = setup;
    this.#recorder = recorder;
  }

  /** `revision` is that of the terms that the agent knew. With `evidence`, it is a claim. */
  async run(tools: GateTools, revision: number, evidence?: string): Promise<TrialResult> {
    const { journal, warnings } = this.#setup;
    const files = await this.#recorder.tryRecord();
    const { goal } = journal;
    if (!goal || journal.context.branch.revision !== revision) throw new Denied("stale");
    if (files && lacksBaseline(goal)) await this.#sayWhatDiffers(goal, files);
    const latest = this.#latest;
    const stands =
      latest?.since === "nothing" &&
      isSameGoal(latest.goal, goal) &&
      latest.revision === revision &&
      latest.goal.declared === goal.declared &&
      latest.goal.approvals === goal.approvals &&
      files !== undefined &&
      files.tree === latest.tree;
    const trial = await this.trialFor(
      tools,
      tools.takesBaselinesOnly ? withBaselineGates(goal) : goal,
      files,
      evidence,
    );
    const outcomes = await runGates(trial, stands ? latest.outcomes : undefined);
    tools.signal?.throwIfAborted();
    for (const { notice } of outcomes.values()) if (notice) warnings.remark(notice);
    const ranCode = listGates(goal.gates).some(({ kind }) => kind === "command");
    const treeAfter = files && ranCode ? await this.#recorder.afterGates(files) : files?.tree;
    this.#latest = { goal, outcomes, revision, tree: files?.tree, treeAfter, since: "nothing" };
    return {
      outcomes,
      runOutcome: { ...runOutcomeOf(outcomes), snapshot: files?.number, head: files?.head, treeAfter },
    };
  }

  async trialFor(tools: GateTools, goal: Goal, files: Recorded | undefined, evidence?: string): Promise<SharedTrial> {
    const { journal, cwd, ownFiles } = this.#setup;
    const mayStillSpend = (): boolean => hasBudget(journal.goal ?? goal, Date.now());
    return {
      goal,
      evidence,
      declared: tools.declaresAll ? "all" : goal.declared,
      cwd,
      ownFiles: [
        ...(await ownFiles()),
        ...fromEachGate(goal, (gate, { config: terms }) => gate.hooks.ownFiles?.(terms, cwd)),
      ],
      files,
      signal: tools.signal,
      shell: tools.shell,
      review: (model, findings, earlier) =>
        tools.review({ goal, evidence: evidence ?? "", files, model, findings, earlier, hasBudget: mayStillSpend }),
      hasBudget: mayStillSpend,
    };
  }

  /** A baseline that is taken late accepts whatever was changed before it. */
  async #sayWhatDiffers(goal: Goal, { snapshots, tree }: Recorded): Promise<void> {
    const { warnings } = this.#setup;
    const changes = await warnings.ifFails(() => snapshots.changes(goal.snapshots[0]?.tree ?? tree, tree));
    if (changes?.length)
      warnings.remark(
        `The baseline is taken now, when these files already differ from the goal's start: ${listPaths(changes, 20)}.`,
      );
  }

  noteToolCall(isWork: boolean): void {
    if (this.#latest && this.#latest.since !== "work") this.#latest.since = isWork ? "work" : "looking";
  }

  /** Whether the agent worked on after the goal's gates had passed. Without snapshots, any work may have changed the files. */
  async isVerdictOutdated(inTurn: <Result>(job: () => Promise<Result>) => Promise<Result>): Promise<boolean> {
    const latest = this.#latest;
    const { goal = latest?.goal } = this.#setup.journal;
    if (latest?.since !== "work" || !hasGates(latest.goal.gates) || !isSameGoal(latest.goal, goal)) return false;
    if (latest.treeAfter === undefined) return true;
    const capture = async () => (await this.#recorder.storeOf(latest.goal))?.capture();
    const present = await inTurn(capture).catch(() => undefined);
    return present?.tree !== latest.treeAfter;
  }
}
