// What the four goal tools do.
import type { AgentToolResult, AgentToolUpdateCallback, ExtensionToolContext } from "@earendil-works/pi-coding-agent";
import type { Static } from "typebox";
import type { Ruling } from "../gates/gate.ts";
import { gitHead } from "../gates/git.ts";
import { judge } from "../gates/judge.ts";
import { withFlags } from "../goal/flags.ts";
import { spentLimits } from "../goal/limits.ts";
import { deny, type Move } from "../goal/moves.ts";
import { inWrapUp } from "../goal/run.ts";
import { type Goal, hasGates, isUnfinished, type Terms } from "../goal/state.ts";
import { cleanObjective } from "../input/objective.ts";
import * as say from "../prompts/replies.ts";
import { isGoalTool, type TOOLS, type ToolName } from "../prompts/tools.ts";
import { cut, oneLine, plain } from "../text.ts";
import { gateList, rowsAsText, termsRows } from "../ui/status.ts";
import type { Driver } from "./driver.ts";
import { newTerms, requireRunnable, reviewerCode } from "./terms.ts";
import type { Turn } from "./turn.ts";

const SMALLEST_TOKEN_BUDGET = 1000;

export type Args<Name extends ToolName> = Static<(typeof TOOLS)[Name]["parameters"]>;

export interface Call {
  driver: Driver;
  turn: Turn | undefined;
  ctx: ExtensionToolContext;
  signal: AbortSignal | undefined;
  onUpdate: AgentToolUpdateCallback | undefined;
}

/** Thrown errors are answers too, but only a returned result can end the run. */
interface Reply {
  text: string;
  isError?: boolean;
  refused?: boolean;
}

/** Throw if the core would deny the move, before troubling the user or running a gate. */
function allow({ scene }: Driver, type: Move["type"], replace?: boolean): void {
  const denial = deny(scene, type, replace);
  if (denial) throw new Error(say.denied(denial, scene.ledger.goal));
}

function make(driver: Driver, move: Move): Goal {
  const { denial } = driver.dispatch({ agent: move });
  if (denial) throw new Error(say.denied(denial, driver.isClosed ? undefined : driver.goal));
  return driver.goal as Goal;
}

async function askUser({ driver, ctx, signal }: Call, title: string, text: string): Promise<void> {
  if (!ctx.hasUI) throw new Error(say.NOBODY_TO_ASK);
  const { revision } = driver.scene.ledger;
  if (!(await ctx.ui.confirm(title, text, { signal }))) throw new Error(say.DECLINED);
  if (driver.scene.ledger.revision !== revision) throw new Error(say.denied("stale", driver.goal));
}

function proposal(terms: Terms, replaced: Goal | undefined): string {
  const dropped =
    replaced && hasGates(replaced.gates) ? `\nwith its gates: ${gateList(replaced.gates).join("; ")}` : "";
  return rowsAsText([
    ["Objective", plain(cut(terms.objective, 2000))],
    ...terms.checklist.map(({ id, description }): [string, string] => [id, oneLine(description)]),
    ...termsRows(terms),
    ...(replaced ? [["Drops", oneLine(replaced.objective) + dropped] as [string, string]] : []),
  ]);
}

async function create(call: Call, args: Args<"create_goal">): Promise<Reply> {
  const { driver } = call;
  const replace = args.replace_existing === true;
  allow(driver, "create", replace);
  const budget = args.token_budget && Math.floor(args.token_budget);
  if (budget !== undefined && budget < SMALLEST_TOKEN_BUDGET) throw new Error(say.BUDGET_TOO_SMALL);
  const checklist = (args.checklist ?? []).map((item, index) => ({
    id: `item-${index + 1}`,
    description: item.description.trim(),
    criteria: item.acceptance_criteria.trim(),
  }));
  if (checklist.some((item) => !item.description || !item.criteria)) throw new Error(say.BLANK_ITEM);
  const ceiling = { ...driver.config.defaults, ...driver.config.flags.amounts }.tokens ?? Number.POSITIVE_INFINITY;
  const options = {
    checks: args.check ? [args.check.trim()] : [],
    amounts: budget ? { tokens: Math.min(budget, ceiling) } : {},
  };
  const terms = await newTerms(driver, cleanObjective(args.objective), options, checklist);

  const replaced = isUnfinished(driver.goal) ? driver.goal : undefined;
  if (driver.config.confirm || (replaced && driver.scene.run.asked !== "drafting"))
    await askUser(call, replaced ? "Let the agent replace the goal?" : "Start this goal?", proposal(terms, replaced));
  make(driver, { type: "create", terms, replace, head: gitHead(call.ctx.cwd) });
  return { text: say.CREATED };
}

function tick({ driver }: Call, args: Args<"check_goal">): Reply {
  const id = (typed: string): string => typed.trim().toLowerCase();
  const done = Object.fromEntries((args.completed_items ?? []).map((item) => [id(item.id), item.evidence.trim()]));
  const reopened = (args.reopened_item_ids ?? []).map(id);
  const isRead = !Object.keys(done).length && !reopened.length && driver.goal;
  return { text: say.checklist(isRead ? driver.goal : make(driver, { type: "tick", done, reopened })) };
}

/** What is wrong with the claim's place in its response. */
function misplaced({ driver, turn }: Call, goal: Goal): Ruling | undefined {
  if (!turn?.isAtLastCall)
    return { refusal: { reason: "it was not the last tool call", explanation: say.REFUSALS.notLast } };
  if (inWrapUp(goal, driver.scene.run) && turn.calls.some(({ name }) => !isGoalTool(name)))
    return { refusal: { reason: "the work beside it was not run", explanation: say.REFUSALS.workSkipped } };
  return undefined;
}

async function claim(call: Call, evidence: string): Promise<Reply> {
  const { driver, ctx, signal, onUpdate } = call;
  if (driver.goal?.status === "complete") return { text: say.denied("alreadyComplete", driver.goal) };
  allow(driver, "claim");
  const { revision } = driver.scene.ledger;
  const goal = driver.goal as Goal;
  const {
    proof = {},
    refusal,
    failure,
  } = misplaced(call, goal) ??
  (await judge({
    goal,
    evidence,
    review: async (claimed, request) => (await reviewerCode()).review(driver.pi, claimed, request),
    ctx,
    signal,
    receiptPath: driver.config.reportPath,
    show: (text) => onUpdate?.({ content: [{ type: "text", text }], details: undefined }),
    hasBudget: () => !spentLimits(driver.goal ?? goal, Date.now()).some((kind) => kind === "tokens" || kind === "cost"),
  }));
  if (signal?.aborted) throw new Error(say.CANCELLED);
  const judged = make(driver, {
    type: "claim",
    evidence,
    revision,
    judgement: { proof, refusal: refusal?.reason, failure },
  });
  if (!refusal) return { text: say.outcome(judged, Date.now()), isError: judged.status !== "complete" };
  return { text: say.refused(refusal.explanation, judged, Date.now()), isError: true, refused: true };
}

async function resume(call: Call): Promise<Goal> {
  const { driver } = call;
  allow(driver, "agentResume");
  const goal = driver.goal as Goal;
  await requireRunnable(driver, withFlags(goal, driver.config.flags));
  if (driver.config.confirm) await askUser(call, "Let the agent resume the goal?", oneLine(goal.objective, 500));
  return make(driver, { type: "agentResume" });
}

async function update(call: Call, { status, evidence = "", reason, seconds }: Args<"update_goal">): Promise<Reply> {
  const { driver } = call;
  const reply = (goal: Goal): Reply => ({ text: say.outcome(goal, Date.now()) });
  if (status === "complete") return claim(call, evidence.trim());
  if (status === "active") return reply(await resume(call));
  const why = reason && cut(reason.trim(), 2000);
  if (status === "paused") return reply(make(driver, { type: "agentPause", reason: why ?? say.PAUSED_BY_AGENT }));
  if (!why) throw new Error(say.NEEDS_REASON);
  if (status === "blocked") return reply(make(driver, { type: "block", reason: why }));
  if (!seconds || seconds < 0) throw new Error(say.NEEDS_SECONDS);
  return reply(make(driver, { type: "wait", reason: why, ms: Math.round(seconds * 1000) }));
}

const HANDLERS: { [Name in ToolName]: (call: Call, args: Args<Name>) => Reply | Promise<Reply> } = {
  get_goal: ({ driver: { goal } }) => ({ text: goal ? say.status(goal, Date.now()) : say.NO_GOAL }),
  create_goal: create,
  check_goal: tick,
  update_goal: update,
};

export async function runTool<Name extends ToolName>(
  name: Name,
  args: Args<Name>,
  call: Call,
): Promise<AgentToolResult<unknown>> {
  let reply: Reply;
  try {
    reply = await HANDLERS[name](call, args);
  } catch (error) {
    reply = { text: (error as Error).message, isError: true };
  }
  const { ledger, run } = call.driver.scene;
  const terminate = ledger.goal?.status === "waiting" || run.closing?.requests === 0;
  const details = reply.refused ? { refused: true } : undefined;
  return { content: [{ type: "text", text: reply.text }], details, isError: reply.isError, terminate };
}
