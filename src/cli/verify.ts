// goalpost verify: a goal that no model works on. Its baseline is taken on the merge base, and its claim is the checkout.

import { randomUUID } from "node:crypto";
import { access, constants, mkdir, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { Engine } from "../engine/engine.ts";
import type { GateTools } from "../engine/gate-runs/gate-runner.ts";
import { MemoryJournal } from "../engine/journal.ts";
import { Warnings } from "../engine/options.ts";
import { configureGates, type GateEnvironment } from "../gates/configure.ts";
import { findRefusal, type GateOutcomes } from "../gates/judge.ts";
import type { Counts } from "../gates/tests/stored.ts";
import { listUncommittedPaths } from "../git/status.ts";
import { applyGateChanges, type GateConfigs, type Goal, hasGates, isRunning } from "../goal/state.ts";
import { OptionValues } from "../options/spec.ts";
import { buildReceipt, type Receipt } from "../report/receipt.ts";
import { openSnapshots, pruneStores } from "../snapshots/open.ts";
import type { Snapshots } from "../snapshots/snapshots.ts";
import { listSwaps } from "../snapshots/swap-records.ts";
import { withIdleCheckout } from "../snapshots/working-agents.ts";
import { listTestedProjects } from "../testing/detect.ts";
import { logLongRun, tickDuring } from "../util/elapsed.ts";
import { compileSelection } from "../util/globs.ts";
import { listOutputFiles } from "../util/output-files.ts";
import { isWithin, projectPath } from "../util/paths.ts";
import { count, keepTail, listPaths, oneLine } from "../util/text.ts";
import { findInstall, needsInstall } from "./install.ts";
import {
  type BranchChange,
  findBranchChange,
  findMergeBase,
  type MergeBaseDifferences,
  requireFolderInCommit,
  withMergeBase,
} from "./merge-base.ts";
import { findDataDir } from "./records.ts";
import { runInShell } from "./shell.ts";
import { note, treatErrorsAsUsage, UsageError } from "./terminal.ts";

export interface Verification {
  goal: Goal;
  receipt: Receipt | undefined;
  /** False if it was refused before any gate saw the change, as when a setup or the baseline failed. */
  isJudged: boolean;
  mergeBase: string;
}

interface VerifyRequest {
  cwd: string;
  base: string;
  options: OptionValues;
  signal: AbortSignal;
  wantsReceipt: boolean;
  /** Without --setup, each side's dependencies are installed as its files say. */
  installsByDefault: boolean;
}

/** What the steps of one verification share. */
interface VerifyJob {
  request: VerifyRequest;
  change: BranchChange;
  snapshots: Snapshots;
  /** Absolute paths that are no part of the change. */
  ownFiles: string[];
  /** The paths that differ from HEAD. */
  uncommitted: string[];
  /** The set-up command for the files that are in place. */
  findSetup(): string | undefined;
}

/** A goal that is kept only in memory, and the engine that judges it. */
interface MemoryGoal {
  journal: MemoryJournal;
  warnings: Warnings;
  engine: Engine;
}

export const STALE_OUTPUT = "Ignored files, such as build output, may be as the merge base's run left them.";

/** A changed file is swapped up to the size that GitHub takes, though snapshots leave other large files out. */
const MAX_SWAPPED_BYTES = 100 * 2 ** 20;

type VerifySide = "the merge base" | "the change";

/** With no gate named, it is as if the user had given --tests. */
async function chooseGates(options: OptionValues, cwd: string, ownFiles: string[]): Promise<GateConfigs> {
  const environment: GateEnvironment = {
    cwd,
    ownFiles,
    warn: note,
    requireSnapshots: async () => {},
    requireReviewer: () => Promise.reject(new Error("verify has no reviewer.")),
  };
  const named = await configureGates(options, {}, environment);
  if (hasGates(named.gates)) return applyGateChanges({}, named.gates);
  const defaults = await configureGates(new OptionValues({ tests: ["true"] }), {}, environment);
  return applyGateChanges({}, defaults.gates);
}

/** The tests gate's own command line is no use to a reader, so this says which files are in place. */
function describeTestRun(side: VerifySide, cwd: string, label: string): string {
  const revertedPart = /, without .*:\d+(-\d+)?$/.exec(label)?.[0];
  if (revertedPart) return `the tests on ${side}${revertedPart}`;
  if (side === "the merge base") return `the tests on ${side}`;
  const swap = listSwaps({ dataDir: findDataDir(), cwd }).find(({ owner }) => owner.pid === process.pid);
  const swapped = swap?.changes ?? [];
  if (!swapped.length) return `the tests on ${side}`;
  return `the tests on ${side}, with the merge base's ${listPaths(swapped, 3)}`;
}

function createGateTools(side: VerifySide, { cwd, options, signal }: VerifyRequest): GateTools {
  return {
    signal,
    declaresAll: true,
    takesBaselinesOnly: side === "the merge base",
    review: () => Promise.reject(new Error("verify has no reviewer.")),
    shell(command, { label = "", timeoutSeconds } = {}) {
      const isCheck = options.many("check")?.includes(command);
      const subject = isCheck ? `the check: ${oneLine(command)}` : describeTestRun(side, cwd, label);
      note(`Running ${subject}`);
      return tickDuring(() => runInShell(command, cwd, signal, timeoutSeconds), logLongRun(subject, note));
    },
  };
}

async function chooseSetup(
  request: VerifyRequest,
  change: BranchChange,
  repoRoot: string,
): Promise<VerifyJob["findSetup"]> {
  const { cwd, options, installsByDefault } = request;
  if (installsByDefault && !options.has("setup")) {
    const projects = await listTestedProjects(cwd);
    if (needsInstall(cwd, projects, change.tracked)) return () => findInstall(repoRoot, cwd, projects);
  }
  return () => options.many("setup")?.[0];
}

/** Run the set-up command, if there is one. It returns why that failed, if it did. */
async function setUp(side: VerifySide, { request, findSetup }: VerifyJob): Promise<string | undefined> {
  const { cwd, signal } = request;
  const command = findSetup();
  if (!command) return undefined;
  note(`Setting up ${side}: ${oneLine(command)}`);
  const { exitCode, output } = await runInShell(command, cwd, signal);
  signal.throwIfAborted();
  if (exitCode === 0) return undefined;
  const ending = exitCode === null ? "was stopped" : `exited ${exitCode}`;
  return `the setup \`${oneLine(command, 100)}\` ${ending} on ${side}:\n${keepTail(output, { lines: 20, chars: 1500 })}`;
}

/** A refusal of one line has no output in it. That is taken from the explanation, whose other words are for an agent. */
function explainRefusal(outcomes: GateOutcomes | undefined): string {
  const refused = outcomes ? findRefusal(outcomes) : undefined;
  const refusal = refused?.refusal ?? "the gates gave no pass";
  if (refusal.includes("\n")) return refusal;
  const output = /<output>\n(.+)\n<\/output>/s.exec(refused?.explanation ?? "")?.[1];
  return output ? `${refusal}\n${output}` : refusal;
}

/** Without this, a reviewer would blame the change for a test that it did not break. */
function adviseOnFailingBase(goal: Goal, { options }: VerifyRequest): string | undefined {
  const { before, after } = (buildReceipt(goal, 0).tests ?? {}) as Partial<Record<"before" | "after", Counts | null>>;
  if (before?.passed === 0 && after?.passed === 0 && options.has("tests-no-worse"))
    return "No test passed on the merge base either, so the cause may be the set-up or the test command.";
  const failed = before?.failed;
  if (!failed || !after?.failed || options.has("tests-no-worse")) return undefined;
  return `On the merge base, ${count(failed, "test")} failed already. With --tests-no-worse, those may go on failing.`;
}

/** The protect gate compares the two sides' files. It cannot see a change to `unseen`, so those are refused here. */
function refuseUnseenProtected({ request, change, snapshots }: VerifyJob, unseen: string[]): string | undefined {
  const { cwd, options } = request;
  const { wants } = compileSelection(cwd, options.many("protect") ?? []);
  const isProtected = (path: string): boolean =>
    wants(projectPath(cwd, join(snapshots.repoRoot, path)), change.submodules.includes(path));
  const changed = unseen.filter(isProtected);
  return changed.length ? `protected files differ, or may: ${listPaths(changed)}` : undefined;
}

async function startGoal({ request, change, snapshots, ownFiles }: VerifyJob): Promise<MemoryGoal> {
  const { cwd, base, options } = request;
  const gates = await treatErrorsAsUsage(() => chooseGates(options, cwd, ownFiles));
  const journal = new MemoryJournal();
  const warnings = new Warnings(journal, note);
  const engine = new Engine({
    journal,
    warnings,
    dataDir: findDataDir(),
    cwd,
    keepsSnapshots: true,
    ownFiles: async () => ownFiles,
    isCheckoutHeld: true,
    skipsEffects: true,
    snapshots,
  });
  const spec = { objective: `Verify the change against ${base}`, checklist: [], gates, limits: {} };
  await engine.dispatch({ user: { type: "start", spec, replace: false, head: change.mergeBase } });
  return { journal, warnings, engine };
}

interface MergeBaseRun extends MemoryGoal {
  setupFailure: string | undefined;
  /** Changed paths whose change the merge base's side does not show. */
  unseen: string[];
}

/**
 * This runs while the merge base's files are in place. The test command and the protected files are found here, so the
 * change has no say in them.
 */
async function takeBaselines(
  job: VerifyJob,
  { foreign, unswapped, hidden }: MergeBaseDifferences,
): Promise<MergeBaseRun> {
  const { request, snapshots, ownFiles } = job;
  ownFiles.push(...foreign.map((path) => join(snapshots.repoRoot, path)));
  const { journal, warnings, engine } = await startGoal(job);
  if (unswapped.length)
    warnings.remark(
      `Submodules and very large files are not swapped, so both sides ran with the change's ${listPaths(unswapped)}.`,
    );
  const setupFailure = await setUp("the merge base", job);
  if (!setupFailure) await engine.runGates({ purpose: "check" }, createGateTools("the merge base", request));
  return { journal, warnings, engine, setupFailure, unseen: [...unswapped, ...hidden] };
}

async function claimChange({ engine }: MemoryGoal, request: VerifyRequest): Promise<GateOutcomes> {
  const claim = { purpose: "claim", evidence: "The checkout as it is.", place: "last" } as const;
  const { outcomes } = await engine.runGates(claim, createGateTools("the change", request));
  return outcomes;
}

/** No agent will try again, so a refusal ends the goal. */
async function blockGoal(
  { journal, warnings, engine }: MemoryGoal,
  request: VerifyRequest,
  reason: string,
): Promise<void> {
  const advice = adviseOnFailingBase(journal.goal as Goal, request);
  if (advice) warnings.remark(advice);
  await engine.dispatch({ agent: { type: "block", reason } });
}

async function buildVerifyReceipt({ engine }: MemoryGoal, { findSetup }: VerifyJob): Promise<Receipt> {
  return { ...(await engine.receipt()), evidence: null, setup: findSetup() ?? null };
}

async function judge(job: VerifyJob): Promise<Verification> {
  const { request, change, snapshots } = job;
  const { result: run, conflict } = await withMergeBase(snapshots, change, request.signal, (swap) =>
    takeBaselines(job, swap),
  );
  const { journal, warnings, engine } = run;
  if (conflict) warnings.remark(conflict.text);
  if (job.uncommitted.length)
    warnings.remark(
      `Uncommitted files took part, so the commits alone may be judged differently: ${listPaths(job.uncommitted, 5)}.`,
    );
  // The change counts as the agent's work.
  engine.afterToolCall({ kind: "work", isNested: false });

  // This runs even if the base has failed, so that the checkout is not left with the base's dependencies.
  const setupFailure = await setUp("the change", job);
  const failure = run.setupFailure ?? setupFailure ?? refuseUnseenProtected(job, run.unseen);
  const outcomes = isRunning(journal.goal) && !failure ? await claimChange(run, request) : undefined;
  if (isRunning(journal.goal)) await blockGoal(run, request, failure ?? explainRefusal(outcomes));

  const goal = journal.goal as Goal;
  // A gate that ran on the merge base and not on the change has left the base's build output behind.
  if (outcomes && Object.keys(goal.baselines).some((id) => !outcomes.has(id))) note(STALE_OUTPUT);
  const receipt = request.wantsReceipt ? await buildVerifyReceipt(run, job) : undefined;
  return { goal, receipt, isJudged: outcomes !== undefined, mergeBase: change.mergeBase };
}

/** A container may have no home folder. */
async function requireWritable(folder: string): Promise<void> {
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await access(folder, constants.W_OK);
  } catch (error) {
    throw new UsageError(
      `verify sets your files aside in ${folder}, which cannot be written (${(error as NodeJS.ErrnoException).code}). Set PI_CODING_AGENT_DIR to a folder that can.`,
    );
  }
}

export async function verify(request: VerifyRequest): Promise<Verification> {
  const { cwd, base, signal } = request;
  const place = { dataDir: findDataDir(), cwd };
  await requireWritable(place.dataDir);
  // A CI job may have its home inside the checkout.
  const ownFiles = [place.dataDir, ...(await listOutputFiles())].filter((path) => !isWithin(path, cwd));
  const id = `verify-${randomUUID()}`;
  const changed = new Set<string>();
  const snapshots = await openSnapshots({
    storesDir: join(place.dataDir, "snapshots"),
    id,
    cwd,
    ownFiles: () => ownFiles,
    limits: { findFileBytes: (path) => (changed.has(path) ? MAX_SWAPPED_BYTES : undefined) },
  });
  if (!snapshots) throw new UsageError("verify needs a git repository, and this folder is not in one.");
  const onWait = (pid: number): void => note(`Waiting for process ${pid}, which is using this checkout`);
  const work = async (): Promise<Verification> => {
    const mergeBase = await findMergeBase(cwd, base);
    await requireFolderInCommit(mergeBase, cwd);
    const change = await findBranchChange(mergeBase, snapshots.repoRoot, signal);
    for (const path of change.tracked) changed.add(path);
    const { repoRoot } = snapshots;
    const isUsersFile = (path: string): boolean => !ownFiles.some((own) => isWithin(own, join(repoRoot, path)));
    const uncommitted = (await listUncommittedPaths(repoRoot)).filter(isUsersFile);
    const findSetup = await chooseSetup(request, change, repoRoot);
    return judge({ request, change, snapshots, ownFiles, uncommitted, findSetup });
  };
  try {
    return await withIdleCheckout(place, work, { signal, onWait, warn: note });
  } finally {
    // The store is kept if it holds files that could not be put back.
    if (!listSwaps(place).some(({ store }) => store === id))
      await rm(snapshots.folder, { recursive: true, force: true });
    // A verify that was killed has left its store, and no pi may ever run here.
    await pruneStores(dirname(snapshots.folder), Date.now());
  }
}
