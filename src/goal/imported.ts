// Goals that other goal extensions stored. They are read, never written.
import type { BranchEvent } from "./fold.ts";
import { type Goal, newGoal } from "./state.ts";

interface ForeignGoal {
  objective?: unknown;
  status?: unknown;
  turnsUsed?: unknown;
  tokensUsed?: unknown;
  tokenBudget?: unknown;
  timeUsedSeconds?: unknown;
}

const amount = (value: unknown): number => (typeof value === "number" && value > 0 ? value : 0);

function convert(foreign: ForeignGoal | null | undefined, at: number): BranchEvent | undefined {
  if (foreign === null) return { type: "imported", goal: undefined };
  if (typeof foreign?.objective !== "string" || !foreign.objective.trim()) return undefined;
  const budget = amount(foreign.tokenBudget);
  const limits = budget ? { tokens: { max: budget, grant: budget } } : {};
  const goal: Goal = {
    ...newGoal({ objective: foreign.objective, checklist: [], gates: {}, limits }, at),
    status: foreign.status === "complete" ? "complete" : "paused",
    cause: "restore",
    reason: "taken over from another goal extension",
    billing: false,
    usage: {
      turns: amount(foreign.turnsUsed),
      tokens: amount(foreign.tokensUsed),
      cost: 0,
      time: amount(foreign.timeUsedSeconds) * 1000,
    },
  };
  return { type: "imported", goal };
}

export function importGoal(customType: string, data: unknown, at: number): BranchEvent | undefined {
  if (customType === "goal-state") return convert(data as ForeignGoal | null | undefined, at);
  const stored = data as { version?: unknown; goal?: ForeignGoal | null } | null | undefined;
  return customType === "goal" && stored?.version === 2 ? convert(stored.goal, at) : undefined;
}
