// The wording for what --untested has found. It always says how much was not judged, so silence never means "all tested".
import { count, exact } from "../../../util/text.ts";
import type { Untested, UntestedPart } from "../stored.ts";

/** As in "src/math.js:13" or "src/math.js:13-15". */
export function formatPart({ file, line, endLine }: UntestedPart): string {
  return endLine > line ? `${file}:${line}-${endLine}` : `${file}:${line}`;
}

/** As in "of 5 parts of the change, 1 is untested, 2 are noticed by a test, 2 had no verdict". */
export function summarizeUntested({ parts, tried, total, noVerdict }: Untested): string {
  if (total === 0) return "the change has no part of source code to try";
  const formatAmount = (amount: number, singular: string, plural: string): string =>
    `${exact(amount)} ${amount === 1 ? singular : plural}`;
  const noticed = tried - noVerdict - parts.length;
  const clauses = [formatAmount(parts.length, "is untested", "are untested")];
  if (noticed > 0) clauses.push(formatAmount(noticed, "is noticed by a test", "are noticed by a test"));
  if (noVerdict > 0) clauses.push(`${exact(noVerdict)} had no verdict`);
  if (tried < total) clauses.push(formatAmount(total - tried, "was not tried", "were not tried"));
  return `of ${count(total, "part")} of the change, ${clauses.join(", ")}`;
}

/** A line for the counts, and one for each part. `quote` makes a path safe for where it is shown. */
export function listUntested(untested: Untested | undefined, quote: (text: string) => string): string[] {
  if (!untested) return [];
  const parts = untested.parts.map((part) => `no test notices ${quote(formatPart(part))}`);
  return [summarizeUntested(untested), ...parts];
}
