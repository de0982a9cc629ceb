// Whether this session can run a goal with these terms. What it cannot is bad usage, before any request.

import type { Api, Model } from "@earendil-works/pi-ai";
import { Checkout } from "../../engine/checkout.ts";
import { goalsHere, isRunningNow, locate } from "../../engine/goal-index.ts";
import { type GateEnvironment, requireGatesReady } from "../../gates/configure.ts";
import type { Gate } from "../../gates/gate.ts";
import { listGates } from "../../gates/state.ts";
import { findRepository } from "../../git/git.ts";
import { usersFilters } from "../../git/status.ts";
import { withFlags } from "../../goal/flags.ts";
import { type GateConfigs, type GoalSpec, hasGates, openItems } from "../../goal/state.ts";
import { warnAtStart } from "../session/blind-spots.ts";
import { fallbackModelOf, nameOf, reviewerModel, sessionModel } from "../session/models.ts";
import type { Using } from "../session/parts.ts";

/** All that it takes to tell whether a goal could run. */
export type PreflightParts = Using<"pi" | "ctx" | "cwd" | "dataDir" | "config" | "journal" | "ownFiles" | "warnings">;

/** `models` collects the reviewers' models. */
export async function setupFor(parts: PreflightParts, models = new Set<Model<Api>>()): Promise<GateEnvironment> {
  const { ctx, cwd, warnings } = parts;
  return {
    cwd,
    ownFiles: await parts.ownFiles(),
    warn: (text) => warnings.now(text),
    reading: (job) => new Checkout(parts).read(job),
    requireSnapshots: (gate) => requireSnapshots(parts, gate),
    async requireReviewer(id) {
      const model = await reviewerModel(ctx, id);
      models.add(model);
      return nameOf(model);
    },
  };
}

const subjectOf = ({ options }: Gate): string => `A goal with --${Object.keys(options)[0]}`;

async function requireSnapshots({ cwd, config }: Using<"cwd" | "config">, gate: Gate): Promise<void> {
  const subject = subjectOf(gate);
  if (!config.current.keepsSnapshots)
    throw new Error(`${subject} needs snapshots, and the setting goal.snapshots turns them off.`);
  if (!(await findRepository(cwd)))
    throw new Error(`${subject} needs a git repository, to record the files in. Run git init first.`);
}

export function requireGatesServed({ pi }: Using<"pi">, gates: GateConfigs): void {
  const tools = pi.getActiveTools();
  if (hasGates(gates) && !tools.includes("update_goal"))
    throw new Error("A goal with gates needs the update_goal tool, which is not active. Add it to --tools.");
  const command = listGates(gates).find(({ kind }) => kind === "command");
  if (!command) return;
  const subject = subjectOf(command);
  if (!tools.includes("bash"))
    throw new Error(`${subject} needs the bash tool, which is not active. Add it to --tools.`);
}

function warnOfOtherGoal({ dataDir, cwd, warnings }: PreflightParts): void {
  const { checkout } = locate(cwd);
  const other = goalsHere(dataDir, cwd).find(
    (goal) => isRunningNow(goal) && goal.checkout === checkout && goal.owner?.pid !== process.pid,
  );
  if (other)
    warnings.once(
      `Another goal (pid ${other.owner?.pid}) is running in this checkout, and each will take the other's changes for its own. --worktree NAME gives a goal its own files.`,
    );
}

/** Throw unless a goal with these terms can run here. */
export async function requireRunnable(parts: PreflightParts, spec: GoalSpec): Promise<void> {
  const { pi, ctx, cwd, config, journal, warnings } = parts;
  journal.requireOwnership();
  if (config.current.problem) throw new Error(config.current.problem);
  requireGatesServed(parts, spec.gates);
  const withBaseline = listGates(spec.gates).find(({ baseline }) => baseline);
  if (withBaseline && !pi.getActiveTools().includes("check_goal"))
    throw new Error(`${subjectOf(withBaseline)} needs the check_goal tool, which is not active. Add it to --tools.`);
  if (spec.plan && !pi.getActiveTools().includes("update_goal"))
    throw new Error("A goal with a plan needs the update_goal tool, which is not active. Add it to --tools.");
  if (openItems(spec).length && !pi.getActiveTools().includes("check_goal"))
    throw new Error("A goal with a checklist needs the check_goal tool, which is not active.");
  await warnings.ifFails(() => findRepository(cwd).then((repository) => repository && usersFilters(repository)));
  const models = new Set(
    [await sessionModel(ctx), await fallbackModelOf(parts)].filter((model) => model !== undefined),
  );
  await requireGatesReady(spec.gates, await setupFor(parts, models));
  // Flags join a queued goal when its turn comes, and by then nobody may be there to hear that they do not fit.
  for (const queued of journal.context.branch.queue) withFlags(queued, config.current.flags);
  warnOfOtherGoal(parts);
  await warnAtStart(parts, spec, models);
}
