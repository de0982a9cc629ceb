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
import type { Parts, Using } from "../session/parts.ts";
import { setupFor } from "./preflight.ts";
import { changesFor, newTerms, type Proposal } from "./terms.ts";
import { sendControl, type UserRequest } from "./user-request.ts";

/** Tell a user whose goal has no gate of one that would work here. */
export async function suggestGate(
  { cwd, config, frontend, warnings }: Using<"cwd" | "config" | "frontend" | "warnings">,
  { gates }: Terms,
): Promise<void> {
  if (hasGates(gates) || !config.current.keepsSnapshots || !(await warnings.ifFails(() => repositoryAt(cwd)))) return;
  for (const { hooks } of GATES) {
    const suggestion = await warnings.ifFails(async () => hooks.suggest?.(cwd));
    if (suggestion) return frontend.hint(suggestion);
  }
}

async function confirmReplacing(request: UserRequest, current: Goal, objective: string): Promise<void> {
  const { ctx, journal } = request;
  const question = `Current (${current.status}): ${oneLine(current.objective)}\nNew: ${oneLine(objective)}`;
  const { revision } = journal.context.branch;
  request.letNextRun?.();
  if (!(await ctx.ui.confirm("Replace the goal?", question))) throw new Error("The current goal is kept.");
  if (journal.context.branch.revision !== revision) throw new Error("The goal changed meanwhile, so it is kept.");
}

/** `typed` is the objective, unless a file gives it. */
export async function proposalOf(
  { cwd, warnings }: Using<"cwd" | "warnings">,
  typed: string | undefined,
  given: OptionValues,
): Promise<Proposal> {
  const reading = { cwd, table: OPTIONS, warn: (text: string) => warnings.once(text) };
  return { ...(await readGoalFiles(typed, given, reading)), given, by: "user" };
}

export async function start(request: UserRequest, proposal: Proposal): Promise<void> {
  const { objective, given } = proposal;
  const { ctx, journal, engine } = request;
  const terms = await newTerms(request, proposal);
  const head = await engine.head();
  if (given.isOn("next")) return sendControl(request, { type: "enqueue", terms, head }, opening);
  const current = journal.goal;
  const asks = current && isUnfinished(current) && !given.isOn("replace") && ctx.hasUI;
  if (asks) await confirmReplacing(request, current, objective);
  sendControl(request, { type: "start", terms, replace: given.isOn("replace") || !!asks, head }, opening);
  await suggestGate(request, terms);
}

export async function resume(request: UserRequest, given = new OptionValues()): Promise<void> {
  const { journal, engine } = request;
  const { goal, queue } = journal.context.branch;
  const terms = isUnfinished(goal) ? goal : queue[0];
  const changes = terms ? await changesFor(request, terms, given) : { gates: {}, amounts: {} };
  const head = terms && terms !== goal ? await engine.head() : undefined;
  sendControl(request, { type: "resume", changes, head }, () => RESUMING);
}

export async function approve(request: UserRequest): Promise<void> {
  const { journal, engine, frontend } = request;
  await engine.approve();
  const { goal, queue } = journal.context.branch;
  if (isUnfinished(goal))
    frontend.warn(
      "The approval is recorded. The files or the terms have changed since the claim, so the goal goes on.",
    );
  if (isUnfinished(goal) || queue.length) await resume(request);
}

/**
 * Resume the goal that these flags started before. The agent could have edited its files since, so they do not change
 * its terms. But nor may a gate that the user has added there go unused in silence.
 */
export async function resumeAgain(
  parts: Parts,
  goal: Goal,
  { given, ofFiles = new OptionValues() }: Proposal,
): Promise<void> {
  const gate = await gateNotIn(goal.gates, given.over(ofFiles), await setupFor(parts));
  if (gate)
    throw new Error(
      `The session's goal has the same objective, but not the same --${Object.keys(gate.options)[0]}. Start anew without --continue, or go on with /goal resume and the options to change.`,
    );
  const amounts = limitsIn(ofFiles);
  for (const kind of LIMIT_KINDS)
    if (
      parts.config.current.flags.amounts[kind] === undefined &&
      amounts[kind] &&
      amounts[kind] !== goal.limits[kind]?.grant
    )
      parts.frontend.warn(
        `The goal keeps its ${limitName(kind)}, which is not its file's. --goal-max-${kind} changes it.`,
      );
  await resume(parts);
}

export async function offerResume(parts: Parts): Promise<void> {
  const { ctx, journal } = parts;
  const accepted = await ctx.ui.confirm("Resume this goal?", oneLine(journal.goal?.objective ?? "", 500));
  if (journal.isClosed || !isOfferDue(journal.goal)) return;
  if (accepted) await resume(parts);
  else sendControl(parts, { type: "declineResume" });
}
