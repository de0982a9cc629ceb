// What the hooks and the fresh checkout found, and what the last commit left out, for a card and for the receipt.
import {
  FRESH_CHECKOUT,
  type FreshCheckoutResult,
  readFreshCheckoutResult,
  readHooksResult,
} from "../goal/commit-results.ts";
import { type Goal, latestRun } from "../goal/state.ts";
import { span } from "../util/markdown.ts";
import { listSome, oneLine } from "../util/text.ts";
import type { Row } from "./branch.ts";

const listChangedHookFiles = (goal: Goal): string[] => readHooksResult(latestRun(goal))?.changed ?? [];

/** A changed hook may have let the commit through, so this comes before all else. */
export function listChangedHookRows(goal: Goal): Row[] {
  const changed = listChangedHookFiles(goal);
  return changed.length ? [["Hooks", `the agent changed what they run: ${oneLine(listSome(changed, 5), 400)}`]] : [];
}

/** The same, as items of a Markdown list. */
export function listChangedHookItems(goal: Goal): string[] {
  const changed = listChangedHookFiles(goal).map((path) => span(path));
  return changed.length ? [`**The agent changed what the git hooks run:** ${listSome(changed, 10)}`] : [];
}

/** What the last commit of a complete goal got through. */
export function listCommitProof(goal: Goal): string[] {
  const run = latestRun(goal);
  const ran = readHooksResult(run)?.ran ?? [];
  const lines = ran.length ? [`git's hooks passed: ${ran.join(", ")}`] : [];
  if (goal.runsHooks === false) lines.push("git's hooks were skipped (--no-verify)");
  const fresh = run?.results[FRESH_CHECKOUT];
  if (fresh) lines.push(fresh.summary);
  return lines;
}

export const listLeftOutRows = ({ leftOut }: Goal): Row[] => (leftOut ? [["Left out", leftOut]] : []);

export interface CommitFields {
  /** Null unless the latest claim came to a repository's hooks. */
  hooks: { ran: string[]; changed: string[] } | null;
  /** Null unless the latest claim came to a fresh checkout. */
  freshCheckout: FreshCheckoutResult | null;
  /** In words, what the last commit left out because it is not the goal's work. */
  leftOut: string | null;
}

export function buildCommitFields(goal: Goal | undefined): CommitFields {
  const run = goal && latestRun(goal);
  const hooks = readHooksResult(run);
  return {
    hooks: hooks ? { ran: hooks.ran, changed: hooks.changed } : null,
    freshCheckout: readFreshCheckoutResult(run) ?? null,
    leftOut: goal?.leftOut ?? null,
  };
}
