// --worktree, in the user's checkout: make the worktree or find it again. handover.ts then moves the session there.
// Everything that can be refused is refused here, while the worktree can still be taken away without a trace.

import { existsSync, mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { SessionManager } from "@earendil-works/pi-coding-agent";
import { isUnfinishedRecord, listGoalsHere } from "../../engine/goal-index.ts";
import { formatNextCommand } from "../../engine/goal-list.ts";
import {
  type BranchStart,
  explainTakenName,
  findPushRemote,
  readCurrentBranch,
  readTip,
  requireBranchName,
  resolveBranchStart,
} from "../../git/branches.ts";
import { findHeadCommit } from "../../git/git.ts";
import { compareWithPushed } from "../../git/publishing.ts";
import { copyIntoWorktree } from "../../git/worktree-copies.ts";
import {
  chooseWorktreePath,
  findEnclosingWorktree,
  isUnused,
  locateWorktreeRecord,
  makeWorktree,
  readWorktree,
  readWorktreeRecord,
  remakeWorktree,
  removeWorktree,
  saveWorktree,
  type Worktree,
} from "../../git/worktrees.ts";
import { isRunning, isUnfinished } from "../../goal/state.ts";
import type { OptionValues } from "../../options/spec.ts";
import { resolveUserPath } from "../../util/paths.ts";
import { isAnotherLiveProcess, thisProcess } from "../../util/processes.ts";
import { oneLine, shellQuote } from "../../util/text.ts";
import { listUserChanges, requireReadyForFollowUp, requireRepository } from "../commands/branch.ts";
import { locateGoalFiles } from "../commands/goal-files.ts";
import { type GoalProposal, resolveProposal } from "../commands/goal-spec.ts";
import type { UserRequest } from "../commands/user-request.ts";
import { canFollowUp, readCompletedWork, readSessionGoal } from "./follow-up.ts";
import {
  checkResources,
  formatPaths,
  locateInWorktree,
  moveToSession,
  moveWithNewGoal,
  type WorktreeTask,
} from "./handover.ts";

/** A goal that starts in one of our worktrees gets its own beside the user's checkout too. */
function findWorktreePlace({ config }: UserRequest, repoRoot: string, name: string): string {
  const checkout = readWorktree(repoRoot)?.checkout ?? repoRoot;
  const { worktreeDir } = config.current;
  return chooseWorktreePath(checkout, name, worktreeDir && resolveUserPath(checkout, worktreeDir));
}

/** Whether the worktree has an unfinished goal, which this objective resumes. It throws for any other unfinished goal. */
function hasGoalToResume({ dataDir, cwd }: UserRequest, known: Worktree, objective: string): boolean {
  const goal = readSessionGoal(known.session);
  if (goal?.branch?.name !== known.branch || !isUnfinished(goal)) return false;
  if (isRunning(goal) && isAnotherLiveProcess(known.maker))
    throw new Error(
      `Another pi (pid ${known.maker.pid}) is already running a goal on ${known.branch}. Wait for it, or choose another name.`,
    );
  if (goal.objective === objective) return true;
  const listed = listGoalsHere(dataDir, cwd).find(
    (record) => record.session === known.session && isUnfinishedRecord(record),
  );
  const next = listed ? formatNextCommand(listed) : `pi --session ${shellQuote(known.session ?? "")}`;
  throw new Error(
    `The branch ${known.branch} already exists, and its goal has another objective: ${oneLine(goal.objective, 100)}\nChoose another name, or go on with that goal: ${next}`,
  );
}

/** Clear away what holds no work: a start that was interrupted, or the record of a branch and a worktree that are gone. */
async function clearLeftOver(known: Worktree, tip: string | undefined): Promise<boolean> {
  const neverStarted = !known.session && !known.completed;
  if (neverStarted && isAnotherLiveProcess(known.maker))
    throw new Error(
      `Another pi (pid ${known.maker.pid}) is already making the worktree of ${known.branch}. Wait for it, or choose another name.`,
    );
  const isGone = tip === undefined && !existsSync(known.path);
  const hasNoCommits = tip === undefined || tip === known.base;
  const holdsNoWork = isGone || (neverStarted && hasNoCommits && (await isUnused(known)));
  if (holdsNoWork) await removeWorktree(known);
  return holdsNoWork;
}

/** The worktree of an unfinished goal, made again if it was deleted. `cwd` is the goal's folder in it. */
export async function prepareWorktree(
  known: Worktree,
  repoRoot: string,
  cwd: string,
): Promise<{ worktree: Worktree; isRemade: boolean }> {
  const isRemade = isLost(known);
  const worktree = isRemade ? await remakeWorktree(known, repoRoot) : known;
  mkdirSync(cwd, { recursive: true });
  return { worktree, isRemade };
}

const isLost = ({ path, copies }: Worktree): boolean => !copies || !existsSync(join(path, ".git"));

async function moveToUnfinishedGoal(
  request: UserRequest,
  repoRoot: string,
  known: Worktree,
  proposal: GoalProposal,
): Promise<void> {
  const session = known.session as string;
  const prepared = await prepareWorktree(known, repoRoot, SessionManager.open(session).getCwd());
  const warnings = await checkResources(request, repoRoot, locateInWorktree(request, repoRoot, known));
  await moveToSession(request, { ...prepared, proposal, warnings, purpose: "resume" }, () => session);
}

async function moveToNewWorktree(request: UserRequest, repoRoot: string, task: WorktreeTask): Promise<void> {
  const { worktree } = task;
  try {
    const left = (await listUserChanges(request, repoRoot)).filter((path) => !worktree.copies?.carried[path]);
    const notes = left.length ? [`Your uncommitted changes stay behind in ${repoRoot}: ${formatPaths(left)}.`] : [];
    await moveWithNewGoal(request, repoRoot, task, notes);
  } catch (error) {
    if (!request.journal.isClosed) await removeWorktree(worktree);
    throw error;
  }
}

/** `carried` are the follow-up's own files, such as its plan. One that the branch has is used as it is there. */
async function moveToFollowUp(
  request: UserRequest,
  repoRoot: string,
  { worktree: known, proposal }: Pick<WorktreeTask, "worktree" | "proposal">,
  carried: string[],
): Promise<void> {
  const { branch } = known;
  let worktree: Worktree = { ...known, completed: readCompletedWork(known) };
  if (isLost(known)) {
    const path = existsSync(known.path) ? known.path : findWorktreePlace(request, repoRoot, branch);
    worktree = await remakeWorktree(worktree, repoRoot, path);
  }
  await requireReadyForFollowUp(request, worktree);

  const { path, copies = { included: {}, carried: {} } } = worktree;
  const needed = carried.filter((file) => repoRoot !== path && (copies.carried[file] || !existsSync(join(path, file))));
  const added = await copyIntoWorktree({ checkout: repoRoot, path }, needed);
  worktree = { ...worktree, maker: thisProcess(), copies: { ...copies, carried: { ...copies.carried, ...added } } };
  saveWorktree(worktree);

  const remote = await findPushRemote(path, branch);
  const isBehind = (await compareWithPushed(path, { name: branch, remote }))?.state === "foreign";
  const notes = isBehind
    ? [`${remote}/${branch} has commits that ${branch} lacks, and this goal starts without them.`]
    : [];
  await moveWithNewGoal(request, repoRoot, { purpose: "followUp", worktree, proposal }, notes);
}

/** Whether this session is the one that belongs to that branch's worktree, so that a new goal on it need not move. */
export function isAlreadyInWorktree({ cwd, ctx }: UserRequest, branchName: string): boolean {
  const here = existsSync(cwd) ? findEnclosingWorktree(realpathSync(cwd)) : undefined;
  if (here?.branch !== branchName) return false;
  const session = ctx.sessionManager.getSessionFile();
  return here.maker.pid === process.pid || (session !== undefined && here.session === session);
}

async function chooseBranchStart(repoRoot: string, options: OptionValues): Promise<BranchStart> {
  const typed = options.oneUnlessNone("base");
  if (typed !== undefined) {
    const start = await resolveBranchStart(repoRoot, typed);
    if (start) return start;
    throw new Error(
      `${options.label("base")} ${oneLine(typed)} names no commit here. git branch --all lists the branches, and git fetch brings new ones.`,
    );
  }
  const [base, from] = await Promise.all([findHeadCommit(repoRoot), readCurrentBranch(repoRoot)]);
  if (base) return { base, from };
  throw new Error(
    `${options.label("worktree")} starts from HEAD, and this repository has no commit yet. Make one first.`,
  );
}

/** Throw if --base asks for another start than the worktree's branch has. */
export async function requireSameBase(known: Worktree, repoRoot: string, options: OptionValues): Promise<void> {
  if (options.oneUnlessNone("base") === undefined) return;
  const { base, from } = await chooseBranchStart(repoRoot, options);
  if (base === known.base || (from !== undefined && from === known.from)) return;
  throw new Error(
    `The branch ${known.branch} was started from ${known.from ?? known.base}, and ${options.label("base")} cannot move it. Leave that option out, and rebase the branch with git.`,
  );
}

/** Returns once the goal is under way in the worktree, and in a headless run once it has stopped. This session is closed then. */
export async function enterWorktree(
  request: UserRequest,
  asked: GoalProposal,
  name: string,
  confirmReplace: () => Promise<boolean>,
): Promise<void> {
  const { journal } = request;
  const options = resolveProposal(request, asked);
  const option = options.label("worktree");
  const startsSentence = /^\p{Lu}\p{Ll}+$/u.test(name) && /^\p{Ll}/u.test(asked.objective);
  if (asked.options.has("worktree") && startsSentence)
    throw new Error(
      `Is "${name}" the first word of the objective? ${option} takes a branch's name first, such as fix/csv-export.`,
    );
  journal.requireOwnership();
  const repository = await requireRepository(request, option);
  const { repoRoot, commonDir } = repository;
  const cwd = realpathSync(request.cwd);
  await requireBranchName(repoRoot, name);
  const [start, tip] = await Promise.all([chooseBranchStart(repoRoot, options), readTip(repoRoot, name)]);
  const { paths, carried } = locateGoalFiles(options, repoRoot, cwd);
  const proposal = { ...asked, options: asked.options.with(paths) };

  const recordFile = locateWorktreeRecord(request.dataDir, commonDir, name);
  const known = readWorktreeRecord(recordFile);
  const isOurs = known !== undefined && tip !== undefined;
  const resumes = isOurs && hasGoalToResume(request, known, proposal.objective);
  const followsUp = isOurs && !resumes && (await canFollowUp(repoRoot, known));
  let leftOver: string | undefined;
  if (resumes || followsUp) await requireSameBase(known, repoRoot, options);
  else {
    if (known && (await clearLeftOver(known, tip))) leftOver = tip;
    const taken = leftOver ? undefined : await explainTakenName(repoRoot, name);
    const orStay = repoRoot === known?.path ? ", or go on here with --commit" : "";
    if (taken) throw new Error(`${taken} Choose another name${orStay}.`);
  }
  if (isUnfinished(journal.goal) && !(await confirmReplace()))
    throw new Error(
      `There is already a goal, which is ${journal.goal?.status}. Leave it with /goal --replace, or start another pi.`,
    );
  if (resumes) return moveToUnfinishedGoal(request, repoRoot, known, proposal);
  if (followsUp) return moveToFollowUp(request, repoRoot, { worktree: known, proposal }, carried);
  const path = findWorktreePlace(request, repoRoot, name);
  const worktree = await makeWorktree(
    { ...start, path, recordFile, branch: name, checkout: repoRoot, commonDir },
    carried,
  );
  await moveToNewWorktree(request, repoRoot, { purpose: "start", worktree, proposal, leftOver });
}
