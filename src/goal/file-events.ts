// What was found in the files, or done to them. The core records it; only a new state of the files moves anything.
import type { GoalEvent } from "./events.ts";
import type { Decision, StepContext } from "./loop-state.ts";
import { NO_STALL } from "./progress.ts";

type EventOf<Type> = Extract<GoalEvent, { type: Type }>;

export type FileEvent =
  /** `isLeftByGates`: a run of the gates left the files like this, and not the agent. */
  | { event: EventOf<"snapshot">; isLeftByGates: boolean }
  | { event: EventOf<"restore" | "remark" | "setup" | "commitBaseline" | "commit" | "publishing" | "configure"> };

export function onFileEvent({ branch: { goal } }: StepContext, found: FileEvent): Decision {
  if (!goal || goal.cause === "damage") return {};
  if (!("isLeftByGates" in found)) return { events: [found.event] };
  const isNew = !found.isLeftByGates && goal.snapshots.every(({ tree }) => tree !== found.event.tree);
  return { events: [found.event], loop: isNew ? { stall: NO_STALL } : {} };
}
