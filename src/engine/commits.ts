// --commit: which states of the files become commits, and what the goal then knows of its branch.
import { join } from "node:path";
import { listCommitsSince } from "../git/branches.ts";
import { readWorktree } from "../git/worktrees.ts";
import { type ChecklistItem, findStartTree, type Goal, isSameGoal, listIncoming } from "../goal/state.ts";
import { toSubject } from "../report/branch.ts";
import { type Committer, commitSnapshot, readCommitter } from "../snapshots/commit.ts";
import { listSome, oneLine, plain, truncate } from "../util/text.ts";
import type { GateRunner, GateTools } from "./gate-runner.ts";
import type { EngineOptions } from "./options.ts";
import { describeLeftAlone, type Recorded, type Recorder } from "./recorder.ts";
import { WrittenFiles } from "./written-files.ts";

export const NO_IDENTITY =
  'git does not know who commits. Run git config --global user.name "Your Name", and the same for user.email';
const UNRECORDED = "the files could not be recorded";

/** A line that was cut for the subject stands whole in the body. */
function formatMessage(line: string, body: string): string {
  const subject = toSubject(line);
  const whole = oneLine(line, 4000);
  return `${[subject, subject !== whole && whole, body].filter(Boolean).join("\n\n")}\n`;
}

function writeGoalMessage({ objective }: Goal): string {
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

/** The caller holds the checkout. */
export class Commits {
  readonly written = new WrittenFiles();
  readonly #options: EngineOptions;
  readonly #recorder: Recorder;
  readonly #gates: GateRunner;
  #committer: Committer | undefined;

  constructor(options: EngineOptions, recorder: Recorder, gates: GateRunner) {
    this.#options = options;
    this.#recorder = recorder;
    this.#gates = gates;
  }

  /** The agent can change git's settings, so they are read before it works. */
  async readCommitter(): Promise<void> {
    this.#committer = await readCommitter(this.#options.cwd);
  }

  /** Commit the work of the items that were just checked. Returns why not, if it waits for the next commit. */
  async commitItems(ids: string[], tools: GateTools): Promise<string | undefined> {
    const { journal, warnings } = this.#options;
    const files = await this.#recorder.tryRecord();
    const goal = journal.goal as Goal;
    const worse = files && (await this.#gates.judgeItem(tools, goal, files));
    tools.signal?.throwIfAborted();
    if (worse !== undefined) return worse;
    if (!isSameGoal(journal.goal, goal) || journal.goal?.status !== "active") return "the goal has stopped";
    const { error, leftOut } = await this.#commit(goal, files, writeItemsMessage(goal, ids));
    if (error)
      warnings.remark(`The work of ${listSome(ids, 5)} is not committed, and goes with the next commit: ${error}`);
    else await this.#store(goal);
    if (leftOut) warnings.once(`A commit cannot hold these changes: ${leftOut}.`);
    return error;
  }

  /** Commit the snapshot that is about to complete the goal, or else the present files. */
  async commitLast(number: number | undefined): Promise<void> {
    const { journal, dataDir, warnings } = this.#options;
    const present = number === undefined ? await this.#recorder.tryRecord() : undefined;
    const goal = journal.goal as Goal;
    const snapshots = await warnings.ifFails(() => this.#recorder.openStore(goal));
    const judged = goal.snapshots[number ?? -1];
    const files = present ?? (snapshots && judged && { snapshots, tree: judged.tree });
    const { error, leftOut } = await this.#commit(goal, files, writeGoalMessage(goal));
    const failure = error ? `the last commit failed: ${error}` : leftOut && `the last commit leaves out ${leftOut}`;
    const name = `${goal.branch?.name.replace(/[^\w-]+/g, "-").slice(0, 60)}-${goal.startedAt.toString(36)}.md`;
    await this.#store(goal, { failure, pullRequest: join(dataDir, "pull-requests", name) });
  }

  /** `leftOut` names the changes that the commit does not hold. */
  async #commit(
    goal: Goal,
    files: Pick<Recorded, "snapshots" | "tree"> | undefined,
    message: string,
  ): Promise<{ error?: string; leftOut?: string | undefined }> {
    if (!files || !goal.branch) return { error: UNRECORDED };
    const { snapshots, tree } = files;
    const { repoRoot } = snapshots;
    try {
      if (!this.#committer) await this.readCommitter();
      if (!this.#committer) return { error: NO_IDENTITY };
      // These are often secrets, and the agent can stop git from ignoring them.
      const copies = Object.keys(readWorktree(repoRoot)?.copies?.included ?? {}).map((path) => join(repoRoot, path));
      const firstTree = findStartTree(goal) ?? tree;
      const left = await commitSnapshot(snapshots, {
        tree,
        firstTree,
        branch: goal.branch.name,
        base: goal.head,
        message,
        excluded: [...(goal.store?.ownFiles ?? []), ...(await this.#options.ownFiles()), ...copies],
        committer: this.#committer,
      });
      const missed = await this.written.missedIn(snapshots, firstTree, tree);
      const ignored = missed.length ? `${oneLine(listSome(missed, 5), 400)} (ignored by git, and imported)` : undefined;
      return { leftOut: describeLeftAlone(left, 5) || ignored };
    } catch (error) {
      return { error: oneLine((error as Error).message, 400) };
    }
  }

  /** The commits are read off the branch, since the agent may have made or rewritten some. */
  async #store(goal: Goal, last?: { failure: string | undefined; pullRequest: string }): Promise<void> {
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
