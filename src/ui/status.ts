// A goal in words: the footer, the status view, and the phrases that they share with the cards.
import { type Gates, type Goal, LIMIT_KINDS, type Limits, openItems, protectedGlobs, usageAt } from "../goal/state.ts";
import { AMOUNT, clock, count, dollars, duration, oneLine, plain, tokenTotal, withUnit } from "../text.ts";

export type Row = [label: string, value: string];

export const checked = (goal: Goal): string =>
  `${goal.checklist.length - openItems(goal).length}/${goal.checklist.length}`;

export function footer(goal: Goal, now: number): string {
  const usage = usageAt(goal, now);
  const against = (kind: "tokens" | "cost" | "time"): string => {
    const limit = goal.limits[kind];
    return AMOUNT[kind](usage[kind]) + (limit ? `/${AMOUNT[kind](limit.max)}` : "");
  };
  const turn = `turn ${usage.turns}${goal.limits.turns ? `/${goal.limits.turns.max}` : ""}`;
  const head = goal.until ? `waiting until ${clock(goal.until, now)}` : `${goal.status} (${turn})`;
  const tokens = goal.limits.tokens ? against("tokens") : withUnit("tokens", usage.tokens);
  const parts = [goal.checklist.length > 0 && checked(goal), tokens, goal.limits.cost && against("cost")];
  return [`goal: ${head}`, ...parts, against("time")].filter(Boolean).join(" · ");
}

export function usageLine(goal: Goal, now: number): string {
  const { turns, tokens, cost, time } = usageAt(goal, now);
  return `${count(turns, "turn")} · ${tokenTotal(tokens)} tokens · ${dollars(cost)} · ${duration(time)}`;
}

export function gateList(gates: Gates): string[] {
  const files = gates.protect.reduce((sum, snapshot) => sum + Object.keys(snapshot.digests).length, 0);
  return [
    ...gates.checks.map((command) => `check: ${plain(command)}`),
    ...(gates.protect.length ? [`protect: ${plain(protectedGlobs(gates).join(", "))} (${count(files, "file")})`] : []),
    ...(gates.audit ? [`audit: by ${plain(gates.audit.model ?? "the session's model")}`] : []),
  ];
}

export const limitList = (limits: Limits): string[] =>
  LIMIT_KINDS.flatMap((kind) => (limits[kind] ? [withUnit(kind, limits[kind].max)] : []));

export const termsRows = ({ gates, limits }: { gates: Gates; limits: Limits }): Row[] => [
  ["Gates", gateList(gates).join("\n") || "none (the agent's word is enough)"],
  ["Limits", limitList(limits).join(" · ") || "none"],
];

/** What to type next. */
export function nextStep(goal: Goal): string | undefined {
  if (goal.cause === "damage") return "upgrade pi-goalpost, or start again with /goal --replace <objective>";
  switch (goal.status) {
    case "active":
    case "complete":
      return undefined;
    case "waiting":
      return "/goal resume to go on now, /goal resume cancel to pause";
    case "blocked":
      return "give the agent what it needs, then /goal resume";
    case "budgetLimited":
      return "/goal resume grants the limit again";
    case "stalled":
      return "give a hint or /goal edit, then /goal resume";
    case "paused":
      return goal.cause === "error" ? "fix the cause, then /goal resume" : "/goal resume";
  }
}

export function statusRows(goal: Goal, now: number): Row[] {
  const usage = usageAt(goal, now);
  const spent = (kind: keyof Limits, used: string): string => {
    const max = goal.limits[kind]?.max;
    if (max === undefined) return `${used}, no limit`;
    return `${used} of ${AMOUNT[kind](max)}, ${AMOUNT[kind](Math.max(0, max - usage[kind]))} left`;
  };
  const items = goal.checklist.map(
    ({ id, description, evidence }) => `${evidence ? "[x]" : "[ ]"} ${id} ${oneLine(description)}`,
  );
  const until = goal.until ? ` until ${clock(goal.until, now)}` : "";
  const rows: Row[] = [
    ["Objective", plain(goal.objective)],
    ["Status", goal.status + until + (goal.reason ? `: ${oneLine(goal.reason, 500)}` : "")],
    ["Checklist", items.join("\n")],
    ["Gates", gateList(goal.gates).join("\n") || "none"],
    ["Turns", spent("turns", AMOUNT.turns(usage.turns))],
    ["Tokens", spent("tokens", tokenTotal(usage.tokens))],
    ["Cost", spent("cost", dollars(usage.cost))],
    ["Time", spent("time", duration(usage.time))],
    ["Checkpoint", oneLine(goal.checkpoint ?? "")],
  ];
  return rows.filter(([, value]) => value);
}

export function rowsAsText(rows: Row[]): string {
  return rows.map(([label, value]) => (label ? `${label}: ${value.replaceAll("\n", "\n  ")}` : value)).join("\n");
}
