// The terminal UI and RPC clients: footer, widget and notifications.
import type { ExtensionContext, Theme } from "@earendil-works/pi-coding-agent";
import { isEnding } from "../../goal/events.ts";
import { isAtRest } from "../../goal/loop-state.ts";
import { type BranchState, EMPTY_BRANCH, isUnfinished } from "../../goal/state.ts";
import { footer, nextStep, rowsAsText } from "../../report/status.ts";
import { plain } from "../../util/text.ts";
import { alertFor } from "./alert.ts";
import type { Card } from "./cards.ts";
import { type Answer, answerText, type Frontend } from "./frontend.ts";
import { logLines, patchLines } from "./history.ts";
import { cardLines, fitted } from "./layout.ts";
import { type Paint, widgetLines } from "./widget.ts";

const KEY = "goal";

function answerLines(answer: Answer, theme: Theme, width: number): string[] {
  if (typeof answer === "string") return [theme.fg("text", plain(answer))];
  if ("log" in answer) return logLines(answer.log, theme, width, Date.now());
  return "patch" in answer
    ? patchLines(answer.title, String(answer.patch), theme, width)
    : cardLines(answer, theme, width);
}

export function screen(ctx: ExtensionContext): Frontend {
  const { ui } = ctx;
  const isTerminal = ctx.mode === "tui";
  const shown: { branch?: BranchState; footer?: string; widget?: string } = {};
  let ending: Card | undefined;

  const notify = ({ tone, title, rows }: Card): void =>
    ui.notify(rowsAsText([["", title], ...rows]), tone === "error" || tone === "warning" ? tone : "info");

  function showFooter({ goal }: BranchState, now: number): void {
    const text = goal && footer(goal, now);
    if (text !== shown.footer) ui.setStatus(KEY, text);
    shown.footer = text;
  }

  function showWidget({ goal, queue }: BranchState): void {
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
      const next = context.branch.goal && nextStep(context.branch.goal);
      ui.notify(`${ending.title}. ${next ? `Next: ${next}.` : "/goal report shows the receipt."}`, "info");
      ending = undefined;
    },

    async answer(answer) {
      const isEmptyPatch = typeof answer === "object" && "patch" in answer && !answer.patch.length;
      const said = isEmptyPatch ? "No file differs." : answer;
      ui.notify(
        isTerminal ? answerLines(said, ui.theme, process.stdout.columns - 3).join("\n") : answerText(said),
        "info",
      );
    },

    alert(goal) {
      if (isTerminal && process.stdout.isTTY) process.stdout.write(alertFor(goal, process.env));
    },
    hint: (text) => ui.notify(plain(text), "info"),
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
