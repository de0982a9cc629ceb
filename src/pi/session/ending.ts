// What follows a goal's end, once the model has had its last word and its last tools have finished.
import { type GoalEvent, isEnding } from "../../goal/events.ts";
import type { StepContext } from "../../goal/run.ts";
import { type Goal, isRunning } from "../../goal/state.ts";
import { isAtRest, isMilestone } from "../../goal/step.ts";
import type { Driver } from "./driver.ts";
import { runOnStop } from "./on-stop.ts";
import { bestSnapshot, restoreFiles } from "./restore.ts";

interface Pending {
  event: Extract<GoalEvent, { type: "stop" | "complete" }>;
  /** The user asked for something else after the stop, so the files are no longer the goal's alone. */
  isOvertaken: boolean;
}

async function endOnBest(driver: Driver, stopped: Goal): Promise<void> {
  const best = bestSnapshot(stopped);
  const { goal } = driver;
  if (best !== undefined && goal?.startedAt === stopped.startedAt && !isRunning(goal))
    await restoreFiles(driver, best, "goal");
}

export class Ending {
  #driver: Driver;
  #pending: Pending | undefined;

  constructor(driver: Driver) {
    this.#driver = driver;
  }

  /** Call before an event is stored. */
  before(event: GoalEvent): void {
    if (event.type === "stop" || event.type === "complete") this.#pending = { event, isOvertaken: false };
    const { goal } = this.#driver;
    // The next goal may follow in the same run, with no rest between them.
    if ((event.type === "start" || event.type === "advance") && this.#pending && goal)
      this.#callUser(this.#pending, goal);
    if (["start", "advance", "resume", "wake", "clear"].includes(event.type)) this.#pending = undefined;
  }

  /** Call after each step. */
  watch(context: StepContext): void {
    const driver = this.#driver;
    const { goal } = context.branch;
    const pending = this.#pending;
    if (!pending || !goal) return;
    pending.isOvertaken ||= context.run.asked !== undefined;
    if (!isAtRest(context)) return;
    this.#pending = undefined;
    const stoppedShort = goal.status === "stalled" || goal.status === "budgetLimited";
    if (pending.event.type === "stop" && isMilestone(pending.event))
      void driver.background.add(() => driver.recorder.tryRecord());
    if (stoppedShort && !pending.isOvertaken)
      void driver.background.add(() => driver.orWarn(() => endOnBest(driver, goal)));
    driver.updateReceipts();
    this.#callUser(pending, goal);
  }

  #callUser({ event }: Pending, ended: Goal): void {
    const driver = this.#driver;
    const { onStop, notifies } = driver.config;
    if (!isEnding(event)) return;
    if (notifies) driver.frontend.alert(ended);
    if (!onStop) return;
    void driver.background.add(() =>
      driver.orWarn(async () => {
        // By now the goal has its last snapshot too, unless the user has moved on.
        const { goal } = driver;
        const latest = goal?.startedAt === ended.startedAt && goal.status === ended.status ? goal : ended;
        await runOnStop(onStop, driver.cwd, await driver.receipts.full(latest));
      }),
    );
  }
}
