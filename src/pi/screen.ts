// The terminal UI and RPC clients: footer, widget and notifications.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { GoalEvent } from "../goal/events.ts";
import { isUnfinished } from "../goal/state.ts";
import { isAtRest } from "../goal/step.ts";
import { cardLines, fitted } from "../ui/card.ts";
import { plain } from "../ui/format.ts";
import type { Marker } from "../ui/markers.ts";
import { footer, rowsAsText } from "../ui/status.ts";
import { widgetLines } from "../ui/widget.ts";
import type { Outlet } from "./outlet.ts";

const KEY = "goal";

const isEnding = (event: GoalEvent): boolean =>
  event.type === "complete" || (event.type === "stop" && !["user", "interrupt", "restore"].includes(event.cause));

export function screen(ctx: ExtensionContext): Outlet {
  const { ui } = ctx;
  const isTerminal = ctx.mode === "tui";
  let shownFooter: string | undefined;
  let shownWidget = "";
  let ending: Marker | undefined;

  const notify = ({ tone, title, rows }: Marker): void =>
    ui.notify(rowsAsText([["", title], ...rows]), tone === "error" || tone === "warning" ? tone : "info");

  return {
    announce(event, marker) {
      ending = undefined;
      if (!marker) return;
      if (!isTerminal && !["start", "advance", "refuse"].includes(event.type)) notify(marker);
      if (isTerminal && isEnding(event)) ending = marker;
    },

    refresh(scene) {
      const { goal, queue } = scene.ledger;
      const text = goal && footer(goal, scene.now);
      if (text !== shownFooter) ui.setStatus(KEY, text);
      shownFooter = text;

      const lines = goal && isUnfinished(goal) ? widgetLines(goal, queue.length, (_color, part) => part) : undefined;
      if ((lines?.join("\n") ?? "") !== shownWidget) {
        if (!goal || !lines || !isTerminal) ui.setWidget(KEY, lines);
        else
          ui.setWidget(KEY, (_tui, theme) =>
            fitted(() =>
              widgetLines(goal, queue.length, (color, part) => theme.fg(color, part)).map((line) => ` ${line}`),
            ),
          );
      }
      shownWidget = lines?.join("\n") ?? "";

      // The card has the details. This line comes after the closing summary, which may have pushed the card out of view.
      if (ending && isAtRest(scene)) ui.notify(`${ending.title}. /goal report shows the receipt.`, "info");
      if (isAtRest(scene)) ending = undefined;
    },

    async answer(answer) {
      if (typeof answer === "string") ui.notify(isTerminal ? ui.theme.fg("text", plain(answer)) : answer, "info");
      else if (isTerminal) ui.notify(cardLines(answer, ui.theme, process.stdout.columns - 3).join("\n"), "info");
      else notify({ ...answer, tone: "muted" });
    },

    warn: (text) => ui.notify(plain(text), "warning"),

    async refuse(cause, typed) {
      ui.notify(plain(cause), "error");
      if (typed) ui.setEditorText(typed);
    },

    async finishCommand() {},
    runEnded() {},
    async close() {},
  };
}
