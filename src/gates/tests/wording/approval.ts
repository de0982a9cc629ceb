// The changed tests as the session keeps them, and as the user sees them before approving.
import { createHash } from "node:crypto";
import type { ApprovalRequest } from "../../../goal/state.ts";
import { formatName, isRunWide, matchLocations, type TestResult, type TestRun } from "../../../testing/results.ts";
import { count, exact, oneLine, plain, truncate } from "../../../util/text.ts";
import type { TestsClaim } from "../claim.ts";
import type { ChangedEntry } from "../stored.ts";
import { listNewNamesBeside, type TestChange } from "../verdict/changed-tests.ts";
import { passedAtBaseline } from "../verdict/existing-tests.ts";
import { needsApproval, needsDeclaration } from "../verdict/rules.ts";
import { explainChange, groupChanges, hasOneCause, nameSome } from "./attention.ts";
import { trimDiff } from "./relevant-diff.ts";

export const MAX_STORED_CHANGES = 500;
const MAX_SHOWN = { tests: 100, files: 20, diffLines: 400 };

/** A changed test, and the files whose diffs the user sees before approving it. */
export interface PendingChange {
  entry: ChangedEntry;
  files: string[];
}

/** What else is known of a claim that helps to explain a change. */
interface Surroundings {
  oldTestsRun: TestRun | undefined;
  newTests: TestResult[];
}

export function digestJson(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 24);
}

function explainKind({ test, kind, onOldSource, isSkipped }: TestChange): string {
  if (kind === "moved") return "its old version still passes";
  if (kind === "rewritten") return "its old version no longer passes, and its new version shows the change";
  if (kind === "removed") {
    const cause = isSkipped ? "it is skipped" : "its name is gone";
    return test.isExcluded ? `${cause}, and --tests-files excludes its file` : cause;
  }
  if (test.expected.isInline && !test.expected.name)
    return "lines that its tests may use have changed, and no run can judge that";
  if (test.expected.isInline && test.original === "fails")
    return "its lines have changed inside a source file, and no run can judge that";
  if (!passedAtBaseline(test)) return "it did not pass at the start, and passes only in its new version";
  if (onOldSource === "did not load")
    return "its new version cannot load without the change, so its assertions were not tried there";
  if (onOldSource === "passed") return "its new version passes without the change too, so it may test less";
  return "its new version was not seen to fail without the change";
}

/** The line of the error that kept the test's original version from running. */
function findCause({ test }: TestChange, run: TestRun | undefined): string | undefined {
  if (!run || test.original !== "did not run") return undefined;
  const errors = run.suiteErrors.filter(({ message }) => message);
  const error =
    errors.find((each) => !isRunWide(each) && matchLocations([each])(test.expected)) ?? errors.find(isRunWide);
  const lines = plain(error?.message ?? "")
    .split("\n")
    .filter((line) => /^[^#]/.test(line.trim()));
  const line = lines.find((each) => /error|undefined|cannot/i.test(each)) ?? lines[0];
  return line ? oneLine(line, 160) : undefined;
}

/** The key covers the contents of the files, so an approval holds only while they stay as the user saw them. */
function toPendingChange(
  claim: TestsClaim,
  change: TestChange,
  { oldTestsRun, newTests }: Surroundings,
): PendingChange {
  const { config, baseline, changes, edits } = claim;
  const { test, kind, successor, reason } = change;
  const name = formatName(test.expected);
  const newName = successor ? formatName(successor) : name;
  const entry: ChangedEntry = {
    name,
    kind,
    reason: reason ? oneLine(reason, 500) : undefined,
    now: newName === name ? undefined : newName,
    note: explainKind(change),
  };
  const cause = findCause(change, oldTestsRun);
  const newNames = listNewNamesBeside(claim, change, newTests);
  if (cause && successor) entry.cause = cause;
  if (newNames.length) entry.beside = oneLine(nameSome(newNames), 300);
  const needsUser = reason === undefined ? needsDeclaration(test, kind) : needsApproval(test, kind, config);
  if (!needsUser) return { entry, files: [] };

  const files = new Set(edits.listFilesToReview(test.expected));
  if (successor && successor.file !== test.expected.file && changes.files.has(successor.file))
    files.add(successor.file);
  const contents = [...files].map((path) => [path, changes.files.get(path)]);
  const original = test.atBaseline ?? test.expected;
  entry.key = digestJson([baseline.tree, original.file, original.name, kind, contents]);
  return { entry, files: [...files] };
}

/** In `changed`, the tests that await approval come first, and those that only moved come last. */
export function listForApproval(
  claim: TestsClaim,
  testChanges: TestChange[],
  surroundings: Surroundings,
): { changed: ChangedEntry[]; awaitingApproval: PendingChange[] } {
  const all = testChanges.map((change) => toPendingChange(claim, change, surroundings));
  // The session must not grow with the number of tests, so those that it has no room for share one key.
  const overflow = all.filter(({ entry }) => entry.key).slice(MAX_STORED_CHANGES);
  const sharedKey = digestJson(overflow.map(({ entry }) => entry.key));
  for (const { entry } of overflow) entry.key = sharedKey;

  const approved = new Set(claim.approvals);
  const {
    awaiting = [],
    settled = [],
    moved = [],
  } = Object.groupBy(all, ({ entry }) => {
    if (entry.key && !approved.has(entry.key)) return "awaiting";
    return entry.kind === "moved" ? "moved" : "settled";
  });
  return { changed: [...awaiting, ...settled, ...moved].map(({ entry }) => entry), awaitingApproval: awaiting };
}

function describeEntries(entries: ChangedEntry[]): string[] {
  const lines: string[] = [];
  let room = MAX_SHOWN.tests;
  let leftOut = 0;
  for (const group of groupChanges(entries)) {
    const [entry] = group as [ChangedEntry];
    const names = group.map(({ name, now }) => (now ? `${name}, renamed to ${now}` : name));
    const rows = hasOneCause(group) ? [nameSome(names)] : names.slice(0, room);
    if (room <= 0) {
      leftOut += group.length;
      continue;
    }
    if (!hasOneCause(group)) leftOut += group.length - rows.length;
    room -= rows.length;
    lines.push(...rows, `  ${group.length > 1 ? "Each is" : "It is"} ${entry.kind}: ${explainChange(entry)}.`);
    if (entry.reason) lines.push(`  The agent's reason: ${entry.reason}`);
  }
  if (leftOut) lines.push(`and ${exact(leftOut)} more`);
  return lines;
}

async function describeDiff(
  { baseline, changes, edits }: TestsClaim,
  path: string,
  maxLines: number,
  newTests: TestResult[],
): Promise<string[]> {
  const patch = await baseline.snapshots.patch(baseline.tree, changes.tree, path);
  const lines = plain(String(patch)).trimEnd().split("\n");
  const title = changes.files.has(path) ? `${oneLine(path)}:` : `${oneLine(path)} (deleted):`;
  const firstHunk = lines.findIndex((line) => line.startsWith("@@"));
  if (firstHunk < 0) return [title, "(no lines of text differ)"];
  const hunks = trimDiff(lines.slice(firstHunk), edits.text.files.get(path), newTests);
  const shown = hunks.slice(0, maxLines).map((line) => truncate(line, 300));
  if (hunks.length > maxLines) shown.push(`… and ${count(hunks.length - maxLines, "more line")}`);
  return [title, ...shown];
}

async function describeDiffs(claim: TestsClaim, paths: string[], newTests: TestResult[]): Promise<string[]> {
  if (paths.length === 0) return ["", "No file of the tests has changed, so the source does this."];
  const shown = paths.slice(0, MAX_SHOWN.files);
  const maxLines = Math.max(40, Math.floor(MAX_SHOWN.diffLines / shown.length));
  const lines: string[] = [];
  for (const path of shown) lines.push("", ...(await describeDiff(claim, path, maxLines, newTests)));
  if (paths.length > shown.length) lines.push("", `and ${count(paths.length - shown.length, "more file")}`);
  return lines;
}

export async function requestApproval(
  claim: TestsClaim,
  pending: PendingChange[],
  newTests: TestResult[],
): Promise<ApprovalRequest | undefined> {
  if (pending.length === 0) return undefined;
  const entries = pending.map(({ entry }) => entry);
  const files = [...new Set(pending.flatMap((change) => change.files))];
  const isAboutFailures = entries.every(({ kind }) => kind === "failing");
  const subject = entries.length > 1 ? "these changes to old tests" : "this change to an old test";
  return {
    reason: isAboutFailures
      ? `${count(entries.length, "test")} newly failing`
      : `${count(entries.length, "old test")} changed`,
    details: [
      isAboutFailures ? "leaving these tests failing" : subject,
      ...describeEntries(entries),
      ...(await describeDiffs(claim, files, newTests)),
    ].join("\n"),
    keys: [...new Set(entries.flatMap(({ key }) => key ?? []))],
  };
}
