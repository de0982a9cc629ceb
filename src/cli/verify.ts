// goalpost verify: a goal that no model works on. Its baseline is taken on the merge base, and its claim is the checkout.
import { randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { Engine } from "../engine/engine.ts";
import { MemoryJournal } from "../engine/journal.ts";
import { Warnings } from "../engine/setup.ts";
import type { GateTools } from "../engine/trials.ts";
import { firstRefusal, type GateOutcomes } from "../gates/judge.ts";
import { loadGates, NO_GATES, prepareGates, type SharedSetup } from "../gates/terms.ts";
import { type Gates, type Goal, hasGates, isRunning } from "../goal/state.ts";
import { OptionValues } from "../options/spec.ts";
import type { Receipt } from "../report/receipt.ts";
import { oneLine, someOf, tailOf } from "../text/format.ts";
import { withCheckout } from "../workspace/lock.ts";
import { outputFiles } from "../workspace/output-files.ts";
import { overlaysAt } from "../workspace/overlay-records.ts";
import { isWithin } from "../workspace/paths.ts";
import type { Snapshots } from "../workspace/snapshots.ts";
import { openSnapshots, pruneStores } from "../workspace/store/open.ts";
import { mergeBaseWith, requireFolderAt, withMergeBase } from "./merge-base.ts";
import { runInShell } from "./shell.ts";
import { asUsage, home, note, UsageError } from "./terminal.ts";

export interface Verification {
  goal: Goal;
  receipt: Receipt | undefined;
  /** False if a setup or the baseline failed, so that no gate saw the change. */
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

type Side = "the merge base" | "the change";

async function gatesFor(given: OptionValues, cwd: string, ownFiles: string[]): Promise<Gates> {
  const setup: SharedSetup = {
    cwd,
    ownFiles,
    warn: note,
    requireSnapshots: async () => {},
    requireReviewer: () => Promise.reject(new Error("verify has no reviewer.")),
  };
  const named = (await prepareGates(given, {}, setup)).gates;
  const { gates } = hasGates(named)
    ? { gates: named }
    : await prepareGates(new OptionValues({ tests: ["true"] }), {}, setup);
  await loadGates(gates, setup);
  return { ...NO_GATES, ...gates };
}

/** The gate's line for the shell is no use to a reader, but which files are in place is. */
function testRunOn(side: Side, cwd: string): string {
  const overlay =
    side === "the change" && overlaysAt({ home: home(), cwd }).find(({ owner }) => owner.pid === process.pid);
  const paths = overlay ? (overlay.changes ?? []).map(({ path }) => oneLine(path)) : [];
  return `the tests on ${side}${paths.length ? `, with the merge base's ${someOf(paths, 3)}` : ""}`;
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
  return `the setup \`${oneLine(command, 100)}\` ${ending} on ${side}:\n${tailOf(output, { lines: 20, chars: 1500 })}`;
}

/** A refusal of one line leaves the command's output to the explanation, which is worded for an agent. */
function whyRefused(outcomes: GateOutcomes | undefined): string {
  const { refusal = "the gates gave no pass", explanation = "" } = (outcomes && firstRefusal(outcomes)) ?? {};
  const output = refusal.includes("\n") ? undefined : /<output>\n(.+)\n<\/output>/s.exec(explanation)?.[1];
  return output ? `${refusal}\n${output}` : refusal;
}

async function judge(
  request: Request,
  mergeBase: string,
  snapshots: Snapshots,
  ownFiles: string[],
): Promise<Verification> {
  const { cwd, base, given, signal } = request;
  const start = await withMergeBase(snapshots, mergeBase, signal, async ({ ignored, unswapped }) => {
    ownFiles.push(...ignored);
    // The test command and the protected files are found here, so the change has no say in them.
    const gates = await asUsage(() => gatesFor(given, cwd, ownFiles));
    const objective = `Verify the change against ${base}`;
    const journal = new MemoryJournal({ objective, checklist: [], gates, limits: {} }, mergeBase);
    const warnings = new Warnings(journal, note);
    const engine = new Engine({
      journal,
      warnings,
      home: home(),
      cwd,
      keepsSnapshots: true,
      ownFiles: async () => ownFiles,
      isCheckoutHeld: true,
      snapshots,
    });
    if (unswapped.length)
      warnings.remark(
        `These changed, but stay as they are now for both sides, as submodules and files over 10 MB do: ${someOf(
          unswapped.map((path) => oneLine(path)),
          10,
        )}.`,
      );
    const failure = await setUp("the merge base", request);
    if (!failure) await engine.runGates(toolsFor("the merge base", request));
    return { journal, engine, failure };
  });

  const { journal, engine } = start;
  engine.noteToolCall({ kind: "work" });
  // Also when the base has failed, so that the checkout is not left with the base's dependencies.
  const failures = [start.failure, await setUp("the change", request)].filter((failure) => failure !== undefined);
  const claim =
    isRunning(journal.goal) && !failures.length
      ? await engine.claim({ evidence: "The checkout as it is.", place: "last" }, toolsFor("the change", request))
      : undefined;
  // No agent will try again, so a refusal is the end.
  if (isRunning(journal.goal)) {
    const reason = failures[0] ?? whyRefused(claim?.outcomes);
    journal.dispatch({ agent: { type: "block", reason } });
  }
  const goal = journal.goal as Goal;
  if (claim && Object.keys(goal.baselines).some((id) => !claim.outcomes.has(id))) note(STALE_OUTPUT);
  const [setup = null] = given.many("setup") ?? [];
  const receipt = request.wantsReceipt ? { ...(await engine.receipt(goal)), evidence: null, setup } : undefined;
  return { goal, receipt, isJudged: claim !== undefined, mergeBase };
}

export async function verify(request: Request): Promise<Verification> {
  const { cwd, base, signal } = request;
  const place = { home: home(), cwd };
  // The second is where this code was bundled to. A CI job may have its home inside the checkout.
  const ownFiles = [place.home, import.meta.dirname, ...(await outputFiles())].filter((path) => !isWithin(path, cwd));
  const id = `verify-${randomUUID()}`;
  const snapshots = await openSnapshots({ home: join(place.home, "snapshots"), id, cwd, ownFiles: () => ownFiles });
  if (!snapshots) throw new UsageError("verify needs a git repository, and this folder is not in one.");
  const onWait = (pid: number): void => note(`Waiting for process ${pid}, which is using this checkout`);
  const work = async (): Promise<Verification> => {
    const mergeBase = await mergeBaseWith(cwd, base);
    await requireFolderAt(mergeBase, cwd);
    return judge(request, mergeBase, snapshots, ownFiles);
  };
  try {
    return await withCheckout(place, work, { signal, onWait, warn: note });
  } finally {
    // Files that could not be put back are in it.
    if (!overlaysAt(place).some(({ store }) => store === id))
      await rm(snapshots.folder, { recursive: true, force: true });
    // A verify that was killed has left its store, and no pi may ever run here.
    await pruneStores(dirname(snapshots.folder), Date.now());
  }
}
