// The check_goal tool.

import { gatesIn } from "../../gates/state.ts";
import type { Move } from "../../goal/moves.ts";
import { step } from "../../goal/step.ts";
import { awaitsBaseline } from "../../goal/tool-use.ts";
import * as say from "../../prompts/replies.ts";
import { restoreFiles } from "../session/restore.ts";
import { runWithoutClaim } from "./run-gates.ts";
import { type Args, allow, type Call, make, type Reply } from "./tool-call.ts";

async function tick({ driver }: Call, args: Args<"check_goal">): Promise<string> {
  const id = (typed: string): string =>
    typed
      .trim()
      .toLowerCase()
      .replace(/^(?=\d+$)/, "item-");
  const done = Object.fromEntries((args.completed_items ?? []).map((item) => [id(item.id), item.evidence.trim()]));
  const reopened = (args.reopened_item_ids ?? []).map(id);
  const move: Move = { type: "tick", done, reopened };
  allow(driver, "tick");
  const { context, cwd } = driver;
  // The marks go into a plan's file first, so that the tick's snapshot has them.
  if (!step(context, { agent: move }).denial)
    for (const gate of gatesIn(driver.goal?.gates ?? {}))
      await driver.orWarn(async () =>
        gate.hooks.onTick?.(driver.goal?.gates[gate.id], cwd, { done: Object.keys(done), reopened }),
      );
  return say.checklist(await make(driver, move));
}

async function restore({ driver }: Call, number: number): Promise<string> {
  allow(driver, "runGates");
  if (awaitsBaseline(driver.context)) throw new Error(say.BASELINE_FIRST);
  return say.restored(number, await driver.background.add(() => restoreFiles(driver, number, "agent")));
}

export async function checkGoal(call: Call, args: Args<"check_goal">): Promise<Reply> {
  const { goal } = call.driver;
  if (!goal) throw new Error(say.NO_GOAL);
  const replies: string[] = [];
  if (args.restore !== undefined) replies.push(await restore(call, args.restore));
  if (args.completed_items || args.reopened_item_ids) replies.push(await tick(call, args));
  if (args.run) replies.push(await runWithoutClaim(call));
  return { text: replies.join("\n\n") || say.checklist(goal) };
}
