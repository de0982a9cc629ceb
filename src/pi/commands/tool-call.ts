// One call of a goal tool, and what all four tools do with the core.
import type { AgentToolUpdateCallback, ExtensionToolContext } from "@earendil-works/pi-coding-agent";
import type { Static } from "typebox";
import { deny, type Move } from "../../goal/moves.ts";
import type { Goal } from "../../goal/state.ts";
import * as say from "../../prompts/replies.ts";
import type { TOOLS, ToolName } from "../../prompts/tools.ts";
import type { Driver } from "../session/driver.ts";
import type { Turn } from "../session/turn.ts";

export type Args<Name extends ToolName> = Static<(typeof TOOLS)[Name]["parameters"]>;

export interface Call {
  driver: Driver;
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

/** Throw if the core would deny the move, before troubling the user or running a gate. */
export function requireAllowed(driver: Driver, type: Move["type"], replace?: boolean): void {
  const { context } = driver;
  driver.requireOwnership();
  const denial = deny(context, type, replace);
  if (denial) throw new Error(say.denied(denial, context.branch.goal));
}

/** The gates have just recorded the files for a move that comes from them, and a new goal has none to record yet. */
export async function commitMove(driver: Driver, move: Move): Promise<Goal> {
  const input = { agent: move };
  const isRecorded = "runOutcome" in move || move.type === "create";
  const { denial } = isRecorded ? driver.dispatch(input) : await driver.dispatchRecorded(input);
  if (denial) throw new Error(say.denied(denial, driver.isClosed ? undefined : driver.goal));
  return driver.goal as Goal;
}

export async function askUser({ driver, ctx, signal }: Call, title: string, text: string): Promise<void> {
  if (!ctx.hasUI) throw new Error(say.NOBODY_TO_ASK);
  const { revision } = driver.context.branch;
  if (!(await ctx.ui.confirm(title, text, { signal }))) throw new Error(say.DECLINED);
  if (driver.context.branch.revision !== revision) throw new Error(say.denied("stale", driver.goal));
}

/** Show the user what the call is doing. */
export const show = ({ onUpdate }: Call, text: string): void =>
  onUpdate?.({ content: [{ type: "text", text }], details: undefined });
