// The check_goal tool.

import { gatesIn } from "../../gates/state.ts";
import type { Move } from "../../goal/moves.ts";
import type { Goal } from "../../goal/state.ts";
import { step } from "../../goal/step.ts";
import { awaitsBaseline } from "../../goal/tool-use.ts";
import * as say from "../../prompts/replies.ts";
import { restoreFiles } from "../session/restore.ts";
import { runWithoutClaim } from "./run-gates.ts";
import { type Args, type Call, commitMove, type Reply, requireAllowed } from "./tool-call.ts";

/** An item may also be named by its number, or by the id that its plan gives it, such as T001. */
function idOf({ checklist }: Goal, typed: string): string {
  const name = typed.trim().toLowerCase();
  const [match, rival] = checklist.filter(({ description }) => description.toLowerCase().split(/:?\s/, 1)[0] === name);
  if (match && !rival && /\d/.test(name) && !/^(item-)?\d+$/.test(name)) return match.id;
  return name.replace(/^(?=\d+$)/, "item-");
}

async function tick({ driver }: Call, goal: Goal, args: Args<"check_goal">): Promise<string> {
  const done = Object.fromEntries(
    (args.completed_items ?? []).map(({ id, evidence }) => [idOf(goal, id), evidence.trim()]),
  );
  const reopened = (args.reopened_item_ids ?? []).map((id) => idOf(goal, id));
  const unknown = [...Object.keys(done), ...reopened].filter((id) => !goal.checklist.some((item) => item.id === id));
  if (unknown.length) throw new Error(say.unknownItems(unknown, goal));
  const move: Move = { type: "tick", done, reopened };
  requireAllowed(driver, "tick");
  const { context, cwd } = driver;
  // The marks go into a plan's file first, so that the tick's snapshot has them.
  if (!step(context, { agent: move }).denial)
    for (const gate of gatesIn(goal.gates))
      await driver.orWarn(async () =>
        gate.hooks.onTick?.(goal.gates[gate.id], cwd, { done: Object.keys(done), reopened }),
      );
  return say.checklist(await commitMove(driver, move));
}

async function restore({ driver }: Call, goal: Goal, number: number): Promise<string> {
  requireAllowed(driver, "runGates");
  if (!gatesIn(goal.gates).some(({ hooks }) => hooks.bestSnapshot)) throw new Error(say.NO_ATTEMPTS);
  if (awaitsBaseline(driver.context)) throw new Error(say.BASELINE_FIRST);
  const undo = await driver.fileQueue.add(() => restoreFiles(driver, number, "agent"));
  return say.restored(number, undo, driver.goal ?? goal);
}

export async function checkGoal(call: Call, args: Args<"check_goal">): Promise<Reply> {
  const { goal } = call.driver;
  if (!goal) throw new Error(say.NO_GOAL);
  const replies: string[] = [];
  if (args.restore !== undefined) replies.push(await restore(call, goal, args.restore));
  if (args.completed_items || args.reopened_item_ids) replies.push(await tick(call, goal, args));
  if (args.run) replies.push(await runWithoutClaim(call));
  return { text: replies.join("\n\n") || say.checklist(goal) };
}
