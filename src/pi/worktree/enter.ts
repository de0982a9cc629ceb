// --worktree, in the user's checkout: make the worktree or find it again, and move the session there.
// Everything that can be refused is refused here, while the worktree can still be taken away without a trace.

import { existsSync, mkdirSync, realpathSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { hasTrustRequiringProjectResources, SessionManager } from "@earendil-works/pi-coding-agent";
import { Warnings } from "../../engine/options.ts";
import { configureGates } from "../../gates/configure.ts";
import { readCurrentBranch, readTip, requireBranchName, whyNameIsTaken } from "../../git/branches.ts";
import { findHeadCommit, type Repository } from "../../git/git.ts";
import {
  chooseWorktreePath,
  findEnclosingWorktree,
  isUnused,
  makeWorktree,
  readWorktree,
  remakeWorktree,
  removeWorktree,
  type Worktree,
} from "../../git/worktrees.ts";
import { encode } from "../../goal/migrate.ts";
import { type GoalSpec, isRunning, isUnfinished } from "../../goal/state.ts";
import { formatReopenCommand } from "../../report/branch.ts";
import { findSetupCommand } from "../../testing/default-setup.ts";
import { isWithin } from "../../util/paths.ts";
import { isAnotherLiveProcess } from "../../util/processes.ts";
import { listSome, oneLine } from "../../util/text.ts";
import { listUserChanges, readWorktreeBranch, requireRepository } from "../commands/branch.ts";
import { locateGoalFiles } from "../commands/goal-files.ts";
import { buildGoalSpec, type GoalProposal, resolveProposal } from "../commands/goal-spec.ts";
import { createGateEnvironment, type PreflightParts } from "../commands/preflight.ts";
import { sendUserCommand, type UserRequest } from "../commands/user-request.ts";
import { commandContext, copySession, moveSession } from "../host/move.ts";
import { branchReader } from "../session/journal.ts";
import type { Prompt } from "../session/message-origin.ts";
import { listResourcesLeftBehind } from "./project-resources.ts";

/** What the session in the worktree is handed. */
export interface WorktreeHandover {
  worktree: Worktree;
  proposal: GoalProposal;
  /** `remade`: the goal is resumed in a worktree that had been deleted. */
  purpose: "start" | "resume" | "remade";
  /** The commit of a branch that an interrupted start left. */
  leftOver?: string | undefined;
  isSaved: boolean;
  warnings: string[];
  attachment: Prompt | undefined;
  typed: string | undefined;
  model: { provider: string; id: string } | undefined;
  thinkingLevel: ReturnType<UserRequest["pi"]["getThinkingLevel"]>;
}

const formatPaths = (paths: string[]): string => oneLine(listSome(paths, 8), 600);

function findWorktreePlace({ dataDir }: UserRequest, repository: Repository, name: string): string {
  const folder = join(dataDir, "worktrees");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (isWithin(repository.repoRoot, realpathSync(folder)))
    throw new Error(
      `Worktrees are kept in pi's agent folder, and that is inside this checkout, where its tests would find the checkout's files. Set PI_CODING_AGENT_DIR to a folder outside it.`,
    );
  return chooseWorktreePath(folder, repository, name);
}

/** Whether the worktree has an unfinished goal, which this objective resumes. It throws for any other unfinished goal. */
function hasGoalToResume(known: Worktree, objective: string): boolean {
  if (!known.session || !existsSync(known.session)) return false;
  const readBranch = branchReader(SessionManager.open(known.session));
  const { goal } = readBranch();
  if (goal?.branch?.name !== known.branch || !isUnfinished(goal)) return false;
  if (isRunning(goal) && isAnotherLiveProcess(known.maker))
    throw new Error(`Another pi (pid ${known.maker.pid}) is already running a goal on ${known.branch}.`);
  if (goal.objective === objective) return true;
  throw new Error(
    `The branch ${known.branch} already exists, and its goal has another objective: ${oneLine(goal.objective, 100)}\nChoose another name, or go on with that goal: ${formatReopenCommand(goal)}`,
  );
}

/** Clear away what holds no work: a start that was interrupted, or the record of a branch and a worktree that are gone. */
async function clearLeftOver(known: Worktree, tip: string | undefined): Promise<boolean> {
  if (!known.session && isAnotherLiveProcess(known.maker))
    throw new Error(`Another pi (pid ${known.maker.pid}) is already making the worktree of ${known.branch}.`);
  const isGone = tip === undefined && !existsSync(known.path);
  const neverStarted = !known.session && (tip === undefined || tip === known.base);
  const holdsNoWork = isGone || (neverStarted && (await isUnused(known)));
  if (holdsNoWork) await removeWorktree(known.path);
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
  const setup = findSetupCommand(worktree.path, realpathSync(parts.cwd));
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

type WorktreeTask = Pick<WorktreeHandover, "worktree" | "proposal" | "purpose" | "warnings" | "leftOver">;

/** `sessionFile` is asked for once pi is idle. */
async function move(request: UserRequest, task: WorktreeTask, sessionFile: () => string): Promise<void> {
  const { pi, ctx, cwd, journal, attachment, typed } = request;
  if (isRunning(journal.goal)) {
    await sendUserCommand(request, { type: "pause" });
    ctx.abort();
  }
  const command = await commandContext(pi);
  request.letNextRun?.();
  if (!ctx.isIdle()) await command.waitForIdle();
  const isSaved = task.purpose !== "start" || ctx.sessionManager.getSessionFile() !== undefined;
  const handover: WorktreeHandover = {
    ...task,
    isSaved,
    attachment,
    typed,
    model: ctx.model,
    thinkingLevel: pi.getThinkingLevel(),
  };
  // pi calls a folder trusted when it has nothing to trust, which says nothing of the worktree's files.
  const isTrusted = hasTrustRequiringProjectResources(cwd) ? ctx.isProjectTrusted() : undefined;
  const hasMoved = await moveSession(command, { sessionFile: sessionFile(), isTrusted }, handover);
  if (!hasMoved)
    throw new Error(
      "The session cannot move to the worktree: another extension, or the app that runs pi, does not allow it.",
    );
}

async function moveToExistingWorktree(
  request: UserRequest,
  known: Worktree,
  repoRoot: string,
  there: string,
  proposal: GoalProposal,
): Promise<void> {
  const isLost = !existsSync(known.path) || !known.copies;
  if (!isLost && !existsSync(join(known.path, ".git")))
    throw new Error(`${known.path} is no longer a git worktree. Move it away, and the same line makes it again.`);
  const worktree = isLost ? await remakeWorktree(known, repoRoot) : known;
  const session = known.session as string;
  mkdirSync(SessionManager.open(session).getCwd(), { recursive: true });
  const warnings = await checkResources(request, repoRoot, there);
  await move(request, { worktree, proposal, warnings, purpose: isLost ? "remade" : "resume" }, () => session);
}

async function moveToNewWorktree(
  request: UserRequest,
  worktree: Worktree,
  there: string,
  more: Pick<WorktreeTask, "proposal" | "leftOver">,
): Promise<void> {
  const { ctx, journal } = request;
  const { checkout, path, copies } = worktree;
  let copy: string | undefined;
  try {
    mkdirSync(there, { recursive: true });
    await requireRunnableThere(request, there, worktree, more.proposal);
    const [changes, warnings] = await Promise.all([
      listUserChanges(request, checkout),
      checkResources(request, checkout, there),
    ]);
    const left = changes.filter((each) => !copies?.carried[each]);
    if (left.length) warnings.unshift(`Your uncommitted changes stay behind in ${checkout}: ${formatPaths(left)}.`);
    await move(request, { ...more, worktree, warnings, purpose: "start" }, () => {
      // The goal that this session had is about the checkout, and stays with its session.
      copy = copySession(ctx, there, journal.goal ? [{ status: null, ...encode({ type: "clear" }) }] : []);
      return copy;
    });
  } catch (error) {
    if (journal.isClosed) throw error;
    if (copy) rmSync(copy, { force: true });
    await removeWorktree(path);
    throw error;
  }
}

/** Whether this process has made the worktree of that branch, and `cwd` is in it. */
export function isAlreadyInWorktree(cwd: string, branchName: string): boolean {
  if (!existsSync(cwd)) return false;
  const here = findEnclosingWorktree(realpathSync(cwd));
  return here?.branch === branchName && here.maker.pid === process.pid;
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
  const [base, from, tip] = await Promise.all([
    findHeadCommit(cwd),
    readCurrentBranch(repoRoot),
    readTip(repoRoot, name),
  ]);
  if (!base) throw new Error(`${option} starts from HEAD, and this repository has no commit yet. Make one first.`);
  const path = findWorktreePlace(request, repository, name);
  const there = join(path, relative(repoRoot, cwd));
  const { paths, carried } = locateGoalFiles(options, repoRoot, cwd);
  const proposal = { ...asked, options: asked.options.with(paths) };

  const known = readWorktree(path);
  const resumes = known !== undefined && tip !== undefined && hasGoalToResume(known, proposal.objective);
  const wasCleared = known !== undefined && !resumes && (await clearLeftOver(known, tip));
  const leftOver = wasCleared ? tip : undefined;
  if (!resumes && !leftOver) {
    const taken = await whyNameIsTaken(repoRoot, name);
    const orStay = repoRoot === path ? ", or go on here with --commit" : "";
    if (taken) throw new Error(`${taken} Choose another name${orStay}.`);
  }
  if (isUnfinished(journal.goal) && !(await confirmReplace()))
    throw new Error(
      `There is already a goal, which is ${journal.goal?.status}. Leave it with /goal --replace, or start another pi.`,
    );
  if (resumes) return moveToExistingWorktree(request, known, repoRoot, there, proposal);
  const worktree = await makeWorktree({ path, branch: name, base, from, checkout: repoRoot, commonDir }, carried);
  await moveToNewWorktree(request, worktree, there, { proposal, leftOver });
}
