// One run of the gates, on one state of the files. The caller holds the checkout.
import type { GateContext, GateOutcome, Purpose, Review } from "../../gates/gate.ts";
import { findRefusal, type GateOutcomes, runGates, type SharedContext, toVerdict } from "../../gates/judge.ts";
import { hasRequiredGates, listGates } from "../../gates/state.ts";
import type { Verdict } from "../../goal/claim.ts";
import { hasBudget } from "../../goal/limits.ts";
import { awaitsSetup, type Goal, isSameGoal } from "../../goal/state.ts";
import { findOpenTasks, listPlanFiles } from "../../plan/checklist.ts";
import { listPaths } from "../../util/text.ts";
import type { Checkout } from "../checkout.ts";
import type { Staging } from "../commits/staging.ts";
import { Denied } from "../journal.ts";
import type { EngineOptions } from "../options.ts";
import type { Recorded, Recorder } from "../recorder.ts";
import { GateRewrites } from "./gate-rewrites.ts";
import { runSetup } from "./setup-command.ts";
import { watchInWorktree } from "./worktree-shell.ts";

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
  shell: GateContext["shell"];
  review(request: ReviewRequest): Promise<Review>;
  signal?: AbortSignal | undefined;
  /** No agent made the change, so every changed test counts as declared. */
  declaresAll?: boolean;
  /** Nobody will read what the other gates find at the start, so they are not run. */
  takesBaselinesOnly?: boolean;
}

export interface Judgement {
  outcomes: GateOutcomes;
  verdict: Verdict;
}

interface LatestRun {
  goal: Goal;
  outcomes: GateOutcomes;
  revision: number;
  /** The files that the gates ran on, and the files as the gates left them. */
  tree: string | undefined;
  treeAfter: string | undefined;
  /** The most that a tool call has done since. */
  since: "nothing" | "looking" | "work";
}

function keepBaselineGates(goal: Goal): Goal {
  const gates = listGates(goal.gates).filter(({ baseline }) => baseline);
  return { ...goal, gates: Object.fromEntries(gates.map(({ id }) => [id, goal.gates[id]])) };
}

export class GateRunner {
  readonly #options: EngineOptions;
  readonly #recorder: Recorder;
  readonly #staging: Staging;
  readonly #rewrites = new GateRewrites();
  #latest: LatestRun | undefined;

  constructor(options: EngineOptions, recorder: Recorder, staging: Staging) {
    this.#staging = staging;
    this.#options = options;
    this.#recorder = recorder;
  }

  /** Run the gates without a claim. The first such run has the set-up before it, and takes the baselines. */
  async check(tools: GateTools, revision: number): Promise<Judgement> {
    const { goal } = this.#options.journal;
    if (!goal || !awaitsSetup(goal)) return this.#run("check", tools, revision, "");
    const setup = await this.#staging.watchSetup(goal, () => runSetup(this.#options, this.#recorder, tools));
    const first: GateOutcomes = new Map([["setup", setup]]);
    if (setup.stop) return { outcomes: first, verdict: toVerdict(first) };
    const { outcomes, verdict } = await this.#run("check", tools, revision, "");
    return { outcomes: new Map([...first, ...outcomes]), verdict };
  }

  /** If the gates pass but rewrite a file, they run once more, and the verdict is about the files as rewritten. */
  judgeClaim(tools: GateTools, revision: number, evidence: string): Promise<Judgement> {
    // Without an agent, the verdict is about a change that is already made.
    return this.#run("claim", tools, revision, evidence, { mayRunAgain: !tools.declaresAll });
  }

  /** Why these files are worse than those at the start, if they are. Nothing is stored of this run. */
  async judgeItem(tools: GateTools, goal: Goal, files: Recorded): Promise<string | undefined> {
    const outcomes = await runGates(await this.#buildContext("item", tools, goal, files, ""));
    await this.#recorder.noteGateOutput(files);
    return findRefusal(outcomes)?.refusal;
  }

  /** `revision` is that of the goal that the agent knew when it asked. */
  async #run(
    purpose: Purpose,
    tools: GateTools,
    revision: number,
    evidence: string,
    { mayRunAgain = false } = {},
  ): Promise<Judgement> {
    const { journal, warnings, cwd } = this.#options;
    const files = await this.#recorder.tryRecord();
    const { goal } = journal;
    if (!goal || journal.context.branch.revision !== revision) throw new Denied("stale");

    const judged = tools.takesBaselinesOnly ? keepBaselineGates(goal) : goal;
    const reusable = this.#findReusable(goal, revision, files);
    const context = await this.#buildContext(purpose, tools, judged, files, evidence);
    let hasRewritten = false;
    const willRunAgain = async (treeNow?: string): Promise<boolean> => {
      if (!mayRunAgain || !files || hasRewritten) return hasRewritten;
      const after = treeNow ?? (await files.snapshots.capture()).tree;
      hasRewritten = (await this.#rewrites.list(files.snapshots, files.tree, after)).length > 0;
      return hasRewritten;
    };
    const outcomes = await runGates({ ...context, willRunAgain }, reusable);
    tools.signal?.throwIfAborted();
    const hasBaselineOfPresent = [...outcomes.values()].some(({ baseline, isOfStart }) => baseline && !isOfStart);
    if (files && hasBaselineOfPresent) await this.#warnOfLateBaseline(goal, files);
    for (const { notice } of outcomes.values()) if (notice) warnings.remark(notice);

    const hasRunCode = listGates(goal.gates).some(({ kind }) => kind === "command");
    const treeAfter = files && hasRunCode ? await this.#recorder.noteGateOutput(files) : files?.tree;
    const needsAnotherRun = treeAfter !== undefined && !findRefusal(outcomes) && (await willRunAgain(treeAfter));
    if (files && treeAfter)
      await warnings.ifFails(() => this.#rewrites.noteRun(files.snapshots, files.tree, treeAfter));
    if (needsAnotherRun) return this.#run(purpose, tools, revision, evidence);

    this.#latest = { goal, outcomes, revision, tree: files?.tree, treeAfter, since: "nothing" };
    const openTasks = goal.plan && findOpenTasks(goal.plan, cwd, goal.checklist);
    return {
      outcomes,
      verdict: { ...toVerdict(outcomes), openTasks, snapshot: files?.number, head: files?.head, treeAfter },
    };
  }

  /** The outcomes of the run just before, if nothing that they depend on can have changed. */
  #findReusable(goal: Goal, revision: number, files: Recorded | undefined): GateOutcomes | undefined {
    const latest = this.#latest;
    if (latest?.since !== "nothing" || !files || files.tree !== latest.tree) return undefined;
    const isSameQuestion =
      isSameGoal(latest.goal, goal) &&
      latest.revision === revision &&
      latest.goal.declared === goal.declared &&
      latest.goal.approvals === goal.approvals;
    return isSameQuestion ? latest.outcomes : undefined;
  }

  async #buildContext(
    purpose: Purpose,
    tools: GateTools,
    goal: Goal,
    files: Recorded | undefined,
    evidence: string,
  ): Promise<SharedContext> {
    const { journal, cwd, ownFiles } = this.#options;
    const mayStillSpend = (): boolean => hasBudget(journal.goal ?? goal, Date.now());
    return {
      goal,
      purpose,
      declared: tools.declaresAll ? "all" : goal.declared,
      cwd,
      ownFiles: [...(await ownFiles()), ...(goal.plan ? listPlanFiles(goal.plan, cwd) : [])],
      files,
      signal: tools.signal,
      shell: await watchInWorktree(this.#options, goal, tools.shell),
      review: (model, findings, earlier) =>
        tools.review({ goal, evidence, files, model, findings, earlier, hasBudget: mayStillSpend }),
      hasBudget: mayStillSpend,
      whileStaged: (job) =>
        files && goal.branch && !goal.commitsEverything ? this.#staging.whileStaged(goal, files, job) : job(),
    };
  }

  /** A baseline that is taken late accepts whatever was changed before it. */
  async #warnOfLateBaseline(goal: Goal, { snapshots, tree }: Recorded): Promise<void> {
    const { warnings } = this.#options;
    const changes = await warnings.ifFails(() => snapshots.changes(goal.snapshots[0]?.tree ?? tree, tree));
    if (changes?.length)
      warnings.remark(
        `The baseline is taken now, when these files already differ from the goal's start: ${listPaths(changes, 20)}. Those changes will not be judged as the goal's work.`,
      );
  }

  noteToolCall(isWork: boolean): void {
    if (this.#latest && this.#latest.since !== "work") this.#latest.since = isWork ? "work" : "looking";
  }

  /** Whether the agent changed files after the latest run of the gates. Without snapshots, any work may have. */
  async isVerdictOutdated(checkout: Checkout): Promise<boolean> {
    const latest = this.#latest;
    if (latest?.since !== "work" || !hasRequiredGates(latest.goal.gates)) return false;
    if (!isSameGoal(latest.goal, this.#options.journal.goal ?? latest.goal)) return false;
    if (latest.treeAfter === undefined) return true;
    const capture = async () => (await this.#recorder.openStore(latest.goal))?.capture();
    const present = await checkout.use(capture).catch(() => undefined);
    return present?.tree !== latest.treeAfter;
  }
}
