// Doing what the core asks for in goal/effects.ts. A failure here is a warning, and the goal goes on.
import { chooseLightConfig } from "../gates/tests/config.ts";
import { tests } from "../gates/tests/gate.ts";
import type { TestsConfig } from "../gates/tests/stored.ts";
import type { Effect, Preparation } from "../goal/effects.ts";
import { type Goal, isRunning, isSameGoal } from "../goal/state.ts";
import { findOpenTasks, markTasks } from "../plan/checklist.ts";
import { describeOpenTasks } from "../report/plan.ts";
import { noteInstalledFiles } from "../snapshots/installed.ts";
import { oneLine } from "../util/text.ts";
import type { Checkout } from "./checkout.ts";
import type { Commits } from "./commits/commits.ts";
import { recordPublishing, writePullRequest } from "./commits/pull-request.ts";
import type { Staging } from "./commits/staging.ts";
import type { GateRunner } from "./gate-runs/gate-runner.ts";
import { runOnStop } from "./on-stop.ts";
import type { EngineOptions } from "./options.ts";
import type { Receipts } from "./receipts.ts";
import type { Recorded, Recorder } from "./recorder.ts";
import { findBestAttempt, restoreFiles, UsersWorkAtStake } from "./restore.ts";

/** The parts of one engine. */
export interface Workers {
  options: EngineOptions;
  checkout: Checkout;
  recorder: Recorder;
  gates: GateRunner;
  staging: Staging;
  commits: Commits;
  receipts: Receipts;
}

/** For a snapshot, it returns the files that were recorded. */
export async function prepare(workers: Workers, preparation: Preparation): Promise<Recorded | undefined> {
  const { options, checkout, recorder, commits } = workers;
  switch (preparation.type) {
    case "markPlan": {
      const plan = options.journal.goal?.plan;
      recorder.noteWork();
      if (plan)
        await options.warnings.ifFails(() => checkout.use(async () => markTasks(plan, options.cwd, preparation)));
      return undefined;
    }
    case "snapshot":
      return options.warnings.ifFails(() => takeSnapshot(workers));
    case "commit":
      await checkout.use(() => commits.commitLast(preparation.run));
      await options.warnings.ifFails(() => recordPublishing(options));
      return undefined;
  }
}

/** Each effect joins the engine's queue at once, so they are done in the order in which they are given. */
export function runEffect(workers: Workers, effect: Effect): void {
  void workers.options.warnings.ifFails(() => queueEffect(workers, effect));
}

async function queueEffect(workers: Workers, effect: Effect): Promise<unknown> {
  const { checkout, staging, commits, receipts } = workers;
  switch (effect.type) {
    case "snapshot":
      return takeSnapshot(workers);
    case "detectTests":
      return checkout.queue(() => checkout.read(() => detectTests(workers)));
    case "readCommitter":
      return checkout.queue(() => staging.readCommitter());
    case "prepareCommits":
      return checkout.use(() => commits.prepareForWork());
    case "restoreBest":
      return restoreBest(workers, effect.goal);
    case "checkPlan":
      return checkout.queue(() => checkout.read(async () => checkPlan(workers, effect.goal)));
    case "writeReceipts":
      return receipts.update();
    case "writePullRequest":
      return checkout.queue(async () => writePullRequest(effect.goal, await receipts.build(effect.goal)));
    case "runOnStop":
      return checkout.queue(() => reportStop(workers, effect.command, effect.goal));
    case "notify":
      // The terminal is the host's.
      return undefined;
  }
}

async function takeSnapshot({ options, checkout, recorder }: Workers): Promise<Recorded | undefined> {
  if (!options.keepsSnapshots) return undefined;
  return checkout.use(async () => {
    const isFirst = options.journal.goal?.snapshots.length === 0;
    const recorded = await recorder.tryRecord();
    if (isFirst && recorded) await options.warnings.ifFails(() => noteInstalledFiles(recorded.snapshots));
    return recorded;
  });
}

async function detectTests({ options: { journal, cwd } }: Workers): Promise<void> {
  const { goal } = journal;
  const current = goal?.gates[tests.id] as TestsConfig | undefined;
  const hasDefault = current ? current.isLight : goal?.testsNotRun !== undefined;
  if (!goal?.snapshots.length || !hasDefault) return;
  const chosen = await chooseLightConfig(cwd);
  if ("notRun" in chosen || chosen.config.command === current?.command || !isSameGoal(journal.goal, goal)) return;
  // The flags may have turned the gate off.
  const config = journal.context.policy.flags.addTo({ [tests.id]: chosen.config })[tests.id];
  const { limits, process } = goal;
  if (config)
    journal.append({ files: { event: { type: "configure", gates: { [tests.id]: config }, limits, process } } });
}

async function restoreBest({ options, checkout, recorder }: Workers, stopped: Goal): Promise<void> {
  const { journal, warnings } = options;
  const best = findBestAttempt(stopped);
  if (best === undefined) return;
  await checkout.use(async () => {
    // The user may have moved on while this waited for its turn.
    if (!isSameGoal(journal.goal, stopped) || isRunning(journal.goal)) return;
    try {
      await restoreFiles(options, recorder, best, "goal");
    } catch (error) {
      if (!(error instanceof UsersWorkAtStake)) throw error;
      warnings.remark(
        `The best attempt is snapshot ${best}, but ${error.message}, so the files are left as they are. /goal restore best goes back to it.`,
      );
    }
  });
}

function checkPlan({ options: { journal, warnings, cwd } }: Workers, goal: Goal): void {
  if (!goal.plan || !isSameGoal(journal.goal, goal)) return;
  const open = findOpenTasks(goal.plan, cwd, goal.checklist);
  if (open?.count) warnings.remark(`${describeOpenTasks(oneLine(goal.plan.path), open)}.`);
}

async function reportStop({ options, receipts }: Workers, command: string, ended: Goal): Promise<void> {
  // By now the goal has its last snapshot too, unless the user has moved on.
  const { goal } = options.journal;
  const isStillThatGoal = isSameGoal(goal, ended) && goal?.status === ended.status;
  await runOnStop(command, options.cwd, await receipts.build(isStillThatGoal ? goal : ended));
}
