// goalpost show, log and diff: a goal as its session has it.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { type GoalRecord, isRunningNow, locate } from "../engine/goal-index.ts";
import { reopenLine } from "../engine/goal-list.ts";
import type { Journal } from "../engine/journal.ts";
import { type EngineOptions, Warnings } from "../engine/options.ts";
import { NO_FILE_FACTS, readFileFacts, readSnapshotFacts } from "../engine/receipts.ts";
import { Recorder } from "../engine/recorder.ts";
import { requireSnapshot } from "../engine/restore.ts";
import { apply } from "../goal/fold.ts";
import { DEFAULT_POLICY, IDLE_LOOP, stop } from "../goal/loop-state.ts";
import { EMPTY_BRANCH, type Goal, isRunning } from "../goal/state.ts";
import { logOf, logText } from "../report/log.ts";
import { buildReceipt, type FileFacts } from "../report/receipt.ts";
import { receiptMarkdown } from "../report/receipt-markdown.ts";
import { closingRows, nextStep, type Row, rowsAsText, statusRows } from "../report/status.ts";
import { withCheckout } from "../snapshots/lock.ts";
import { plain } from "../util/text.ts";
import { findGoal } from "./find.ts";
import { findDataDir } from "./home.ts";
import { readGoal } from "./session-file.ts";
import { answer, answerJson, type Colour, colourOf, note, paint } from "./terminal.ts";

const DIFF_COLOURS: Record<string, Colour> = { "+": "green", "-": "red", "@": "cyan" };

/** A session whose process died still says that its goal runs. */
async function goalOf(record: GoalRecord): Promise<Goal> {
  const goal = await readGoal(record);
  if (!isRunning(goal) || isRunningNow(record)) return goal;
  const reason = record.status === "cleared" ? "it was cleared or replaced" : "its pi process ended while it ran";
  return apply({ ...EMPTY_BRANCH, goal }, stop("paused", "restore", reason), goal.clockAt).goal as Goal;
}

const hasSnapshots = ({ store }: Goal): boolean =>
  store !== undefined && existsSync(join(findDataDir(), "snapshots", store.id));

/** The snapshots borrow from the repository, so once the goal's worktree is gone, another checkout of it will do. */
function setupFor(record: GoalRecord, goal: Goal): EngineOptions | undefined {
  const cwd = [record.cwd, record.checkout, dirname(record.repository), process.cwd()].find(
    (folder) => existsSync(folder) && locate(folder).repository === record.repository,
  );
  const journal: Journal = {
    goal,
    context: { branch: { ...EMPTY_BRANCH, goal }, loop: IDLE_LOOP, policy: DEFAULT_POLICY, now: Date.now() },
    isClosed: false,
    append: () => ({ events: [], preparations: [], effects: [], loop: IDLE_LOOP }),
  };
  const ownFiles = async (): Promise<string[]> => goal.store?.ownFiles ?? [];
  return cwd
    ? { journal, warnings: new Warnings(journal, note), dataDir: findDataDir(), cwd, keepsSnapshots: true, ownFiles }
    : undefined;
}

async function factsOf(record: GoalRecord, goal: Goal): Promise<FileFacts> {
  const setup = setupFor(record, goal);
  if (!setup) return NO_FILE_FACTS;
  const recorder = new Recorder(setup);
  const kept = hasSnapshots(goal) ? goal : undefined;
  const withoutPresent = async () =>
    kept ? readSnapshotFacts(setup, recorder, kept, { seesPresentFiles: false }) : NO_FILE_FACTS;
  if (locate(setup.cwd).checkout !== record.checkout) return withoutPresent();
  // A run of the gates may have other files in place, and may take half an hour.
  const options = { signal: AbortSignal.timeout(1000), warn: note };
  return withCheckout(setup, () => readFileFacts(setup, recorder, kept), options).catch(withoutPresent);
}

const reopenRow = (record: GoalRecord): Row => ["Reopen", reopenLine(record)];

function summaryRows(record: GoalRecord, goal: Goal): Row[] {
  const closing = closingRows(goal);
  const isCleared = record.status === "cleared";
  const rows: Row[] = [
    ...statusRows(goal, Date.now()).filter(([label]) => !closing.some(([other]) => other === label)),
    ...closing.filter(([label]) => label !== "Reopen"),
    ["Evidence", goal.evidence ?? ""],
    ["Next", isCleared ? "nothing, as it was cleared or replaced" : (nextStep(goal) ?? "")],
    reopenRow(record),
  ];
  return rows.filter(([, value]) => value);
}

export async function show(
  id: string | undefined,
  { json, markdown }: { json?: boolean; markdown?: boolean },
): Promise<void> {
  const record = findGoal(id);
  const goal = await goalOf(record);
  if (!json && !markdown) {
    const text = rowsAsText(summaryRows(record, goal));
    answer(
      `${paint(colourOf(record.status), `Goal ${record.id}`)}\n${plain(text).replace("(/goal diff)", `(goalpost diff ${record.id})`)}`,
    );
    return;
  }
  const receipt = { ...buildReceipt(goal, Date.now()), ...(await factsOf(record, goal)) };
  if (json) answerJson(receipt);
  else answer(receiptMarkdown(goal, receipt));
  note(rowsAsText([reopenRow(record)]));
}

export async function log(id: string | undefined): Promise<void> {
  const lines = logOf(await goalOf(findGoal(id)));
  if (lines.length) answer(logText(lines, Date.now()));
  else note("Nothing has been logged yet.");
}

export async function diff(id: string | undefined): Promise<void> {
  const record = findGoal(id);
  const goal = await goalOf(record);
  const [first, last] = [requireSnapshot(goal, 0), requireSnapshot(goal, goal.snapshots.length - 1)];
  if (!hasSnapshots(goal)) throw new Error(`The snapshots of goal ${record.id} have been deleted.`);
  const setup = setupFor(record, goal);
  const snapshots = setup && (await new Recorder(setup).openStore(goal));
  if (!snapshots)
    throw new Error(`The snapshots of goal ${record.id} need its repository, which is not at ${record.repository}.`);
  const patch = await snapshots.patch(first.tree, last.tree);
  if (!patch.length) note("No file differs.");
  // A patch is exact for `git apply`, and only text for a terminal.
  else if (!process.stdout.isTTY) process.stdout.write(patch);
  else answer(plain(String(patch)).replace(/^([-+@]).*/gm, (line, mark) => paint(DIFF_COLOURS[mark] ?? "dim", line)));
}
