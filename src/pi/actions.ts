// Starting and resuming on the user's word, which /goal, the flags and the offer on reopening all come to.
import { gitHead } from "../gates/git.ts";
import { type Control, isOfferDue } from "../goal/controls.ts";
import { type Goal, isUnfinished } from "../goal/state.ts";
import { NO_OPTIONS, type Options } from "../input/options.ts";
import { opening, RESUMING } from "../prompts/brief.ts";
import { oneLine } from "../text.ts";
import type { Driver } from "./driver.ts";
import { changesFor, newTerms } from "./terms.ts";

/** Give the core a control, and throw if it does not fit. */
export function order(driver: Driver, control: Control, openingText?: (goal: Goal) => string): void {
  const { refusal } = driver.dispatch({ user: control }, openingText);
  if (refusal) throw new Error(refusal);
}

export interface Start {
  objective: string;
  options: Options;
  next?: boolean;
  replace?: boolean;
}

export async function start(driver: Driver, { objective, options, next, replace = false }: Start): Promise<void> {
  const { ctx } = driver;
  const terms = await newTerms(driver, objective, options);
  const current = driver.goal;
  const asks = current && isUnfinished(current) && !next && !replace && ctx.hasUI;
  if (asks) {
    const question = `Current (${current.status}): ${oneLine(current.objective)}\nNew: ${oneLine(objective)}`;
    const { revision } = driver.scene.ledger;
    driver.letNextCommandRun();
    if (!(await ctx.ui.confirm("Replace the goal?", question))) throw new Error("The current goal is kept.");
    if (driver.scene.ledger.revision !== revision) throw new Error("The goal changed meanwhile, so it is kept.");
  }
  const head = gitHead(ctx.cwd);
  const control: Control = next
    ? { type: "enqueue", terms, head }
    : { type: "start", terms, replace: replace || !!asks, head };
  order(driver, control, opening);
}

export async function resume(driver: Driver, options: Options): Promise<void> {
  const { goal, queue } = driver.scene.ledger;
  const terms = isUnfinished(goal) ? goal : queue[0];
  const changes = terms ? await changesFor(driver, terms, options) : { gates: {}, amounts: {} };
  const head = terms && terms !== goal ? gitHead(driver.ctx.cwd) : undefined;
  order(driver, { type: "resume", changes, head }, () => RESUMING);
}

export async function offerResume(driver: Driver): Promise<void> {
  const accepted = await driver.ctx.ui.confirm("Resume this goal?", oneLine(driver.goal?.objective ?? "", 500));
  if (driver.isClosed || !isOfferDue(driver.goal)) return;
  if (accepted) await resume(driver, NO_OPTIONS);
  else order(driver, { type: "declineResume" });
}
