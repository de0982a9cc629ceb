// The agent's tool calls: whether each may run, and what the engine must know about the files because it did.

import { listGates } from "../gates/state.ts";
import { isRunning } from "../goal/state.ts";
import { findToolBlock, type ToolUse } from "../goal/tool-use.ts";
import { isWithin } from "../util/paths.ts";
import type { Workers } from "./effects.ts";
import { beginCommands } from "./gate-runs/worktree-shell.ts";

export interface ToolCall extends ToolUse {
  isClaim?: boolean;
  /** The absolute path of the file that pi's `edit` or `write` is about to change. */
  writes?: string | undefined;
  signal?: AbortSignal | undefined;
}

export type Blocked =
  { by: "stopped" | "baselineFirst" } | { by: "worktree"; worktree: string } | { by: "gate"; reason: string };

export class ToolCalls {
  readonly #workers: Workers;
  /** Set while the agent's commands of one turn may be running. */
  #agentCommands: ReturnType<typeof beginCommands> | undefined;

  constructor(workers: Workers) {
    this.#workers = workers;
  }

  /** It returns why the call may not run, if it may not. */
  async admit(call: ToolCall): Promise<Blocked | undefined> {
    const { options, checkout } = this.#workers;
    const { journal, warnings, cwd } = options;
    // A goal that has just started may still be recording how the files were.
    if (!call.isNested) await checkout.idle();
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
    this.note(call);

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
  note({ kind, isNested, isClaim }: ToolCall): void {
    if (isNested || isClaim) return;
    const { options, gates, recorder } = this.#workers;
    const { branch, loop } = options.journal.context;
    gates.noteToolCall(kind === "work");
    const isForGoal = branch.goal?.status === "active" || loop.closing?.stage === "finishing";
    if (kind === "work" && isForGoal) recorder.noteWork();
  }

  /** None of the agent's tools is running any more. */
  endAgentWork(): void {
    const { checkout } = this.#workers;
    checkout.endAgentWork();
    const commands = this.#agentCommands;
    this.#agentCommands = undefined;
    if (commands) void checkout.queue(async () => (await commands)());
  }
}
