// The receipt as Markdown.
import { fromEachGate } from "../gates/state.ts";
import type { Goal } from "../goal/state.ts";
import { count, dollars, duration, exact, someOf } from "../text/format.ts";
import { block, span } from "../text/markdown.ts";
import { logText } from "./log.ts";
import type { Receipt } from "./receipt.ts";
import { changesText } from "./status.ts";

const MOST_PATHS = 200;
const pathList = (paths: string[]): string => someOf(paths.map(span), MOST_PATHS);

function changesSection({ changes, verdict, gateFilesChanged }: Receipt): string {
  if (!changes) return "";
  const lines = [`${changesText(changes)}${changes.files ? `: ${pathList(changes.paths)}` : ""}`];
  if (gateFilesChanged?.length) lines.push(`**A check depends on these changed files:** ${pathList(gateFilesChanged)}`);
  if (verdict) {
    const { snapshot, tree, changedSince } = verdict;
    const since = changedSince ? pathList(changedSince) || "nothing" : "not known";
    lines.push(`The gates last ran on snapshot ${snapshot} (tree ${tree}). Changed since: ${since}.`);
  }
  return lines.map((line) => `- ${line}`).join("\n");
}

export function receiptMarkdown(goal: Goal | undefined, receipt: Receipt): string {
  if (!goal) return "# No goal\n";
  const { reason, evidence, git } = receipt;
  const ofGates = fromEachGate(goal, (gate, state) => [gate.markdown(state)]);
  const facts = [
    ...(reason ? [`- Reason: ${span(reason)}`] : []),
    `- Usage: ${count(receipt.turns, "turn")}, ${exact(receipt.tokens)} tokens, ${dollars(receipt.costUsd)}, ${duration(receipt.elapsedMs)}`,
    `- Started: ${receipt.startedAt}`,
    ...(receipt.model ? [`- Model: ${span(receipt.model)}`] : []),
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
    Changes: changesSection(receipt),
    Evidence: evidence && block(evidence),
    Log: receipt.log.length ? block(logText(receipt.log, Date.now())) : "",
  }).flatMap(([title, body]) => (body ? [`## ${title}`, body] : []));
  return `${[`# Goal: ${receipt.status}`, facts.join("\n"), ...sections].join("\n\n")}\n`;
}
