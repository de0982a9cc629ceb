// All that is done with a goal's files: recording, judging, restoring and receipts. Each job takes its turn, here and
// under the checkout's lock, so that none sees the half-done work of another, be that this goal's or another's.
import { realpathSync } from "node:fs";
import { join } from "node:path";
import { runOutcomeOf } from "../gates/judge.ts";
import { listGates } from "../gates/state.ts";
import { headCommit } from "../git/git.ts";
import type { AgentAction } from "../goal/agent-actions.ts";
import { type Claim, type Objection, objectionTo } from "../goal/claim.ts";
import { awaitsSetup, type Goal, isRunning, isSameGoal } from "../goal/state.ts";
import { type Input, step, type Transition } from "../goal/step.ts";
import { awaitsBaseline, type ToolUse } from "../goal/tool-use.ts";
import { buildReceipt, type Receipt } from "../report/receipt.ts";
import { withCheckout } from "../snapshots/lock.ts";
import type { FileChange } from "../snapshots/snapshots.ts";
import { listSwaps } from "../snapshots/swap-records.ts";
import { onOwnSource } from "../testing/other-checkouts.ts";
import { ABSENT, unless } from "../util/files.ts";
import { isWithin } from "../util/paths.ts";
import { Queue } from "../util/queue.ts";
import { Commits } from "./commits.ts";
import { Denied, requireAllowed } from "./journal.ts";
import { fileFacts, NO_FILE_FACTS, writePullRequest, writeReceipts } from "./receipts.ts";
import { Recorder } from "./recorder.ts";
import { bestSnapshot, type Restorer, requireStore, restoreFiles, snapshotOf, UsersWorkAtStake } from "./restore.ts";
import type { EngineOptions } from "./setup.ts";
import { runSetup } from "./setup-command.ts";
import { type GateTools, type TrialResult, Trials } from "./trials.ts";

/** A host that is closing waits this long for another goal's run, and then does without its last look at the files. */
const PATIENCE_AT_CLOSE_MS = 10_000;

export class Engine {
  readonly #setup: EngineOptions;
  readonly #recorder: Recorder;
  readonly #trials: Trials;
  readonly #queue = new Queue();
  readonly #patience = new AbortController();
  #receiptPaths: string[] = [];
  #loadedCommits: Commits | undefined;

  constructor(setup: EngineOptions) {
    this.#setup = { ...setup, ownFiles: async () => [...this.#receiptPaths, ...(await setup.ownFiles())] };
    this.#recorder = new Recorder(this.#setup);
    this.#trials = new Trials(this.#setup, this.#recorder);
  }

  #withCheckout<Result>(job: () => Promise<Result>, signal = this.#patience.signal): Promise<Result> {
    const { warnings, isCheckoutHeld } = this.#setup;
    if (isCheckoutHeld) return job();
    return withCheckout(this.#setup, job, {
      signal,
      warn: (text) => warnings.now(text),
      onWait: (pid) => warnings.once(`Another goal (pid ${pid}) is using this checkout, so this one waits its turn.`),
    });
  }

  #inTurn<Result>(job: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    return this.#queue.add(() => this.#withCheckout(job, signal));
  }

  async #commits(): Promise<Commits> {
    this.#loadedCommits ??= new Commits(this.#setup, this.#recorder, this.#trials);
    return this.#loadedCommits;
  }

  /** Call before a goal that commits starts or resumes. False if git has no identity. */
  async learnCommitter(): Promise<boolean> {
    return (await this.#commits()).learnCommitter(!isRunning(this.#setup.journal.goal));
  }

  /** The job to do first, if this input completes a goal that commits. A kill between the two leaves a goal to resume. */
  #lastCommit(input: Input): (() => Promise<void>) | undefined {
    const { journal } = this.#setup;
    if (journal.isClosed || !journal.goal?.branch) return undefined;
    const complete = step(journal.context, input).events.find((event) => event.type === "complete");
    return complete && (async () => (await this.#commits()).commitLast(complete.snapshot));
  }

  /** In a goal's worktree, a gate's command that runs another checkout's source fails. */
  async #watched(tools: GateTools): Promise<GateTools> {
    const { dataDir, cwd } = this.#setup;
    const [worktrees, here] = [join(dataDir, "worktrees"), cwd].map((path) => unless(ABSENT, () => realpathSync(path)));
    if (!worktrees || !here || !isWithin(worktrees, here)) return tools;
    return { ...tools, shell: await onOwnSource(here, tools.shell) };
  }

  /** Resolves when no job is left. The host sends no request and runs no tool until then. */
  idle(): Promise<void> {
    return this.#queue.drained();
  }

  /** Finish every job, and write the receipts once more. */
  async close(): Promise<void> {
    setTimeout(() => this.#patience.abort(new Error("Another goal has the checkout.")), PATIENCE_AT_CLOSE_MS).unref();
    await this.idle();
    await this.updateReceipts();
  }

  isVerdictOutdated(): Promise<boolean> {
    return this.#trials.isVerdictOutdated((job) => this.#inTurn(job));
  }

  /** Read the user's files, and not those that some goal's run has in their place. It waits only for such a run. */
  reading<Result>(job: () => Promise<Result>): Promise<Result> {
    return listSwaps(this.#setup).length ? this.#withCheckout(job) : job();
  }

  ownFiles(): Promise<string[]> {
    return this.#setup.ownFiles();
  }

  /** The user's commit. A repository that git cannot read is only a warning. */
  head(): Promise<string | undefined> {
    return this.#setup.warnings.ifFails(() => headCommit(this.#setup.cwd));
  }

  /** Put back the files of a run that was killed. Taking the lock does that. */
  async recover(): Promise<void> {
    await this.#setup.warnings.ifFails(() => this.#inTurn(async () => {}));
  }

  /** Take a snapshot, unless the files are as in the latest. A failure is only a warning. */
  async record(): Promise<void> {
    const { keepsSnapshots, warnings } = this.#setup;
    if (keepsSnapshots) await warnings.ifFails(() => this.#inTurn(() => this.#recorder.tryRecord()));
  }

  /** If the step calls for a snapshot, take it first. It may show progress, which changes the step. */
  async dispatchRecorded(input: Input): Promise<Transition> {
    const { journal } = this.#setup;
    if (journal.isClosed || !step(journal.context, input).wantsSnapshot) return journal.dispatch(input);
    await this.record();
    const commit = this.#lastCommit(input);
    if (commit) await this.#inTurn(commit);
    const { goal } = journal;
    const transition = journal.dispatch(input, { isRecorded: true });
    if (!isSameGoal(journal.goal, goal)) void this.record();
    if (commit) await this.writePullRequest();
    return transition;
  }

  /** Make a move of the agent's, or throw `Denied`. */
  async move(agent: AgentAction): Promise<Goal> {
    const { journal } = this.#setup;
    // The gates have just recorded the files for a move that comes from them, and a new goal has none to record yet.
    const isDirect = "runOutcome" in agent || agent.type === "create";
    const commit = isDirect && this.#lastCommit({ agent });
    if (commit) await this.#inTurn(commit);
    const { denial } = isDirect ? journal.dispatch({ agent }) : await this.dispatchRecorded({ agent });
    if (denial) throw new Denied(denial);
    if (commit) await this.writePullRequest();
    return journal.goal as Goal;
  }

  /** Tell of a tool call of the agent's, when it starts and when it ends. A claim is none. */
  noteToolCall({ kind }: Pick<ToolUse, "kind">): void {
    const { branch, run } = this.#setup.journal.context;
    this.#trials.noteToolCall(kind === "work");
    const isForGoal = branch.goal?.status === "active" || run.closing?.stage === "finishing";
    if (kind === "work" && isForGoal) this.#recorder.noteWork();
  }

  /** Tell of an absolute path that a tool of the agent's is about to write. */
  async noteWrite(file: string): Promise<void> {
    const { journal, warnings, cwd } = this.#setup;
    if (journal.goal?.branch) await warnings.ifFails(async () => (await this.#commits()).written.note(cwd, file));
  }

  /** Check items with their evidence, and reopen others. */
  async tick(done: Record<string, string>, reopened: string[]): Promise<Goal> {
    const { journal, warnings, cwd } = this.#setup;
    const tick: AgentAction = { type: "tick", done, reopened };
    const { denial } = step(journal.context, { agent: tick });
    if (denial) throw new Denied(denial);
    const { gates } = journal.goal as Goal;
    // The marks go into a plan's file first, so that the tick's snapshot has them.
    for (const { id, hooks } of listGates(gates).filter(({ hooks }) => hooks.onTick)) {
      this.#recorder.noteWork();
      await warnings.ifFails(() =>
        this.#inTurn(async () => hooks.onTick?.(gates[id], cwd, { done: Object.keys(done), reopened })),
      );
    }
    return this.move(tick);
  }

  /** Commit the work of items that were just checked, if the goal commits. Returns why it must wait, if it must. */
  async commitItems(ids: string[], tools: GateTools): Promise<string | undefined> {
    const { goal } = this.#setup.journal;
    if (!ids.length || !goal?.branch || goal.status !== "active") return undefined;
    if (awaitsBaseline(this.#setup.journal.context)) return "the opening run has not been made";
    const [commits, watched] = [await this.#commits(), await this.#watched(tools)];
    return this.#inTurn(() => commits.commitItems(ids, watched), tools.signal);
  }

  async #runAfterSetup(tools: GateTools, revision: number): Promise<TrialResult> {
    const { goal } = this.#setup.journal;
    const setup = goal && awaitsSetup(goal) ? await runSetup(this.#setup, this.#recorder, tools) : undefined;
    const first = new Map(setup ? [["setup", setup]] : []);
    if (setup?.stop) return { outcomes: first, runOutcome: runOutcomeOf(first) };
    const { outcomes, runOutcome } = await this.#trials.run(await this.#watched(tools), revision);
    return { outcomes: new Map([...first, ...outcomes]), runOutcome };
  }

  /** Run the gates without a claim. The first such run has the set-up before it, and takes the baselines. */
  async runGates(tools: GateTools): Promise<TrialResult & { goal: Goal }> {
    const { journal } = this.#setup;
    requireAllowed(journal, "runGates");
    const { revision } = journal.context.branch;
    const result = await this.#inTurn(() => this.#runAfterSetup(tools, revision), tools.signal);
    return { ...result, goal: await this.move({ type: "runGates", revision, runOutcome: result.runOutcome }) };
  }

  /** Judge a claim. With an `objection`, it was refused before any gate ran. */
  async claim(claim: Claim, tools: GateTools): Promise<TrialResult & { goal: Goal; objection: Objection | undefined }> {
    const { journal } = this.#setup;
    requireAllowed(journal, "claim");
    const { context } = journal;
    const { revision } = context.branch;
    const objection = objectionTo(context, journal.goal as Goal, claim);
    const result: TrialResult = objection
      ? { outcomes: new Map(), runOutcome: { proof: {}, results: {} } }
      : await this.#inTurn(
          async () => this.#trials.run(await this.#watched(tools), revision, claim.evidence),
          tools.signal,
        );
    const goal = await this.move({ type: "claim", ...claim, revision, runOutcome: result.runOutcome });
    return { ...result, goal, objection };
  }

  /** The user agrees to what the goal asked. That completes it, if the files are still those that were judged. */
  async approve(): Promise<void> {
    const { journal } = this.#setup;
    await this.#inTurn(async () => {
      const files = journal.goal?.pendingApproval && (await this.#recorder.tryRecord());
      const input: Input = { user: { type: "approve", tree: files?.tree } };
      await this.#lastCommit(input)?.();
      const { refusal } = journal.dispatch(input, { isRecorded: true });
      if (refusal) throw new Error(refusal);
    });
    await this.writePullRequest();
  }

  /** Returns the snapshot that undoes it, if any file changed. `require` is asked when its turn has come, and may throw. */
  async restore(to: number, by: Restorer, require?: () => void): Promise<number | undefined> {
    const undo = await this.#inTurn(async () => {
      require?.();
      return restoreFiles(this.#setup, this.#recorder, to, by);
    });
    if (undo !== undefined) void this.updateReceipts();
    return undo;
  }

  /** A goal that has stopped short ends on its best attempt, if it has one. */
  async endOnBest(stopped: Goal): Promise<void> {
    const { journal, warnings } = this.#setup;
    const best = bestSnapshot(stopped);
    if (best === undefined) return;
    const restore = async (): Promise<void> => {
      if (!isSameGoal(journal.goal, stopped) || isRunning(journal.goal)) return;
      await restoreFiles(this.#setup, this.#recorder, best, "goal").catch((error: Error) => {
        if (!(error instanceof UsersWorkAtStake)) throw error;
        warnings.remark(
          `The best attempt is snapshot ${best}, but ${error.message}, so the files are left as they are. /goal restore best goes back to it.`,
        );
      });
    };
    await warnings.ifFails(() => this.#inTurn(restore));
  }

  /** Tell the user what the gates find in the files, at a resume or a stop. */
  async remark(goal: Goal): Promise<void> {
    const { journal, warnings, cwd } = this.#setup;
    const gates = listGates(goal.gates).filter(({ hooks }) => hooks.remark);
    const remark = async (): Promise<void> => {
      for (const { id, hooks } of gates) {
        const text = await hooks.remark?.(goal.gates[id], cwd, goal);
        if (text && isSameGoal(journal.goal, goal)) warnings.remark(text);
      }
    };
    if (gates.length) await warnings.ifFails(() => this.#queue.add(() => this.reading(remark)));
  }

  /** From one snapshot to another, or to the present files. */
  patch(goal: Goal, from: number, to?: number): Promise<Buffer> {
    const [end, start] = [to === undefined ? undefined : snapshotOf(goal, to), snapshotOf(goal, from)];
    return this.#inTurn(async () => {
      const snapshots = await requireStore(this.#recorder, goal);
      return snapshots.patch(start.tree, (end ?? (await snapshots.capture())).tree);
    });
  }

  /** The changes that a restore of this snapshot would make. */
  changesTo(goal: Goal, number: number): Promise<FileChange[]> {
    const { tree } = snapshotOf(goal, number);
    return this.#inTurn(async () => {
      const snapshots = await requireStore(this.#recorder, goal);
      return snapshots.changes((await snapshots.capture()).tree, tree);
    });
  }

  async #receiptOf(goal: Goal | undefined): Promise<Receipt> {
    const look = () => this.#withCheckout(() => fileFacts(this.#setup, this.#recorder, goal));
    const facts = (await this.#setup.warnings.ifFails(look)) ?? NO_FILE_FACTS;
    return { ...buildReceipt(goal, Date.now()), ...facts };
  }

  receipt(goal: Goal): Promise<Receipt> {
    return this.#queue.add(() => this.#receiptOf(goal));
  }

  /** The text of the pull request, for a goal that has just completed on a branch. */
  async writePullRequest(): Promise<void> {
    const { journal, warnings } = this.#setup;
    const { goal } = journal;
    if (goal?.status !== "complete" || !goal.pullRequest) return;
    await warnings.ifFails(() => this.#queue.add(async () => writePullRequest(goal, await this.#receiptOf(goal))));
  }

  /** Hand the receipt of a goal that has ended to a job, which the host waits for and which may use the checkout. */
  async reportEnd(ended: Goal, job: (receipt: Receipt) => Promise<void>): Promise<void> {
    const { journal, warnings } = this.#setup;
    const report = async (): Promise<void> => {
      // By now the goal has its last snapshot too, unless the user has moved on.
      const { goal } = journal;
      await job(await this.#receiptOf(goal && isSameGoal(goal, ended) && goal.status === ended.status ? goal : ended));
    };
    await this.#queue.add(() => warnings.ifFails(report));
  }

  #writeReceipts(): Promise<Map<string, Error>> {
    return this.#queue.add(async () => {
      const [paths, { goal }] = [this.#receiptPaths, this.#setup.journal];
      return paths.length ? writeReceipts(paths, goal, await this.#receiptOf(goal)) : new Map();
    });
  }

  /** Start writing the receipt to these absolute paths. One that cannot be written throws, after the others have been. */
  async keepReceiptsAt(paths: string[]): Promise<void> {
    this.#receiptPaths = paths;
    const failures = await this.#writeReceipts();
    this.#receiptPaths = paths.filter((path) => !failures.has(path));
    for (const error of failures.values()) throw error;
  }

  async updateReceipts(): Promise<void> {
    const { warnings } = this.#setup;
    for (const { message } of (await warnings.ifFails(() => this.#writeReceipts()))?.values() ?? [])
      warnings.once(message);
  }
}
