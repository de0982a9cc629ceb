// Keeps the record of this session's goal in the index of goals.
import { hash } from "node:crypto";
import { existsSync, rmSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type GoalRecord, locateRepository, readRecord, recordFile } from "../../engine/goal-index.ts";
import { type GoalEvent, startsNewGoal } from "../../goal/events.ts";
import { type Goal, isRunning, isUnfinished } from "../../goal/state.ts";
import { statIfExists } from "../../util/files.ts";
import { thisProcess } from "../../util/processes.ts";
import { writePrivately } from "../../util/write.ts";
import type { JournalListener } from "./journal.ts";
import type { Using } from "./parts.ts";

/** While a goal runs and only its cost and age move, the record may lag by this much. */
const LAG_MS = 2000;
const WRITTEN_AT_ONCE = [
  "status",
  "objective",
  "branch",
  "worktree",
  "store",
  "owner",
  "reason",
  "awaitsApproval",
] as const;

function isDue(before: GoalRecord, record: GoalRecord): boolean {
  const moved = Math.abs(record.updatedAt - before.updatedAt);
  return WRITTEN_AT_ONCE.some((field) => before[field] !== record[field]) || moved > (record.owner ? LAG_MS : 0);
}

/** The ID by which the goal is listed. A fork keeps the ids of the entries, so its goal keeps this one. */
export function buildGoalId(session: ExtensionContext["sessionManager"], cwd: string, { startedAt }: Goal): string {
  const start = session
    .getEntries()
    .find(({ type, timestamp }) => type === "custom" && Date.parse(timestamp) === startedAt);
  return hash("sha1", JSON.stringify([start?.id, startedAt, locateRepository(cwd).repository])).slice(0, 8);
}

export class Indexer implements JournalListener {
  readonly #parts: Using<"ctx" | "cwd" | "dataDir" | "journal" | "warnings">;
  #latest: { startedAt: number; record: GoalRecord } | undefined;

  constructor(parts: Using<"ctx" | "cwd" | "dataDir" | "journal" | "warnings">) {
    this.#parts = parts;
    parts.journal.listen(this);
  }

  stored(event: GoalEvent, _card: unknown, before: Goal | undefined): void {
    if (!before || !(startsNewGoal(event) || event.type === "clear")) return;
    const entry = this.#parts.ctx.sessionManager.getLeafEntry()?.parentId ?? "";
    this.#update(before, { entry, owner: null, status: isUnfinished(before) ? "cleared" : before.status });
    this.release();
  }

  stepped(): void {
    const { goal } = this.#parts.journal;
    if (goal) this.#update(goal);
    else this.release();
  }

  /** This process no longer runs the goal, though it may live on. */
  release(): void {
    const record = this.#latest?.record;
    this.#latest = undefined;
    if (record?.owner) this.#write({ ...record, owner: null });
  }

  #update(goal: Goal, fields: Partial<GoalRecord> = {}): void {
    if (goal.startedAt !== this.#latest?.startedAt) this.release();
    const before = this.#latest?.record;
    const record: GoalRecord = {
      ...(before ?? this.#identify(goal)),
      status: goal.status,
      objective: goal.objective,
      entry: this.#parts.ctx.sessionManager.getLeafId() ?? "",
      branch: goal.branch?.name ?? null,
      worktree: goal.branch?.worktree?.path ?? null,
      isUncommitted: goal.status === "complete" && goal.commitFailure !== undefined,
      reason: goal.reason,
      awaitsApproval: goal.pendingApproval !== undefined,
      store: goal.store?.id ?? null,
      updatedAt: goal.clockAt,
      costUsd: Number(goal.usage.cost.toFixed(8)),
      owner: isRunning(goal) ? thisProcess() : null,
      ...fields,
    };
    if (before && !isDue(before, record)) return;
    this.#latest = { startedAt: goal.startedAt, record };
    if (before || !this.#isLaterElsewhere(record)) this.#write(record);
  }

  /** A fork has the same goal. Its record stays with the session in which it moved last. */
  #isLaterElsewhere({ id, session, updatedAt }: GoalRecord): boolean {
    const stored = readRecord(recordFile(this.#parts.dataDir, id));
    if (!stored?.session || stored.session === session || !existsSync(stored.session)) return false;
    return stored.owner !== null || stored.updatedAt >= updatedAt;
  }

  #identify(goal: Goal): Pick<GoalRecord, "id" | "cwd" | "checkout" | "repository" | "session"> {
    const { ctx, cwd } = this.#parts;
    const place = locateRepository(cwd);
    const file = ctx.sessionManager.getSessionFile();
    return {
      id: buildGoalId(ctx.sessionManager, cwd, goal),
      cwd,
      ...place,
      session: file ? resolve(file) : null,
    };
  }

  #write(record: GoalRecord): void {
    const { dataDir, warnings } = this.#parts;
    const file = recordFile(dataDir, record.id);
    try {
      if (statIfExists(dirname(file))?.isFile()) rmSync(dirname(file));
      writePrivately(file, JSON.stringify(record));
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      warnings.once(`The goal goes on, but /goal list will not find it: ${dirname(file)} cannot be written (${code}).`);
    }
  }
}
