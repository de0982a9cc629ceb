// Our parts of the transcript: a card as a card, and a tool call as one line that expands.
import { contentText } from "@earendil-works/pi-ai";
import type { EntryRenderer, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { oneLine, plain } from "../../util/text.ts";
import type { Card } from "./cards.ts";
import { cardLines, continued, fitted, wrap } from "./layout.ts";

const LIVE_LINES = 6;
/** The rows that are lines for a shell. They stand below the card, where no bar or margin is copied with them. */
const TO_PASTE = ["Reopen", "Push", "Open PR"];

export const cardView: EntryRenderer<{ card?: Card } | null> = ({ data }, _options, theme) => {
  const card = data?.card;
  // A damaged entry, or one from a later version, gets a warning and no card.
  if (typeof card?.title !== "string" || !Array.isArray(card.rows)) return undefined;
  const commands = card.rows.filter(([label]) => TO_PASTE.includes(label));
  const rows = card.rows.filter((row) => !commands.includes(row));
  return fitted((width) => [
    ...cardLines({ ...card, rows }, theme, width - 2).map((line) => ` ${line}`),
    ...commands.flatMap(([label, command], index) => [
      ...(index ? [] : [""]),
      theme.fg("muted", `${label}:`),
      ...continued(plain(command), width).map((line) => theme.fg("text", line)),
    ]),
  ]);
};

type Args = Record<string, unknown>;

// Arguments arrive a piece at a time and unchecked, so nothing here trusts their shape.
const words = (...parts: unknown[]): string => parts.filter((part) => typeof part === "string").join(": ");
const list = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

function gist(args: Args): string {
  const done = list(args.completed_items).map((item) => `✓ ${words((item as Args | null)?.id)}`);
  const reopened = list(args.reopened_item_ids).map((id) => `reopen ${words(id)}`);
  const status = args.status === "complete" ? "claims completion" : args.status;
  return (
    words(args.objective, status, args.evidence || args.reason) +
    [
      ...done,
      ...reopened,
      ...(typeof args.restore === "number" ? [`restore ${args.restore}`] : []),
      ...(args.run ? ["runs the gates"] : []),
    ].join(", ")
  );
}

export function toolView(name: string): Pick<ToolDefinition, "renderShell" | "renderCall" | "renderResult"> {
  return {
    renderShell: "self",
    renderCall(input, theme, { expanded, isError }) {
      const args = (input ?? {}) as Args;
      const title = theme.bold(theme.fg(isError ? "warning" : "toolTitle", name));
      return fitted((width) => [
        ` ${title} ${theme.fg("muted", oneLine(gist(args)))}`,
        ...(expanded ? wrap(JSON.stringify(args, null, 2), width - 4) : []).map(
          (line) => `   ${theme.fg("dim", line)}`,
        ),
      ]);
    },
    renderResult(result, { expanded, isPartial }, theme, { isError }) {
      const text = contentText(result.content).trim();
      // A refused claim has a card of its own.
      const needsReason = isError && !(result.details as Args | undefined)?.refused;
      return fitted((width) => {
        const [first = "", ...rest] = expanded || isPartial ? wrap(text, width - 4) : [];
        const shown = expanded ? [first, ...rest] : isPartial ? [first, ...rest.slice(-LIVE_LINES)] : [];
        return (needsReason && !expanded ? [oneLine(text)] : shown).map((line) => `   ${theme.fg("toolOutput", line)}`);
      });
    },
  };
}
