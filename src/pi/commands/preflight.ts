// Whether this session can run a goal with this spec. What it cannot is bad usage, before any request.

import type { Api, Model } from "@earendil-works/pi-ai";
import { Checkout } from "../../engine/checkout.ts";
import { isRunningNow, listGoalsHere, locateRepository } from "../../engine/goal-index.ts";
import { type GateEnvironment, requireGatesReady } from "../../gates/configure.ts";
import type { Gate } from "../../gates/gate.ts";
import { hasRequiredGates, listRequiredGates } from "../../gates/state.ts";
import { findRepository } from "../../git/git.ts";
import { rememberUsersFilters } from "../../git/status.ts";
import { withFlags } from "../../goal/flags.ts";
import { type GateConfigs, type GoalSpec, openItems } from "../../goal/state.ts";
import { findFallbackModel, formatModel, requireReviewerModel, requireSessionModel } from "../session/models.ts";
import type { Using } from "../session/parts.ts";
import { warnAtStart } from "../session/warnings.ts";

/** All that it takes to tell whether a goal could run. */
export type PreflightParts = Using<"pi" | "ctx" | "cwd" | "dataDir" | "config" | "journal" | "ownFiles" | "warnings">;

/** `models` collects the reviewers' models. */
export async function createGateEnvironment(
  parts: PreflightParts,
  models = new Set<Model<Api>>(),
): Promise<GateEnvironment> {
  const { ctx, cwd, warnings } = parts;
  return {
    cwd,
    ownFiles: await parts.ownFiles(),
    warn: (text) => warnings.now(text),
    readCheckout: (job) => new Checkout(parts).read(job),
    requireSnapshots: (gate) => requireSnapshots(parts, gate),
    async requireReviewer(id) {
      const model = await requireReviewerModel(ctx, id);
      models.add(model);
      return formatModel(model);
    },
  };
}

const describeGoalWith = ({ options }: Gate): string => `A goal with --${Object.keys(options)[0]}`;

async function requireSnapshots({ cwd, config }: Using<"cwd" | "config">, gate: Gate): Promise<void> {
  const subject = describeGoalWith(gate);
  if (!config.current.keepsSnapshots)
    throw new Error(
      `${subject} needs snapshots, and the setting goal.snapshots turns them off. Remove that setting, and type /reload.`,
    );
  if (!(await findRepository(cwd)))
    throw new Error(`${subject} needs a git repository, to record the files in. Run git init first.`);
}

function requireTool({ pi }: Using<"pi">, tool: string, subject: string): void {
  if (!pi.getActiveTools().includes(tool))
    throw new Error(`${subject} needs the ${tool} tool, which is not active. Start pi with --tools +${tool}.`);
}

export function requireGateTools(parts: Using<"pi">, gates: GateConfigs): void {
  if (hasRequiredGates(gates)) requireTool(parts, "update_goal", "A goal with gates");
  const commandGate = listRequiredGates(gates).find(({ kind }) => kind === "command");
  if (commandGate) requireTool(parts, "bash", describeGoalWith(commandGate));
}

export function requireSetupTools(parts: Using<"pi">): void {
  for (const tool of ["bash", "check_goal"]) requireTool(parts, tool, "A goal with a set-up");
}

function warnOfOtherGoal({ dataDir, cwd, warnings }: PreflightParts): void {
  const { checkout } = locateRepository(cwd);
  const other = listGoalsHere(dataDir, cwd).find(
    (goal) => isRunningNow(goal) && goal.checkout === checkout && goal.owner?.pid !== process.pid,
  );
  if (other)
    warnings.once(
      `Another goal (pid ${other.owner?.pid}) is running in this checkout, and each will take the other's changes for its own. --worktree NAME gives a goal its own files.`,
    );
}

/** Throw unless a goal with this spec can run here. */
export async function requireRunnable(parts: PreflightParts, spec: GoalSpec): Promise<void> {
  const { ctx, cwd, config, journal, warnings } = parts;
  journal.requireOwnership();
  if (config.current.problem) throw new Error(config.current.problem);

  requireGateTools(parts, spec.gates);
  const baselineGate = listRequiredGates(spec.gates).find(({ baseline }) => baseline);
  if (baselineGate) requireTool(parts, "check_goal", describeGoalWith(baselineGate));
  if (spec.plan) requireTool(parts, "update_goal", "A goal with a plan");
  if (openItems(spec).length) requireTool(parts, "check_goal", "A goal with a checklist");

  // A repository that git cannot read is worth a warning now, before any work.
  await warnings.ifFails(async () => {
    const repository = await findRepository(cwd);
    if (repository) await rememberUsersFilters(repository);
  });
  const workerModels = [await requireSessionModel(ctx), await findFallbackModel(parts)];
  const models = new Set(workerModels.filter((model) => model !== undefined));
  await requireGatesReady(spec.gates, await createGateEnvironment(parts, models));
  // Flags join a queued goal when its turn comes, and by then nobody may be there to hear that they do not fit.
  for (const queued of journal.context.branch.queue) withFlags(queued, config.current.flags);
  warnOfOtherGoal(parts);
  await warnAtStart(parts, spec, models);
}
