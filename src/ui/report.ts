// The receipt as Markdown. Text from the user or a model goes into code spans and blocks, where it is only text.
import type { Receipt } from "../gates/receipt.ts";
import { count, dollars, duration, oneLine, plain, tokenTotal } from "../text.ts";

const ticksFor = (text: string, least: number): string =>
  "`".repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));

function span(text: string): string {
  const line = oneLine(text, 2000);
  const [ticks, pad] = [ticksFor(line, 1), line.includes("`") ? " " : ""];
  return ticks + pad + line + pad + ticks;
}

function block(text: string): string {
  const ticks = ticksFor(plain(text), 3);
  return `${ticks}text\n${plain(text)}\n${ticks}`;
}

function gateLines({ checks, protected: files, audit }: Receipt): string[] {
  const lines = checks.map(
    ({ command, exitCode }) => `- Check ${span(command)}: ${exitCode === null ? "no result" : `exit ${exitCode}`}`,
  );
  if (files) {
    const state = files.changed ? files.changed.map(span).join(", ") || "unchanged" : "not compared yet";
    lines.push(`- Protected ${files.globs.map(span).join(", ")} (${count(files.files, "file")}): ${state}`);
  }
  if (audit) {
    const state = audit.approved === null ? "no result" : audit.approved ? "approved" : "refused";
    lines.push(`- Audit${audit.model ? ` by ${span(audit.model)}` : ""}: ${state}`);
  }
  return lines;
}

export function reportOf(receipt: Receipt): string {
  const { objective, reason, evidence, git } = receipt;
  if (objective === null) return "# No goal\n";
  const facts = [
    ...(reason ? [`- Reason: ${span(reason)}`] : []),
    `- Usage: ${count(receipt.turns, "turn")}, ${tokenTotal(receipt.tokens)} tokens, ${dollars(receipt.costUsd)}, ${duration(receipt.elapsedMs)}`,
    ...(git ? [`- Git: ${git.head ?? "no commit"}, ${git.dirty ? "with uncommitted changes" : "clean"}`] : []),
  ];
  const items = receipt.checklist.map(
    (item) =>
      `- [${item.evidence ? "x" : " "}] ${item.id} ${span(item.description)}${item.evidence ? `: ${span(item.evidence)}` : ""}`,
  );
  const sections = Object.entries({
    Objective: block(objective),
    Checklist: items.join("\n"),
    Gates: gateLines(receipt).join("\n") || "None.",
    Findings: receipt.audit?.findings && block(receipt.audit.findings),
    Evidence: evidence && block(evidence),
  }).flatMap(([title, body]) => (body ? [`## ${title}`, body] : []));
  return `${[`# Goal: ${receipt.status}`, facts.join("\n"), ...sections].join("\n\n")}\n`;
}
