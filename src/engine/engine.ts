// The engine asks the core what happens, stores that, and does all of the work on files that goes with it.

import type { GateOutcomes } from "../gates/judge.ts";
import { listGates } from "../gates/state.ts";
import type { AgentAction } from "../goal/agent-actions.ts";
import { type Claim, findObjection, type Objection } from "../goal/claim.ts";
import { type Input, isApproval, type Preparation } from "../goal/effects.ts";
import type { ProviderFailure } from "../goal/outage.ts";
import { findStartTree, type Goal, isRunning } from "../goal/state.ts";
import { step, type Transition } from "../goal/step.ts";
import { awaitsBaseline, findToolBlock, type ToolUse } from "../goal/tool-use.ts";
import type { Receipt } from "../report/receipt.ts";
import type { FileChange } from "../snapshots/snapshots.ts";
import { isWithin } from "../util/paths.ts";
import { Checkout } from "./checkout.ts";
import { Commits, type ItemsCommit } from "./commits.ts";
import { prepare, runEffect, type Workers } from "./effects.ts";
import { GateRunner, type GateTools } from "./gate-runner.ts";
import { Denied, type DispatchOptions, requireAllowed } from "./journal.ts";
import type { EngineOptions } from "./options.ts";
import { Receipts } from "./receipts.ts";
import { Recorder } from "./recorder.ts";
import { type Actor, requireSnapshot, requireStore, restoreFiles } from "./restore.ts";
import { Staging } from "./staging.ts";
import { beginCommands } from "./worktree-shell.ts";

/** Why the gates are to run: to see where things stand, to commit the items just checked, or to judge a claim. */
export type GateRequest =
  | { purpose: "check" }
  | { purpose: "item"; ids: string[]; message?: string | undefined }
  | ({ purpose: "claim" } & Claim);

export interface GateResults extends ItemsCommit {
  outcomes: GateOutcomes;
  /** A claim was refused for this before any gate ran. */
  objection?: Objection | undefined;
  /** The reviewer's provider failed, so a claim was neither passed nor refused. */
  failure?: ProviderFailure | undefined;
}

export interface ToolCall extends ToolUse {
  isClaim?: boolean;
  /** The absolute path of the file that pi's `edit` or `write` is about to change. */
  writes?: string | undefined;
  signal?: AbortSignal | undefined;
}

export type Blocked =
  { by: "stopped" | "baselineFirst" } | { by: "worktree"; worktree: string } | { by: "gate"; reason: string };

export interface Diff {
  changes(): Promise<FileChange[]>;
  patch(): Promise<Buffer>;
}

export class Engine {
  readonly #workers: Workers;
  /** Set while the agent's commands of one turn may be running. */
  #agentCommands: ReturnType<typeof beginCommands> | undefined;

  constructor(options: EngineOptions) {
    const checkout = new Checkout(options);
    const recorder = new Recorder(options);
    const staging = new Staging(options, recorder);
    const gates = new GateRunner(options, recorder, staging);
    const commits = new Commits(options, recorder, staging, gates);
    const receipts = new Receipts(options, recorder, checkout);
    this.#workers = { options, checkout, recorder, staging, gates, commits, receipts };
  }

  /**
   * The only way to change a goal. Unless the step needs preparing, its events are stored before this returns its
   * promise. The step's effects are queued, and `idle` waits for them.
   */
  async dispatch(given: Input, options?: DispatchOptions): Promise<Transition> {
    const { journal, skipsEffects } = this.#workers.options;
    if ("pi" in given && ["turnEnded", "runEnded"].includes(given.pi.type)) this.#endAgentWork();
    let input = given;
    const prepared = new Set<Preparation["type"]>();
    while (!journal.isClosed) {
      const preparation = step(journal.context, input).preparations.find(({ type }) => !prepared.has(type));
      if (!preparation) break;
      prepared.add(preparation.type);
      const files = await prepare(this.#workers, preparation);
      if (files && isApproval(input)) input = { user: { type: "approve", tree: files.tree } };
    }
    const transition = journal.append(input, options);
    if (!skipsEffects) for (const effect of transition.effects) runEffect(this.#workers, effect);
    return transition;
  }

  #endAgentWork(): void {
    const { checkout } = this.#workers;
    checkout.endAgentWork();
    const commands = this.#agentCommands;
    this.#agentCommands = undefined;
    if (commands) void checkout.queue(async () => (await commands)());
  }

  /** Run the gates, and store what they found. It throws `Denied` if the goal does not allow that now. */
  runGates(request: GateRequest, tools: GateTools): Promise<GateResults> {
    this.#endAgentWork();
    switch (request.purpose) {
      case "check":
        return this.#check(tools);
      case "item":
        return this.#commitItems(request.ids, request.message, tools);
      case "claim":
        return this.#judgeClaim({ evidence: request.evidence, place: request.place }, tools);
    }
  }

  async #check(tools: GateTools): Promise<GateResults> {
    const { options, checkout, gates } = this.#workers;
    requireAllowed(options.journal, "runGates");
    const { revision } = options.journal.context.branch;
    const { outcomes, verdict } = await checkout.use(() => gates.check(tools, revision), tools.signal);
    await this.#act({ type: "runGates", revision, verdict });
    return { outcomes };
  }

  async #commitItems(ids: string[], message: string | undefined, tools: GateTools): Promise<GateResults> {
    const { options, checkout, commits } = this.#workers;
    const { context, goal } = options.journal;
    const outcomes: GateOutcomes = new Map();
    if (!ids.length || !goal?.branch || goal.status !== "active") return { outcomes };
    if (awaitsBaseline(context)) return { outcomes, notCommitted: "the baseline has not been taken" };
    const result = await checkout.use(() => commits.commitItems(ids, message, tools), tools.signal);
    // A hook that hangs would do so for every item.
    const stop = result.refusal?.stop;
    if (stop) await this.#act({ type: "block", reason: stop.reason });
    return { outcomes, ...result };
  }

  async #judgeClaim(claim: Claim, tools: GateTools): Promise<GateResults> {
    const { options, checkout, commits } = this.#workers;
    requireAllowed(options.journal, "claim");
    const { context } = options.journal;
    const { revision } = context.branch;
    const objection = findObjection(context, context.branch.goal as Goal, claim);
    if (objection) {
      await this.#act({ type: "claim", ...claim, revision, verdict: { proof: {}, results: {} } });
      return { outcomes: new Map(), objection };
    }
    const judge = () => commits.judgeClaim(tools, revision, claim.evidence);
    const { outcomes, verdict } = await checkout.use(judge, tools.signal);
    await this.#act({ type: "claim", ...claim, revision, verdict });
    return { outcomes, failure: verdict.failure };
  }

  async #act(action: AgentAction): Promise<void> {
    const { denial } = await this.dispatch({ agent: action });
    if (denial) throw new Denied(denial);
  }

  /** Every tool call of the agent's passes here first. It returns why the call may not run, if it may not. */
  async beforeToolCall(call: ToolCall): Promise<Blocked | undefined> {
    const { options, checkout } = this.#workers;
    const { journal, warnings, cwd } = options;
    // A goal that has just started may still be recording how the files were.
    if (!call.isNested) await this.idle();
    const block = findToolBlock(journal.context, call);
    if (block) return { by: block };
    // The agent must not read or edit files that another process has swapped in. It may have to free a full disk, though.
    const usesFiles = call.kind !== "goal" && !call.isNested && isRunning(journal.goal);
    if (usesFiles)
      await checkout.beginAgentWork(call.signal).catch((error: Error) => {
        if (!call.signal?.aborted) warnings.once(error.message);
      });
    if (usesFiles && call.kind === "work" && call.writes === undefined) {
      this.#agentCommands ??= beginCommands(options);
      await this.#agentCommands;
    }
    this.noteToolCall(call);

    const { goal } = journal;
    const file = call.writes;
    if (!goal || !isRunning(goal) || file === undefined) return undefined;
    const worktree = goal.branch?.worktree;
    // The conversation from before the move to the worktree may have the checkout's paths in it.
    if (worktree && isWithin(worktree.checkout, file)) return { by: "worktree", worktree: worktree.path };
    for (const gate of listGates(goal.gates)) {
      const reason = gate.guardWrite?.(goal.gates[gate.id], cwd, file);
      if (reason) return { by: "gate", reason };
    }
    return undefined;
  }

  /** The agent may have changed files with this call. Call it when a tool ends, too, as the work may come late. */
  noteToolCall({ kind, isNested, isClaim }: ToolCall): void {
    if (isNested || isClaim) return;
    const { options, gates, recorder } = this.#workers;
    const { branch, loop } = options.journal.context;
    gates.noteToolCall(kind === "work");
    const isForGoal = branch.goal?.status === "active" || loop.closing?.stage === "finishing";
    if (kind === "work" && isForGoal) recorder.noteWork();
  }

  /**
   * From one state of the files to another. Each is a snapshot's number, or "now" for the present files. "start" is the
   * first snapshot, with the commits of other people that have come in.
   */
  diff(from: number | "start" | "now", to: number | "now"): Promise<Diff> {
    const { options, checkout, recorder } = this.#workers;
    const goal = options.journal.goal as Goal;
    const findTree = (state: number | "now") => (state === "now" ? undefined : requireSnapshot(goal, state).tree);
    const toTree = findTree(to);
    const fromTree = from === "start" ? (findStartTree(goal) ?? findTree(0)) : findTree(from);
    return checkout.use(async () => {
      const snapshots = await requireStore(recorder, goal);
      const start = fromTree ?? (await snapshots.capture()).tree;
      const end = toTree ?? (await snapshots.capture()).tree;
      return { changes: () => snapshots.changes(start, end), patch: () => snapshots.patch(start, end) };
    });
  }

  /**
   * Put the files back to a snapshot, and return the snapshot that undoes it, if any file changed. `requireStillWanted`
   * is called when the restore's turn has come, and may throw.
   */
  async restore(snapshot: number, by: Actor, requireStillWanted?: () => void): Promise<number | undefined> {
    const { options, checkout, recorder, receipts } = this.#workers;
    const undo = await checkout.use(async () => {
      requireStillWanted?.();
      return restoreFiles(options, recorder, snapshot, by);
    });
    if (undo !== undefined) void receipts.update();
    return undo;
  }

  receipt(): Promise<Receipt> {
    const { options, checkout, receipts } = this.#workers;
    const { goal } = options.journal;
    return checkout.queue(() => receipts.build(goal));
  }

  /** Keep the receipt up to date at these absolute paths. It throws for one that cannot be written. */
  keepReceiptsAt(paths: string[]): Promise<void> {
    return this.#workers.receipts.keepAt(paths);
  }

  /** Resolves when no job is left. The host sends no request and runs no tool until then. */
  idle(): Promise<void> {
    return this.#workers.checkout.idle();
  }

  /** Finish every job. `isVerdictOutdated`: in a headless run, the agent changed files after the gates had passed. */
  async close(): Promise<{ isVerdictOutdated: boolean }> {
    const { options, checkout, gates, receipts } = this.#workers;
    this.#endAgentWork();
    checkout.limitWaiting();
    await this.idle();
    await receipts.update();
    return {
      isVerdictOutdated: options.journal.context.policy.isHeadless && (await gates.isVerdictOutdated(checkout)),
    };
  }
}
