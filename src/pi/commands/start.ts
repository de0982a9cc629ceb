// Starting and resuming on the user's word, which /goal, the flags and the offer on reopening all come to.
import { GATES } from "../../gates/list.ts";
import { gateNotIn, OPTIONS } from "../../gates/terms.ts";
import { isOfferDue } from "../../goal/controls.ts";
import { limitName } from "../../goal/limits.ts";
import { type Goal, hasGates, isUnfinished, LIMIT_KINDS, type Terms } from "../../goal/state.ts";
import { readGoalFiles } from "../../options/goal-file.ts";
import { OptionValues } from "../../options/spec.ts";
import { limitsIn } from "../../options/table.ts";
import { opening, RESUMING } from "../../prompts/brief.ts";
import { oneLine } from "../../text/format.ts";
import { repositoryAt } from "../../workspace/git.ts";
import type { Driver } from "../session/driver.ts";
import { setupFor } from "./preflight.ts";
import { changesFor, newTerms, type Proposal } from "./terms.ts";
import { sendControl, type UserRequest } from "./user-request.ts";

/** Tell a user whose goal has no gate of one that would work here. */
export async function suggestGate(driver: Driver, { gates }: Terms): Promise<void> {
  const { cwd, config, frontend } = driver;
  if (hasGates(gates) || !config.keepsSnapshots || !(await driver.orWarn(() => repositoryAt(cwd)))) return;
  for (const { hooks } of GATES) {
    const suggestion = await driver.orWarn(async () => hooks.suggest?.(cwd));
    if (suggestion) return frontend.hint(suggestion);
  }
}

async function confirmReplacing(request: UserRequest, current: Goal, objective: string): Promise<void> {
  const { driver } = request;
  const question = `Current (${current.status}): ${oneLine(current.objective)}\nNew: ${oneLine(objective)}`;
  const { revision } = driver.context.branch;
  request.letNextRun?.();
  if (!(await driver.ctx.ui.confirm("Replace the goal?", question))) throw new Error("The current goal is kept.");
  if (driver.context.branch.revision !== revision) throw new Error("The goal changed meanwhile, so it is kept.");
}

/** `typed` is the objective, unless a file gives it. */
export async function proposalOf(driver: Driver, typed: string | undefined, given: OptionValues): Promise<Proposal> {
  const reading = { cwd: driver.cwd, table: OPTIONS, warn: (text: string) => driver.warnOnce(text) };
  return { ...(await readGoalFiles(typed, given, reading)), given, by: "user" };
}

export async function start(request: UserRequest, proposal: Proposal): Promise<void> {
  const { objective, given } = proposal;
  const { driver } = request;
  const terms = await newTerms(driver, proposal);
  const head = await driver.recorder.head();
  if (given.isOn("next")) return sendControl(request, { type: "enqueue", terms, head }, opening);
  const current = driver.goal;
  const asks = current && isUnfinished(current) && !given.isOn("replace") && driver.ctx.hasUI;
  if (asks) await confirmReplacing(request, current, objective);
  sendControl(request, { type: "start", terms, replace: given.isOn("replace") || !!asks, head }, opening);
  await suggestGate(driver, terms);
}

export async function resume(request: UserRequest, given = new OptionValues()): Promise<void> {
  const { driver } = request;
  const { goal, queue } = driver.context.branch;
  const terms = isUnfinished(goal) ? goal : queue[0];
  const changes = terms ? await changesFor(driver, terms, given) : { gates: {}, amounts: {} };
  const head = terms && terms !== goal ? await driver.recorder.head() : undefined;
  sendControl(request, { type: "resume", changes, head }, () => RESUMING);
}

/**
 * Resume the goal that these flags started before. The agent could have edited its files since, so they do not change
 * its terms. But nor may a gate that the user has added there go unused in silence.
 */
export async function resumeAgain(
  driver: Driver,
  goal: Goal,
  { given, ofFiles = new OptionValues() }: Proposal,
): Promise<void> {
  const gate = await gateNotIn(goal.gates, given.over(ofFiles), await setupFor(driver));
  if (gate)
    throw new Error(
      `The session's goal has the same objective, but not the same --${Object.keys(gate.options)[0]}. Start anew without --continue, or go on with /goal resume and the options to change.`,
    );
  const amounts = limitsIn(ofFiles);
  for (const kind of LIMIT_KINDS)
    if (driver.config.flags.amounts[kind] === undefined && amounts[kind] && amounts[kind] !== goal.limits[kind]?.grant)
      driver.frontend.warn(
        `The goal keeps its ${limitName(kind)}, which is not its file's. --goal-max-${kind} changes it.`,
      );
  await resume({ driver });
}

export async function offerResume(driver: Driver): Promise<void> {
  const accepted = await driver.ctx.ui.confirm("Resume this goal?", oneLine(driver.goal?.objective ?? "", 500));
  if (driver.isClosed || !isOfferDue(driver.goal)) return;
  if (accepted) await resume({ driver });
  else sendControl({ driver }, { type: "declineResume" });
}
