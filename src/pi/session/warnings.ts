// Warnings about what a goal's limits cannot count, and what it names but cannot use. Each is given once.

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Api, AssistantMessage, Model, ToolResultMessage } from "@earendil-works/pi-ai";
import { CONFIG_DIR_NAME } from "@earendil-works/pi-coding-agent";
import { hasFailed } from "../../engine/session-entries.ts";
import { type GoalSpec, isRunning } from "../../goal/state.ts";
import { formatModel } from "./models.ts";
import type { Using } from "./parts.ts";
import { findNamedSkills } from "./skills.ts";

export async function warnAtStart(
  { pi, ctx, cwd, warnings }: Using<"pi" | "ctx" | "cwd" | "warnings">,
  spec: GoalSpec,
  models: Iterable<Model<Api>>,
): Promise<void> {
  for (const model of spec.limits.cost ? models : [])
    if (!model.cost.input && !model.cost.output)
      warnings.once(`${formatModel(model)} has no prices, so the cost limit cannot count its use.`);
  for (const [name, location] of findNamedSkills(pi, spec.objective))
    if (!location) warnings.once(`The objective names /skill:${name}, and pi has no such skill.`);
  if (ctx.isProjectTrusted()) return;
  const settings = join(CONFIG_DIR_NAME, "settings.json");
  if (/"goal"\s*:/.test(await readFile(join(cwd, settings), "utf8").catch(() => "")))
    warnings.once(
      `The goal settings in ${settings} are skipped, because this project is not trusted. Start pi with --approve to use them.`,
    );
}

export function warnOfUncounted(
  { journal, warnings }: Using<"journal" | "warnings">,
  message: AssistantMessage | ToolResultMessage,
): void {
  const { goal } = journal;
  if (!isRunning(goal) || !(goal?.limits.tokens || goal?.limits.cost) || message.usage?.totalTokens) return;
  if (message.role === "assistant" && !hasFailed(message))
    warnings.once(
      `${message.provider}/${message.model} reports no usage, so the limits on tokens and cost cannot count it. Use --max-turns or --max-time.`,
    );
  // pi has no mark for a tool that starts another agent, so its name is all that there is to go by.
  if (message.role === "toolResult" && !message.isError && /agent|delegate/i.test(message.toolName))
    warnings.once(
      `The ${message.toolName} tool reported no usage. What a background subagent spends does not count against the goal's limits.`,
    );
}
