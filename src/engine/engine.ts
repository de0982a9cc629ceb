// The engine asks the core what happens, stores that, and does all of the work on files that goes with it.
// This class is all that a host sees of it. Each method hands its work to a neighbouring file.

import type { AgentAction } from "../goal/agent-actions.ts";
import { type Input, isApproval, type Preparation } from "../goal/effects.ts";
import { findStartTree, type Goal } from "../goal/state.ts";
import { step, type Transition } from "../goal/step.ts";
import type { Receipt } from "../report/receipt.ts";
import type { FileChange } from "../snapshots/snapshots.ts";
import { Checkout } from "./checkout.ts";
import { Commits } from "./commits/commits.ts";
import { Staging } from "./commits/staging.ts";
import { prepare, runEffect, type Workers } from "./effects.ts";
import { answerGateRequest, type GateRequest, type GateResults } from "./gate-runs/gate-requests.ts";
import { GateRunner, type GateTools } from "./gate-runs/gate-runner.ts";
import { Denied, type DispatchOptions } from "./journal.ts";
import type { EngineOptions } from "./options.ts";
import { Receipts } from "./receipts.ts";
import { Recorder } from "./recorder.ts";
import { type Actor, requireSnapshot, requireStore, restoreFiles } from "./restore.ts";
import { type Blocked, type ToolCall, ToolCalls } from "./tool-calls.ts";

export interface Diff {
  changes(): Promise<FileChange[]>;
  patch(): Promise<Buffer>;
}

export class Engine {
  readonly #workers: Workers;
  readonly #toolCalls: ToolCalls;

  constructor(options: EngineOptions) {
    const checkout = new Checkout(options);
    const recorder = new Recorder(options);
    const staging = new Staging(options, recorder);
    const gates = new GateRunner(options, recorder, staging);
    const commits = new Commits(options, recorder, staging, gates);
    const receipts = new Receipts(options, recorder, checkout);
    this.#workers = { options, checkout, recorder, staging, gates, commits, receipts };
    this.#toolCalls = new ToolCalls(this.#workers);
  }

  /**
   * The only way to change a goal. Unless the step needs preparing, its events are stored before this returns its
   * promise. The step's effects are queued, and `idle` waits for them.
   */
  async dispatch(given: Input, options?: DispatchOptions): Promise<Transition> {
    const { journal, skipsEffects } = this.#workers.options;
    if ("pi" in given && ["turnEnded", "runEnded"].includes(given.pi.type)) this.#toolCalls.endAgentWork();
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

  /** Run the gates, and store what they found. It throws `Denied` if the goal does not allow that now. */
  runGates(request: GateRequest, tools: GateTools): Promise<GateResults> {
    this.#toolCalls.endAgentWork();
    return answerGateRequest(this.#workers, request, tools, (action) => this.#act(action));
  }

  async #act(action: AgentAction): Promise<void> {
    const { denial } = await this.dispatch({ agent: action });
    if (denial) throw new Denied(denial);
  }

  /** Every tool call of the agent's passes here first. It returns why the call may not run, if it may not. */
  beforeToolCall(call: ToolCall): Promise<Blocked | undefined> {
    return this.#toolCalls.admit(call);
  }

  /** A tool has ended, and may have changed files since it was let through. */
  afterToolCall(call: ToolCall): void {
    this.#toolCalls.note(call);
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

  /** Resolves when no job is left. The host sends no request and runs no tool until then. */
  idle(): Promise<void> {
    return this.#workers.checkout.idle();
  }

  /** Finish every job. `isVerdictOutdated`: in a headless run, the agent changed files after the gates had passed. */
  async close(): Promise<{ isVerdictOutdated: boolean }> {
    const { options, checkout, gates, receipts } = this.#workers;
    this.#toolCalls.endAgentWork();
    checkout.limitWaiting();
    await this.idle();
    await receipts.update();
    return {
      isVerdictOutdated: options.journal.context.policy.isHeadless && (await gates.isVerdictOutdated(checkout)),
    };
  }
}
