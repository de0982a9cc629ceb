// The parts of an open session. A module names those that it uses, as `Using<"journal" | "engine">`, and can write to none.

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Engine } from "../../engine/engine.ts";
import type { Warnings } from "../../engine/options.ts";
import { findHeadCommit } from "../../git/git.ts";
import type { Input } from "../../goal/effects.ts";
import type { Frontend } from "../ui/frontend.ts";
import type { SessionConfig } from "./config.ts";
import type { SessionJournal } from "./journal.ts";
import type { MessageOrigins } from "./message-origin.ts";

export interface SessionParts {
  readonly pi: ExtensionAPI;
  readonly ctx: ExtensionContext;
  readonly cwd: string;
  /** Our folder in pi's agent folder. */
  readonly dataDir: string;
  /** Absolute files and folders that pi and the goal write for themselves. They are no change of the agent's. */
  readonly ownFiles: () => Promise<string[]>;
  readonly config: SessionConfig;
  readonly journal: SessionJournal;
  readonly engine: Engine;
  readonly frontend: Frontend;
  readonly warnings: Warnings;
  readonly origins: MessageOrigins;
}

export type Using<Name extends keyof SessionParts> = Pick<SessionParts, Name>;

/** Give the engine an input from a place that cannot wait for it. If it cannot be stored, the user is warned. */
export function post({ engine, warnings }: Using<"engine" | "warnings">, input: Input): void {
  void warnings.ifFails(() => engine.dispatch(input));
}

/** The commit at HEAD. A repository that git cannot read is only a warning. */
export const readHeadCommit = ({ cwd, warnings }: Using<"cwd" | "warnings">): Promise<string | undefined> =>
  warnings.ifFails(() => findHeadCommit(cwd));

/** Do something that the user asked for. If it throws, that is bad usage, and `typed` goes back to them. */
export async function orRefuse(
  { journal, frontend }: Using<"journal" | "frontend">,
  action: () => Promise<void>,
  typed?: string,
): Promise<boolean> {
  try {
    await action();
    return true;
  } catch (error) {
    if (!journal.isClosed) await frontend.refuse((error as Error).message, typed);
    return false;
  }
}

/** Do it after start-up. Until then the terminal does not show a run, and an RPC client cannot answer a dialog. */
export function afterStartUp(parts: Using<"journal" | "frontend">, action: () => Promise<void>): void {
  setImmediate(() => void orRefuse(parts, action));
}
