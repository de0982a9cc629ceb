// The goal is a fold over the branch: state = entries.reduce(apply, EMPTY_BRANCH).
import type { GoalEvent } from "./events.ts";
import {
  applyGateChanges,
  type BranchState,
  buildGoal,
  type ChecklistItem,
  type GateRun,
  type Goal,
  gateIds,
  isRunning,
  isUnfinished,
  measureUsage,
  type Notice,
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
      return markDamaged(branch, entry.reason, at);
    case "imported":
      if (branch.hasOwnEntry) return branch;
      return { ...branch, goal: entry.goal, notices: isUnfinished(entry.goal) ? ["stopped"] : [] };
    case "importedUsage":
      if (branch.hasOwnEntry || !goal) return branch;
      return { ...branch, goal: { ...goal, usage: { ...goal.usage, tokens: entry.tokens, time: entry.time } } };
    case "work":
      return goal?.billing ? { ...branch, goal: countTurns(charge(goal, entry.spend, at), entry) } : branch;
    case "compaction": {
      if (!goal) return branch;
      const notices = isUnfinished(goal) && !isRunning(goal) ? add(branch.notices, "stopped") : branch.notices;
      return {
        ...branch,
        notices,
        goal: { ...(goal.billing ? charge(goal, entry.spend, at) : goal), briefed: false },
      };
    }
    case "told":
      // The goal changed while the note was on its way.
      if (entry.revision !== branch.revision) return branch;
      return {
        ...branch,
        notices: branch.notices.filter((notice) => !entry.topics.includes(notice)),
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
    const notices: Notice[] = isUnfinished(goal) ? ["replaced"] : [];
    const started = buildGoal(event.terms, at, event.head);
    return { ...branch, revision, notices, goal: event.by === "agent" ? { ...started, isDrafted: true } : started };
  }
  // The entry that could not be read may have added a gate, so nothing but a new goal moves on from it.
  if (goal?.cause === "damage") return branch;
  if (event.type === "advance" && queue[0])
    return {
      ...branch,
      revision,
      notices: [],
      queue: queue.slice(1),
      goal: inheritBranch(goal, buildGoal({ ...queue[0], process: event.process }, at, event.head)),
    };
  if (!goal || event.type === "advance") return markDamaged(branch, "the entry that started this goal is missing", at);

  // The time between a crash and the reopening was not spent on the goal.
  const isReopening = event.type === "stop" && event.cause === "restore";
  const timed = { ...goal, usage: isReopening ? goal.usage : measureUsage(goal, at), clockAt: at };
  const changesSpec =
    event.type === "edit" ||
    (event.type === "configure" && (Object.keys(event.gates).length > 0 || event.plan === null));
  if (changesSpec && timed.pendingApproval) timed.pendingApproval = { ...timed.pendingApproval, isOutdated: true };
  return {
    ...branch,
    goal: appendToLog(applyChange(timed, event), event, at),
    notices: updateNotices(branch.notices, event, goal),
    revision: changesSpec ? revision : branch.revision,
  };
}

/** A queued goal goes on in the worktree of the one before it, and one pull request holds both. */
function inheritBranch(before: Goal | undefined, next: Goal): Goal {
  const branch = before?.branch?.worktree ? before.branch : next.branch;
  if (!branch || branch.name !== before?.branch?.name) return { ...next, branch };
  const earlier = { title: before.pullRequestTitle, pullRequest: before.pullRequest };
  return { ...next, branch: { ...branch, earlier } };
}

type GoalChange = Exclude<GoalEvent, { type: "start" | "enqueue" | "advance" | "clearQueue" | "clear" }>;

const NO_REASON = { cause: undefined, reason: undefined, until: undefined, awaited: undefined };

function withRun(goal: Goal, { proof, results, openTasks, snapshot, head }: GateRun): Goal {
  return { ...goal, runs: [...goal.runs, { proof, results, openTasks, snapshot, head }] };
}

/** The checklist as it stood at that snapshot. Checking an item again after this is no progress. */
function rewindChecklist({ checklist, snapshots }: Goal, number: number): ChecklistItem[] {
  return checklist.map((item, index) => {
    const { evidence } = snapshots[number]?.checklist[index] ?? item;
    return { ...item, evidence, wasReopened: item.wasReopened || item.evidence !== undefined };
  });
}

function appendToLog(goal: Goal, event: GoalEvent, at: number): Goal {
  const { usage, snapshots, model, checkpoint } = goal;
  const snapshot = snapshots.length ? snapshots.length - 1 : undefined;
  return {
    ...goal,
    log: [...goal.log, { event, at, turn: usage.turns, cost: usage.cost, snapshot, model, checkpoint }],
  };
}

function applyChange(goal: Goal, event: GoalChange): Goal {
  switch (event.type) {
    case "edit":
      return {
        ...goal,
        objective: event.objective,
        isDrafted: undefined,
        // These described the work for the old objective.
        commitMessage: undefined,
        prDescription: undefined,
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
    case "describe": {
      const { commitMessage = goal.commitMessage, prDescription = goal.prDescription } = event;
      return { ...goal, commitMessage, prDescription };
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
      return isUnfinished(goal) ? { ...goal, checklist: rewindChecklist(goal, event.to) } : goal;
    case "remark":
      return goal;
    case "freshAfter":
      return { ...goal, freshAfter: event.tokens };
    case "hooks":
      return { ...goal, runsHooks: event.run };
    case "commitBaseline":
      return { ...goal, commitBaseline: { record: event.record, hasHooks: event.hasHooks } };
    case "setup":
      return { ...goal, setup: event.command, isSetUp: event.isDone };
    case "publishing":
      return { ...goal, pullRequestTitle: event.title, publishing: event.publishing };
    case "commit": {
      const { kept, commits, failure: commitFailure, leftOut, pullRequest } = event;
      return { ...goal, commits: [...goal.commits.slice(0, kept), ...commits], commitFailure, leftOut, pullRequest };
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

/** What the model has yet to be told. Of stopping, resuming and waking, only the latest is worth telling. */
function updateNotices(notices: Notice[], event: GoalChange, before: Goal): Notice[] {
  const lasting = notices.filter((item) => item !== "stopped" && item !== "resumed" && item !== "woke");
  switch (event.type) {
    case "edit":
      return add(notices, "edited");
    case "configure":
      return add(notices, "configured");
    case "setup":
      return event.isDone ? notices : add(notices, "configured");
    case "approve":
      return add(notices, "approved");
    // What the agent does itself, it learns from the result of its call.
    case "restore":
      return event.by === "agent" ? notices : add(notices, "restored");
    case "stop":
      return event.cause === "agent" || event.cause === "gate" ? lasting : add(lasting, "stopped");
    case "resume":
      return event.by === "agent" ? lasting : add(lasting, "resumed");
    case "wake":
      return event.by === "deadline" && before.cause === "agent" && !before.awaited ? add(lasting, "woke") : lasting;
    default:
      return notices;
  }
}

const add = (notices: Notice[], item: Notice): Notice[] => (notices.includes(item) ? notices : [...notices, item]);

function charge(goal: Goal, { tokens, cost }: Spend, at: number): Goal {
  const usage = measureUsage(goal, at);
  return { ...goal, clockAt: at, usage: { ...usage, tokens: usage.tokens + tokens, cost: usage.cost + cost } };
}

function countTurns(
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

/** An entry cannot be used, so the goal is paused, and can only be replaced. */
function markDamaged(branch: BranchState, reason: string, at: number): BranchState {
  const unknown = { objective: "(unreadable)", checklist: [], gates: {}, limits: {} };
  const known = branch.goal && isUnfinished(branch.goal) ? branch.goal : buildGoal(unknown, at);
  const goal: Goal = { ...known, ...NO_REASON, status: "paused", cause: "damage", reason, billing: false };
  return { ...branch, hasOwnEntry: true, goal, notices: ["stopped"] };
}
