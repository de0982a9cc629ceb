// The create_goal tool.

import { capTokenBudget, needsApproval } from "../../goal/agent-actions.ts";
import { type ChecklistItem, type Goal, type GoalSpec, hasGates, isUnfinished } from "../../goal/state.ts";
import { isNone } from "../../options/amounts.ts";
import { cleanObjective } from "../../options/objective.ts";
import { OptionValues, type ValuesByOption } from "../../options/spec.ts";
import * as say from "../../prompts/replies.ts";
import { describeGates, formatRows, listSpecRows, type Row } from "../../report/status.ts";
import { oneLine, plain, truncate } from "../../util/text.ts";
import { buildGoalSpec } from "../commands/goal-spec.ts";
import { readHeadCommit } from "../session/parts.ts";
import { type Args, act, askUser, type GoalToolCall, type Reply, requireAction } from "./tool-call.ts";

const SMALLEST_TOKEN_BUDGET = 1000;

/** What the user is shown when asked to approve the agent's goal. */
function describeGoal(spec: GoalSpec, replaced: Goal | undefined): string {
  const rows: Row[] = [["Objective", plain(truncate(spec.objective, 2000))]];
  for (const { id, description } of spec.checklist) rows.push([id, oneLine(description)]);
  rows.push(...listSpecRows(spec));
  if (replaced) {
    const gates = hasGates(replaced.gates) ? `\nwith its gates: ${describeGates(replaced).join("; ")}` : "";
    rows.push(["Drops", oneLine(replaced.objective) + gates]);
  }
  return formatRows(rows);
}

function readChecklist(args: Args<"create_goal">): ChecklistItem[] {
  const checklist = (args.checklist ?? []).map((item, index) => ({
    id: `item-${index + 1}`,
    description: item.description.trim(),
    criteria: item.acceptance_criteria.trim(),
  }));
  if (checklist.some((item) => !item.description || !item.criteria)) throw new Error(say.BLANK_ITEM);
  return checklist;
}

/** The arguments as options. The agent can add a gate or lower a limit, and nothing here can do the opposite. */
function readAgentOptions({ journal }: GoalToolCall, args: Args<"create_goal">): OptionValues {
  const values: ValuesByOption = {};
  if (args.token_budget !== undefined) {
    const budget = Math.floor(args.token_budget);
    if (budget < SMALLEST_TOKEN_BUDGET) throw new Error(say.BUDGET_TOO_SMALL);
    values["max-tokens"] = [String(capTokenBudget(journal.context, budget))];
  }
  if (args.protect?.some((glob) => glob.trim().startsWith("!") || isNone(glob))) throw new Error(say.NO_EXCEPTIONS);
  if (args.protect) values.protect = args.protect;
  if (args.tests) values.tests = ["true"];
  if (args.prove) values.prove = ["true"];
  if (args.check && !isNone(args.check)) values.check = [args.check];
  return new OptionValues(values, (name) => name);
}

export async function createGoal(call: GoalToolCall, args: Args<"create_goal">): Promise<Reply> {
  const { journal } = call;
  const replace = args.replace_existing === true;
  requireAction(call, "create", replace);
  const options = readAgentOptions(call, args);
  const checklist = readChecklist(args);
  const spec = await buildGoalSpec(call, {
    objective: cleanObjective(args.objective),
    by: "agent",
    options,
    checklist,
  });
  const head = await readHeadCommit(call);

  const replaced = isUnfinished(journal.goal) ? journal.goal : undefined;
  const asks = needsApproval(journal.context, "create");
  if (asks)
    await askUser(
      call,
      replaced ? "Let the agent replace the goal?" : "Start this goal?",
      describeGoal(spec, replaced),
    );
  await act(call, { type: "create", spec, replace, isApproved: asks, head });
  return { text: say.CREATED };
}
