// One thing that the user asked for, while it is carried out.

import type { Goal } from "../../goal/state.ts";
import { NO_GOAL, type UserCommand } from "../../goal/user-commands.ts";
import type { Prompt } from "../session/message-origin.ts";
import type { Parts, Using } from "../session/parts.ts";
import { noGoal } from "./other-goals.ts";

export interface UserRequest extends Parts {
  /** Piped input, @files and images, until a prompt takes them. */
  attachment?: Prompt | undefined;
  /** The command as it was typed, which goes back to the user if it is refused. */
  typed?: string | undefined;
  /** Call before a dialog or a long wait, so that the commands typed meanwhile are not held up. */
  letNextRun?(): void;
}

export function promptWith(request: Pick<UserRequest, "attachment">, words: string): Prompt {
  const { text, images } = request.attachment ?? {};
  request.attachment = undefined;
  return { text: text ? `${words}\n\n${text}` : words, images };
}

/** Give the core a control, and throw if it does not fit. `opening` gives the words that start a run. */
export async function sendControl(
  request: Pick<UserRequest, "engine" | "attachment" | "dataDir" | "cwd" | "ctx">,
  control: UserCommand,
  opening?: (goal: Goal) => string,
): Promise<void> {
  const { refusal } = await request.engine.dispatch(
    { user: control },
    { opening: opening && ((goal) => promptWith(request, opening(goal))) },
  );
  if (refusal) throw new Error(refusal === NO_GOAL ? noGoal(request) : refusal);
}

export function currentGoal(parts: Using<"journal" | "dataDir" | "cwd" | "ctx">): Goal {
  const { goal } = parts.journal;
  if (!goal) throw new Error(noGoal(parts));
  return goal;
}
