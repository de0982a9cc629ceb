// The goal is a fold over the branch: state = entries.reduce(apply, EMPTY_BRANCH).
import type { GoalEvent } from "./events.ts";
import {
  applyGateChanges,
  type BranchState,
  type ChecklistItem,
  type GateRun,
  type Goal,
  gateIds,
  isRunning,
  isUnfinished,
  type Notice,
  newGoal,
  usageAt,
} from "./state.ts";

export interface Spend {
  tokens: number;
  cost: number;
}

export type Topic = Notice | "brief";

/** What one session entry means for the goal: one of our events, or something read off pi's own entries. */
export type BranchEvent =
  | GoalEvent
  | { type: "unreadable"; reason: string }
  | { type: "imported"; goal: Goal | undefined }
  | { type: "importedUsage"; tokens: number; time: number }
  /** Messages and what they cost. `endsExchange`: the last is the user's, or a reply that calls no tool. */
  | { type: "work"; spend: Spend; turns: number; checkpoint?: string; model?: string; endsExchange: boolean }
  | { type: "compaction"; spend: Spend }
  | { type: "told"; topics: Topic[]; revision: number };

export function apply(branch: BranchState, entry: BranchEvent, at: number): BranchState {
  const { goal } = branch;
  switch (entry.type) {
    case "unreadable":
      return damage(branch, entry.reason, at);
    case "imported":
      return branch.hasOwnEntry
        ? branch
        : { ...branch, goal: entry.goal, notices: isUnfinished(entry.goal) ? ["stopped"] : [] };
    case "importedUsage":
      if (branch.hasOwnEntry || !goal) return branch;
      return { ...branch, goal: { ...goal, usage: { ...goal.usage, tokens: entry.tokens, time: entry.time } } };
    case "work":
      return goal?.billing ? { ...branch, goal: afterWork(charge(goal, entry.spend, at), entry) } : branch;
    case "compaction": {
      if (!goal) return branch;
      const news = isUnfinished(goal) && !isRunning(goal) ? add(branch.notices, "stopped") : branch.notices;
      return {
        ...branch,
        notices: news,
        goal: { ...(goal.billing ? charge(goal, entry.spend, at) : goal), briefed: false },
      };
    }
    case "told":
      // The terms changed while the note was on its way.
      if (entry.revision !== branch.revision) return branch;
      return {
        ...branch,
        notices: branch.notices.filter((news) => !entry.topics.includes(news)),
        goal: goal && entry.topics.includes("brief") ? { ...goal, briefed: true } : goal,
      };
    default:
      return applyEvent({ ...branch, hasOwnEntry: true }, entry, at);
  }
}

function applyEvent(branch: BranchState, event: GoalEvent, at: number): BranchState {
  const { goal, queue } = branch;
  const revision = branch.revision + 1;
  if (event.type === "enqueue") return { ...branch, queue: [...queue, event.terms] };
  if (event.type === "clearQueue") return { ...branch, queue: [] };
  if (event.type === "clear") return { ...branch, revision, goal: undefined, notices: goal ? ["cleared"] : [] };
  if (event.type === "start") {
    const news: Notice[] = isUnfinished(goal) ? ["replaced"] : [];
    return { ...branch, revision, notices: news, goal: newGoal(event.terms, at, event.head) };
  }
  // The entry that could not be read may have added a gate, so nothing but a new goal moves on from it.
  if (goal?.cause === "damage") return branch;
  if (event.type === "advance" && queue[0])
    return {
      ...branch,
      revision,
      notices: [],
      queue: queue.slice(1),
      goal: following(goal, newGoal({ ...queue[0], process: event.process }, at, event.head)),
    };
  if (!goal || event.type === "advance") return damage(branch, "the entry that started this goal is missing", at);

  // The time between a crash and the reopening was not spent on the goal.
  const isReopening = event.type === "stop" && event.cause === "restore";
  const timed = { ...goal, usage: isReopening ? goal.usage : usageAt(goal, at), clockAt: at };
  const movesTheBar =
    event.type === "edit" ||
    (event.type === "configure" && (Object.keys(event.gates).length > 0 || event.plan === null));
  if (movesTheBar && timed.pendingApproval) timed.pendingApproval = { ...timed.pendingApproval, isOutdated: true };
  return {
    ...branch,
    goal: logged(change(timed, event), event, at),
    notices: newsAfter(branch.notices, event, goal),
    revision: movesTheBar ? revision : branch.revision,
  };
}

/** A queued goal goes on in the worktree of the one before it, and one pull request holds both. */
function following(before: Goal | undefined, next: Goal): Goal {
  const branch = before?.branch?.worktree ? before.branch : next.branch;
  const isSameBranch = branch !== undefined && branch.name === before?.branch?.name;
  return { ...next, branch, earlierPullRequest: isSameBranch ? before?.pullRequest : undefined };
}

type Change = Exclude<GoalEvent, { type: "start" | "enqueue" | "advance" | "clearQueue" | "clear" }>;

const NO_REASON = { cause: undefined, reason: undefined, until: undefined, awaited: undefined };

function withRun(goal: Goal, { proof, results, openTasks, snapshot, head }: GateRun): Goal {
  return { ...goal, runs: [...goal.runs, { proof, results, openTasks, snapshot, head }] };
}

function checklistAt({ checklist, snapshots }: Goal, number: number): ChecklistItem[] {
  return checklist.map((item, index) => {
    const { evidence } = snapshots[number]?.checklist[index] ?? item;
    return { ...item, evidence, wasReopened: item.wasReopened || item.evidence !== undefined };
  });
}

function logged(goal: Goal, event: GoalEvent, at: number): Goal {
  const { usage, snapshots, model, checkpoint } = goal;
  const snapshot = snapshots.length ? snapshots.length - 1 : undefined;
  return {
    ...goal,
    log: [...goal.log, { event, at, turn: usage.turns, cost: usage.cost, snapshot, model, checkpoint }],
  };
}

function change(goal: Goal, event: Change): Goal {
  switch (event.type) {
    case "edit":
      return {
        ...goal,
        objective: event.objective,
        briefed: false,
        runsBefore: { edit: goal.runs.length, resume: goal.runs.length },
      };
    case "configure": {
      const gates = applyGateChanges(goal.gates, event.gates);
      const kept = Object.entries(goal.baselines).filter(
        ([id]) => gateIds(gates).includes(id) && !event.retake?.includes(id),
      );
      const changed = gateIds(event.gates).map((id) => [id, goal.runs.length]);
      return {
        ...goal,
        gates,
        plan: event.plan === null ? undefined : goal.plan,
        runsBeforeConfig: { ...goal.runsBeforeConfig, ...Object.fromEntries(changed) },
        baselines: Object.fromEntries(kept),
        limits: event.limits,
        process: event.process,
      };
    }
    case "tick": {
      const checklist = goal.checklist.map((item) => {
        if (event.reopened.includes(item.id)) return { ...item, evidence: undefined, wasReopened: true };
        return { ...item, evidence: event.done[item.id] ?? item.evidence };
      });
      const latest = goal.snapshots.at(-1);
      return { ...goal, checklist, snapshots: latest ? goal.snapshots.with(-1, { ...latest, checklist }) : [] };
    }
    case "wait":
      return {
        ...goal,
        status: "waiting",
        cause: event.cause,
        reason: event.reason,
        until: event.until,
        awaited: event.command,
      };
    case "wake":
      return { ...goal, ...NO_REASON, status: "active", billing: true };
    case "resume":
      return {
        ...goal,
        ...NO_REASON,
        pendingApproval: undefined,
        runsBefore: { ...goal.runsBefore, resume: goal.runs.length },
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
    case "refuse":
      return withRun(goal, event);
    case "declare": {
      const byName = new Map([...goal.declared, ...event.tests].map((test) => [test.name, test]));
      return { ...goal, declared: [...byName.values()] };
    }
    case "askApproval": {
      const { evidence, request, treeAfter } = event;
      const judged = withRun(goal, event);
      return { ...judged, pendingApproval: { evidence, request, treeAfter, run: judged.runs.at(-1) as GateRun } };
    }
    case "approve":
      return { ...goal, approvals: [...goal.approvals, ...event.keys], pendingApproval: undefined };
    case "run": {
      const taken = Object.entries(event.baselines ?? {}).map(([id, data]) => [id, { data, run: goal.runs.length }]);
      return { ...withRun(goal, event), baselines: { ...goal.baselines, ...Object.fromEntries(taken) } };
    }
    case "snapshot":
      return {
        ...goal,
        store: event.store ?? goal.store,
        snapshots: [...goal.snapshots, { ...event, checklist: goal.checklist }],
      };
    case "restore":
      return isUnfinished(goal) ? { ...goal, checklist: checklistAt(goal, event.to) } : goal;
    case "remark":
      return goal;
    case "freshAfter":
      return { ...goal, freshAfter: event.tokens };
    case "setup":
      return { ...goal, setup: event.command, isSetUp: event.isDone };
    case "commit": {
      const { kept, commits, failure: commitFailure, pullRequest } = event;
      return { ...goal, commits: [...goal.commits.slice(0, kept), ...commits], commitFailure, pullRequest };
    }
    case "complete":
      return {
        ...withRun(goal, event),
        ...NO_REASON,
        status: "complete",
        reason: goal.commitFailure,
        evidence: event.evidence,
      };
  }
}

function newsAfter(news: Notice[], event: Change, before: Goal): Notice[] {
  const ofTerms = news.filter((item) => item !== "stopped" && item !== "resumed" && item !== "woke");
  switch (event.type) {
    case "edit":
      return add(news, "edited");
    case "configure":
      return add(news, "configured");
    case "setup":
      return event.isDone ? news : add(news, "configured");
    case "approve":
      return add(news, "approved");
    // What the agent does itself, it learns from the result of its call.
    case "restore":
      return event.by === "agent" ? news : add(news, "restored");
    case "stop":
      return event.cause === "agent" || event.cause === "gate" ? ofTerms : add(ofTerms, "stopped");
    case "resume":
      return event.by === "agent" ? ofTerms : add(ofTerms, "resumed");
    case "wake":
      return event.by === "deadline" && before.cause === "agent" && !before.awaited ? add(ofTerms, "woke") : ofTerms;
    default:
      return news;
  }
}

const add = (news: Notice[], item: Notice): Notice[] => (news.includes(item) ? news : [...news, item]);

function charge(goal: Goal, { tokens, cost }: Spend, at: number): Goal {
  const usage = usageAt(goal, at);
  return { ...goal, clockAt: at, usage: { ...usage, tokens: usage.tokens + tokens, cost: usage.cost + cost } };
}

function afterWork(
  goal: Goal,
  { turns, checkpoint, model, endsExchange }: Extract<BranchEvent, { type: "work" }>,
): Goal {
  return {
    ...goal,
    usage: { ...goal.usage, turns: goal.usage.turns + turns },
    checkpoint: checkpoint ?? goal.checkpoint,
    model: model ?? goal.model,
    billing: isRunning(goal) || !endsExchange,
  };
}

function damage(branch: BranchState, reason: string, at: number): BranchState {
  const unknown = { objective: "(unreadable)", checklist: [], gates: {}, limits: {} };
  const known = branch.goal && isUnfinished(branch.goal) ? branch.goal : newGoal(unknown, at);
  const goal: Goal = { ...known, ...NO_REASON, status: "paused", cause: "damage", reason, billing: false };
  return { ...branch, hasOwnEntry: true, goal, notices: ["stopped"] };
}
