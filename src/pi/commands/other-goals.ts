// /goal list, and what a session with no goal says of the goals in other sessions.
import { goalsHere, isUnfinishedRecord } from "../../engine/goal-index.ts";
import { listTable, otherGoalNotice, reopenLine } from "../../engine/goal-list.ts";
import { NO_GOAL } from "../../goal/user-commands.ts";
import type { Using } from "../session/parts.ts";

export function noGoal({ dataDir, cwd, ctx }: Using<"dataDir" | "cwd" | "ctx">): string {
  const other = otherGoalNotice(dataDir, cwd, ctx.sessionManager.getSessionFile());
  return other ? `There is no goal in this session.\n${other}` : NO_GOAL;
}

export function listView({ dataDir, cwd, ctx }: Using<"dataDir" | "cwd" | "ctx">): string {
  const records = goalsHere(dataDir, cwd);
  if (!records.length) return "No goals are on record here.";
  const table = listTable(records, Date.now()).map((cells) => cells.join("  "));
  // pi install puts no goalpost command on the PATH to ask for these.
  const reopen = records
    .filter((record) => isUnfinishedRecord(record) && !record.owner)
    .filter(({ session }) => session && session !== ctx.sessionManager.getSessionFile())
    .slice(0, 5)
    .map((record) => `Reopen ${record.id}: ${reopenLine(record)}`);
  return [...table, ...reopen].join("\n");
}
