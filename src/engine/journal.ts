// Where the engine reads a goal and stores what happens to it: pi's session, or only memory.

import { type AgentAction, deny } from "../goal/agent-actions.ts";
import type { Input } from "../goal/effects.ts";
import { apply } from "../goal/fold.ts";
import { DEFAULT_POLICY, type Denial, IDLE_LOOP, type Policy, type StepContext } from "../goal/loop-state.ts";
import { EMPTY_BRANCH, type Goal } from "../goal/state.ts";
import { step, type Transition } from "../goal/step.ts";

export interface DispatchOptions {
  /** Gives the visible message to start a run with, if this step needs one. */
  opening?: ((goal: Goal) => { text: string }) | undefined;
}

export interface Journal {
  readonly context: StepContext;
  readonly goal: Goal | undefined;
  /** Slow work may come back after the journal has gone. Nothing more is stored then. */
  readonly isClosed: boolean;
  /**
   * Ask the core, and store its events. Only the engine calls this, since it must run the step's effects.
   * What the engine finds in the files has no effects.
   */
  append(input: Input, options?: DispatchOptions): Transition;
}

/** The core does not let the agent take this action now. */
export class Denied extends Error {
  readonly denial: Denial;

  constructor(denial: Denial) {
    super(`The goal does not allow that now (${denial}).`);
    this.denial = denial;
  }
}

/** Throw if the core would deny the action, before troubling the user or running a gate. */
export function requireAllowed({ context }: Journal, type: AgentAction["type"], replace?: boolean): void {
  const denial = deny(context, type, replace);
  if (denial) throw new Denied(denial);
}

/** A goal that no session keeps and no model works on. */
export class MemoryJournal implements Journal {
  readonly isClosed = false;
  #branch = EMPTY_BRANCH;
  #loop = IDLE_LOOP;
  readonly #policy: Policy;

  constructor(policy = DEFAULT_POLICY) {
    this.#policy = policy;
  }

  get context(): StepContext {
    return { branch: this.#branch, loop: this.#loop, policy: this.#policy, now: Date.now() };
  }

  get goal(): Goal | undefined {
    return this.#branch.goal;
  }

  append(input: Input): Transition {
    const { context } = this;
    const transition = step(context, input);
    this.#loop = transition.loop;
    const branch = transition.events.reduce((state, event) => apply(state, event, context.now), context.branch);
    // Whoever drives it knows the goal without being told.
    this.#branch = apply(branch, { type: "told", topics: ["brief"], revision: branch.revision }, context.now);
    return transition;
  }
}
