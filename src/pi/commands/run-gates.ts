// From a tool call through the gates to the core, with a claim or without one.
import { firstRefusal, type GateOutcomes, runGates, runOutcomeOf, type SharedTrial } from "../../gates/judge.ts";
import { fromEachGate, gatesIn, lacksBaseline } from "../../gates/state.ts";
import { type Claim, objectionTo, type RunOutcome } from "../../goal/claim.ts";
import { hasBudget } from "../../goal/limits.ts";
import { type Goal, isRunning } from "../../goal/state.ts";
import { awaitsBaseline } from "../../goal/tool-use.ts";
import * as say from "../../prompts/replies.ts";
import { oneLine, someOf } from "../../text/format.ts";
import type { Driver } from "../session/driver.ts";
import { reusableOutcomes } from "../session/last-gate-run.ts";
import { ownFilesOf } from "../session/own-files.ts";
import type { Recorded } from "../session/recorder.ts";
import { whileMarked } from "../session/recovery.ts";
import { reviewerCode } from "./preflight.ts";
import { runInShell } from "./shell.ts";
import { type Call, commitMove, type Reply, requireAllowed } from "./tool-call.ts";

interface Outcome {
  outcomes: GateOutcomes;
  runOutcome: RunOutcome;
}

async function trialFor(
  call: Call,
  goal: Goal,
  evidence: string | undefined,
  files: Recorded | undefined,
): Promise<SharedTrial> {
  const { driver, signal } = call;
  const mayStillSpend = (): boolean => hasBudget(driver.goal ?? goal, Date.now());
  return {
    goal,
    evidence,
    declared: goal.declared,
    cwd: driver.cwd,
    ownFiles: [
      ...(await ownFilesOf(driver)),
      ...fromEachGate(goal, (gate, { terms }) => gate.hooks.ownFiles?.(terms, driver.cwd)),
    ],
    files,
    signal,
    shell: (command) => runInShell(call, command),
    review: async (model, findings, earlier) =>
      (await reviewerCode()).review(call, {
        goal,
        evidence: evidence ?? "",
        files,
        model,
        findings,
        earlier,
        hasBudget: mayStillSpend,
      }),
    hasBudget: mayStillSpend,
  };
}

/** A baseline that is taken late accepts whatever was changed before it. */
async function sayWhatDiffers(driver: Driver, goal: Goal, { snapshots, tree }: Recorded): Promise<void> {
  const changes = await driver.orWarn(() => snapshots.changes(goal.snapshots[0]?.tree ?? tree, tree));
  const paths = changes?.map(({ path }) => oneLine(path)) ?? [];
  if (paths.length)
    driver.remark(
      `The baseline is taken now, when these files already differ from the goal's start: ${someOf(paths, 20)}.`,
    );
}

/** It is one job of the file queue, so that no snapshot is taken while a gate has the files in hand. */
function judge(call: Call, revision: number, evidence?: string): Promise<Outcome> {
  const { driver, signal } = call;
  return driver.fileQueue.add(async () => {
    const files = await driver.recorder.tryRecord();
    const { goal } = driver;
    if (!goal || driver.context.branch.revision !== revision) throw new Error(say.denied("stale", goal));
    const standing = reusableOutcomes(driver, files?.tree);
    const trial = await trialFor(call, goal, evidence, files);
    const run = (): Promise<GateOutcomes> => runGates(trial, standing);
    const mayMoveFiles = gatesIn(goal.gates).some(({ hooks }) => hooks.recover);
    if (files && lacksBaseline(goal)) await sayWhatDiffers(driver, goal, files);
    const outcomes = await (files && goal.store && mayMoveFiles
      ? whileMarked(goal.store, files.snapshots, run, (text) => driver.warnOnce(text))
      : run());
    if (signal?.aborted) throw new Error(say.CANCELLED);
    for (const { notice } of outcomes.values()) if (notice) driver.remark(notice);
    const ranCode = gatesIn(goal.gates).some(({ kind }) => kind === "command");
    const treeAfter = files && ranCode ? await driver.recorder.afterGates(files) : files?.tree;
    driver.lastGateRun = { goal, outcomes, revision, tree: files?.tree, treeAfter, since: "nothing" };
    return { outcomes, runOutcome: { ...runOutcomeOf(outcomes), snapshot: files?.number, head: files?.head } };
  });
}

export async function runWithoutClaim(call: Call): Promise<string> {
  const { driver } = call;
  requireAllowed(driver, "runGates");
  const { revision } = driver.context.branch;
  const isOpening = awaitsBaseline(driver.context);
  const { outcomes, runOutcome } = await judge(call, revision);
  const goal = await commitMove(driver, { type: "runGates", revision, runOutcome });
  const explanations = [...outcomes.values()].map(({ explanation }) => explanation).filter(Boolean);
  return say.gateResults(
    explanations,
    isOpening ? "opening" : firstRefusal(outcomes) ? "failing" : "passing",
    goal,
    Date.now(),
  );
}

export async function claimCompletion(call: Call, evidence: string): Promise<Reply> {
  const { driver, turn } = call;
  if (driver.goal?.status === "complete") return { text: say.denied("alreadyComplete", driver.goal) };
  requireAllowed(driver, "claim");
  if (awaitsBaseline(driver.context) && turn?.place !== "early") {
    const opening = await runWithoutClaim(call);
    if (!isRunning(driver.goal)) return { text: opening, isError: true };
  }
  const { context } = driver;
  const { revision } = context.branch;
  const goal = driver.goal as Goal;
  const claim: Claim = { evidence, place: turn?.place ?? "early" };
  const objection = objectionTo(context, goal, claim);
  const { outcomes, runOutcome }: Outcome = objection
    ? { outcomes: new Map(), runOutcome: { proof: {}, results: {} } }
    : await judge(call, revision, evidence);
  const judged = await commitMove(driver, { type: "claim", ...claim, revision, runOutcome });
  if (judged.status === "complete" || runOutcome.failure)
    return { text: say.outcome(judged, Date.now()), isError: judged.status !== "complete" };
  const why = objection ? say.objected(objection, goal) : (firstRefusal(outcomes)?.explanation ?? "");
  return { text: say.refused(why, judged, Date.now()), isError: true, refused: true };
}
