// goalpost list: the goals on record, as a table or as JSON.
import { listGoalsHere, readIndex } from "../engine/goal-index.ts";
import { buildGoalTable, listNeeds, toListedGoal } from "../engine/goal-list.ts";
import { findDataDir } from "./records.ts";
import { answer, answerJson, chooseStatusColour, note, paint } from "./terminal.ts";

export function list({ all, json }: { all?: boolean; json?: boolean }): void {
  const records = all ? readIndex(findDataDir()) : listGoalsHere(findDataDir(), process.cwd());
  if (json) answerJson(records.map(toListedGoal));
  else if (!records.length)
    note(all ? "No goals are on record." : "No goals are on record here. goalpost list --all shows those elsewhere.");
  else {
    const [heading = [], ...rows] = buildGoalTable(records, Date.now());
    const lines = rows.map(([id, status = "", ...rest]) =>
      [id, paint(chooseStatusColour(status.trim()), status), ...rest].join("  "),
    );
    answer([paint("dim", heading.join("  ")), ...lines, ...listNeeds(records, "shell")].join("\n"));
  }
}
