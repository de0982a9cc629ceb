// What every command of the user's needs: the request itself, the goal, and the way to the core.

import { describeOtherGoals } from "../../engine/goal-list.ts";
import type { Goal } from "../../goal/state.ts";
import { NO_GOAL, type UserCommand } from "../../goal/user-commands.ts";
import type { Prompt } from "../session/message-origin.ts";
import type { SessionParts, Using } from "../session/parts.ts";

export interface UserRequest extends SessionParts {
  /** Piped input, @files and images, until a prompt takes them. */
  attachment?: Prompt | undefined;
  /** The command as it was typed, which goes back to the user if it is refused. */
  typed?: string | undefined;
  /** Call before a dialog or a long wait, so that the commands typed meanwhile are not held up. */
  letNextRun?(): void;
}

/** A prompt of these words and the request's attachment, which is used only once. */
export function takePrompt(request: Pick<UserRequest, "attachment">, words: string): Prompt {
  const { text, images } = request.attachment ?? {};
  request.attachment = undefined;
  return { text: text ? `${words}\n\n${text}` : words, images };
}

/** Give the core a command, and throw if it is refused. `opening` gives the words that start a run. */
export async function sendUserCommand(
  request: Pick<UserRequest, "engine" | "attachment" | "dataDir" | "cwd" | "ctx">,
  command: UserCommand,
  opening?: (goal: Goal) => string,
): Promise<void> {
  const options = opening ? { opening: (goal: Goal) => takePrompt(request, opening(goal)) } : {};
  const { refusal } = await request.engine.dispatch({ user: command }, options);
  if (refusal) throw new Error(refusal === NO_GOAL ? explainNoGoal(request) : refusal);
}

export function requireGoal(parts: Using<"journal" | "dataDir" | "cwd" | "ctx">): Goal {
  const { goal } = parts.journal;
  if (!goal) throw new Error(explainNoGoal(parts));
  return goal;
}

/** Say that there is no goal, and point to one in another session if there is any. */
export function explainNoGoal({ dataDir, cwd, ctx }: Using<"dataDir" | "cwd" | "ctx">): string {
  const other = describeOtherGoals(dataDir, cwd, ctx.sessionManager.getSessionFile());
  return other ? `There is no goal in this session.\n${other}` : NO_GOAL;
}
