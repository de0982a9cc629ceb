// The frontend of pi's terminal UI and of RPC clients: the footer, the widget and notifications.
import type { ExtensionContext, Theme } from "@earendil-works/pi-coding-agent";
import { isEnding } from "../../goal/events.ts";
import { isAtRest } from "../../goal/loop-state.ts";
import { type BranchState, EMPTY_BRANCH, isUnfinished } from "../../goal/state.ts";
import { formatFooter, formatRows, suggestNextStep } from "../../report/status.ts";
import { plain } from "../../util/text.ts";
import { buildAlert } from "./alert.ts";
import type { Card } from "./cards.ts";
import { type Answer, type Frontend, formatAnswer } from "./frontend.ts";
import { renderLog, renderPatch } from "./history.ts";
import { createFittedComponent, renderCard } from "./layout.ts";
import { type Paint, renderWidget } from "./widget.ts";

const KEY = "goal";

function renderAnswer(answer: Answer, theme: Theme, width: number): string[] {
  if (typeof answer === "string") return [theme.fg("text", plain(answer))];
  if ("log" in answer) return renderLog(answer.log, theme, width, Date.now());
  return "patch" in answer
    ? renderPatch(answer.title, String(answer.patch), theme, width)
    : renderCard(answer, theme, width);
}

export function createScreenFrontend(ctx: ExtensionContext): Frontend {
  const { ui } = ctx;
  const isTerminal = ctx.mode === "tui";
  const shown: { branch?: BranchState; footer?: string; widget?: string } = {};
  /** The card of a goal that has ended, until the model has had its last word. */
  let ending: Card | undefined;

  const notify = ({ tone, title, rows }: Card): void =>
    ui.notify(formatRows([["", title], ...rows]), tone === "error" || tone === "warning" ? tone : "info");

  function showFooter({ goal }: BranchState, now: number): void {
    const text = goal ? formatFooter(goal, now) : undefined;
    if (text !== shown.footer) ui.setStatus(KEY, text);
    shown.footer = text;
  }

  function showWidget({ goal, queue }: BranchState): void {
    const draw = goal && isUnfinished(goal) ? (paint: Paint) => renderWidget(goal, queue.length, paint) : undefined;
    // The lines without colour tell whether anything has changed, and are what an RPC client gets.
    const lines = draw?.((_colour, text) => text);
    if (lines?.join("\n") === shown.widget) return;
    shown.widget = lines?.join("\n");
    if (!draw || !isTerminal) ui.setWidget(KEY, lines);
    else
      ui.setWidget(KEY, (_tui, theme) =>
        createFittedComponent(() => draw(theme.fg.bind(theme)).map((line) => ` ${line}`)),
      );
  }

  return {
    announce(event, card) {
      if (isTerminal) ending = isEnding(event) ? card : undefined;
      // An RPC client reads every card in the entry stream, and is notified only of those that need attention.
      else if (card && (isEnding(event) || event.type === "wait" || event.type === "restore")) notify(card);
    },

    refresh(context) {
      if (context.branch !== shown.branch) {
        showFooter(context.branch, context.now);
        showWidget(context.branch);
        shown.branch = context.branch;
      }
      if (!ending || !isAtRest(context)) return;
      // The card has the details. This line comes after the closing summary, which may have pushed the card out of view.
      const next = context.branch.goal ? suggestNextStep(context.branch.goal) : undefined;
      const advice = next ? `Next: ${next}.` : "/goal report shows the receipt.";
      ui.notify(`${ending.title}. ${advice}`, "info");
      ending = undefined;
    },

    async answer(answer) {
      const isEmptyPatch = typeof answer === "object" && "patch" in answer && !answer.patch.length;
      const said = isEmptyPatch ? "No file differs." : answer;
      ui.notify(
        isTerminal ? renderAnswer(said, ui.theme, process.stdout.columns - 3).join("\n") : formatAnswer(said),
        "info",
      );
    },

    alert(goal) {
      if (isTerminal && process.stdout.isTTY) process.stdout.write(buildAlert(goal, process.env));
    },
    progress() {},
    warn: (text) => ui.notify(plain(text), "warning"),

    async refuse(cause, typed) {
      ui.notify(plain(cause), "error");
      if (typed) ui.setEditorText(typed);
    },

    async finishCommand() {},
    runEnded() {},
    abandon() {},
    async close({ now }) {
      showFooter(EMPTY_BRANCH, now);
      showWidget(EMPTY_BRANCH);
    },
  };
}
