// --setup: the command that makes the project ready, before any gate runs and before the agent may write.
import { basename } from "node:path";
import type { GateContext, GateOutcome, ShellResult } from "../../gates/gate.ts";
import { findEnclosingWorktree } from "../../git/worktrees.ts";
import { type Goal, isSameGoal } from "../../goal/state.ts";
import { noteInstalledFiles } from "../../snapshots/installed.ts";
import { fence } from "../../util/fence.ts";
import { realPathIfExists } from "../../util/files.ts";
import { keepTail, listPaths, oneLine } from "../../util/text.ts";
import { Denied } from "../journal.ts";
import type { EngineOptions } from "../options.ts";
import type { Recorder } from "../recorder.ts";
import { guardSetup } from "./setup-guard.ts";
import { recordRunsInWorktree } from "./worktree-shell.ts";

/** An installer may give the cause first, and then pages of usage. */
function bothEnds(output: string): string {
  const line = oneLine(output, output.length);
  return line.length > 380 ? `${line.slice(0, 150)} … ${line.slice(-230)}`.toWellFormed() : line;
}

function failure(command: string, { exitCode, output }: ShellResult): GateOutcome {
  const result = exitCode === null ? "gave no exit code" : `exited ${exitCode}`;
  const reason = [`the set-up \`${oneLine(command, 80)}\` ${result}`, bothEnds(output)].filter(Boolean).join(": ");
  const tail = fence("output", keepTail(output, { lines: 60, chars: 4000 }));
  return {
    summary: "set-up failed",
    refusal: reason,
    explanation: `The set-up ${JSON.stringify(command)} ${result}. The end of its output:\n${tail}`,
    stop: { status: "blocked", reason },
  };
}

/** Its outcome blocks the goal unless it exited 0. */
export async function runSetup(
  { journal, warnings, dataDir, cwd }: EngineOptions,
  recorder: Recorder,
  tools: Pick<GateContext, "shell"> & { signal?: AbortSignal | undefined },
): Promise<GateOutcome> {
  const goal = journal.goal as Goal;
  const command = goal.setup as string;
  const before = await recorder.tryRecord();
  recorder.noteWork();
  const onMoved = (names: string[]): void =>
    warnings.remark(
      `The set-up's git hooks and settings apply only in the worktree (${listPaths(
        names.map((name) => basename(name)),
        5,
      )}). Your checkout's are unchanged.`,
    );
  const shell = recordRunsInWorktree(cwd, goal, tools.shell);
  const run = (guarded: string): Promise<ShellResult> => shell(guarded, { label: command });
  const result = await (findEnclosingWorktree(realPathIfExists(cwd))
    ? guardSetup({ dataDir, cwd, signal: tools.signal, onMoved }, command, run)
    : shell(command));
  tools.signal?.throwIfAborted();
  if (!isSameGoal(journal.goal, goal) || journal.goal?.setup !== command) throw new Denied("stale");
  if (result.exitCode !== 0) return failure(command, result);
  journal.append({ files: { event: { type: "setup", command, isDone: true } } });
  if (before) await warnings.ifFails(() => noteInstalledFiles(before.snapshots));
  if (goal.branch) await recorder.tryRecord();
  return { summary: "", explanation: `The set-up ${JSON.stringify(command)} exited 0.` };
}
