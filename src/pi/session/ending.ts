// What follows a goal's end, once the model has had its last word and its last tools have finished.
import { type GoalEvent, isEnding, startsNewGoal } from "../../goal/events.ts";
import type { StepContext } from "../../goal/run.ts";
import { type Goal, isRunning, isSameGoal } from "../../goal/state.ts";
import { isAtRest, isMilestone } from "../../goal/step.ts";
import type { Driver } from "./driver.ts";
import { runOnStop } from "./on-stop.ts";
import { bestSnapshot, restoreFiles } from "./restore.ts";

interface Pending {
  event: Extract<GoalEvent, { type: "stop" | "complete" }>;
  /** The user asked for something else after the stop, so the files are no longer the goal's alone. */
  isOvertaken: boolean;
}

/** The snapshot that a resume takes at once has what the user did while the goal was stopped. */
function hasUsersWorkAfter({ log }: Goal, number: number): boolean {
  return log.some(({ event, turn }, index) => {
    const before = log[index - 1];
    return (
      event.type === "snapshot" && event.number > number && before?.event.type === "resume" && before.turn === turn
    );
  });
}

async function endOnBest(driver: Driver, stopped: Goal): Promise<void> {
  const best = bestSnapshot(stopped);
  if (best === undefined || !isSameGoal(driver.goal, stopped) || isRunning(driver.goal)) return;
  if (!hasUsersWorkAfter(stopped, best)) await restoreFiles(driver, best, "goal");
  else
    driver.remark(
      `The best attempt is snapshot ${best}, but you have changed files since, so they are left as they are. /goal restore best goes back to it.`,
    );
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
    if (startsNewGoal(event) && this.#pending && goal) this.#callUser(this.#pending, goal);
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
      void driver.fileQueue.add(() => driver.recorder.tryRecord());
    if (stoppedShort && !pending.isOvertaken)
      void driver.fileQueue.add(() => driver.orWarn(() => endOnBest(driver, goal)));
    driver.updateReceipts();
    this.#callUser(pending, goal);
  }

  #callUser({ event }: Pending, ended: Goal): void {
    const driver = this.#driver;
    const { onStop, notifies } = driver.config;
    if (!isEnding(event)) return;
    if (notifies) driver.frontend.alert(ended);
    if (!onStop) return;
    void driver.fileQueue.add(() =>
      driver.orWarn(async () => {
        // By now the goal has its last snapshot too, unless the user has moved on.
        const { goal } = driver;
        const latest = goal && isSameGoal(goal, ended) && goal.status === ended.status ? goal : ended;
        await runOnStop(onStop, driver.cwd, await driver.receipts.full(latest));
      }),
    );
  }
}
