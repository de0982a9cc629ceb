// The goal is a fold over the branch: ledger = facts.reduce(apply, EMPTY_LEDGER).
import type { GoalEvent } from "./events.ts";
import { type Goal, isRunning, isUnfinished, type Ledger, type News, NO_GATES, newGoal, usageAt } from "./state.ts";

export interface Spend {
  tokens: number;
  cost: number;
}

export type Topic = News | "brief";

/** What one session entry means for the goal: one of our events, or something read off pi's own entries. */
export type Fact =
  | GoalEvent
  | { type: "unreadable"; reason: string }
  | { type: "imported"; goal: Goal | undefined }
  /** Messages and what they cost. `endsExchange`: the last is the user's, or a reply that calls no tool. */
  | { type: "work"; spend: Spend; turns: number; checkpoint?: string; endsExchange: boolean }
  | { type: "compaction"; spend: Spend }
  | { type: "told"; topics: Topic[]; revision: number };

export function apply(ledger: Ledger, fact: Fact, at: number): Ledger {
  const { goal } = ledger;
  switch (fact.type) {
    case "unreadable":
      return damage(ledger, fact.reason, at);
    case "imported":
      return ledger.own ? ledger : { ...ledger, goal: fact.goal, news: isUnfinished(fact.goal) ? ["stopped"] : [] };
    case "work":
      return goal?.billing ? { ...ledger, goal: afterWork(charge(goal, fact.spend, at), fact) } : ledger;
    case "compaction": {
      if (!goal) return ledger;
      const news = isUnfinished(goal) && !isRunning(goal) ? add(ledger.news, "stopped") : ledger.news;
      return { ...ledger, news, goal: { ...(goal.billing ? charge(goal, fact.spend, at) : goal), briefed: false } };
    }
    case "told":
      // The terms changed while the note was on its way.
      if (fact.revision !== ledger.revision) return ledger;
      return {
        ...ledger,
        news: ledger.news.filter((news) => !fact.topics.includes(news)),
        goal: goal && fact.topics.includes("brief") ? { ...goal, briefed: true } : goal,
      };
    default:
      return applyEvent({ ...ledger, own: true }, fact, at);
  }
}

function applyEvent(ledger: Ledger, event: GoalEvent, at: number): Ledger {
  const { goal, queue } = ledger;
  const revision = ledger.revision + 1;
  if (event.type === "enqueue") return { ...ledger, queue: [...queue, event.terms] };
  if (event.type === "clearQueue") return { ...ledger, queue: [] };
  if (event.type === "clear") return { ...ledger, revision, goal: undefined, news: goal ? ["cleared"] : [] };
  if (event.type === "start") {
    const news: News[] = isUnfinished(goal) ? ["replaced"] : [];
    return { ...ledger, revision, news, goal: newGoal(event.terms, at, event.head) };
  }
  // The entry that could not be read may have added a gate, so nothing but a new goal moves on from it.
  if (goal?.cause === "damage") return ledger;
  if (event.type === "advance" && queue[0])
    return {
      ...ledger,
      revision,
      news: [],
      queue: queue.slice(1),
      goal: newGoal({ ...queue[0], process: event.process }, at, event.head),
    };
  if (!goal || event.type === "advance") return damage(ledger, "the entry that started this goal is missing", at);

  // The time between a crash and the reopening was not spent on the goal.
  const isRestore = event.type === "stop" && event.cause === "restore";
  const timed = { ...goal, usage: isRestore ? goal.usage : usageAt(goal, at), clockAt: at };
  const movesTheBar = event.type === "edit" || (event.type === "configure" && Object.keys(event.gates).length > 0);
  return {
    ...ledger,
    goal: change(timed, event),
    news: newsAfter(ledger.news, event, goal),
    revision: movesTheBar ? revision : ledger.revision,
  };
}

type Change = Exclude<GoalEvent, { type: "start" | "enqueue" | "advance" | "clearQueue" | "clear" }>;

const NO_REASON = { cause: undefined, reason: undefined, until: undefined };
const NO_REFUSALS = { refusals: 0, auditRefusals: 0 };

function change(goal: Goal, event: Change): Goal {
  switch (event.type) {
    case "edit":
      return { ...goal, ...NO_REFUSALS, objective: event.objective, briefed: false, findings: undefined, proof: {} };
    case "configure":
      return { ...goal, gates: { ...goal.gates, ...event.gates }, limits: event.limits, process: event.process };
    case "tick": {
      const checklist = goal.checklist.map((item) => {
        if (event.reopened.includes(item.id)) return { ...item, evidence: undefined };
        return { ...item, evidence: event.done[item.id] ?? item.evidence };
      });
      return { ...goal, checklist };
    }
    case "wait":
      return { ...goal, status: "waiting", cause: event.cause, reason: event.reason, until: event.until };
    case "wake":
      return { ...goal, ...NO_REASON, status: "active", billing: true };
    case "resume":
      return {
        ...goal,
        ...NO_REASON,
        ...NO_REFUSALS,
        status: "active",
        billing: true,
        limits: event.limits,
        process: event.process,
      };
    case "stop": {
      const { status, cause, reason } = event;
      return {
        ...goal,
        ...NO_REASON,
        status,
        cause,
        reason,
        billing: goal.billing && cause !== "restore" && cause !== "shutdown",
      };
    }
    case "refuse": {
      const { proof } = event;
      const counted = { ...goal, proof, refusals: goal.refusals + 1 };
      if (proof.audit?.approved !== false) return counted;
      return { ...counted, auditRefusals: goal.auditRefusals + 1, findings: proof.audit.findings || goal.findings };
    }
    case "complete":
      return { ...goal, ...NO_REASON, status: "complete", evidence: event.evidence, proof: event.proof };
  }
}

function newsAfter(news: News[], event: Change, before: Goal): News[] {
  const ofTerms = news.filter((item) => item !== "stopped" && item !== "resumed" && item !== "woke");
  switch (event.type) {
    case "edit":
      return add(news, "edited");
    case "configure":
      return add(news, "configured");
    // What the agent does itself, it learns from the result of its call.
    case "stop":
      return event.cause === "agent" || event.cause === "gate" ? ofTerms : add(ofTerms, "stopped");
    case "resume":
      return event.by === "agent" ? ofTerms : add(ofTerms, "resumed");
    case "wake":
      return event.by === "deadline" && before.cause === "agent" ? add(ofTerms, "woke") : ofTerms;
    default:
      return news;
  }
}

const add = (news: News[], item: News): News[] => (news.includes(item) ? news : [...news, item]);

function charge(goal: Goal, { tokens, cost }: Spend, at: number): Goal {
  const usage = usageAt(goal, at);
  return { ...goal, clockAt: at, usage: { ...usage, tokens: usage.tokens + tokens, cost: usage.cost + cost } };
}

function afterWork(goal: Goal, { turns, checkpoint, endsExchange }: Extract<Fact, { type: "work" }>): Goal {
  return {
    ...goal,
    usage: { ...goal.usage, turns: goal.usage.turns + turns },
    checkpoint: checkpoint ?? goal.checkpoint,
    billing: isRunning(goal) || !endsExchange,
  };
}

function damage(ledger: Ledger, reason: string, at: number): Ledger {
  const unknown = { objective: "(unreadable)", checklist: [], gates: NO_GATES, limits: {} };
  const known = ledger.goal && isUnfinished(ledger.goal) ? ledger.goal : newGoal(unknown, at);
  const goal: Goal = { ...known, ...NO_REASON, status: "paused", cause: "damage", reason, billing: false };
  return { ...ledger, own: true, goal, news: ["stopped"] };
}
