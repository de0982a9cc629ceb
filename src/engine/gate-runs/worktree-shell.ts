// What a goal's worktree adds to the commands of the set-up, the gates, the hooks and the agent.
import type { GateContext } from "../../gates/gate.ts";
import { recordCommandRun } from "../../git/worktree-losses.ts";
import { findEnclosingWorktree } from "../../git/worktrees.ts";
import type { Goal } from "../../goal/state.ts";
import { watchForOtherCheckouts } from "../../testing/other-checkouts.ts";
import { realPathIfExists } from "../../util/files.ts";
import { listPaths } from "../../util/text.ts";
import type { EngineOptions } from "../options.ts";
import { startGuard } from "./setup-guard.ts";

type Shell = GateContext["shell"];

/** In a goal's worktree, the time of each command is kept, so that `goalpost remove` can tell its output from work. */
export function recordRunsInWorktree(cwd: string, goal: Goal, shell: Shell): Shell {
  const worktree = findEnclosingWorktree(realPathIfExists(cwd));
  if (!worktree) return shell;
  const goalRanFrom = goal.log.findLast(({ event }) => event.type === "resume")?.at ?? goal.startedAt;
  return async (...args) => {
    const start = Date.now();
    try {
      return await shell(...args);
    } finally {
      recordCommandRun(worktree.path, { goalRanFrom, start, end: Date.now() });
    }
  };
}

/** Commands are about to run, and any of them may be an install. Call the returned function when they have ended. */
export async function beginCommands({ dataDir, cwd, warnings }: EngineOptions): Promise<() => Promise<void>> {
  const worktree = findEnclosingWorktree(realPathIfExists(cwd));
  if (!worktree) return async () => {};
  const onMoved = (names: string[]): void =>
    warnings.remark(
      `A command pointed your checkout's git hooks or config at the worktree, so these are put back: ${listPaths(names, 5)}.`,
    );
  const endGuard = await warnings.ifFails(() => startGuard({ dataDir, cwd, onMoved }));
  const start = Date.now();
  return () =>
    warnings.ifFails(async () => {
      recordCommandRun(worktree.path, { start, end: Date.now() });
      await endGuard?.();
    });
}

/** The shell for a hook or a gate. */
export function guardInWorktree(options: EngineOptions, goal: Goal, shell: Shell): Shell {
  return recordRunsInWorktree(options.cwd, goal, async (...args) => {
    const endCommands = await beginCommands(options);
    try {
      return await shell(...args);
    } finally {
      await endCommands();
    }
  });
}

/** In a goal's worktree, a command that loads another checkout's source fails. */
export async function watchInWorktree(options: EngineOptions, goal: Goal, shell: Shell): Promise<Shell> {
  const here = realPathIfExists(options.cwd);
  if (!findEnclosingWorktree(here)) return shell;
  return watchForOtherCheckouts(here, guardInWorktree(options, goal, shell));
}
