// The wording for what a reviewer must see first: old tests that changed, lost lines, and new tests that never ran.
import { count, exact } from "../../../util/text.ts";
import type { ChangedEntry, EditedFile, NeverRanEntry, TestsResult } from "../stored.ts";

/** How many tests a list names, and how a name or a reason is made safe for where it is shown. */
export interface ListStyle {
  max: number;
  quote(text: string): string;
}

/** Up to this many tests that changed for one cause get a line each. Of more, this many are named. */
const MAX_NAMES_IN_GROUP = 3;
const MAX_LINES_OF_FILE = 3;

export const leaveAsIs = (text: string): string => text;

export const isApproved = ({ key }: ChangedEntry, approvals: string[] = []): boolean => !key || approvals.includes(key);

/** Groups the changed tests whose descriptions would be the same. */
export function groupChanges(entries: ChangedEntry[], approvals?: string[]): ChangedEntry[][] {
  const describe = (entry: ChangedEntry): string =>
    JSON.stringify([entry.kind, entry.note, entry.cause, entry.reason, entry.beside, isApproved(entry, approvals)]);
  return [...Map.groupBy(entries, describe).values()];
}

/** A reviewer must be able to read the name of each test, unless one error explains many. */
export const hasOneCause = (group: ChangedEntry[]): boolean =>
  group.length > MAX_NAMES_IN_GROUP && group[0]?.cause !== undefined;

export function nameSome(names: string[], quote = leaveAsIs): string {
  const rest = names.length > MAX_NAMES_IN_GROUP ? ` and ${exact(names.length - MAX_NAMES_IN_GROUP)} more` : "";
  return names.slice(0, MAX_NAMES_IN_GROUP).map(quote).join(", ") + rest;
}

/** Why the change is of its kind. */
export function explainChange({ note, cause, beside }: ChangedEntry, quote = leaveAsIs): string {
  if (cause) return `${note}; its old version cannot run: ${quote(cause)}`;
  return beside ? `${note}; new in its file: ${quote(beside)}` : note;
}

function formatChanges(group: ChangedEntry[], approvals: string[] | undefined, quote: ListStyle["quote"]): string {
  const [entry] = group as [ChangedEntry];
  const names = group.map(({ name, now }) => (now ? `${quote(name)} → ${quote(now)}` : quote(name)));
  let note = explainChange(entry, quote);
  if (entry.key) note += isApproved(entry, approvals) ? "; approved" : "; not approved";
  const reason = entry.reason ? `: ${quote(entry.reason)}` : "";
  return `${entry.kind} ${nameSome(names)} (${group.length > 1 ? "each: " : ""}${note})${reason}`;
}

/** Each line starts with the kind of change, unless it counts those that had no room. */
export function listChanges(
  changed: TestsResult["changed"],
  approvals: string[] | undefined,
  { max, quote }: ListStyle,
  prefix = "",
): string[] {
  const { first = [], total = 0 } = changed ?? {};
  const rows: ChangedEntry[][] = [];
  for (const group of groupChanges(first, approvals)) {
    // The new names of a file are given once, with the last of its tests that are gone.
    const dropNewNames = (entry: ChangedEntry): ChangedEntry =>
      entry === group.at(-1) ? entry : { ...entry, beside: undefined };
    if (hasOneCause(group)) rows.push(group);
    else rows.push(...group.map((entry) => [dropNewNames(entry)]));
  }
  const shown = rows.slice(0, max);
  const lines = shown.map((group) => prefix + formatChanges(group, approvals, quote));
  const rest = total - shown.flat().length;
  if (rest > 0) lines.push(`and ${count(rest, "more changed test")}`);
  return lines;
}

function formatEditedFile({ file, lines, total }: EditedFile, quote: ListStyle["quote"], maxLines: number): string {
  if (total === 0) return `${quote(file)} changed, and is not text`;
  const shown = lines.slice(0, maxLines);
  const rest = total > shown.length ? ` and ${exact(total - shown.length)} more` : "";
  const texts = shown.length ? `: ${shown.map(quote).join(" | ")}${rest}` : "";
  return `${quote(file)} lost or changed ${count(total, "line")}${texts}`;
}

export function listEditedFiles(
  edited: TestsResult["edited"],
  { max, quote }: ListStyle,
  prefix = "",
  maxLines = MAX_LINES_OF_FILE,
): string[] {
  const { first = [], total = 0 } = edited ?? {};
  const lines = first.slice(0, max).map((file) => prefix + formatEditedFile(file, quote, maxLines));
  if (total > lines.length) lines.push(`and ${count(total - lines.length, "more edited test file")}`);
  return lines;
}

export function formatNeverRan({ name, why, excuse, reason }: NeverRanEntry, quote = leaveAsIs): string {
  const cause = why === "skipped" ? "it is skipped" : "the test command does not reach it";
  return `${quote(name)} (${excuse ?? cause})${reason ? `: ${quote(reason)}` : ""}`;
}

export function listNeverRan(neverRan: TestsResult["neverRan"], { max, quote }: ListStyle, prefix = ""): string[] {
  const { first = [], total = 0 } = neverRan ?? {};
  const lines = first.slice(0, max).map((entry) => prefix + formatNeverRan(entry, quote));
  if (total > lines.length) lines.push(`and ${exact(total - lines.length)} more that never ran`);
  return lines;
}
