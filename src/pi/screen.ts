// The terminal UI and RPC clients: footer, widget and notifications.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { GoalEvent } from "../goal/events.ts";
import { EMPTY_LEDGER, isUnfinished, type Ledger } from "../goal/state.ts";
import { isAtRest } from "../goal/step.ts";
import { plain } from "../text.ts";
import type { Card } from "../ui/cards.ts";
import { cardLines, fitted } from "../ui/layout.ts";
import { footer, nextStep, rowsAsText } from "../ui/status.ts";
import { type Paint, widgetLines } from "../ui/widget.ts";
import type { Outlet } from "./outlet.ts";

const KEY = "goal";

/** A stop that the user made needs no announcing. */
const isEnding = (event: GoalEvent): boolean =>
  event.type === "complete" ||
  (event.type === "stop" && !["user", "interrupt", "restore", "shutdown", "declined"].includes(event.cause));

export function screen(ctx: ExtensionContext): Outlet {
  const { ui } = ctx;
  const isTerminal = ctx.mode === "tui";
  const shown: { ledger?: Ledger; footer?: string; widget?: string } = {};
  let ending: Card | undefined;

  const notify = ({ tone, title, rows }: Card): void =>
    ui.notify(rowsAsText([["", title], ...rows]), tone === "error" || tone === "warning" ? tone : "info");

  function showFooter({ goal }: Ledger, now: number): void {
    const text = goal && footer(goal, now);
    if (text !== shown.footer) ui.setStatus(KEY, text);
    shown.footer = text;
  }

  function showWidget({ goal, queue }: Ledger): void {
    const draw = goal && isUnfinished(goal) ? (paint: Paint) => widgetLines(goal, queue.length, paint) : undefined;
    const lines = draw?.((_colour, text) => text);
    if (lines?.join("\n") === shown.widget) return;
    shown.widget = lines?.join("\n");
    if (!draw || !isTerminal) ui.setWidget(KEY, lines);
    else ui.setWidget(KEY, (_tui, theme) => fitted(() => draw(theme.fg.bind(theme)).map((line) => ` ${line}`)));
  }

  return {
    announce(event, card) {
      if (isTerminal) ending = isEnding(event) ? card : undefined;
      // An RPC client reads every card in the entry stream, and is notified only of those that need attention.
      else if (card && (isEnding(event) || event.type === "wait")) notify(card);
    },

    refresh(scene) {
      if (scene.ledger !== shown.ledger) {
        showFooter(scene.ledger, scene.now);
        showWidget(scene.ledger);
        shown.ledger = scene.ledger;
      }
      if (!ending || !isAtRest(scene)) return;
      // The card has the details. This line comes after the closing summary, which may have pushed the card out of view.
      const next = scene.ledger.goal && nextStep(scene.ledger.goal);
      ui.notify(`${ending.title}. ${next ? `Next: ${next}.` : "/goal report shows the receipt."}`, "info");
      ending = undefined;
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
    async close({ now }) {
      showFooter(EMPTY_LEDGER, now);
      showWidget(EMPTY_LEDGER);
    },
  };
}
