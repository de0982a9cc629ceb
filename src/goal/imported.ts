// Goals that other goal extensions stored. They are read, never written.
import type { BranchEvent } from "./fold.ts";
import { buildGoal, type Goal } from "./state.ts";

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
    ...buildGoal({ objective: foreign.objective, checklist: [], gates: {}, limits }, at),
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

/** The union of the shapes that other extensions store. Nothing in it can be trusted to be there. */
interface ForeignEntry extends ForeignGoal {
  version?: unknown;
  kind?: unknown;
  usage?: CodexUsage;
  goal?: (ForeignGoal & { text?: unknown; iteration?: unknown; usage?: CodexUsage }) | null;
}

type CodexUsage = { tokensUsed?: unknown; activeSeconds?: unknown } | null;

function fromGoalState(entry: ForeignEntry | null | undefined, at: number): BranchEvent | undefined {
  if (entry?.goal === undefined) return convert(entry, at);
  const { goal } = entry;
  return convert(goal && { ...goal, objective: goal.text, turnsUsed: goal.iteration }, at);
}

function fromCodexGoal({ kind, goal, usage }: ForeignEntry, at: number): BranchEvent | undefined {
  if (kind === "clear") return convert(null, at);
  if (kind === "usage")
    return { type: "importedUsage", tokens: amount(usage?.tokensUsed), time: amount(usage?.activeSeconds) * 1000 };
  if (kind !== "set" || !goal) return undefined;
  return convert({ ...goal, tokensUsed: goal.usage?.tokensUsed, timeUsedSeconds: goal.usage?.activeSeconds }, at);
}

export function importGoal(customType: string, data: unknown, at: number): BranchEvent | undefined {
  const entry = data as ForeignEntry | null | undefined;
  if (customType === "goal-state") return fromGoalState(entry, at);
  if (customType === "pi-codex-goal" && entry?.version === 1) return fromCodexGoal(entry, at);
  return customType === "goal" && entry?.version === 2 ? convert(entry.goal, at) : undefined;
}
