// The lines above the editor: the objective, the checklist bar, and the last checkpoint or the reason for a stop.

import type { Theme } from "@earendil-works/pi-coding-agent";
import { type Goal, openItems } from "../../goal/state.ts";
import { checked } from "../../report/status.ts";
import { listViews } from "../../report/views.ts";
import { oneLine, plain } from "../../util/text.ts";
import { toneOf } from "./cards.ts";

const BAR_CELLS = 10;

export type Paint = Theme["fg"];

export function widgetLines(goal: Goal, queued: number, paint: Paint): string[] {
  const tone = toneOf(goal);
  const label = paint(tone, queued ? `Goal (+${queued} queued)` : "Goal");
  const lines = [`${label} ${paint("text", oneLine(goal.objective))}`];
  if (goal.checklist.length) {
    const open = openItems(goal);
    const filled = Math.floor(BAR_CELLS * (1 - open.length / goal.checklist.length) + 1e-9);
    const bar = paint("success", "■".repeat(filled)) + paint("dim", "□".repeat(BAR_CELLS - filled));
    const next = open[0] ? paint("muted", ` next: ${oneLine(open[0].description)}`) : "";
    lines.push(`${bar} ${checked(goal)}${next}`);
  }
  lines.push(
    ...listViews(goal)
      .flatMap(({ widget = [] }) => widget)
      .map((line) => paint("accent", plain(line))),
  );
  if (goal.checkpoint) lines.push(paint("muted", `last: ${oneLine(goal.checkpoint)}`));
  if (goal.reason) lines.push(paint(tone, `${goal.status}: ${oneLine(goal.reason)}`));
  return lines;
}
