// Starting and resuming on the user's word, which /goal, the flags and the offer on reopening all come to.

import { gateNotIn, OPTIONS } from "../../gates/configure.ts";
import { GATES } from "../../gates/list.ts";
import { lacksBaseline } from "../../gates/state.ts";
import { suggestTests } from "../../gates/tests/gate.ts";
import { findRepository } from "../../git/git.ts";
import { limitName } from "../../goal/limits.ts";
import { type Goal, type GoalSpec, hasGates, isUnfinished, LIMIT_KINDS } from "../../goal/state.ts";
import { isOfferDue } from "../../goal/user-commands.ts";
import { readGoalFiles } from "../../options/goal-file.ts";
import { OptionValues } from "../../options/spec.ts";
import { limitsIn } from "../../options/table.ts";
import { findPlanPath } from "../../plan/checklist.ts";
import { opening, RESUMING } from "../../prompts/brief.ts";
import { reopenLine } from "../../report/branch.ts";
import { oneLine } from "../../util/text.ts";
import { type Parts, readHeadCommit, type Using } from "../session/parts.ts";
import { isStaying, moveToWorktree } from "../worktree/enter.ts";
import { arrangedTerms, rearranged, requireQueuedCanStart, worktreeNamed } from "./arrangements.ts";
import { setupFor } from "./preflight.ts";
import { changesFor, type Proposal } from "./terms.ts";
import { currentGoal, sendControl, type UserRequest } from "./user-request.ts";

/** Tell a user whose goal has no gate of one that would work here. */
export async function suggestGate(
  { cwd, config, frontend, warnings }: Using<"cwd" | "config" | "frontend" | "warnings">,
  { gates, plan }: GoalSpec,
): Promise<void> {
  if (hasGates(gates) || plan || !config.current.keepsSnapshots || !(await warnings.ifFails(() => findRepository(cwd))))
    return;
  const suggestion = await warnings.ifFails(() => suggestTests(cwd));
  if (suggestion) frontend.hint(suggestion);
}

/** Whether the user wants an unfinished goal replaced. It throws if they are asked and say no. */
async function mayReplace(request: UserRequest, { objective, given }: Proposal): Promise<boolean> {
  const { ctx, journal } = request;
  const current = journal.goal;
  if (!current || !isUnfinished(current) || given.isOn("replace") || !ctx.hasUI) return given.isOn("replace") === true;
  const question = `Current (${current.status}): ${oneLine(current.objective)}\nNew: ${oneLine(objective)}`;
  const { revision } = journal.context.branch;
  request.letNextRun?.();
  if (!(await ctx.ui.confirm("Replace the goal?", question))) throw new Error("The current goal is kept.");
  if (journal.context.branch.revision !== revision) throw new Error("The goal changed meanwhile, so it is kept.");
  return true;
}

/** `typed` is the objective, unless a file gives it. */
export async function proposalOf(
  { cwd, warnings }: Using<"cwd" | "warnings">,
  typed: string | undefined,
  given: OptionValues,
): Promise<Proposal> {
  const reading = { cwd, table: OPTIONS, warn: (text: string) => warnings.once(text) };
  return { ...(await readGoalFiles(typed, given, reading)), given, by: "user" };
}

export async function start(request: UserRequest, proposal: Proposal): Promise<void> {
  const { objective, given } = proposal;
  const { config, journal } = request;
  const worktree = given.isOn("next") ? undefined : worktreeNamed(given.over(config.current.flagOptions));
  if (worktree !== undefined) {
    const { goal } = journal;
    const isItsLine = goal?.branch?.worktree && goal.branch.name === worktree && goal.objective === objective;
    if (isItsLine && isUnfinished(goal) && !given.isOn("replace")) return resumeSameLine(request, proposal);
    if (!isStaying(request, given, worktree))
      return moveToWorktree(request, proposal, worktree, () => mayReplace(request, proposal));
  }
  const spec = await arrangedTerms(request, proposal);
  const head = await readHeadCommit(request);
  if (given.isOn("next")) return sendControl(request, { type: "enqueue", spec, head }, opening);
  const left = spec.branch ? undefined : journal.goal?.branch;
  await sendControl(request, { type: "start", spec, replace: await mayReplace(request, proposal), head }, opening);
  if (left?.worktree)
    request.frontend.warn(
      `Without --commit, this goal's work stays uncommitted in the worktree of ${left.name}, at ${left.worktree.path}.`,
    );
  await suggestGate(request, spec);
}

/** `followsOn`: the goal before has completed just now, so the files are as it left them. */
export async function resume(request: UserRequest, given = new OptionValues(), followsOn = false): Promise<void> {
  const { journal } = request;
  const { goal, queue } = journal.context.branch;
  const spec = isUnfinished(goal) ? goal : queue[0];
  const isQueued = spec !== undefined && !isUnfinished(goal);
  const arranged = spec && (await rearranged(request, spec, given));
  if (isQueued && !followsOn) await requireQueuedCanStart(request, spec);
  const changes = spec ? { ...arranged, ...(await changesFor(request, spec, given)) } : { gates: {}, amounts: {} };
  const head = isQueued ? await readHeadCommit(request) : undefined;
  await sendControl(request, { type: "resume", changes, head }, () => RESUMING);
}

export async function approve(request: UserRequest): Promise<void> {
  const { journal, frontend } = request;
  if (journal.goal?.branch) await rearranged(request, journal.goal, new OptionValues());
  await sendControl(request, { type: "approve" });
  const { goal, queue } = journal.context.branch;
  if (isUnfinished(goal))
    frontend.warn(
      "The approval is recorded. The files or the terms have changed since the claim, so the goal goes on.",
    );
  if (isUnfinished(goal) || (queue.length && !goal?.commitFailure))
    await resume(request, undefined, goal?.branch !== undefined);
}

/**
 * Resume the goal that these flags started before. The agent could have edited its files since, so they do not change
 * its terms. But nor may a gate that the user has added there go unused in silence.
 */
export async function resumeAgain(
  parts: Parts,
  goal: Goal,
  { given, ofFiles = new OptionValues() }: Proposal,
  changes?: OptionValues,
): Promise<void> {
  const gate = await gateNotIn(goal.gates, given.over(ofFiles), await setupFor(parts));
  const plan = findPlanPath(given.over(ofFiles), parts.cwd);
  if (plan && goal.plan && plan !== goal.plan.path)
    throw new Error(`The goal follows the plan ${oneLine(goal.plan.path)}, and cannot follow ${oneLine(plan)} too.`);
  const differing = plan && !goal.plan ? "plan" : Object.keys(gate?.options ?? {})[0];
  if (differing)
    throw new Error(
      `The session's goal has the same objective, but not the same --${differing}. Start anew ${goal.branch?.worktree ? "with another name" : "without --continue"}, or go on with /goal resume and the options to change${reopenLine(goal) ? `, after ${reopenLine(goal)}` : ""}.`,
    );
  const amounts = limitsIn(ofFiles);
  for (const kind of LIMIT_KINDS)
    if (
      parts.config.current.flags.amounts[kind] === undefined &&
      amounts[kind] &&
      amounts[kind] !== goal.limits[kind]?.grant
    )
      parts.frontend.warn(
        `The goal keeps its ${limitName(kind)}, which is not its file's. --goal-max-${kind} changes it.`,
      );
  await resume(parts, changes);
}

/** The --worktree line that started the goal is given again. What the user has typed differently this time applies. */
export async function resumeSameLine(request: UserRequest, proposal: Proposal): Promise<void> {
  const goal = currentGoal(request);
  const { given } = proposal;
  const amounts = limitsIn(given);
  const differing = LIMIT_KINDS.filter((kind) => amounts[kind] !== goal.limits[kind]?.grant).map(
    (kind) => `max-${kind}`,
  );
  const isNew = (name: string): boolean =>
    differing.includes(name) || (name === "setup" && given.one(name)?.trim() !== goal.setup);
  if (!lacksBaseline(goal)) return resumeAgain(request, goal, proposal, given.only(isNew));
  // The agent has done no work yet, and the gates may be what kept it from starting.
  const isOfGate = (name: string): boolean => GATES.some(({ options }) => options[name]);
  await resume(
    request,
    given.only((name) => isNew(name) || isOfGate(name)),
  );
}

export async function offerResume(parts: Parts): Promise<void> {
  const { ctx, journal } = parts;
  const accepted = await ctx.ui.confirm("Resume this goal?", oneLine(journal.goal?.objective ?? "", 500));
  if (journal.isClosed || !isOfferDue(journal.goal)) return;
  if (accepted) await resume(parts);
  else await sendControl(parts, { type: "declineResume" });
}
