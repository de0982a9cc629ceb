// Starts and resumes a goal for the user, whether they asked by /goal, by the flags or in the dialog on reopening.

import { realpathSync } from "node:fs";
import { configureGates, findMissingGate } from "../../gates/configure.ts";
import { GATES } from "../../gates/list.ts";
import { lacksBaseline } from "../../gates/state.ts";
import { findEnclosingWorktree, type Worktree } from "../../git/worktrees.ts";
import { limitName } from "../../goal/limits.ts";
import { type Goal, isUnfinished, LIMIT_KINDS } from "../../goal/state.ts";
import { isOfferDue, type SpecChanges } from "../../goal/user-commands.ts";
import { resolveOptions } from "../../options/resolve.ts";
import { OptionValues } from "../../options/spec.ts";
import { readLimits } from "../../options/table.ts";
import { findPlanPath } from "../../plan/checklist.ts";
import { RESUMING, writeOpeningMessage } from "../../prompts/brief.ts";
import { oneLine } from "../../util/text.ts";
import { buildGoalId } from "../session/indexer.ts";
import { readHeadCommit, type SessionParts } from "../session/parts.ts";
import { enterWorktree, isAlreadyInWorktree, requireSameBase } from "../worktree/enter.ts";
import { noteSessionInWorktree } from "../worktree/follow-up.ts";
import { readWorktreeName, requireClean } from "./branch.ts";
import { readChangedChoice } from "./default-tests.ts";
import { buildGoalSpec, buildSpecChanges, type GoalProposal, resolveLine, resolveProposal } from "./goal-spec.ts";
import { createGateEnvironment } from "./preflight.ts";
import { requireGoal, sendUserCommand, type UserRequest } from "./user-request.ts";

/** Whether the user wants an unfinished goal replaced. It throws if they are asked and say no. */
async function confirmReplace(request: UserRequest, { objective, options }: GoalProposal): Promise<boolean> {
  const { ctx, journal } = request;
  if (options.isOn("replace")) return true;
  const current = journal.goal;
  if (!current || !isUnfinished(current) || !ctx.hasUI) return false;
  const question = `Current (${current.status}): ${oneLine(current.objective)}\nNew: ${oneLine(objective)}`;
  const { revision } = journal.context.branch;
  request.letNextRun?.();
  if (!(await ctx.ui.confirm("Replace the goal?", question))) throw new Error("The current goal is kept.");
  if (journal.context.branch.revision !== revision)
    throw new Error("The goal changed meanwhile, so it is kept. Type /goal to see it, and then try again.");
  return true;
}

/** Whether this is the --worktree line that started the session's unfinished goal. */
function repeatsWorktreeLine(goal: Goal | undefined, proposal: GoalProposal, branchName: string): boolean {
  if (!goal?.branch?.worktree || !isUnfinished(goal) || proposal.options.isOn("replace")) return false;
  return goal.branch.name === branchName && goal.objective === proposal.objective;
}

export async function startGoal(request: UserRequest, proposal: GoalProposal): Promise<void> {
  const { journal, frontend } = request;
  const isQueued = proposal.options.isOn("next");
  const branchName = isQueued ? undefined : readWorktreeName(resolveProposal(request, proposal));
  if (branchName !== undefined) {
    if (repeatsWorktreeLine(journal.goal, proposal, branchName)) return resumeFromSameLine(request, proposal);
    if (!isAlreadyInWorktree(request, branchName))
      return enterWorktree(request, proposal, branchName, () => confirmReplace(request, proposal));
    const here = findEnclosingWorktree(realpathSync(request.cwd)) as Worktree;
    await requireSameBase(here, here.path, proposal.options);
  }

  const spec = await buildGoalSpec(request, proposal);
  const head = await readHeadCommit(request);
  if (isQueued) return sendUserCommand(request, { type: "enqueue", spec, head }, writeOpeningMessage);

  const earlierBranch = journal.goal?.branch;
  const replace = await confirmReplace(request, proposal);
  await sendUserCommand(request, { type: "start", spec, replace, head }, writeOpeningMessage);
  if (spec.branch?.worktree) noteSessionInWorktree(spec.branch.worktree);
  if (earlierBranch?.worktree && !spec.branch)
    frontend.warn(
      `This goal does not commit, so its work stays uncommitted in the worktree of ${earlierBranch.name}, at ${earlierBranch.worktree.path}.`,
    );
}

/**
 * Resume the unfinished goal, or else start the queue. `followsCommit` says that the goal before has committed just now,
 * so the files are known to be clean.
 */
export async function resumeGoal(
  request: UserRequest,
  line = new OptionValues(),
  followsCommit = false,
): Promise<void> {
  const { goal, queue } = request.journal.context.branch;
  const queued = isUnfinished(goal) ? undefined : queue[0];
  const spec = isUnfinished(goal) ? goal : queued;
  const changes: SpecChanges = spec ? await buildSpecChanges(request, spec, line) : { gates: {}, amounts: {} };

  const queuedCommits = queued !== undefined && Boolean(queued.branch ?? goal?.branch?.worktree);
  if (queuedCommits && !followsCommit) await requireClean(request, "The next goal");

  const head = queued ? await readHeadCommit(request) : undefined;
  await sendUserCommand(request, { type: "resume", changes, head }, () => RESUMING);
}

export async function approveGoal(request: UserRequest): Promise<void> {
  const { journal, frontend } = request;
  // An approval may commit, so the goal must still be able to.
  if (journal.goal?.branch) await resolveLine(request, journal.goal, new OptionValues());
  await sendUserCommand(request, { type: "approve" });

  const { goal, queue } = journal.context.branch;
  if (isUnfinished(goal))
    frontend.warn("The approval is recorded. The files or the goal have changed since the claim, so the goal goes on.");
  const startsQueue = queue.length > 0 && !goal?.commitFailure;
  if (isUnfinished(goal) || startsQueue) await resumeGoal(request, undefined, goal?.branch !== undefined);
}

/** The option of the proposal, if any, that asks for a plan or a gate that the goal lacks. */
async function findMissingOption(parts: SessionParts, goal: Goal, proposal: GoalProposal): Promise<string | undefined> {
  const options = resolveOptions(GATES, { line: proposal.options, files: proposal.fileOptions });
  const plan = findPlanPath(options, parts.cwd);
  if (plan && !goal.plan) return "plan";
  if (plan && goal.plan && plan !== goal.plan.path)
    throw new Error(`The goal follows the plan ${oneLine(goal.plan.path)}, and cannot follow ${oneLine(plan)} too.`);
  const gate = await findMissingGate(goal.gates, options, await createGateEnvironment(parts));
  return gate && Object.keys(gate.options)[0];
}

function warnOfUnusedLimits({ config, frontend }: SessionParts, goal: Goal, fileOptions: OptionValues): void {
  const amounts = readLimits(fileOptions);
  for (const kind of LIMIT_KINDS) {
    const hasFlag = config.current.flags.amounts[kind] !== undefined;
    if (hasFlag || !amounts[kind] || amounts[kind] === goal.limits[kind]?.grant) continue;
    frontend.warn(`The goal keeps its ${limitName(kind)}, which is not its file's. --goal-max-${kind} changes it.`);
  }
}

/**
 * Resume the goal that the same proposal started before. The agent could have edited the goal's files since, so they
 * do not change its spec. But nor may a gate that the user has added there go unused in silence.
 */
export async function resumeSameGoal(
  parts: SessionParts,
  goal: Goal,
  proposal: GoalProposal,
  changes = new OptionValues(),
): Promise<void> {
  // The user's own choice of how the tests are judged overrides the one that they made before.
  const choice = readChangedChoice(parts, goal, proposal.options);
  const gates = {
    ...goal.gates,
    ...(await configureGates(choice, goal.gates, await createGateEnvironment(parts))).gates,
  };
  const missing = await findMissingOption(parts, { ...goal, gates }, proposal);
  if (missing) {
    const anew = goal.branch?.worktree ? "with another name" : "without --continue";
    const id = buildGoalId(parts.ctx.sessionManager, parts.cwd, goal);
    throw new Error(
      `The session's goal has the same objective, but not the same --${missing}. Start anew ${anew}, or go on with /goal resume ${id} and the options to change.`,
    );
  }
  if (proposal.fileOptions) warnOfUnusedLimits(parts, goal, proposal.fileOptions);
  await resumeGoal(parts, choice.over(changes));
}

/** The --worktree line that started the goal is given again. What the user has typed differently this time applies. */
export async function resumeFromSameLine(request: UserRequest, proposal: GoalProposal): Promise<void> {
  const goal = requireGoal(request);
  const { options } = proposal;
  const amounts = readLimits(options);
  const changed = new Set<string>();
  for (const kind of LIMIT_KINDS) if (amounts[kind] !== goal.limits[kind]?.grant) changed.add(`max-${kind}`);
  if (options.one("setup")?.trim() !== goal.setup) changed.add("setup");
  changed.add("no-verify");
  const selectChanged = (): OptionValues => options.only((name) => changed.has(name));
  if (!lacksBaseline(goal)) return resumeSameGoal(request, goal, proposal, selectChanged());

  // The agent has done no work yet, and the gates may be what kept it from starting.
  for (const gate of GATES) for (const name of Object.keys(gate.options)) changed.add(name);
  await resumeGoal(request, selectChanged());
}

export async function offerResume(parts: SessionParts): Promise<void> {
  const { ctx, journal } = parts;
  const accepted = await ctx.ui.confirm("Resume this goal?", oneLine(journal.goal?.objective ?? "", 500));
  if (journal.isClosed || !isOfferDue(journal.goal)) return;
  if (accepted) await resumeGoal(parts);
  else await sendUserCommand(parts, { type: "declineResume" });
}
