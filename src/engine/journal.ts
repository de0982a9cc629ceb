// Where the engine reads a goal and stores what happens to it: pi's session, or only memory.

import { type AgentAction, deny } from "../goal/agent-actions.ts";
import { apply } from "../goal/fold.ts";
import { DEFAULT_POLICY, type Denial, IDLE_RUN, type StepContext } from "../goal/loop-state.ts";
import { EMPTY_BRANCH, type Goal, type GoalSpec } from "../goal/state.ts";
import { type Input, step, type Transition } from "../goal/step.ts";

export interface Journal {
  readonly context: StepContext;
  readonly goal: Goal | undefined;
  /** Slow work may come back after the journal has gone. Nothing more is stored then. */
  readonly isClosed: boolean;
  /** Ask the core, and store its events. `isRecorded`: the snapshot that this calls for has just been taken. */
  dispatch(input: Input, options?: { isRecorded?: boolean }): Transition;
}

/** The core does not let the agent make this move now. */
export class Denied extends Error {
  readonly denial: Denial;

  constructor(denial: Denial) {
    super(`The goal does not allow that now (${denial}).`);
    this.denial = denial;
  }
}

/** Throw if the core would deny the move, before troubling the user or running a gate. */
export function requireAllowed({ context }: Journal, type: AgentAction["type"], replace?: boolean): void {
  const denial = deny(context, type, replace);
  if (denial) throw new Denied(denial);
}

/** A goal that no session keeps and no model works on. */
export class MemoryJournal implements Journal {
  readonly isClosed = false;
  #branch = EMPTY_BRANCH;
  #run = IDLE_RUN;

  constructor(spec: GoalSpec, head?: string) {
    this.dispatch({ user: { type: "start", spec, replace: false, head } });
  }

  get context(): StepContext {
    return { branch: this.#branch, run: this.#run, policy: DEFAULT_POLICY, now: Date.now() };
  }

  get goal(): Goal | undefined {
    return this.#branch.goal;
  }

  dispatch(input: Input): Transition {
    const { context } = this;
    const transition = step(context, input);
    this.#run = transition.run;
    const branch = transition.events.reduce((state, event) => apply(state, event, context.now), context.branch);
    // Whoever drives it knows the terms without being told.
    this.#branch = apply(branch, { type: "told", topics: ["brief"], revision: branch.revision }, context.now);
    return transition;
  }
}
