// One call of a goal tool, and what all four tools do with the core.

import type { AgentToolUpdateCallback, ExtensionToolContext } from "@earendil-works/pi-coding-agent";
import type { Static } from "typebox";
import { Denied, requireAllowed } from "../../engine/journal.ts";
import type { AgentAction } from "../../goal/agent-actions.ts";
import type { Goal } from "../../goal/state.ts";
import * as say from "../../prompts/replies.ts";
import type { TOOLS, ToolName } from "../../prompts/tools.ts";
import type { SessionParts, Using } from "../session/parts.ts";
import type { Turn } from "../session/turn.ts";

export type Args<Name extends ToolName> = Static<(typeof TOOLS)[Name]["parameters"]>;

export interface GoalToolCall extends SessionParts {
  turn: Turn | undefined;
  ctx: ExtensionToolContext;
  signal: AbortSignal | undefined;
  onUpdate: AgentToolUpdateCallback | undefined;
}

/** Thrown errors are answers too, but only a returned result can end the run. */
export interface Reply {
  text: string;
  isError?: boolean;
  refused?: boolean;
}

/** Throw if the core would deny the action, before troubling the user or running a gate. */
export function requireAction({ journal }: Using<"journal">, type: AgentAction["type"], replace?: boolean): void {
  journal.requireOwnership();
  requireAllowed(journal, type, replace);
}

/** Do what the agent asks, and return the goal as it is then. It throws `Denied` if the goal does not allow it. */
export async function act({ engine, journal }: Using<"engine" | "journal">, action: AgentAction): Promise<Goal> {
  const { denial } = await engine.dispatch({ agent: action });
  if (denial) throw new Denied(denial);
  return journal.goal as Goal;
}

export async function askUser(
  { journal, ctx, signal }: Pick<GoalToolCall, "journal" | "ctx" | "signal">,
  title: string,
  text: string,
): Promise<void> {
  if (!ctx.hasUI) throw new Error(say.NOBODY_TO_ASK);
  const { revision } = journal.context.branch;
  if (!(await ctx.ui.confirm(title, text, { signal }))) throw new Error(say.DECLINED);
  if (journal.context.branch.revision !== revision) throw new Denied("stale");
}

/** Show the user what the call is doing. */
export const show = ({ onUpdate }: Pick<GoalToolCall, "onUpdate">, text: string): void =>
  onUpdate?.({ content: [{ type: "text", text }], details: undefined });
