// What the command line asks of a new process: its flags, its --goal, or a prompt that a switch swallowed.
import { isOfferDue } from "../goal/controls.ts";
import { isUnfinished, NO_GATES } from "../goal/state.ts";
import { cleanObjective, readObjective, userPath } from "../input/objective.ts";
import { type Given, readOptions, single } from "../input/options.ts";
import { oneLine } from "../ui/format.ts";
import { apply, NO_OPTIONS, resume, start } from "./actions.ts";
import { withPolicyFlags, withSettings } from "./config.ts";
import type { Driver } from "./driver.ts";
import { settingsOf } from "./host.ts";
import { writeReport } from "./report-file.ts";
import { gatesFrom } from "./terms.ts";

/** Read the settings and the flags into the driver. Throws for a bad flag; a bad setting waits until a goal needs it. */
export async function configure(driver: Driver, given: Given): Promise<void> {
  const { pi, ctx } = driver;
  try {
    driver.config = withSettings(driver.config, settingsOf(pi, ctx).goal);
  } catch (error) {
    driver.config = { ...driver.config, problem: (error as Error).message };
  }
  // The receipt comes first, so that a run with another bad flag does not leave the last run's behind.
  const report = single(given, "report", "--goal-");
  const reportPath = report && userPath(ctx.cwd, report);
  if (reportPath) writeReport(driver.goal, ctx.cwd, reportPath);
  driver.config = { ...driver.config, reportPath };
  const options = readOptions(given, "--goal-");
  const flagged = withPolicyFlags(driver.config, given);
  const gates = { ...NO_GATES, ...(await gatesFrom(driver, options, NO_GATES, "--goal-")) };
  driver.config = { ...flagged, gates, amounts: options.amounts };
}

export async function flagObjective({ ctx }: Driver, given: Given): Promise<string | undefined> {
  const [text, file] = [single(given, "", "--goal"), single(given, "file", "--goal-")];
  if (text !== undefined && file !== undefined) throw new Error("Give either --goal or --goal-file, not both.");
  if (file !== undefined) return readObjective(ctx.cwd, file);
  return text === undefined ? undefined : cleanObjective(text, "--goal");
}

export function startOrResume(driver: Driver, objective: string): Promise<void> {
  const { goal } = driver;
  if (isUnfinished(goal) && goal?.objective === objective) return resume(driver, NO_OPTIONS);
  return start(driver, { objective, options: NO_OPTIONS });
}

export async function offerResume(driver: Driver): Promise<void> {
  const { goal } = driver;
  if (!goal || !isOfferDue(goal)) return;
  const accepted = await driver.ctx.ui.confirm("Resume this goal?", oneLine(goal.objective, 500));
  if (driver.isClosed || !isOfferDue(driver.goal)) return;
  if (accepted) await resume(driver, NO_OPTIONS);
  else apply(driver, { type: "declineResume" });
}
