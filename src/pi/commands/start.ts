// Starting and resuming on the user's word, which /goal, the flags and the offer on reopening all come to.
import { OPTIONS } from "../../gates/terms.ts";
import { isOfferDue } from "../../goal/controls.ts";
import { type Goal, isUnfinished } from "../../goal/state.ts";
import { readGoalFiles } from "../../options/goal-file.ts";
import { Given } from "../../options/spec.ts";
import { opening, RESUMING } from "../../prompts/brief.ts";
import { oneLine } from "../../text/format.ts";
import { headCommit } from "../../workspace/git.ts";
import type { Driver } from "../session/driver.ts";
import { changesFor, newTerms, type Proposal, suggestGate } from "./terms.ts";
import { order, type UserRequest } from "./user-request.ts";

export const headOf = (driver: Driver): Promise<string | undefined> => driver.orWarn(() => headCommit(driver.cwd));

async function confirmReplacing(request: UserRequest, current: Goal, objective: string): Promise<void> {
  const { driver } = request;
  const question = `Current (${current.status}): ${oneLine(current.objective)}\nNew: ${oneLine(objective)}`;
  const { revision } = driver.context.branch;
  request.letNextRun?.();
  if (!(await driver.ctx.ui.confirm("Replace the goal?", question))) throw new Error("The current goal is kept.");
  if (driver.context.branch.revision !== revision) throw new Error("The goal changed meanwhile, so it is kept.");
}

/** `typed` is the objective, unless a file gives it. */
export async function proposalOf(driver: Driver, typed: string | undefined, given: Given): Promise<Proposal> {
  const reading = { cwd: driver.cwd, table: OPTIONS, warn: (text: string) => driver.warnOnce(text) };
  return { ...(await readGoalFiles(typed, given, reading)), given, by: "user" };
}

export async function start(request: UserRequest, proposal: Proposal): Promise<void> {
  const { objective, given } = proposal;
  const { driver } = request;
  const terms = await newTerms(driver, proposal);
  const head = await headOf(driver);
  if (given.isOn("next")) return order(request, { type: "enqueue", terms, head }, opening);
  const current = driver.goal;
  const asks = current && isUnfinished(current) && !given.isOn("replace") && driver.ctx.hasUI;
  if (asks) await confirmReplacing(request, current, objective);
  order(request, { type: "start", terms, replace: given.isOn("replace") || !!asks, head }, opening);
  await suggestGate(driver, terms);
}

export async function resume(request: UserRequest, given = new Given()): Promise<void> {
  const { driver } = request;
  const { goal, queue } = driver.context.branch;
  const terms = isUnfinished(goal) ? goal : queue[0];
  const changes = terms ? await changesFor(driver, terms, given) : { gates: {}, amounts: {} };
  const head = terms && terms !== goal ? await headOf(driver) : undefined;
  order(request, { type: "resume", changes, head }, () => RESUMING);
}

export async function offerResume(driver: Driver): Promise<void> {
  const accepted = await driver.ctx.ui.confirm("Resume this goal?", oneLine(driver.goal?.objective ?? "", 500));
  if (driver.isClosed || !isOfferDue(driver.goal)) return;
  if (accepted) await resume({ driver });
  else order({ driver }, { type: "declineResume" });
}
