// Our parts of the transcript: a card as a card, and a tool call as one line that expands.
import { contentText } from "@earendil-works/pi-ai";
import type { EntryRenderer, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { oneLine, plain } from "../../util/text.ts";
import type { Card } from "./cards.ts";
import { createFittedComponent, renderCard, wrap, wrapShellCommand } from "./layout.ts";

const LIVE_LINES = 6;
/** The rows that are commands for a shell. They stand below the card, where no bar or margin is copied with them. */
const COMMAND_LABELS = ["Reopen", "Pull", "Push", "Open PR", "Update PR", "Or open PR"];

export const renderCardEntry: EntryRenderer<{ card?: Card } | null> = ({ data }, _options, theme) => {
  const card = data?.card;
  // A damaged entry, or one from a later version, gets a warning and no card.
  if (typeof card?.title !== "string" || !Array.isArray(card.rows)) return undefined;
  const commands = card.rows.filter(([label]) => COMMAND_LABELS.includes(label));
  const rows = card.rows.filter((row) => !commands.includes(row));
  return createFittedComponent((width) => {
    const lines = renderCard({ ...card, rows }, theme, width - 2).map((line) => ` ${line}`);
    if (commands.length) lines.push("");
    for (const [label, command] of commands) {
      lines.push(theme.fg("muted", `${label}:`));
      lines.push(...wrapShellCommand(plain(command), width).map((line) => theme.fg("text", line)));
    }
    return lines;
  });
};

/** A tool call's arguments arrive a piece at a time and unchecked, so nothing here trusts their shape. */
type UncheckedArgs = Record<string, unknown>;

const joinStrings = (...parts: unknown[]): string => parts.filter((part) => typeof part === "string").join(": ");
const toArray = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

// Arguments arrive a piece at a time and unchecked, so nothing here trusts their shape.

function summarizeCall(args: UncheckedArgs): string {
  const status = args.status === "complete" ? "claims completion" : args.status;
  const actions = [
    ...toArray(args.completed_items).map((item) => `✓ ${joinStrings((item as UncheckedArgs | null)?.id)}`),
    ...toArray(args.reopened_item_ids).map((id) => `reopen ${joinStrings(id)}`),
  ];
  if (typeof args.restore === "number") actions.push(`restore ${args.restore}`);
  if (args.run) actions.push("runs the gates");
  return joinStrings(args.objective, status, args.evidence || args.reason) + actions.join(", ");
}

export function createToolRenderers(name: string): Pick<ToolDefinition, "renderShell" | "renderCall" | "renderResult"> {
  return {
    renderShell: "self",
    renderCall(input, theme, { expanded, isError }) {
      const args = (input ?? {}) as UncheckedArgs;
      const title = theme.bold(theme.fg(isError ? "warning" : "toolTitle", name));
      return createFittedComponent((width) => {
        const summary = ` ${title} ${theme.fg("muted", oneLine(summarizeCall(args)))}`;
        const details = expanded ? wrap(JSON.stringify(args, null, 2), width - 4) : [];
        return [summary, ...details.map((line) => `   ${theme.fg("dim", line)}`)];
      });
    },
    renderResult(result, { expanded, isPartial }, theme, { isError }) {
      const text = contentText(result.content).trim();
      // A refused claim has a card of its own.
      const needsReason = isError && !(result.details as { refused?: unknown } | undefined)?.refused;
      function chooseLines(width: number): string[] {
        if (!expanded && needsReason) return [oneLine(text)];
        if (!expanded && !isPartial) return [];
        const [first = "", ...rest] = wrap(text, width);
        return expanded ? [first, ...rest] : [first, ...rest.slice(-LIVE_LINES)];
      }
      return createFittedComponent((width) =>
        chooseLines(width - 4).map((line) => `   ${theme.fg("toolOutput", line)}`),
      );
    },
  };
}
