// The changed tests as the session keeps them, and as the user sees them before approving.
import { createHash } from "node:crypto";
import type { ApprovalRequest } from "../../goal/state.ts";
import type { Changes } from "../../testing/compare/changes.ts";
import type { Start } from "../../testing/compare/start.ts";
import { nameOf } from "../../testing/names.ts";
import { count, exact, oneLine, plain, truncate } from "../../util/text.ts";
import type { Changed, Claim } from "./old-tests.ts";
import { needsApproval, needsDeclaration } from "./rules.ts";
import type { ChangedEntry } from "./stored.ts";

export const MOST_CHANGED = 500;
const MOST_SHOWN = { tests: 100, files: 20, diffLines: 400 };

export const digestOf = (value: unknown): string =>
  createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 24);

function noteOn({ old, kind, without, isSkipped }: Changed): string {
  if (kind === "moved") return "its original form still passes";
  if (kind === "removed")
    return `${isSkipped ? "it is skipped" : "its name is gone"}${old.isFreed ? ", and its file is freed" : ""}`;
  if (kind === "rewritten") return "its original form no longer passes, and its new form shows the change";
  if (old.atStart?.status !== "passed") return "it did not pass at the start, and passes only in its new form";
  if (without === "did not load")
    return "its new form cannot load without the change, so its checks were not tried there";
  if (without === "passed") return "its new form passes without the change too, so it may check less";
  return "its new form was not seen to fail without the change";
}

/** Those that wait for the user come first. */
export async function listChanged(
  { config, approvals, start, changes, edits }: Claim,
  changed: Changed[],
): Promise<{ changed: ChangedEntry[]; approval: ApprovalRequest | undefined }> {
  const granted = new Set(approvals);
  const listed = changed.map((change) => {
    const { old, kind, now, reason } = change;
    const isHeld = reason === undefined ? needsDeclaration(old, kind) : needsApproval(old, kind, config);
    const own = now && now.file !== old.test.file && changes.files.has(now.file) ? [now.file] : [];
    const files = isHeld ? [...new Set([...edits.filesBehind(old.test), ...own])] : [];
    const contents = files.map((path) => [path, changes.files.get(path)]);
    const { file, name } = old.atStart ?? old.test;
    const entry: ChangedEntry = {
      name: nameOf(old.test),
      kind,
      reason: reason ? oneLine(reason, 500) : undefined,
      now: now && nameOf(now) !== nameOf(old.test) ? nameOf(now) : undefined,
      note: noteOn(change),
      key: isHeld ? digestOf([start.tree, file, name, kind, contents]) : undefined,
    };
    return { entry, files };
  });
  // The session must not grow with the tests, so those that it has no room for share a key.
  const overflow = listed.filter(({ entry }) => entry.key).slice(MOST_CHANGED);
  const shared = digestOf(overflow.map(({ entry }) => entry.key));
  for (const { entry } of overflow) entry.key = shared;

  const waiting = new Set(listed.filter(({ entry }) => entry.key && !granted.has(entry.key)));
  const entries = [...waiting].map(({ entry }) => entry);
  const rest = listed.filter((each) => !waiting.has(each)).map(({ entry }) => entry);
  const files = [...new Set([...waiting].flatMap((each) => each.files))];
  return {
    changed: [
      ...entries,
      ...rest.filter(({ kind }) => kind !== "moved"),
      ...rest.filter(({ kind }) => kind === "moved"),
    ],
    approval: entries.length
      ? {
          reason: `${count(entries.length, "old test")} changed`,
          details: [
            entries.length > 1 ? "these changes to old tests" : "this change to an old test",
            ...describeTests(entries),
            ...(await diffsOf(files, start, changes)),
          ].join("\n"),
          keys: [...new Set(entries.flatMap(({ key }) => key ?? []))],
        }
      : undefined,
  };
}

function describeTests(entries: ChangedEntry[]): string[] {
  const alike = Map.groupBy(entries.slice(0, MOST_SHOWN.tests), ({ note, reason }) => `${note}\n${reason}`);
  const lines = [...alike.values()].flatMap((group) => [
    ...group.map(({ name, now }) => `${name}${now ? `, renamed to ${now}` : ""}`),
    `  ${group.length > 1 ? "Each is" : "It is"} ${group[0]?.kind}: ${group[0]?.note}.`,
    ...(group[0]?.reason ? [`  The agent's reason: ${group[0].reason}`] : []),
  ]);
  const more = entries.length - MOST_SHOWN.tests;
  return more > 0 ? [...lines, `and ${exact(more)} more`] : lines;
}

async function diffsOf(paths: string[], { snapshots, tree }: Start, changes: Changes): Promise<string[]> {
  if (!paths.length) return ["", "No file of the tests has changed, so the source does this."];
  const shown = paths.slice(0, MOST_SHOWN.files);
  const lines: string[] = [];
  for (const path of shown) {
    const patch = plain(String(await snapshots.patch(tree, changes.tree, path)))
      .trimEnd()
      .split("\n");
    const hunks = patch.slice(patch.findIndex((line) => line.startsWith("@@")) >>> 0);
    const most = Math.max(40, Math.floor(MOST_SHOWN.diffLines / shown.length));
    lines.push("", `${oneLine(path)}${changes.files.has(path) ? "" : " (deleted)"}:`);
    lines.push(...hunks.slice(0, most).map((line) => truncate(line, 300)));
    if (!hunks.length) lines.push("(no lines of text differ)");
    if (hunks.length > most) lines.push(`… and ${count(hunks.length - most, "more line")}`);
  }
  return paths.length > shown.length ? [...lines, "", `and ${count(paths.length - shown.length, "more file")}`] : lines;
}
