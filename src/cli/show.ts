// goalpost show, log and diff: a goal as its session has it.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { formatPullRequest } from "../engine/commits/pull-request.ts";
import { type GoalRecord, isRunningNow, locateRepository } from "../engine/goal-index.ts";
import { formatSessionCommand } from "../engine/goal-list.ts";
import { MemoryJournal } from "../engine/journal.ts";
import { type EngineOptions, Warnings } from "../engine/options.ts";
import { NO_FILE_FACTS, readFileFacts, readSnapshotFacts } from "../engine/receipts.ts";
import { Recorder } from "../engine/recorder.ts";
import { requireSnapshot } from "../engine/restore.ts";
import type { FileChange } from "../git/status.ts";
import { apply } from "../goal/fold.ts";
import { stop } from "../goal/loop-state.ts";
import { EMPTY_BRANCH, type Goal, isRunning, type Snapshot } from "../goal/state.ts";
import { parseSnapshotRange } from "../options/command-line.ts";
import { buildLog, formatLog } from "../report/log.ts";
import { buildReceipt, type FileFacts } from "../report/receipt.ts";
import {
  formatChanges,
  formatRows,
  listClosingRows,
  listStatusRows,
  type Row,
  suggestNextStep,
} from "../report/status.ts";
import { withCheckout } from "../snapshots/lock.ts";
import { aligned, exact, oneLine, plain } from "../util/text.ts";
import { findDataDir, findGoal, readGoal } from "./records.ts";
import { answer, answerJson, type Colour, chooseStatusColour, note, paint, UsageError } from "./terminal.ts";

const DIFF_COLOURS: Record<string, Colour> = { "+": "green", "-": "red", "@": "cyan" };

/** The goal as its session has it. If its process has died, the session says that it runs, and it is shown as paused. */
async function loadGoal(record: GoalRecord): Promise<Goal> {
  const goal = await readGoal(record);
  if (!isRunning(goal) || isRunningNow(record)) return goal;
  const reason = record.status === "cleared" ? "it was cleared or replaced" : "its pi process ended while it ran";
  return apply({ ...EMPTY_BRANCH, goal }, stop("paused", "restore", reason), goal.clockAt).goal as Goal;
}

const hasSnapshots = ({ store }: Goal): boolean =>
  store !== undefined && existsSync(join(findDataDir(), "snapshots", store.id));

/** What the engine needs to read the goal's snapshots. It is undefined if the goal's repository is gone. */
function buildEngineOptions(record: GoalRecord, goal: Goal): EngineOptions | undefined {
  // The snapshots borrow objects from the repository. Once the goal's worktree is gone, any other checkout will do.
  const folders = [record.cwd, record.checkout, dirname(record.repository), process.cwd()];
  const cwd = folders.find((folder) => existsSync(folder) && locateRepository(folder).repository === record.repository);
  if (!cwd) return undefined;
  // These commands never write to the session. The goal is handed to each reader, so the journal stays empty.
  const journal = new MemoryJournal();
  const ownFiles = async (): Promise<string[]> => goal.store?.ownFiles ?? [];
  return {
    journal,
    warnings: new Warnings(journal, note),
    dataDir: findDataDir(),
    cwd,
    keepsSnapshots: true,
    ownFiles,
  };
}

async function readFacts(record: GoalRecord, goal: Goal): Promise<FileFacts> {
  const options = buildEngineOptions(record, goal);
  if (!options) return NO_FILE_FACTS;
  const recorder = new Recorder(options);
  const goalWithSnapshots = hasSnapshots(goal) ? goal : undefined;
  const readSnapshotsOnly = async (): Promise<FileFacts> => {
    if (!goalWithSnapshots) return NO_FILE_FACTS;
    return readSnapshotFacts(options, recorder, goalWithSnapshots, { seesPresentFiles: false });
  };
  if (locateRepository(options.cwd).checkout !== record.checkout) return readSnapshotsOnly();
  // A run of the gates may have other files in place for half an hour, so we wait only briefly for the lock.
  const lockOptions = { signal: AbortSignal.timeout(1000), warn: note };
  const readAll = (): Promise<FileFacts> => readFileFacts(options, recorder, goalWithSnapshots);
  return withCheckout(options, readAll, lockOptions).catch(readSnapshotsOnly);
}

const buildReopenRow = (record: GoalRecord): Row => ["Reopen", formatSessionCommand(record)];

function listSummaryRows(record: GoalRecord, goal: Goal): Row[] {
  const closing = listClosingRows(goal);
  const isCleared = record.status === "cleared";
  const nextStep = suggestNextStep(goal)?.replace(/\/goal (approve|resume)(?! cancel)/, `$& ${record.id}`);
  const rows: Row[] = [
    ...listStatusRows(goal, Date.now()).filter(([label]) => !closing.some(([other]) => other === label)),
    ...closing.filter(([label]) => label !== "Reopen"),
    ["Evidence", goal.evidence ?? ""],
    ["Next", isCleared ? "nothing, as it was cleared or replaced" : (nextStep ?? "")],
    buildReopenRow(record),
  ];
  // pi cannot open a session whose folder is gone.
  const isWorktreeGone = record.worktree !== null && !existsSync(record.worktree);
  return rows.filter(([label, value]) => value && !(isWorktreeGone && ["Worktree", "Reopen"].includes(label)));
}

function formatSummary(record: GoalRecord, goal: Goal): string {
  const heading = paint(chooseStatusColour(record.status), `Goal ${record.id}`);
  const rows = plain(formatRows(listSummaryRows(record, goal)));
  return `${heading}\n${rows.replace("(/goal diff)", `(goalpost diff ${record.id})`)}`;
}

export async function show(
  id: string | undefined,
  { json, markdown }: { json?: boolean; markdown?: boolean },
): Promise<void> {
  const record = findGoal(id);
  const goal = await loadGoal(record);
  if (!json && !markdown) return answer(formatSummary(record, goal));
  const receipt = { ...buildReceipt(goal, Date.now()), ...(await readFacts(record, goal)) };
  if (json) answerJson(receipt);
  else answer(formatPullRequest(goal, receipt));
  note(formatRows([buildReopenRow(record)]));
}

export async function log(id: string | undefined): Promise<void> {
  const lines = buildLog(await loadGoal(findGoal(id)));
  if (lines.length) answer(formatLog(lines, Date.now()));
  else note("Nothing has been logged yet.");
}

const paintPatch = (patch: string): string =>
  plain(patch).replace(/^([-+@]).*/gm, (line, mark) => paint(DIFF_COLOURS[mark] ?? "dim", line));

/** A longer number is the start of an ID, which may have no letter in it. */
const SNAPSHOT_WORD = /^(\d{1,2}|.*[#.].*)$/;

/** As in /goal diff, one number stands for the step that led to that snapshot. */
function chooseSnapshots(goal: Goal, words: string[]): { first: Snapshot; last: Snapshot } {
  const typed = words.join(" ").trim();
  const range = typed ? parseSnapshotRange(typed) : { from: 0, to: goal.snapshots.length - 1 };
  if (!range)
    throw new UsageError(`"${oneLine(typed)}" names no snapshots. Give numbers from goalpost log, as in 3 or 3..5.`);
  const last = requireSnapshot(goal, range.to);
  return { first: requireSnapshot(goal, range.from ?? Math.max(0, range.to - 1)), last };
}

function formatStat(changes: FileChange[]): string {
  const total = { files: changes.length, insertions: 0, deletions: 0 };
  const rows: string[][] = [];
  for (const { path, status, insertions, deletions } of changes) {
    total.insertions += insertions;
    total.deletions += deletions;
    rows.push([status, `+${exact(insertions)}`, `-${exact(deletions)}`, oneLine(path, path.length)]);
  }
  return [...aligned(rows).map((row) => row.join("  ").trimEnd()), formatChanges(total)].join("\n");
}

export async function diff(
  firstWord: string | undefined,
  moreWords: string[],
  { stat }: { stat?: boolean },
): Promise<void> {
  const lacksId = firstWord !== undefined && SNAPSHOT_WORD.test(firstWord);
  const record = findGoal(lacksId ? undefined : firstWord);
  const goal = await loadGoal(record);
  const { first, last } = chooseSnapshots(goal, lacksId ? [firstWord, ...moreWords] : moreWords);
  if (!hasSnapshots(goal)) throw new Error(`The snapshots of goal ${record.id} have been deleted.`);
  const options = buildEngineOptions(record, goal);
  const snapshots = options ? await new Recorder(options).openStore(goal) : undefined;
  if (!snapshots)
    throw new Error(`The snapshots of goal ${record.id} need its repository, which is not at ${record.repository}.`);
  if (first.tree === last.tree) return note("No file differs.");
  if (stat) return answer(formatStat(await snapshots.changes(first.tree, last.tree)));
  const patch = await snapshots.patch(first.tree, last.tree);
  // A patch keeps its exact bytes for `git apply`, but a terminal gets no control characters.
  if (process.stdout.isTTY) answer(paintPatch(String(patch)));
  else process.stdout.write(patch);
}
