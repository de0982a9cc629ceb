// --worktree, in the user's checkout: make the worktree or find it again, and move the session there.
// Everything that can be refused is refused here, while the worktree can still be taken away without a trace.

import { existsSync, mkdirSync, realpathSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { hasTrustRequiringProjectResources, SessionManager } from "@earendil-works/pi-coding-agent";
import { isUnfinishedRecord, listGoalsHere } from "../../engine/goal-index.ts";
import { formatNextCommand } from "../../engine/goal-list.ts";
import { Warnings } from "../../engine/options.ts";
import { configureGates } from "../../gates/configure.ts";
import {
  type BranchStart,
  findPushRemote,
  readCurrentBranch,
  readTip,
  requireBranchName,
  resolveBranchStart,
  whyNameIsTaken,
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
import { encode } from "../../goal/migrate.ts";
import { type GoalSpec, isRunning, isUnfinished } from "../../goal/state.ts";
import type { ListedGoalCommand } from "../../options/command-line.ts";
import type { OptionValues } from "../../options/spec.ts";
import { findSetupCommand } from "../../testing/default-setup.ts";
import { listTestedProjects } from "../../testing/detect.ts";
import { resolveUserPath } from "../../util/paths.ts";
import { isAnotherLiveProcess, thisProcess } from "../../util/processes.ts";
import { listSome, oneLine, shellQuote } from "../../util/text.ts";
import { listUserChanges, requireReadyForFollowUp, requireRepository } from "../commands/branch.ts";
import { locateGoalFiles } from "../commands/goal-files.ts";
import { buildGoalSpec, type GoalProposal, resolveProposal } from "../commands/goal-spec.ts";
import { createGateEnvironment, type PreflightParts } from "../commands/preflight.ts";
import { sendUserCommand, type UserRequest } from "../commands/user-request.ts";
import { copySession, moveSession, obtainCommandContext } from "../host/move.ts";
import type { Prompt } from "../session/message-origin.ts";
import { canFollowUp, readCompletedWork, readSessionGoal, readWorktreeBranch } from "./follow-up.ts";
import { listResourcesLeftBehind } from "./project-resources.ts";

/** A goal to start in the worktree, or the line of a goal to resume there. */
export interface WorktreeTask {
  purpose: "start" | "followUp" | "resume";
  worktree: Worktree;
  proposal: GoalProposal;
  /** The commit of a branch that an interrupted start left. */
  leftOver?: string | undefined;
}

/** A command for a goal that the user named by its ID, which may have no worktree. */
interface ListedGoalTask {
  purpose: "act";
  command: ListedGoalCommand;
  worktree?: Worktree;
}

type SessionTask = (WorktreeTask | ListedGoalTask) & {
  /** The goal's worktree had been deleted, and has only the branch's commits. */
  isRemade?: boolean;
  warnings: string[];
};

/** What the session that is moved to is handed. */
export type WorktreeHandover = SessionTask & {
  isSaved: boolean;
  attachment: Prompt | undefined;
  typed: string | undefined;
  model: { provider: string; id: string } | undefined;
  thinkingLevel: ReturnType<UserRequest["pi"]["getThinkingLevel"]>;
};

const formatPaths = (paths: string[]): string => oneLine(listSome(paths, 8), 600);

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

/** The spec of a goal that starts in this worktree, in which `parts.cwd` lies. */
export async function buildWorktreeSpec(
  parts: PreflightParts,
  worktree: Worktree,
  proposal: GoalProposal,
  session?: string,
): Promise<GoalSpec> {
  const branch = await readWorktreeBranch(worktree, session);
  const setup = findSetupCommand(worktree.path, realpathSync(parts.cwd), await listTestedProjects(parts.cwd));
  return buildGoalSpec(parts, proposal, { branch, setup });
}

/** Throw unless the goal could start there. The session that it starts in gives the warnings. */
async function requireRunnableThere(
  request: UserRequest,
  cwd: string,
  worktree: Worktree,
  proposal: GoalProposal,
): Promise<void> {
  const there = { ...request, cwd, warnings: new Warnings(request.journal, () => {}) };
  await configureGates(request.config.sources.flags, {}, await createGateEnvironment(there));
  await buildWorktreeSpec(there, worktree, proposal);
}

/** The warning about what pi will not load there. It throws if this extension is among that. */
async function checkResources({ pi, ctx, cwd }: UserRequest, repoRoot: string, there: string): Promise<string[]> {
  const left = await listResourcesLeftBehind(repoRoot, realpathSync(cwd), there, ctx.isProjectTrusted());
  const isProjectInstall = pi
    .getCommands()
    .some(({ name, sourceInfo }) => name === "goal" && sourceInfo.scope === "project");
  if (isProjectInstall && left.some((path) => /settings\.json$|goalpost/.test(path)))
    throw new Error(
      `pi-goalpost is installed for this project alone, and would not load in the worktree, which lacks ${formatPaths(left)}. Commit that, or install it for all projects.`,
    );
  if (!left.length) return [];
  return [
    `These parts of the project's pi set-up will not load in the worktree as they do here: ${formatPaths(left)}. Commit them, or name ignored ones in .worktreeinclude.`,
  ];
}

/** `sessionFile` is asked for once pi is idle. `sharesTrust` says that its folder stands for this session's own. */
export async function moveToSession(
  request: UserRequest,
  task: SessionTask,
  sessionFile: () => string,
  sharesTrust = true,
): Promise<void> {
  const { pi, ctx, cwd, journal, attachment, typed } = request;
  if (isRunning(journal.goal)) {
    await sendUserCommand(request, { type: "pause" });
    ctx.abort();
  }
  const command = await obtainCommandContext(pi);
  request.letNextRun?.();
  if (!ctx.isIdle()) await command.waitForIdle();
  const isCopy = task.purpose === "start" || task.purpose === "followUp";
  const isSaved = !isCopy || ctx.sessionManager.getSessionFile() !== undefined;
  const handover: WorktreeHandover = {
    ...task,
    isSaved,
    attachment,
    typed,
    model: ctx.model,
    thinkingLevel: pi.getThinkingLevel(),
  };
  // pi calls a folder trusted when it has nothing to trust, which says nothing of the worktree's files.
  const isTrusted = sharesTrust && hasTrustRequiringProjectResources(cwd) ? ctx.isProjectTrusted() : undefined;
  const hasMoved = await moveSession(command, { sessionFile: sessionFile(), isTrusted }, handover);
  if (!hasMoved)
    throw new Error(
      "The session cannot move to the goal's folder: another extension, or the app that runs pi, does not allow it. Use --commit to work in this checkout.",
    );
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

/** The folder in the worktree that corresponds to the session's own. */
const locateInWorktree = ({ cwd }: UserRequest, repoRoot: string, { path }: Worktree): string =>
  join(path, relative(repoRoot, realpathSync(cwd)));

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

/** Take a copy of the conversation to the worktree, for a new goal. */
async function moveWithNewGoal(
  request: UserRequest,
  repoRoot: string,
  task: WorktreeTask,
  notes: string[],
): Promise<void> {
  const { ctx, journal } = request;
  const there = locateInWorktree(request, repoRoot, task.worktree);
  let copy: string | undefined;
  try {
    mkdirSync(there, { recursive: true });
    await requireRunnableThere(request, there, task.worktree, task.proposal);
    const warnings = [...notes, ...(await checkResources(request, repoRoot, there))];
    await moveToSession(request, { ...task, warnings }, () => {
      // The goal that this session had is about the checkout, and stays with its session.
      copy = copySession(ctx, there, journal.goal ? [{ status: null, ...encode({ type: "clear" }) }] : []);
      return copy;
    });
  } catch (error) {
    if (copy && !journal.isClosed) rmSync(copy, { force: true });
    throw error;
  }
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
    const taken = leftOver ? undefined : await whyNameIsTaken(repoRoot, name);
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
