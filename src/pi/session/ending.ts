// What follows a goal's end, once the model has had its last word and its last tools have finished.
import { type GoalEvent, isEnding, startsNewGoal } from "../../goal/events.ts";
import type { StepContext } from "../../goal/loop-state.ts";
import type { Goal } from "../../goal/state.ts";
import { isAtRest, isMilestone } from "../../goal/step.ts";
import { runOnStop } from "./on-stop.ts";
import type { Using } from "./parts.ts";

type EndingParts = Using<"cwd" | "config" | "engine" | "frontend">;

interface Pending {
  event: Extract<GoalEvent, { type: "stop" | "complete" }>;
  /** The user asked for something else after the stop, so the files are no longer the goal's alone. */
  isOvertaken: boolean;
}

export class Ending {
  readonly #parts: EndingParts;
  #pending: Pending | undefined;

  constructor(parts: EndingParts) {
    this.#parts = parts;
  }

  /** `before` is the goal as it was until this event. */
  stored(event: GoalEvent, before: Goal | undefined): void {
    if (event.type === "stop" || event.type === "complete") this.#pending = { event, isOvertaken: false };
    // The next goal may follow in the same run, with no rest between them.
    if (startsNewGoal(event) && this.#pending && before) this.#callUser(this.#pending, before);
    if (event.type === "resume" && before) void this.#parts.engine.remark(before);
    if (["start", "advance", "resume", "wake", "clear"].includes(event.type)) this.#pending = undefined;
  }

  /** Call after each step. */
  watch(context: StepContext): void {
    const { engine } = this.#parts;
    const { goal } = context.branch;
    const pending = this.#pending;
    if (!pending || !goal) return;
    pending.isOvertaken ||= context.run.asked !== undefined;
    if (!isAtRest(context)) return;
    this.#pending = undefined;
    const stoppedShort = goal.status === "stalled" || goal.status === "budgetLimited";
    if (pending.event.type === "stop" && isMilestone(pending.event)) void engine.record();
    if (stoppedShort && !pending.isOvertaken) void engine.endOnBest(goal);
    if (pending.event.type === "stop" && isEnding(pending.event)) void engine.remark(goal);
    void engine.updateReceipts();
    // Its first text lacks the cost of the last word.
    void engine.writePullRequest();
    this.#callUser(pending, goal);
  }

  #callUser({ event }: Pending, ended: Goal): void {
    const { cwd, config, engine, frontend } = this.#parts;
    const { onStop, notifies } = config.current;
    if (!isEnding(event)) return;
    if (notifies) frontend.alert(ended);
    if (onStop) void engine.reportEnd(ended, (receipt) => runOnStop(onStop, cwd, receipt));
  }
}
