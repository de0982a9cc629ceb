// Handing a task over to a session in another folder: the last checks that it can run there, and the move itself.
// enter.ts prepares the worktree before this, and start.ts receives the handover.

import { mkdirSync, realpathSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { hasTrustRequiringProjectResources } from "@earendil-works/pi-coding-agent";
import { Warnings } from "../../engine/options.ts";
import { configureGates } from "../../gates/configure.ts";
import type { Worktree } from "../../git/worktrees.ts";
import { encode } from "../../goal/migrate.ts";
import { type GoalSpec, isRunning } from "../../goal/state.ts";
import type { ListedGoalCommand } from "../../options/command-line.ts";
import { findSetupCommand } from "../../testing/default-setup.ts";
import { listTestedProjects } from "../../testing/detect.ts";
import { listSome, oneLine } from "../../util/text.ts";
import { buildGoalSpec, type GoalProposal } from "../commands/goal-spec.ts";
import { createGateEnvironment, type PreflightParts } from "../commands/preflight.ts";
import { sendUserCommand, type UserRequest } from "../commands/user-request.ts";
import { copySession, moveSession, obtainCommandContext } from "../host/move.ts";
import type { Prompt } from "../session/message-origin.ts";
import { readWorktreeBranch } from "./follow-up.ts";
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

export const formatPaths = (paths: string[]): string => oneLine(listSome(paths, 8), 600);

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
export async function checkResources(
  { pi, ctx, cwd }: UserRequest,
  repoRoot: string,
  there: string,
): Promise<string[]> {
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

/** The folder in the worktree that corresponds to the session's own. */
export const locateInWorktree = ({ cwd }: UserRequest, repoRoot: string, { path }: Worktree): string =>
  join(path, relative(repoRoot, realpathSync(cwd)));

/** Take a copy of the conversation to the worktree, for a new goal. */
export async function moveWithNewGoal(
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
