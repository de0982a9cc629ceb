// The check_goal tool.

import * as say from "../../prompts/replies.ts";
import { runWithoutClaim } from "./run-gates.ts";
import { type Args, type Call, make, type Reply } from "./tool-call.ts";

async function tick({ driver }: Call, args: Args<"check_goal">): Promise<string> {
  const id = (typed: string): string => typed.trim().toLowerCase();
  const done = Object.fromEntries((args.completed_items ?? []).map((item) => [id(item.id), item.evidence.trim()]));
  const reopened = (args.reopened_item_ids ?? []).map(id);
  return say.checklist(await make(driver, { type: "tick", done, reopened }));
}

export async function checkGoal(call: Call, args: Args<"check_goal">): Promise<Reply> {
  const { goal } = call.driver;
  if (!goal) throw new Error(say.NO_GOAL);
  const replies: string[] = [];
  if (args.completed_items || args.reopened_item_ids) replies.push(await tick(call, args));
  if (args.run) replies.push(await runWithoutClaim(call));
  return { text: replies.join("\n\n") || say.checklist(goal) };
}
