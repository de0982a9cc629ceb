// /goal log, /goal diff and /goal restore, and the files after a move in the session's tree.

import type { Engine } from "../../engine/engine.ts";
import { findBestAttempt, requireSnapshot } from "../../engine/restore.ts";
import { ENTRY_TYPE } from "../../goal/names.ts";
import { type Goal, isRunning, isSameGoal } from "../../goal/state.ts";
import { NOT_REWOUND } from "../../prompts/notes.ts";
import { buildLog } from "../../report/log.ts";
import type { FileChange } from "../../snapshots/snapshots.ts";
import { listSome, oneLine } from "../../util/text.ts";
import { afterStartUp, type SessionParts, type Using } from "../session/parts.ts";
import { requireGoal, type UserRequest } from "./user-request.ts";

export function showLog(parts: SessionParts): Promise<void> {
  const log = buildLog(requireGoal(parts));
  return parts.frontend.answer(log.length ? { log } : "Nothing has been logged yet.");
}

export async function showDiff(request: UserRequest, from?: number, to?: number): Promise<void> {
  const { ctx, engine, frontend, letNextRun } = request;
  const first = from ?? Math.max(0, (to ?? 0) - 1);
  requireGoal(request);
  const pendingDiff = engine.diff(from === undefined && to === undefined ? "start" : first, to ?? "now");
  // The gates may be running, with the original tests in place of the agent's.
  if (!ctx.isIdle()) letNextRun?.();
  const diff = await pendingDiff;
  await frontend.answer({ patch: await diff.patch(), title: `From snapshot ${first} to ${to ?? "now"}` });
}

/** The changes that a restore of this snapshot would make. */
const listChangesTo = async (engine: Engine, number: number): Promise<FileChange[]> =>
  (await engine.diff("now", number)).changes();

function formatRestorePreview(changes: FileChange[]): string {
  const verbs = { changed: "Overwrites", deleted: "Deletes", added: "Brings back" };
  const lines = Object.entries(verbs).flatMap(([status, verb]) => {
    const paths = changes.filter((change) => change.status === status).map(({ path }) => oneLine(path, 80));
    return paths.length ? [`${verb} ${listSome(paths, 5)}`] : [];
  });
  return [...lines, "The present files are recorded first, so this can be undone."].join("\n");
}

function requireIdle({ ctx, journal }: Using<"ctx" | "journal">): void {
  journal.requireOwnership();
  if (isRunning(journal.goal) || !ctx.isIdle())
    throw new Error("The files cannot be restored while the agent works. Use /goal pause first, and let it stop.");
}

async function restoreForUser(
  { ctx, journal, engine, frontend }: Using<"ctx" | "journal" | "engine" | "frontend">,
  goal: Goal,
  number: number,
): Promise<void> {
  const undo = await engine.restore(number, "user", () => {
    requireIdle({ ctx, journal });
    if (!isSameGoal(journal.goal, goal))
      throw new Error("The goal changed meanwhile, so nothing was restored. Type /goal log, and then try again.");
  });
  if (undo === undefined) await frontend.answer(`The files are already as in snapshot ${number}.`);
}

export async function restore(request: UserRequest, target: number | "best" | undefined): Promise<void> {
  const { ctx, engine, frontend } = request;
  const goal = requireGoal(request);
  if (target === undefined) throw new Error("Name a snapshot, as in /goal restore 3. /goal log lists them.");
  const number = target === "best" ? findBestAttempt(goal) : target;
  if (number === undefined)
    throw new Error(
      "There is no best attempt. That takes a goal with --minimize or --maximize, and an attempt that passed its other gates.",
    );
  requireSnapshot(goal, number);
  requireIdle(request);
  const changes = ctx.mode === "tui" ? await listChangesTo(engine, number) : [];
  if (changes.length) {
    request.letNextRun?.();
    if (!(await ctx.ui.confirm(`Restore snapshot ${number}?`, formatRestorePreview(changes))))
      return frontend.answer("Nothing was restored.");
  }
  await restoreForUser(request, goal, number);
}

/** `previousGoal` is the goal of the branch that the user came from. */
export async function offerRestoreAfterTreeMove(parts: SessionParts, previousGoal: Goal | undefined): Promise<void> {
  const { pi, ctx, journal, engine, warnings } = parts;
  const { goal } = journal;
  const tellModel = (): void =>
    pi.sendMessage({ customType: ENTRY_TYPE, content: NOT_REWOUND, display: false }, { triggerTurn: false });
  if (!goal?.snapshots.length) {
    if (previousGoal?.snapshots.at(-1)?.total.files) tellModel();
    return;
  }
  const number = goal.snapshots.length - 1;
  const changes = await warnings.ifFails(() => listChangesTo(engine, number));
  if (changes?.length === 0) return;
  if (ctx.mode !== "tui" || !changes) return tellModel();
  afterStartUp(parts, async () => {
    const isWanted = await ctx.ui.confirm(
      `Restore the files of this point (snapshot ${number})?`,
      formatRestorePreview(changes),
    );
    if (isWanted) await restoreForUser(parts, goal, number);
    else if (!journal.isClosed) tellModel();
  });
}
