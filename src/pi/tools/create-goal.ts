// The create_goal tool.

import { needsApproval, tokenBudgetFor } from "../../goal/agent-actions.ts";
import { type Goal, type GoalSpec, hasGates, isUnfinished } from "../../goal/state.ts";
import { isNone } from "../../options/amounts.ts";
import { cleanObjective } from "../../options/objective.ts";
import { OptionValues } from "../../options/spec.ts";
import * as say from "../../prompts/replies.ts";
import { gateList, rowsAsText, termsRows } from "../../report/status.ts";
import { oneLine, plain, truncate } from "../../util/text.ts";
import { arrangedTerms } from "../commands/arrangements.ts";
import { suggestGate } from "../commands/start.ts";
import { readHeadCommit } from "../session/parts.ts";
import { type Args, act, askUser, type Call, type Reply, requireMove } from "./tool-call.ts";

const SMALLEST_TOKEN_BUDGET = 1000;

function proposal(spec: GoalSpec, replaced: Goal | undefined): string {
  const dropped = replaced && hasGates(replaced.gates) ? `\nwith its gates: ${gateList(replaced).join("; ")}` : "";
  return rowsAsText([
    ["Objective", plain(truncate(spec.objective, 2000))],
    ...spec.checklist.map(({ id, description }): [string, string] => [id, oneLine(description)]),
    ...termsRows(spec),
    ...(replaced ? [["Drops", oneLine(replaced.objective) + dropped] as [string, string]] : []),
  ]);
}

export async function createGoal(call: Call, args: Args<"create_goal">): Promise<Reply> {
  const { journal } = call;
  const replace = args.replace_existing === true;
  requireMove(call, "create", replace);
  const budget = args.token_budget && Math.floor(args.token_budget);
  if (budget !== undefined && budget < SMALLEST_TOKEN_BUDGET) throw new Error(say.BUDGET_TOO_SMALL);
  const checklist = (args.checklist ?? []).map((item, index) => ({
    id: `item-${index + 1}`,
    description: item.description.trim(),
    criteria: item.acceptance_criteria.trim(),
  }));
  if (checklist.some((item) => !item.description || !item.criteria)) throw new Error(say.BLANK_ITEM);
  if (args.protect?.some((glob) => glob.trim().startsWith("!") || isNone(glob))) throw new Error(say.NO_EXCEPTIONS);
  const values = {
    tests: args.tests ? ["true"] : undefined,
    prove: args.prove ? ["true"] : undefined,
    protect: args.protect,
    check: args.check && !isNone(args.check) ? [args.check] : undefined,
    "max-tokens": budget ? [String(tokenBudgetFor(journal.context, budget))] : undefined,
  };
  const given = new OptionValues(values, (name) => name);
  const spec = await arrangedTerms(call, { objective: cleanObjective(args.objective), given, by: "agent", checklist });
  const head = await readHeadCommit(call);

  const replaced = isUnfinished(journal.goal) ? journal.goal : undefined;
  const asks = needsApproval(journal.context, "create");
  if (asks)
    await askUser(call, replaced ? "Let the agent replace the goal?" : "Start this goal?", proposal(spec, replaced));
  await act(call, { type: "create", spec, replace, isApproved: asks, head });
  await suggestGate(call, spec);
  return { text: say.CREATED };
}
