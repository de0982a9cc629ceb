// The receipt as Markdown.
import { fromEachGate } from "../gates/state.ts";
import type { Goal } from "../goal/state.ts";
import { count, dollars, duration, tokenTotal } from "../text/format.ts";
import { block, span } from "../text/markdown.ts";
import type { Receipt } from "./receipt.ts";

export function receiptMarkdown(goal: Goal | undefined, receipt: Receipt): string {
  if (!goal) return "# No goal\n";
  const { reason, evidence, git } = receipt;
  const ofGates = fromEachGate(goal, (gate, state) => [gate.markdown(state)]);
  const facts = [
    ...(reason ? [`- Reason: ${span(reason)}`] : []),
    `- Usage: ${count(receipt.turns, "turn")}, ${tokenTotal(receipt.tokens)} tokens, ${dollars(receipt.costUsd)}, ${duration(receipt.elapsedMs)}`,
    ...(git ? [`- Git: ${git.head ?? "no commit"}, ${git.dirty ? "with uncommitted changes" : "clean"}`] : []),
  ];
  const items = receipt.checklist.map(
    (item) =>
      `- [${item.evidence ? "x" : " "}] ${item.id} ${span(item.description)}${item.evidence ? `: ${span(item.evidence)}` : ""}`,
  );
  const sections = Object.entries<string | null>({
    Objective: block(goal.objective),
    Checklist: items.join("\n"),
    Gates: ofGates.flatMap((gate) => gate.items.map((item) => `- ${item}`)).join("\n") || "None.",
    ...Object.assign({}, ...ofGates.map((gate) => gate.sections)),
    Evidence: evidence && block(evidence),
  }).flatMap(([title, body]) => (body ? [`## ${title}`, body] : []));
  return `${[`# Goal: ${receipt.status}`, facts.join("\n"), ...sections].join("\n\n")}\n`;
}
