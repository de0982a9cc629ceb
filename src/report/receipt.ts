// The receipt. Scripts read it: a field may be added, and never removed or changed.

import type { GitState } from "../git/status.ts";
import { type Goal, type LineCounts, measureUsage } from "../goal/state.ts";
import { buildCommitFields, type CommitFields } from "./commits.ts";
import { buildLog, type LogLine } from "./log.ts";
import { listViews } from "./views.ts";

/** What only the files can tell. Each is null when the goal has no snapshots. */
export interface FileFacts {
  git?: GitState | undefined;
  changes: (LineCounts & { paths: string[] }) | null;
  verdict: { snapshot: number; tree: string; head: string | null; changedSince: string[] | null } | null;
  gateFilesChanged: string[] | null;
}

export interface Receipt extends Partial<FileFacts>, CommitFields {
  version: 1;
  objective: string | null;
  status: Goal["status"] | null;
  reason: string | null;
  /** Every gate has passed, and /goal approve is all that is left. */
  awaitingApproval: boolean;
  turns: number;
  tokens: number;
  costUsd: number;
  elapsedMs: number;
  evidence: string | null;
  checklist: { id: string; description: string; acceptance_criteria: string; evidence: string | null }[];
  setup: string | null;
  /** `base` is the commit that the goal began on. */
  branch: { name: string; base: string | null; worktree: string | null; commits: Goal["commits"] } | null;
  startedAt: string | null;
  model: string | null;
  log: LogLine[];
  /** Each gate adds its own fields. */
  [field: string]: unknown;
}

/** The receipt has these fields even when the goal lacks their gates. */
const ABSENT_GATE_FIELDS = {
  tests: null,
  testsNotRun: null,
  checks: [],
  protected: null,
  plan: null,
  metric: null,
  audit: null,
};

function buildBranchField(goal: Goal | undefined): Receipt["branch"] {
  if (!goal?.branch) return null;
  const { name, worktree } = goal.branch;
  return { name, base: goal.head ?? null, worktree: worktree?.path ?? null, commits: goal.commits };
}

function buildGateFields(goal: Goal | undefined): Record<string, unknown> {
  const fields = { ...ABSENT_GATE_FIELDS };
  if (goal) for (const view of listViews(goal)) Object.assign(fields, view.receipt);
  return fields;
}

/** With no goal the status is null, so that an earlier run's "complete" is never left to be read as this one's. */
export function buildReceipt(goal: Goal | undefined, now: number): Receipt {
  const usage = goal ? measureUsage(goal, now) : undefined;
  return {
    version: 1,
    objective: goal?.objective ?? null,
    status: goal?.status ?? null,
    reason: goal?.reason ?? null,
    awaitingApproval: goal?.pendingApproval !== undefined,
    turns: usage?.turns ?? 0,
    tokens: usage?.tokens ?? 0,
    costUsd: Number(usage?.cost.toFixed(8) ?? 0),
    elapsedMs: usage?.time ?? 0,
    evidence: goal?.evidence ?? null,
    checklist: (goal?.checklist ?? []).map(({ id, description, criteria, evidence }) => ({
      id,
      description,
      acceptance_criteria: criteria,
      evidence: evidence ?? null,
    })),
    ...buildGateFields(goal),
    setup: goal?.setup ?? null,
    branch: buildBranchField(goal),
    ...buildCommitFields(goal),
    startedAt: goal ? new Date(goal.startedAt).toISOString() : null,
    model: goal?.model ?? null,
    log: goal ? buildLog(goal) : [],
  };
}
