// From the options that the user typed to terms that this session can honour.
import type { Api, Model } from "@earendil-works/pi-ai";
import { gatesIn } from "../../gates/state.ts";
import { loadGates, NO_GATES, prepareGates, type SharedSetup } from "../../gates/terms.ts";
import type { Changes } from "../../goal/controls.ts";
import { withFlags } from "../../goal/flags.ts";
import { withAmounts } from "../../goal/limits.ts";
import { type Gates, hasGates, type Item, openItems, type Terms } from "../../goal/state.ts";
import { lazily } from "../../lazily.ts";
import type { Given } from "../../options/spec.ts";
import { limitsIn } from "../../options/table.ts";
import { repositoryAt } from "../../workspace/git.ts";
import { usersFilters } from "../../workspace/status.ts";
import { needsNewerPi } from "../host/versions.ts";
import { warnAtStart } from "../session/blind-spots.ts";
import type { Driver } from "../session/driver.ts";
import { ownFilesOf } from "../session/own-files.ts";
import { reviewerModel, sessionModel } from "./models.ts";

export const reviewerCode = lazily(() => import("./reviewer/review.ts"));

/** `models` collects the reviewers' models. */
export async function setupFor(driver: Driver, models = new Set<Model<Api>>()): Promise<SharedSetup> {
  return {
    cwd: driver.cwd,
    ownFiles: await ownFilesOf(driver),
    warn: (text) => driver.frontend.warn(text),
    async requireReviewer(id) {
      const model = await reviewerModel(driver.ctx, id);
      models.add(model);
      await reviewerCode();
      return `${model.provider}/${model.id}`;
    },
  };
}

export function requireGatesServed({ pi }: Driver, gates: Gates): void {
  const tools = pi.getActiveTools();
  if (hasGates(gates) && !tools.includes("update_goal"))
    throw new Error("A goal with gates needs the update_goal tool, which is not active. Add it to --tools.");
  const command = gatesIn(gates).find(({ kind }) => kind === "command");
  if (!command) return;
  const subject = `A goal with --${Object.keys(command.options)[0]}`;
  const tooOld = needsNewerPi(subject, "0.99.0");
  if (tooOld) throw new Error(tooOld);
  if (!tools.includes("bash"))
    throw new Error(`${subject} needs the bash tool, which is not active. Add it to --tools.`);
}

/** Throw unless a goal with these terms can run here, and load what it will need. */
export async function requireRunnable(driver: Driver, terms: Terms): Promise<void> {
  const { pi, ctx, cwd, config } = driver;
  driver.requireOwnership();
  if (config.problem) throw new Error(config.problem);
  requireGatesServed(driver, terms.gates);
  if (openItems(terms).length && !pi.getActiveTools().includes("check_goal"))
    throw new Error("A goal with a checklist needs the check_goal tool, which is not active.");
  await driver.orWarn(() => repositoryAt(cwd).then((repository) => repository && usersFilters(repository)));
  const models = new Set([await sessionModel(ctx)]);
  await loadGates(terms.gates, await setupFor(driver, models));
  // Flags join a queued goal when its turn comes, and by then nobody may be there to hear that they do not fit.
  for (const queued of driver.context.branch.queue) withFlags(queued, config.flags);
  await warnAtStart(driver, terms, models);
}

/** An option's limit wins over a flag's, and a flag's over a setting's. */
export async function newTerms(
  driver: Driver,
  objective: string,
  given: Given,
  checklist: Item[] = [],
): Promise<Terms> {
  const { defaults, flags } = driver.config;
  const amounts = limitsIn(given);
  const gates = { ...NO_GATES, ...(await prepareGates(given, {}, await setupFor(driver))) };
  const flagged = withFlags<Terms>({ objective, checklist, gates, limits: withAmounts({}, defaults) }, flags);
  const terms = { ...flagged, limits: withAmounts(flagged.limits, amounts) };
  await requireRunnable(driver, terms);
  return terms;
}

/** The changes that the options of a resume or a `/goal [options]` make. */
export async function changesFor(driver: Driver, terms: Terms, given: Given): Promise<Changes> {
  const amounts = limitsIn(given);
  // What a gate has to say about a change, such as which files already differed, belongs in the log.
  const gates = await prepareGates(given, terms.gates, {
    ...(await setupFor(driver)),
    warn: (text) => driver.remark(text),
  });
  const changed = { ...terms, gates: { ...terms.gates, ...gates }, limits: withAmounts(terms.limits, amounts) };
  await requireRunnable(driver, withFlags(changed, driver.config.flags));
  return { gates, amounts };
}
