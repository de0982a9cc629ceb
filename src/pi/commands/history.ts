// /goal log, /goal diff and /goal restore, and the files after a move in the session's tree.
import { type Goal, isRunning, isSameGoal } from "../../goal/state.ts";
import { NOT_REWOUND } from "../../prompts/notes.ts";
import { logOf } from "../../report/log.ts";
import { oneLine, someOf } from "../../text/format.ts";
import type { FileChange } from "../../workspace/snapshots.ts";
import { ENTRY_TYPE } from "../host/entries.ts";
import type { Driver } from "../session/driver.ts";
import { bestSnapshot, requireStore, restoreFiles, snapshotOf } from "../session/restore.ts";
import { currentGoal, type UserRequest } from "./user-request.ts";

export function showLog(driver: Driver): Promise<void> {
  const log = logOf(currentGoal(driver));
  return driver.frontend.answer(log.length ? { log } : "Nothing has been logged yet.");
}

export async function showDiff({ driver, letNextRun }: UserRequest, from?: number, to?: number): Promise<void> {
  const goal = currentGoal(driver);
  const end = to === undefined ? undefined : snapshotOf(goal, to);
  const first = from ?? Math.max(0, (to ?? 0) - 1);
  const start = snapshotOf(goal, first);
  // The gates may be running, with the original tests in place of the agent's.
  if (!driver.ctx.isIdle()) letNextRun?.();
  const patch = await driver.fileQueue.add(async () => {
    const snapshots = await requireStore(driver, goal);
    return snapshots.patch(start.tree, (end ?? (await snapshots.capture())).tree);
  });
  await driver.frontend.answer({ patch, title: `From snapshot ${first} to ${to ?? "now"}` });
}

/** The changes that a restore of this snapshot would make. */
function changesTo(driver: Driver, goal: Goal, number: number): Promise<FileChange[]> {
  const { tree } = snapshotOf(goal, number);
  return driver.fileQueue.add(async () => {
    const snapshots = await requireStore(driver, goal);
    return snapshots.changes((await snapshots.capture()).tree, tree);
  });
}

function preview(changes: FileChange[]): string {
  const verbs = { changed: "Overwrites", deleted: "Deletes", added: "Brings back" };
  const lines = Object.entries(verbs).flatMap(([status, verb]) => {
    const paths = changes.filter((change) => change.status === status).map(({ path }) => oneLine(path, 80));
    return paths.length ? [`${verb} ${someOf(paths, 5)}`] : [];
  });
  return [...lines, "The present files are recorded first, so this can be undone."].join("\n");
}

function requireIdle(driver: Driver): void {
  driver.requireOwnership();
  if (isRunning(driver.goal) || !driver.ctx.isIdle())
    throw new Error("The files cannot be restored while the agent works. Use /goal pause first, and let it stop.");
}

async function restoreForUser(driver: Driver, goal: Goal, number: number): Promise<void> {
  const undo = await driver.fileQueue.add(() => {
    requireIdle(driver);
    if (!isSameGoal(driver.goal, goal)) throw new Error("The goal changed meanwhile, so nothing was restored.");
    return restoreFiles(driver, number, "user");
  });
  if (undo === undefined) await driver.frontend.answer(`The files are already as in snapshot ${number}.`);
}

export async function restore(request: UserRequest, target: number | "best" | undefined): Promise<void> {
  const { driver } = request;
  const goal = currentGoal(driver);
  if (target === undefined) throw new Error("Name a snapshot, as in /goal restore 3. /goal log lists them.");
  const number = target === "best" ? bestSnapshot(goal) : target;
  if (number === undefined)
    throw new Error(
      "There is no best attempt. That takes a goal with --minimize or --maximize, and an attempt that passed its other gates.",
    );
  snapshotOf(goal, number);
  requireIdle(driver);
  const changes = driver.ctx.mode === "tui" ? await changesTo(driver, goal, number) : [];
  if (changes.length) {
    request.letNextRun?.();
    if (!(await driver.ctx.ui.confirm(`Restore snapshot ${number}?`, preview(changes))))
      return driver.frontend.answer("Nothing was restored.");
  }
  await restoreForUser(driver, goal, number);
}

/** `left` is the goal of the branch that the user came from. */
export async function afterTreeMove(driver: Driver, left: Goal | undefined): Promise<void> {
  const { goal, ctx, pi } = driver;
  const tellModel = (): void =>
    pi.sendMessage({ customType: ENTRY_TYPE, content: NOT_REWOUND, display: false }, { triggerTurn: false });
  if (!goal?.snapshots.length) {
    if (left?.snapshots.at(-1)?.total.files) tellModel();
    return;
  }
  const number = goal.snapshots.length - 1;
  const changes = await driver.orWarn(() => changesTo(driver, goal, number));
  if (changes?.length === 0) return;
  if (ctx.mode !== "tui" || !changes) return tellModel();
  driver.later(async () => {
    const isWanted = await ctx.ui.confirm(`Restore the files of this point (snapshot ${number})?`, preview(changes));
    if (isWanted) await restoreForUser(driver, goal, number);
    else if (!driver.isClosed) tellModel();
  });
}
