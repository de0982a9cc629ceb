// To add a gate: write one function of this type in its own file, and list it in judge.ts.
import type { ExtensionToolContext } from "@earendil-works/pi-coding-agent";
import type { Failure } from "../goal/outage.ts";
import type { Goal, Proof } from "../goal/state.ts";

export interface Claim {
  goal: Goal;
  evidence: string;
  /** What the earlier gates found. */
  proof: Proof;
  ctx: ExtensionToolContext;
  signal: AbortSignal | undefined;
  /** The absolute path of the receipt, which changes during a goal and is no change of the agent's. */
  receiptPath: string | undefined;
  /** Show the user what the gate is doing. */
  show(text: string): void;
  /** Whether the goal may still spend tokens and money. */
  hasBudget(): boolean;
  /** Put a request to a second agent. */
  review(claim: Claim, request: string): Promise<Review>;
}

export interface Verdict {
  approved: boolean;
  findings?: string;
}

export type Review = { model: string; verdict?: Verdict } | { failure: Failure };

export interface Ruling {
  proof?: Proof;
  /** `reason` is a few words for the user; `explanation` is all that the model needs. */
  refusal?: { reason: string; explanation: string };
  failure?: Failure;
}

export type Gate = (claim: Claim) => Ruling | Promise<Ruling>;
