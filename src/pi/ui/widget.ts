// The lines above the editor: the objective, the checklist bar, and the last checkpoint or the reason for a stop.

import type { Theme } from "@earendil-works/pi-coding-agent";
import { type Goal, openItems } from "../../goal/state.ts";
import { formatChecked } from "../../report/status.ts";
import { listViews } from "../../report/views.ts";
import { oneLine, plain } from "../../util/text.ts";
import { chooseTone } from "./cards.ts";

const BAR_CELLS = 10;

export type Paint = Theme["fg"];

function renderChecklistBar(goal: Goal, paint: Paint): string {
  const open = openItems(goal);
  const shareDone = 1 - open.length / goal.checklist.length;
  // The small addend keeps an error of rounding from costing a cell.
  const filled = Math.floor(BAR_CELLS * shareDone + 1e-9);
  const bar = paint("success", "■".repeat(filled)) + paint("dim", "□".repeat(BAR_CELLS - filled));
  const next = open[0] ? paint("muted", ` next: ${oneLine(open[0].description)}`) : "";
  return `${bar} ${formatChecked(goal)}${next}`;
}

export function renderWidget(goal: Goal, queued: number, paint: Paint): string[] {
  const tone = chooseTone(goal);
  const label = paint(tone, queued ? `Goal (+${queued} queued)` : "Goal");
  const lines = [`${label} ${paint("text", oneLine(goal.objective))}`];
  if (goal.checklist.length) lines.push(renderChecklistBar(goal, paint));
  const gateLines = listViews(goal).flatMap(({ widget = [] }) => widget);
  lines.push(...gateLines.map((line) => paint("accent", plain(line))));
  if (goal.checkpoint) lines.push(paint("muted", `last: ${oneLine(goal.checkpoint)}`));
  if (goal.reason) lines.push(paint(tone, `${goal.status}: ${oneLine(goal.reason)}`));
  return lines;
}
