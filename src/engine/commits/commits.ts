// --commit: what a change must get through before it becomes a commit, and what the goal then knows of its branch.

import { join } from "node:path";
import type { GateOutcome } from "../../gates/gate.ts";
import { findRefusal, type GateOutcomes, toVerdict } from "../../gates/judge.ts";
import { listCommitsSince } from "../../git/branches.ts";
import { findUndoCommand } from "../../git/earlier-commits.ts";
import { FRESH_CHECKOUT, HOOKS, type HooksResult, readHooksResult } from "../../goal/commit-results.ts";
import { type ChecklistItem, type GateRun, type Goal, isSameGoal, listIncoming } from "../../goal/state.ts";
import { toSubject } from "../../report/branch.ts";
import { findUnfinishedOperation } from "../../snapshots/commit.ts";
import type { LeftOut } from "../../snapshots/commit-baseline.ts";
import { listSome, oneLine, plain, truncate } from "../../util/text.ts";
import type { GateRunner, GateTools, Judgement } from "../gate-runs/gate-runner.ts";
import { Denied } from "../journal.ts";
import type { EngineOptions } from "../options.ts";
import type { Recorded, Recorder } from "../recorder.ts";
import { findWorktreeTests, testFreshCheckout } from "./fresh-checkout.ts";
import { Hooks } from "./hooks.ts";
import { describeLeftOut, type Staging, type StoredFiles } from "./staging.ts";

/** The gates may rewrite what the hooks have passed, and the hooks what the gates have passed. */
const MOST_GATE_RUNS = 2;
const UNRECORDED = "the files could not be recorded";

/** A line that was cut for the subject stands whole in the body. */
function formatMessage(line: string, body: string): string {
  const subject = toSubject(line);
  const whole = oneLine(line, 4000);
  return `${[subject, subject !== whole && whole, body].filter(Boolean).join("\n\n")}\n`;
}

function writeGoalMessage({ objective, commitMessage }: Goal): string {
  if (commitMessage) return `${commitMessage}\n`;
  const [first = "", ...rest] = plain(objective).trim().split("\n");
  return formatMessage(first, truncate(rest.join("\n").trim(), 4000));
}

/** The items that were checked since the last commit have their work in this one too. */
function writeItemsMessage({ checklist, log }: Goal, ids: string[]): string {
  const since = log.slice(log.findLastIndex(({ event }) => event.type === "commit") + 1);
  const held = new Set(since.flatMap(({ event }) => (event.type === "tick" ? Object.keys(event.done) : [])));
  const describe = ({ description }: ChecklistItem): string => oneLine(description, 1000);
  const named = checklist
    .filter(({ id }) => ids.includes(id))
    .map(describe)
    .join("; ");
  const items = checklist.filter(({ id, evidence }) => evidence && held.has(id)).map((item) => `- ${describe(item)}`);
  if (items.length < 2) return formatMessage(named, "");
  return formatMessage(toSubject(named), `This holds the work of these tasks:\n\n${items.join("\n")}`);
}

/** As with a gate, an error counts as a refusal. */
async function refuseOnError<Outcome>(
  subject: string,
  { signal }: GateTools,
  run: () => Promise<Outcome>,
): Promise<Outcome | GateOutcome<never>> {
  try {
    return await run();
  } catch (error) {
    signal?.throwIfAborted();
    const refusal = `${subject} could not run: ${oneLine((error as Error).message, 1000)}`;
    return { summary: `${subject} could not run`, refusal, explanation: `No commit can be made, because ${refusal}` };
  }
}

const describeForbidden = (files: LeftOut[]): string =>
  `commits that the agent made hold files that must stay out: ${describeLeftOut(files)}`;

async function refuseForbiddenFiles(goal: Goal, repoRoot: string, files: LeftOut[]): Promise<GateOutcome<never>> {
  const refusal = describeForbidden(files);
  const undo = await findUndoCommand(repoRoot, goal.commits.at(-1)?.sha ?? goal.head, listIncoming(goal));
  const advice = `Take them out of the branch's history. \`${undo}\` undoes your commits and keeps the files.`;
  return { summary: "private files committed", refusal, explanation: `No commit can be made: ${refusal}. ${advice}` };
}

function refuseUnfinishedOperation(operation: string): GateOutcome<never> {
  const refusal = `a ${operation} is under way`;
  const advice = `Finish it yourself: resolve any conflict, \`git add\` those files, and run \`git commit --no-edit\`. Then try again.`;
  return { summary: `${operation} unfinished`, refusal, explanation: `No commit can be made: ${refusal}. ${advice}` };
}

const ENDLESS_REWRITES = "the hooks and the gates keep rewriting each other's files";
const NEVER_SETTLES: GateOutcome<never> = {
  summary: "hooks failed",
  refusal: ENDLESS_REWRITES,
  explanation: `No commit can be made: ${ENDLESS_REWRITES}. If you cannot make them agree, use status "blocked".`,
};

function joinJudgements(hooks: GateOutcome | undefined, gates?: Judgement): Judgement {
  const outcomes: GateOutcomes = new Map(hooks ? [[HOOKS, hooks]] : []);
  for (const [id, outcome] of gates?.outcomes ?? []) outcomes.set(id, outcome);
  return { outcomes, verdict: { ...gates?.verdict, ...toVerdict(outcomes) } };
}

/** What came of checking some items. It is empty if their work is committed, with nothing left out. */
export interface ItemsCommit {
  /** Why the work must wait for a later commit. */
  notCommitted?: string | undefined;
  /** The hooks' answer, if that is why. */
  refusal?: GateOutcome | undefined;
  leftOut?: string | undefined;
}

/** The caller holds the checkout. */
export class Commits {
  readonly #options: EngineOptions;
  readonly #recorder: Recorder;
  readonly #staging: Staging;
  readonly #gates: GateRunner;
  readonly #hooks: Hooks;

  constructor(options: EngineOptions, recorder: Recorder, staging: Staging, gates: GateRunner) {
    this.#options = options;
    this.#recorder = recorder;
    this.#staging = staging;
    this.#gates = gates;
    this.#hooks = new Hooks(options, recorder, staging);
  }

  /** The goal starts or is resumed, and the agent has not worked yet. */
  async prepareForWork(): Promise<void> {
    await this.#options.warnings.ifFails(() => this.#hooks.recovery.recoverFromKill());
    await this.#staging.takeBaseline();
  }

  /** What the change must get through before any gate sees it. Undefined if there was nothing to run or to tell. */
  #runHooks(
    goal: Goal,
    files: Recorded,
    message: string,
    tools: GateTools,
  ): Promise<GateOutcome<HooksResult> | undefined> {
    return refuseOnError("the hooks", tools, async () => {
      const operation = await findUnfinishedOperation(files.snapshots.repoRoot);
      if (operation) return refuseUnfinishedOperation(operation);
      const forbidden = goal.commitsEverything ? [] : await this.#staging.findForbiddenFiles(goal, files);
      if (forbidden.length) return refuseForbiddenFiles(goal, files.snapshots.repoRoot, forbidden);
      return goal.runsHooks ? this.#hooks.run(goal, files, message, tools) : undefined;
    });
  }

  /** The hooks and the gates take turns, until both have passed the same files or one of them refuses. */
  async #runHooksAndGates(tools: GateTools, revision: number, evidence: string): Promise<Judgement> {
    const { journal } = this.#options;
    let judged: Judgement | undefined;
    for (let gateRuns = 0; ; gateRuns++) {
      const files = await this.#recorder.tryRecord();
      const { goal } = journal;
      if (!goal || journal.context.branch.revision !== revision) throw new Denied("stale");
      const hooks = files && (await this.#runHooks(goal, files, writeGoalMessage(goal), tools));
      if (hooks?.refusal !== undefined) return joinJudgements(hooks);

      const seenByHooks = hooks ? await this.#recorder.tryRecord() : undefined;
      if (judged && this.#findJudgedTree(judged) === seenByHooks?.tree) return joinJudgements(hooks, judged);
      if (gateRuns === MOST_GATE_RUNS) return joinJudgements(NEVER_SETTLES);
      judged = await this.#gates.judgeClaim(tools, revision, evidence);
      const isSettled = !seenByHooks || this.#findJudgedTree(judged) === seenByHooks.tree;
      if (isSettled || findRefusal(judged.outcomes)) return joinJudgements(hooks, judged);
    }
  }

  #findJudgedTree({ verdict }: Judgement): string | undefined {
    return this.#options.journal.goal?.snapshots[verdict.snapshot ?? -1]?.tree;
  }

  /** The hooks run first, then the gates, and last the tests in a fresh checkout. The first refusal ends it. */
  async judgeClaim(tools: GateTools, revision: number, evidence: string): Promise<Judgement> {
    const { journal } = this.#options;
    if (!journal.goal?.branch) return this.#gates.judgeClaim(tools, revision, evidence);
    const judged = await this.#runHooksAndGates(tools, revision, evidence);
    const goal = journal.goal as Goal | undefined;
    if (!goal) throw new Denied("stale");
    const { outcomes } = judged;
    const tree = this.#findJudgedTree(judged);
    const snapshots = tree && (await this.#recorder.openStore(goal));
    const worktreeTests = findWorktreeTests(goal, outcomes);
    if (goal.testsFreshCheckout && snapshots && tree && worktreeTests && !findRefusal(outcomes)) {
      const request = { goal, files: { snapshots, tree }, worktreeTests, tools };
      const test = (): Promise<GateOutcome> => testFreshCheckout(this.#options, this.#staging, request);
      outcomes.set(FRESH_CHECKOUT, await refuseOnError("the fresh checkout", tools, test));
    }
    return { outcomes, verdict: { ...judged.verdict, ...toVerdict(outcomes) } };
  }

  /** Commit the work of the items that were just checked. `agentMessage` is what the agent wrote for it. */
  async commitItems(ids: string[], agentMessage: string | undefined, tools: GateTools): Promise<ItemsCommit> {
    const { journal, warnings } = this.#options;
    let files = await this.#recorder.tryRecord();
    const goal = journal.goal as Goal;
    const message = agentMessage ? `${agentMessage}\n` : writeItemsMessage(goal, ids);
    const hooks = files && (await this.#runHooks(goal, files, message, tools));
    if (hooks?.refusal !== undefined) return { notCommitted: hooks.refusal, refusal: hooks };
    if (hooks) files = await this.#recorder.tryRecord();

    const worse = files && (await this.#gates.judgeItem(tools, goal, files));
    tools.signal?.throwIfAborted();
    if (worse !== undefined) return { notCommitted: worse };
    if (!isSameGoal(journal.goal, goal) || journal.goal?.status !== "active")
      return { notCommitted: "the goal has stopped" };
    const { error, leftOut } = await this.#commit(goal, files, hooks?.result?.message ?? message);
    if (error)
      warnings.remark(`The work of ${listSome(ids, 5)} is not committed, and goes with the next commit: ${error}`);
    else await this.#store(goal);
    if (leftOut.length) warnings.once(`The commit leaves out ${describeLeftOut(leftOut)}.`);
    return { notCommitted: error, leftOut: describeLeftOut(leftOut) };
  }

  /** Commit the snapshot of the run that is about to complete the goal, or else the present files. */
  async commitLast(run: GateRun): Promise<void> {
    const { journal, dataDir, warnings } = this.#options;
    const present = run.snapshot === undefined ? await this.#recorder.tryRecord() : undefined;
    const goal = journal.goal as Goal;
    const snapshots = await warnings.ifFails(() => this.#recorder.openStore(goal));
    const judged = goal.snapshots[run.snapshot ?? -1];
    const files = present ?? (snapshots && judged && { snapshots, tree: judged.tree });
    // A goal can complete with no claim, and the agent can commit after one.
    const isJudged = files && !goal.commitsEverything;
    const forbidden = isJudged ? await warnings.ifFails(() => this.#staging.findForbiddenFiles(goal, files)) : [];
    const { error, leftOut } = await this.#commit(goal, files, readHooksResult(run)?.message ?? writeGoalMessage(goal));

    const missingWork = describeLeftOut(leftOut.filter(({ isWork }) => isWork));
    let failure: string | undefined;
    if (error) failure = `the last commit failed: ${error}`;
    else if (forbidden?.length) failure = describeForbidden(forbidden);
    else if (missingWork) failure = `the last commit leaves out ${missingWork}`;
    const name = `${goal.branch?.name.replace(/[^\w-]+/g, "-").slice(0, 60)}-${goal.startedAt.toString(36)}.md`;
    const pullRequest = join(dataDir, "pull-requests", name);
    await this.#store(goal, {
      failure,
      pullRequest,
      leftOut: describeLeftOut(leftOut.filter(({ isWork }) => !isWork)),
    });
  }

  async #commit(
    goal: Goal,
    files: StoredFiles | undefined,
    message: string,
  ): Promise<{ error?: string; leftOut: LeftOut[] }> {
    if (!files || !goal.branch) return { error: UNRECORDED, leftOut: [] };
    try {
      return { leftOut: await this.#staging.commit(goal, goal.branch.name, files, message) };
    } catch (error) {
      return { error: oneLine((error as Error).message, 400), leftOut: [] };
    }
  }

  /** The commits are read off the branch, since the agent may have made or rewritten some. */
  async #store(
    goal: Goal,
    last?: { failure: string | undefined; pullRequest: string; leftOut: string | undefined },
  ): Promise<void> {
    const { journal, cwd, warnings } = this.#options;
    const { branch, head, commits: known } = goal;
    const all =
      (branch && (await warnings.ifFails(() => listCommitsSince(cwd, head, branch.name, listIncoming(goal))))) ?? known;
    const differing = all.findIndex(({ sha }, index) => sha !== known[index]?.sha);
    const kept = differing < 0 ? all.length : differing;
    if (isSameGoal(journal.goal, goal))
      journal.append({ files: { event: { type: "commit", kept, commits: all.slice(kept), ...last } } });
  }
}
