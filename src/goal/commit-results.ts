// What a run of the gates stores about the hooks and the fresh checkout. Both belong to a goal's branch, and are no
// gates that the user sets, so they have a place in a run and none in the goal's spec.
import { type Static, Type } from "typebox";
import { Check } from "typebox/value";
import type { GateRun } from "./state.ts";

/** Their keys in a run's `proof` and `results`. */
export const HOOKS = "hooks";
export const FRESH_CHECKOUT = "freshCheckout";

const hooksSchema = Type.Object({
  /** The hooks that ran and passed. */
  ran: Type.Array(Type.String()),
  /** The tracked files that say what the hooks do, and that the agent changed. */
  changed: Type.Array(Type.String()),
  /** The commit's message as the hooks left it. */
  message: Type.Optional(Type.String()),
});

export type HooksResult = Static<typeof hooksSchema>;

export function readHooksResult(run: GateRun | undefined): HooksResult | undefined {
  const result = run?.proof[HOOKS];
  return Check(hooksSchema, result) ? result : undefined;
}

const freshCheckoutSchema = Type.Enum(["passed", "failed", "not run"]);

export type FreshCheckoutResult = Static<typeof freshCheckoutSchema>;

export function readFreshCheckoutResult(run: GateRun | undefined): FreshCheckoutResult | undefined {
  const result = run?.proof[FRESH_CHECKOUT];
  return Check(freshCheckoutSchema, result) ? result : undefined;
}
