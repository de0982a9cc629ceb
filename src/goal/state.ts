// What a branch says about its goal. Everything here is rebuilt by folding the branch (fold.ts).
import type { CAUSES, GoalEvent } from "./events.ts";

export const MAX_OBJECTIVE_CHARS = 50_000;

export type Stopped = "paused" | "blocked" | "stalled" | "budgetLimited";
export type Status = "active" | "waiting" | "complete" | Stopped;

/**
 * Who or what made the goal wait or stop. It decides who may resume it, and the exit code. `restore`: it was found running
 * when the session opened. `shutdown`: the session closed on it. `declined`: the offer to resume after either was declined.
 */
export type Cause = (typeof CAUSES)[number];

export const LIMIT_KINDS = ["turns", "tokens", "cost", "time"] as const;
export type LimitKind = (typeof LIMIT_KINDS)[number];
/** Cost is in US dollars, time in milliseconds. */
export type Usage = Record<LimitKind, number>;
/** `max` is a ceiling on the goal's total. `grant` is the amount that the user named, which a resume gives again. */
export type Limits = Partial<Record<LimitKind, { max: number; grant: number }>>;

export interface ChecklistItem {
  id: string;
  description: string;
  criteria: string;
  /** Present once the item is checked. */
  evidence?: string;
  /** Checking it a second time is no progress. */
  wasReopened?: boolean;
}

/** Each gate's config by its id. The core does not look inside them. In a change, null removes the gate. */
export type GateConfigs = Record<string, unknown>;

/** The file whose tasks are the checklist. */
export interface Plan {
  /** Relative to the working directory. */
  path: string;
  /** The heading of the file, if it has one. */
  title?: string;
  /** What finds each item's task in the file, in the checklist's order. */
  locators: string[];
}

/** What is open in the plan's file and not on the checklist: tasks added or reopened since the start, and unread lines. */
export interface OpenTasks {
  count: number;
  /** The first few. */
  lines: { line: number; text: string }[];
}

export const summarizeOpenTasks = (open: OpenTasks | undefined): string =>
  open?.count ? `${open.count} more open in the plan` : "";

export interface GateSummary {
  passed: boolean;
  /** The result in a few characters, such as "tests 943/956". */
  summary: string;
  /** Higher is better. */
  score?: number | undefined;
}

/** One run of the gates. */
export interface GateRun {
  /** By gate id, each gate's result in its own form, which the core only stores. */
  proof: Record<string, unknown>;
  /** By gate id. A claim's run ends at the first gate that refuses. */
  results: Record<string, GateSummary>;
  /** Undefined without a plan, or if its file could not be read. */
  openTasks?: OpenTasks | undefined;
  /** The number of the snapshot that the gates ran on, and the user's commit at that moment. */
  snapshot?: number | undefined;
  head?: string | undefined;
}

/** An old test, or a file of them, that the agent says the objective made it change. */
export interface ChangedTest {
  name: string;
  reason: string;
  /** Its new name, if it has one. */
  now?: string | undefined;
}

/** What a gate would pass, if the user agreed to it. */
export interface ApprovalRequest {
  /** In a few words, what needs approval. */
  reason: string;
  /** All that the user must see to decide, as bounded plain text. */
  details: string;
  /** Each stands for one thing exactly as it is shown, so that a later change to it is not approved. */
  keys: string[];
}

/** A claim that passed every gate, and that waits for the user. */
export interface PendingApproval {
  evidence: string;
  request: ApprovalRequest;
  run: GateRun;
  /** The files as the gates left them, which a command's own output may make differ from the run's snapshot. */
  treeAfter: string | undefined;
  /** The objective or the gates have changed since, so the claim was about something else. */
  isOutdated?: boolean;
}

export interface LineCounts {
  files: number;
  insertions: number;
  deletions: number;
}

/** One recorded state of the project's files. Its number is its place in the goal's list. */
export interface Snapshot {
  tree: string;
  head?: string | undefined;
  /** The branch that HEAD was on, or "" for none. */
  branch?: string | undefined;
  /** The files came to be like this while the agent was not working. */
  isOutside?: boolean | undefined;
  /** The first snapshot with other people's work added, if some has come in. `incoming` are their newest commits. */
  start?: { tree: string; incoming: string[] } | undefined;
  /** Only in the first snapshot: the store's record of the branches and the reflog, which tells whose a commit is. */
  startingPoint?: string | undefined;
  /** Since the snapshot before, and since the start. */
  step: LineCounts;
  total: LineCounts;
  /** Files that a check depends on and that differ from the start. */
  gateFiles: string[];
  /** Large files and nested repositories that it does not hold, in words. */
  leftAlone?: string | undefined;
  /** As it stood with these files, so that undoing a task's work opens the task again. */
  checklist: ChecklistItem[];
}

/** The private store of a goal's snapshots. */
export interface StoreRef {
  id: string;
  /** The root of the repository that they were taken in. */
  top: string;
  /** Receipts and logs that pi wrote there, which no snapshot holds and no restore touches. */
  ownFiles: string[];
}

/** An event, and where the goal stood when it happened. */
export interface LogEntry {
  event: GoalEvent;
  at: number;
  turn: number;
  cost: number;
  /** The number of the latest snapshot, if there is one. */
  snapshot: number | undefined;
  model: string | undefined;
  checkpoint: string | undefined;
}

/** What the goals that completed before it on the same branch hand to a goal. */
export interface EarlierWork {
  /** The title of their pull request, and the file with its text. */
  title?: string | undefined;
  pullRequest?: string | undefined;
  /** Their set-up command, and whether what it made is still in place. */
  setup?: string | undefined;
  isSetUp?: boolean | undefined;
  /** The test command that the user gave them, and where it leaves its report. */
  tests?: { command: string; report?: string | undefined } | undefined;
}

/** How a goal's branch stood to the remotes when the goal completed. */
export interface Publishing {
  /** The remote that takes the pull request. Undefined if the repository has no remote. */
  baseRemote?: string | undefined;
  /** The owner of the fork that the branch is pushed to, and the repository that takes the pull request. */
  fork?: { owner: string; upstream: string } | undefined;
  /** The remote's copy of the branch. The branch still contains its tip, has rewritten it, or never had it. */
  pushed?: { tip: string; state: "contained" | "rewritten" | "foreign" } | undefined;
  /** That remote does not have the branch that the pull request goes into. */
  lacksBase: boolean;
  /** The subjects of the commits that the branch started from, and that the remote's base lacks. */
  unpushed: string[];
  /** For a goal that follows others, all of the branch's commits. */
  branchCommits: { sha: string; subject: string }[];
}

/** The git branch that a goal commits to. */
export interface GitBranch {
  name: string;
  /** Where it would be pushed, and the branch that it was made from. */
  remote: string;
  from?: string | undefined;
  /** The worktree's root, that of the user's checkout, and the file of the session that moved there. */
  worktree?: { path: string; checkout: string; session?: string | undefined } | undefined;
  earlier?: EarlierWork | undefined;
}

/** What a goal is to do, and under which gates and limits. */
export interface GoalSpec {
  objective: string;
  checklist: ChecklistItem[];
  gates: GateConfigs;
  plan?: Plan | undefined;
  limits: Limits;
  /** The process whose flags this spec has taken in (flags.ts). */
  process?: number;
  /** The command that makes the project ready. */
  setup?: string | undefined;
  branch?: GitBranch | undefined;
  /** False with --no-verify. Undefined for a goal that has no such choice, because it makes no commits or `commitsEverything`. */
  runsHooks?: boolean | undefined;
  /**
   * Its commits take the user's uncommitted work and the set-up's output too, and nothing is staged before a commit.
   * Only migrate.ts sets this.
   */
  commitsEverything?: boolean | undefined;
  /** The tests must pass in a fresh checkout of the last commit too. */
  testsFreshCheckout?: boolean | undefined;
  /** The size of the context, in tokens, past which an item starts afresh. 0 is never, and without it the session says. */
  freshAfter?: number | undefined;
  /** Why the goal could not have the tests gate that it would have by default, and the cure. */
  testsNotRun?: string | undefined;
}

/** What the agent wrote for the goal's last commit and for its pull request. */
export interface ChangeDescription {
  commitMessage?: string | undefined;
  /** Markdown, which is not yet safe to publish. */
  prDescription?: string | undefined;
}

export interface Goal extends GoalSpec, ChangeDescription {
  status: Status;
  cause?: Cause;
  reason?: string;
  /** When a wait ends. */
  until?: number;
  /** The command whose success ends it sooner. */
  awaited?: string | undefined;
  /** The git commit at the start. */
  head?: string;
  usage: Usage;
  /** The moment up to which `usage.time` is counted. */
  clockAt: number;
  /** Replies are charged to the goal. This outlasts a stop, so that the closing summary is counted too. */
  billing: boolean;
  /** The full brief is in the model's context. */
  briefed: boolean;
  startedAt: number;
  /** The provider/id of the latest response. */
  model?: string | undefined;
  store?: StoreRef | undefined;
  snapshots: Snapshot[];
  log: LogEntry[];
  runs: GateRun[];
  /** By gate id: what the gate found in its baseline run, and the place of that run in `runs`. */
  baselines: Record<string, { data: unknown; run: number }>;
  /** How many runs there had been when the objective was last edited, and when the goal was last edited or resumed. */
  runsBefore: { edit: number; resume: number };
  /** By gate id: how many runs there had been when its config last changed. */
  runsBeforeConfig: Record<string, number>;
  declared: ChangedTest[];
  /** The keys of what the user has approved. */
  approvals: string[];
  pendingApproval?: PendingApproval | undefined;
  isSetUp?: boolean;
  /** Those on its branch since the start, oldest first, whoever made them. */
  commits: { sha: string; subject: string }[];
  /** Why the branch lacks the work that completed the goal, or a part of it. */
  commitFailure?: string | undefined;
  /** In words, what the last commit left out because it is not the goal's work. */
  leftOut?: string | undefined;
  /** The snapshot store's id for what was there before the work, and whether the repository had commit hooks. */
  commitBaseline?: { record: string; hasHooks: boolean } | undefined;
  /** The file with the text of its branch's pull request, and that request's title. */
  pullRequest?: string | undefined;
  pullRequestTitle?: string | undefined;
  publishing?: Publishing | undefined;
  /** The agent wrote the objective, and the user has not edited it. */
  isDrafted?: boolean | undefined;
  evidence?: string;
  /** The last line of the model's latest reply. */
  checkpoint?: string;
}

/** A change that the model has yet to be told of. */
export type Notice =
  "stopped" | "resumed" | "woke" | "cleared" | "edited" | "replaced" | "configured" | "restored" | "approved";

export interface BranchState {
  goal?: Goal;
  queue: GoalSpec[];
  notices: Notice[];
  /** Counts changes of objective or gates, so that slow work can tell that the goal moved under it. */
  revision: number;
  /** The branch has one of our entries, so other goal extensions' entries no longer count. */
  hasOwnEntry: boolean;
}

export const EMPTY_BRANCH: BranchState = { queue: [], notices: [], revision: 0, hasOwnEntry: false };

export const isRunning = (goal?: Goal): boolean => goal?.status === "active" || goal?.status === "waiting";

/** Whether these are one goal, perhaps at different moments. */
export const isSameGoal = (one?: Goal, other?: Goal): boolean => one?.startedAt === other?.startedAt;

export const isUnfinished = (goal?: Goal): boolean => goal !== undefined && goal.status !== "complete";

export const gateIds = (gates: GateConfigs): string[] => Object.keys(gates).filter((id) => gates[id] != null);

export const applyGateChanges = (gates: GateConfigs, changes: GateConfigs): GateConfigs =>
  Object.fromEntries(Object.entries({ ...gates, ...changes }).filter(([, config]) => config != null));

export const hasGates = (gates: GateConfigs): boolean => gateIds(gates).length > 0;

/** A run from before an edit was about another objective. */
export const latestRun = (goal: Goal): GateRun | undefined =>
  goal.runs.length > goal.runsBefore.edit ? goal.runs.at(-1) : undefined;

/** The latest run in which a gate really ran. A claim that is refused out of hand runs none. */
export const latestVerdict = (goal: Goal): GateRun | undefined =>
  goal.runs.findLast(
    ({ results, snapshot, openTasks }) =>
      snapshot !== undefined || openTasks !== undefined || Object.keys(results).length > 0,
  );

/** The newest of other people's commits that a merge, a pull or a rebase has brought in. */
export const listIncoming = ({ snapshots }: Goal): string[] => snapshots.at(-1)?.start?.incoming ?? [];

/** What the goal's change is measured from: its first snapshot, with whatever has come in since. */
export const findStartTree = ({ snapshots }: Goal): string | undefined =>
  snapshots.at(-1)?.start?.tree ?? snapshots[0]?.tree;

export const awaitsSetup = ({ setup, isSetUp }: Goal): boolean => setup !== undefined && !isSetUp;

export const openItems = (goal: GoalSpec): ChecklistItem[] => goal.checklist.filter((item) => !item.evidence);

export function buildGoal(terms: GoalSpec, at: number, head?: string): Goal {
  const earlier = terms.branch?.earlier;
  return {
    ...terms,
    ...(earlier?.isSetUp && earlier.setup === terms.setup && { isSetUp: true }),
    status: "active",
    head,
    usage: { turns: 0, tokens: 0, cost: 0, time: 0 },
    clockAt: at,
    billing: true,
    briefed: false,
    startedAt: at,
    snapshots: [],
    log: [],
    runs: [],
    baselines: {},
    commits: [],
    declared: [],
    approvals: [],
    runsBeforeConfig: {},
    runsBefore: { edit: 0, resume: 0 },
  };
}

/** Usage as of `now`. A clock that is set back takes no time off. */
export function measureUsage(goal: Goal, now: number): Usage {
  const running = isRunning(goal) ? Math.max(0, now - goal.clockAt) : 0;
  return { ...goal.usage, time: goal.usage.time + running };
}
