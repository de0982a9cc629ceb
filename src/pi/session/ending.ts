// What follows a goal's end, once the model has had its last word and its last tools have finished.
import type { GoalEvent } from "../../goal/events.ts";
import type { StepContext } from "../../goal/run.ts";
import { isAtRest, isMilestone } from "../../goal/step.ts";
import type { Driver } from "./driver.ts";

type EndEvent = Extract<GoalEvent, { type: "stop" | "complete" }>;

export class Ending {
  #driver: Driver;
  #pending: EndEvent | undefined;

  constructor(driver: Driver) {
    this.#driver = driver;
  }

  /** Call before an event is stored. */
  before(event: GoalEvent): void {
    if (event.type === "stop" || event.type === "complete") this.#pending = event;
    else if (["start", "advance", "resume", "wake", "clear"].includes(event.type)) this.#pending = undefined;
  }

  /** Call after each step. */
  watch(context: StepContext): void {
    const driver = this.#driver;
    const event = this.#pending;
    if (!event || !isAtRest(context)) return;
    this.#pending = undefined;
    if (event.type === "stop" && isMilestone(event)) void driver.background.add(() => driver.recorder.tryRecord());
    driver.updateReceipts();
  }
}
