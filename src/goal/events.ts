// The events that make up a goal, as the code sees them. migrate.ts converts them to and from what a session stores.
import { type Static, type TProperties, Type } from "typebox";

export const CAUSES = [
  "user",
  "interrupt",
  "restore",
  "shutdown",
  "declined",
  "agent",
  "gate",
  "stall",
  "limit",
  "error",
  "damage",
] as const;

const { Optional } = Type;
const text = Type.String();
const texts = Type.Array(text);
const index = Type.Integer({ minimum: 0 });
/** These are handed to git, and must not read as its options. */
const objectId = Type.String({ pattern: "^[0-9a-f]+$" });
const byGate = Type.Record(text, Type.Unknown());

const process = Optional(Type.Number());
const limit = Optional(Type.Object({ max: Type.Number(), grant: Type.Number() }));
// The schema is closed because a limit that this version does not know must not be dropped in silence.
const limits = Type.Object({ turns: limit, tokens: limit, cost: limit, time: limit }, { additionalProperties: false });
const plan = Type.Object({ path: text, title: Optional(text), locators: texts });
const openTasks = Type.Object({ count: index, lines: Type.Array(Type.Object({ line: index, text })) });
const earlierWork = Type.Object({
  title: Optional(text),
  pullRequest: Optional(text),
  setup: Optional(text),
  isSetUp: Optional(Type.Boolean()),
  tests: Optional(Type.Object({ command: text, report: Optional(text) })),
});
const publishing = Type.Object({
  baseRemote: Optional(text),
  fork: Optional(Type.Object({ owner: text, upstream: text })),
  pushed: Optional(Type.Object({ tip: objectId, state: Type.Enum(["contained", "rewritten", "foreign"]) })),
  lacksBase: Type.Boolean(),
  unpushed: texts,
  branchCommits: Type.Array(Type.Object({ sha: objectId, subject: text })),
});
const terms = Type.Object({
  objective: text,
  checklist: Type.Array(Type.Object({ id: text, description: text, criteria: text, evidence: Optional(text) })),
  gates: byGate,
  plan: Optional(plan),
  limits,
  process,
  setup: Optional(text),
  freshAfter: Optional(Type.Number()),
  runsHooks: Optional(Type.Boolean()),
  commitsEverything: Optional(Type.Boolean()),
  testsFreshCheckout: Optional(Type.Boolean()),
  testsNotRun: Optional(text),
  branch: Optional(
    Type.Object({
      name: text,
      remote: text,
      from: Optional(text),
      worktree: Optional(Type.Object({ path: text, checkout: text, session: Optional(text) })),
      earlier: Optional(earlierWork),
    }),
  ),
});
const result = Type.Object({ passed: Type.Boolean(), summary: text, score: Optional(Type.Number()) });
const gateRun = {
  proof: byGate,
  results: Type.Record(text, result),
  openTasks: Optional(openTasks),
  snapshot: Optional(index),
  head: Optional(text),
};
const lineCounts = Type.Object({ files: Type.Number(), insertions: Type.Number(), deletions: Type.Number() });

const event = <Name extends string, Fields extends TProperties>(name: Name, fields: Fields) =>
  Type.Object({ type: Type.Literal(name), ...fields });

export const EVENT = Type.Union([
  event("start", { terms, by: Type.Enum(["user", "agent"]), head: Optional(text) }),
  event("enqueue", { terms }),
  event("advance", { head: Optional(text), process }),
  event("clearQueue", {}),
  event("edit", { objective: text }),
  // A null removes the plan, or one of the gates.
  event("configure", { gates: byGate, plan: Optional(Type.Null()), limits, process, retake: Optional(texts) }),
  event("tick", { done: Type.Record(text, text), reopened: texts }),
  event("wait", { cause: Type.Enum(["agent", "error"]), reason: text, until: Type.Number(), command: Optional(text) }),
  event("wake", { by: Type.Enum(["deadline", "message", "compaction", "command"]) }),
  event("stop", {
    status: Type.Enum(["paused", "blocked", "stalled", "budgetLimited"]),
    cause: Type.Enum([...CAUSES]),
    reason: text,
  }),
  event("resume", { by: Type.Enum(["user", "agent"]), limits, process }),
  event("refuse", { reason: text, ...gateRun }),
  event("complete", { evidence: text, ...gateRun }),
  event("declare", { tests: Type.Array(Type.Object({ name: text, reason: text, now: Optional(text) })) }),
  event("describe", { commitMessage: Optional(text), prDescription: Optional(text) }),
  event("askApproval", {
    evidence: text,
    request: Type.Object({ reason: text, details: text, keys: texts }),
    treeAfter: Optional(text),
    ...gateRun,
  }),
  event("approve", { keys: texts }),
  event("clear", {}),
  event("run", { ...gateRun, baselines: Optional(byGate) }),
  event("snapshot", {
    number: index,
    tree: objectId,
    head: Optional(text),
    branch: Optional(text),
    isOutside: Optional(Type.Boolean()),
    step: lineCounts,
    total: lineCounts,
    gateFiles: texts,
    leftAlone: Optional(text),
    start: Optional(Type.Object({ tree: objectId, incoming: Type.Array(objectId) })),
    startingPoint: Optional(objectId),
    store: Optional(Type.Object({ id: text, top: text, ownFiles: texts })),
  }),
  event("restore", { to: index, undo: index, by: Type.Enum(["user", "agent", "goal"]) }),
  event("remark", { text }),
  event("freshAfter", { tokens: Type.Number() }),
  event("hooks", { run: Type.Boolean() }),
  event("commitBaseline", { record: objectId, hasHooks: Type.Boolean() }),
  event("setup", { command: Optional(text), isDone: Type.Boolean() }),
  // The branch's commits are now the first `kept` of those known, and then these. The other fields come with a goal's last commit.
  event("commit", {
    kept: index,
    commits: Type.Array(Type.Object({ sha: objectId, subject: text })),
    failure: Optional(text),
    leftOut: Optional(text),
    pullRequest: Optional(text),
  }),
  event("publishing", { title: text, publishing }),
]);

export type GoalEvent = Static<typeof EVENT>;

/** The goal has completed, or has stopped for a reason that the user does not already know. */
export const isEnding = (event: GoalEvent): boolean =>
  event.type === "complete" ||
  (event.type === "stop" && !["user", "interrupt", "restore", "shutdown", "declined"].includes(event.cause));

export const startsNewGoal = ({ type }: GoalEvent): boolean => type === "start" || type === "advance";
