// What a goal's worktree adds to the commands of the set-up and the gates.
import type { GateContext } from "../gates/gate.ts";
import { recordCommandRun } from "../git/worktree-losses.ts";
import { findEnclosingWorktree } from "../git/worktrees.ts";
import type { Goal } from "../goal/state.ts";
import { watchForOtherCheckouts } from "../testing/other-checkouts.ts";
import { realPathIfExists } from "../util/files.ts";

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

/** In a goal's worktree, a command that loads another checkout's source fails. */
export async function watchInWorktree(cwd: string, goal: Goal, shell: Shell): Promise<Shell> {
  const here = realPathIfExists(cwd);
  if (!findEnclosingWorktree(here)) return shell;
  return watchForOtherCheckouts(here, recordRunsInWorktree(cwd, goal, shell));
}
