// What a completed goal leaves for its pull request: the text, how its branch stands, and a note for a follow-up.
import type { TestsConfig } from "../../gates/tests/stored.ts";
import { readTip } from "../../git/branches.ts";
import { readPublishing } from "../../git/publishing.ts";
import { readWorktree, saveWorktree } from "../../git/worktrees.ts";
import { type EarlierWork, type Goal, isSameGoal } from "../../goal/state.ts";
import { buildBranchTitle } from "../../report/branch.ts";
import type { Receipt } from "../../report/receipt.ts";
import { dropTitle, formatBranchMarkdown } from "../../report/receipt-markdown.ts";
import { readTextIfExists } from "../../util/files.ts";
import { writePrivately } from "../../util/write.ts";
import type { EngineOptions } from "../options.ts";

/** The receipt as Markdown. The goals before it on the same branch are in the same pull request, so it has their text too. */
export function formatPullRequest(goal: Goal | undefined, receipt: Receipt): string {
  const earlierFile = goal?.branch?.earlier?.pullRequest;
  return formatBranchMarkdown(goal, receipt, earlierFile && readTextIfExists(earlierFile));
}

export function writePullRequest(goal: Goal, receipt: Receipt): void {
  if (!goal.pullRequest) return;
  const text = formatPullRequest(goal, receipt);
  // The title is given to gh apart, so the agent's description can open the text.
  writePrivately(goal.pullRequest, goal.prDescription ? dropTitle(text) : text);
}

function findTypedTestCommand({ gates }: Goal): EarlierWork["tests"] {
  const config = gates.tests as TestsConfig | null | undefined;
  return config?.isTyped ? { command: config.command, report: config.report } : undefined;
}

/** Call this after the goal's last commit. */
export async function recordPublishing({ journal, cwd }: EngineOptions): Promise<void> {
  const { goal } = journal;
  if (!goal?.branch) return;
  const { branch, pullRequest } = goal;
  const title = buildBranchTitle(goal);
  const worktree = branch.worktree && readWorktree(branch.worktree.path);
  const tip = await readTip(cwd, branch.name);
  if (!tip) return;
  if (worktree) {
    const setup = goal.setup ?? worktree.completed?.setup;
    const tests = findTypedTestCommand(goal) ?? worktree.completed?.tests;
    saveWorktree({ ...worktree, completed: { tip, title, pullRequest, setup, tests } });
  }
  const publishing = await readPublishing(cwd, branch, worktree?.base ?? goal.head);
  if (isSameGoal(journal.goal, goal)) journal.append({ files: { event: { type: "publishing", title, publishing } } });
}
