// The receipt. Scripts read it: a field may be added, and never removed or changed.
import { type Goal, protectedGlobs, usageAt } from "../goal/state.ts";

export interface Receipt {
  version: 1;
  objective: string | null;
  status: Goal["status"] | null;
  reason: string | null;
  turns: number;
  tokens: number;
  costUsd: number;
  elapsedMs: number;
  evidence: string | null;
  checklist: { id: string; description: string; acceptance_criteria: string; evidence: string | null }[];
  checks: { command: string; exitCode: number | null }[];
  protected: { globs: string[]; files: number; changed: string[] | null } | null;
  audit: { model: string | null; approved: boolean | null; findings: string | null } | null;
  git?: { head: string | null; dirty: boolean };
}

/** With no goal the status is null, so that an earlier run's "complete" is never left to be read as this one's. */
export function receiptOf(goal: Goal | undefined, now: number): Receipt {
  const usage = goal && usageAt(goal, now);
  const { gates, proof } = goal ?? {};
  const files = new Set(gates?.protect.flatMap((snapshot) => Object.keys(snapshot.digests))).size;
  return {
    version: 1,
    objective: goal?.objective ?? null,
    status: goal?.status ?? null,
    reason: goal?.reason ?? null,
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
    checks: (gates?.checks ?? []).map((command) => ({
      command,
      exitCode: proof?.checks?.find((check) => check.command === command)?.exitCode ?? null,
    })),
    protected: gates?.protect.length ? { globs: protectedGlobs(gates), files, changed: proof?.changed ?? null } : null,
    audit: gates?.audit ? (proof?.audit ?? { model: gates.audit.model ?? null, approved: null, findings: null }) : null,
  };
}
