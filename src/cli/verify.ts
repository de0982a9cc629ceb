// goalpost verify: a goal that no model works on. Its baseline is taken on the merge base, and its claim is the checkout.

import { randomUUID } from "node:crypto";
import { access, constants, mkdir, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { Engine } from "../engine/engine.ts";
import type { GateTools } from "../engine/gate-runner.ts";
import { MemoryJournal } from "../engine/journal.ts";
import { Warnings } from "../engine/options.ts";
import { configureGates, type GateEnvironment } from "../gates/configure.ts";
import { findRefusal, type GateOutcomes } from "../gates/judge.ts";
import type { Counts } from "../gates/tests/stored.ts";
import { applyGateChanges, type GateConfigs, type Goal, hasGates, isRunning } from "../goal/state.ts";
import { OptionValues } from "../options/spec.ts";
import { buildReceipt, type Receipt } from "../report/receipt.ts";
import { withCheckout } from "../snapshots/lock.ts";
import { openSnapshots, pruneStores } from "../snapshots/open.ts";
import type { Snapshots } from "../snapshots/snapshots.ts";
import { listSwaps } from "../snapshots/swap-records.ts";
import { compileSelection } from "../util/globs.ts";
import { outputFiles } from "../util/output-files.ts";
import { isWithin, projectPath } from "../util/paths.ts";
import { count, keepTail, listPaths, oneLine } from "../util/text.ts";
import { findDataDir } from "./home.ts";
import { type Change, changeSince, mergeBaseWith, requireFolderAt, withMergeBase } from "./merge-base.ts";
import { runInShell } from "./shell.ts";
import { asUsage, note, UsageError } from "./terminal.ts";

export interface Verification {
  goal: Goal;
  receipt: Receipt | undefined;
  /** False if it was refused before any gate saw the change, as when a setup or the baseline failed. */
  isJudged: boolean;
  mergeBase: string;
}

interface Request {
  cwd: string;
  base: string;
  given: OptionValues;
  signal: AbortSignal;
  wantsReceipt: boolean;
}

export const STALE_OUTPUT = "Ignored files, such as build output, may be as the merge base's run left them.";

/** A changed file is swapped up to the size that GitHub takes, though snapshots leave other large files out. */
const MOST_SWAPPED_BYTES = 100 * 2 ** 20;

type Side = "the merge base" | "the change";

async function gatesFor(given: OptionValues, cwd: string, ownFiles: string[]): Promise<GateConfigs> {
  const setup: GateEnvironment = {
    cwd,
    ownFiles,
    warn: note,
    requireSnapshots: async () => {},
    requireReviewer: () => Promise.reject(new Error("verify has no reviewer.")),
  };
  const named = (await configureGates(given, {}, setup)).gates;
  const { gates } = hasGates(named)
    ? { gates: named }
    : await configureGates(new OptionValues({ tests: ["true"] }), {}, setup);
  return applyGateChanges({}, gates);
}

/** The gate's line for the shell is no use to a reader, but which files are in place is. */
function testRunOn(side: Side, cwd: string): string {
  const overlay =
    side === "the change" && listSwaps({ dataDir: findDataDir(), cwd }).find(({ owner }) => owner.pid === process.pid);
  const paths = overlay ? (overlay.changes ?? []) : [];
  return `the tests on ${side}${paths.length ? `, with the merge base's ${listPaths(paths, 3)}` : ""}`;
}

function toolsFor(side: Side, { cwd, given, signal }: Request): GateTools {
  return {
    signal,
    declaresAll: true,
    takesBaselinesOnly: side === "the merge base",
    review: () => Promise.reject(new Error("verify has no reviewer.")),
    shell(command) {
      const isCheck = given.many("check")?.includes(command);
      note(`Running ${isCheck ? `the check: ${oneLine(command)}` : testRunOn(side, cwd)}`);
      return runInShell(command, cwd, signal);
    },
  };
}

/** Returns why it failed, if it did. */
async function setUp(side: Side, { cwd, given, signal }: Request): Promise<string | undefined> {
  const [command] = given.many("setup") ?? [];
  if (!command) return undefined;
  note(`Setting up ${side}: ${oneLine(command)}`);
  const { exitCode, output } = await runInShell(command, cwd, signal);
  signal.throwIfAborted();
  if (exitCode === 0) return undefined;
  const ending = exitCode === null ? "was stopped" : `exited ${exitCode}`;
  return `the setup \`${oneLine(command, 100)}\` ${ending} on ${side}:\n${keepTail(output, { lines: 20, chars: 1500 })}`;
}

/** A refusal of one line leaves the command's output to the explanation, which is worded for an agent. */
function whyRefused(outcomes: GateOutcomes | undefined): string {
  const { refusal = "the gates gave no pass", explanation = "" } = (outcomes && findRefusal(outcomes)) ?? {};
  const output = refusal.includes("\n") ? undefined : /<output>\n(.+)\n<\/output>/s.exec(explanation)?.[1];
  return output ? `${refusal}\n${output}` : refusal;
}

/** Without this, a reviewer would blame the change for a test that it did not break. */
function adviceOnRedBase(goal: Goal, { given }: Request): string | undefined {
  const { before, after } = (buildReceipt(goal, 0).tests ?? {}) as Partial<Record<"before" | "after", Counts | null>>;
  const failed = before?.failed;
  if (!failed || !after?.failed || given.has("tests-no-worse")) return undefined;
  return `On the merge base, ${count(failed, "test")} failed already. With --tests-no-worse, those may go on failing.`;
}

/** The gate compares the files of the two sides, so it cannot see a change that the base's side does not show. */
function whyProtectRefuses({ cwd, given }: Request, repoRoot: string, { submodules }: Change, unseen: string[]) {
  const { wants } = compileSelection(cwd, given.many("protect") ?? []);
  const changed = unseen.filter((path) => wants(projectPath(cwd, join(repoRoot, path)), submodules.includes(path)));
  return changed.length ? `protected files differ, or may: ${listPaths(changed)}` : undefined;
}

async function judge(
  request: Request,
  change: Change,
  snapshots: Snapshots,
  ownFiles: string[],
): Promise<Verification> {
  const { cwd, base, given, signal } = request;
  const { mergeBase } = change;
  const { result, conflict } = await withMergeBase(
    snapshots,
    change,
    signal,
    async ({ foreign, unswapped, hidden }) => {
      ownFiles.push(...foreign.map((path) => join(snapshots.repoRoot, path)));
      // The test command and the protected files are found here, so the change has no say in them.
      const gates = await asUsage(() => gatesFor(given, cwd, ownFiles));
      const objective = `Verify the change against ${base}`;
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
      const spec = { objective, checklist: [], gates, limits: {} };
      await engine.dispatch({ user: { type: "start", spec, replace: false, head: mergeBase } });
      if (unswapped.length)
        warnings.remark(
          `Submodules and very large files are not swapped, so both sides ran with the change's ${listPaths(unswapped)}.`,
        );
      const failure = await setUp("the merge base", request);
      if (!failure) await engine.runGates({ purpose: "check" }, toolsFor("the merge base", request));
      return { journal, warnings, engine, failure, unseen: [...unswapped, ...hidden] };
    },
  );

  const { journal, warnings, engine, unseen } = result;
  if (conflict) warnings.remark(conflict.text);
  engine.noteToolCall({ kind: "work", isNested: false });
  // Also when the base has failed, so that the checkout is not left with the base's dependencies.
  const ownFailure = await setUp("the change", request);
  const failure = result.failure ?? ownFailure ?? whyProtectRefuses(request, snapshots.repoRoot, change, unseen);
  const claim =
    isRunning(journal.goal) && !failure
      ? await engine.runGates(
          { purpose: "claim", evidence: "The checkout as it is.", place: "last" },
          toolsFor("the change", request),
        )
      : undefined;
  // No agent will try again, so a refusal is the end.
  if (isRunning(journal.goal)) {
    const advice = adviceOnRedBase(journal.goal as Goal, request);
    if (advice) warnings.remark(advice);
    await engine.dispatch({ agent: { type: "block", reason: failure ?? whyRefused(claim?.outcomes) } });
  }
  const goal = journal.goal as Goal;
  if (claim && Object.keys(goal.baselines).some((id) => !claim.outcomes.has(id))) note(STALE_OUTPUT);
  const [setup = null] = given.many("setup") ?? [];
  const receipt = request.wantsReceipt ? { ...(await engine.receipt()), evidence: null, setup } : undefined;
  return { goal, receipt, isJudged: claim !== undefined, mergeBase };
}

/** A container may have no home. */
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

export async function verify(request: Request): Promise<Verification> {
  const { cwd, base, signal } = request;
  const place = { dataDir: findDataDir(), cwd };
  await requireWritable(place.dataDir);
  // A CI job may have its home inside the checkout.
  const ownFiles = [place.dataDir, ...(await outputFiles())].filter((path) => !isWithin(path, cwd));
  const id = `verify-${randomUUID()}`;
  const changed = new Set<string>();
  const snapshots = await openSnapshots({
    home: join(place.dataDir, "snapshots"),
    id,
    cwd,
    ownFiles: () => ownFiles,
    limits: { fileBytesOf: (path) => (changed.has(path) ? MOST_SWAPPED_BYTES : undefined) },
  });
  if (!snapshots) throw new UsageError("verify needs a git repository, and this folder is not in one.");
  const onWait = (pid: number): void => note(`Waiting for process ${pid}, which is using this checkout`);
  const work = async (): Promise<Verification> => {
    const mergeBase = await mergeBaseWith(cwd, base);
    await requireFolderAt(mergeBase, cwd);
    const change = await changeSince(mergeBase, snapshots.repoRoot, signal);
    for (const path of change.tracked) changed.add(path);
    return judge(request, change, snapshots, ownFiles);
  };
  try {
    return await withCheckout(place, work, { signal, onWait, warn: note });
  } finally {
    // Files that could not be put back are in it.
    if (!listSwaps(place).some(({ store }) => store === id))
      await rm(snapshots.folder, { recursive: true, force: true });
    // A verify that was killed has left its store, and no pi may ever run here.
    await pruneStores(dirname(snapshots.folder), Date.now());
  }
}
