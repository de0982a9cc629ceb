// From the options that the user typed to terms that this session can honour.
import { usersFilters } from "../gates/git.ts";
import { auditCode, protectCode } from "../gates/on-demand.ts";
import type { Changes } from "../goal/controls.ts";
import { withFlags } from "../goal/flags.ts";
import { withAmounts } from "../goal/limits.ts";
import { type Gates, hasGates, type Item, NO_GATES, openItems, type Terms } from "../goal/state.ts";
import type { Options } from "../input/options.ts";
import { lazily } from "../lazily.ts";
import type { Driver } from "./driver.ts";
import { needsNewerPi } from "./host.ts";
import { reviewerModel, sessionModel } from "./models.ts";

/** The gates that the options name, with the protected files digested now. */
export async function gatesFrom(
  driver: Driver,
  options: Options,
  current: Gates,
  prefix = "--",
): Promise<Partial<Gates>> {
  const { ctx, config } = driver;
  const gates: Partial<Gates> = options.checks ? { checks: options.checks } : {};
  if (options.audit === false) gates.audit = null;
  else if (options.auditModel) {
    const { provider, id } = await reviewerModel(ctx, options.auditModel);
    gates.audit = { model: `${provider}/${id}` };
  } else if (options.audit || (options.auditModel === null && current.audit)) gates.audit = {};
  if (options.protect?.length === 0) gates.protect = [];
  if (!options.protect?.length) return gates;
  try {
    const { takeSnapshot } = await protectCode();
    return { ...gates, protect: [await takeSnapshot(ctx.cwd, options.protect, config.reportPath)] };
  } catch (error) {
    throw new Error(`${prefix}protect: ${(error as Error).message}.`);
  }
}

export function requireGatesServed({ pi }: Driver, gates: Gates): void {
  const tools = pi.getActiveTools();
  if (hasGates(gates) && !tools.includes("update_goal"))
    throw new Error("A goal with gates needs the update_goal tool, which is not active. Add it to --tools.");
  if (!gates.checks.length) return;
  const tooOld = needsNewerPi("A goal with a check", "0.99.0");
  if (tooOld) throw new Error(tooOld);
  if (!tools.includes("bash"))
    throw new Error("A goal with a check needs the bash tool, which is not active. Add it to --tools.");
}

export const reviewerCode = lazily(() => import("./reviewer.ts"));

/** Throw unless a goal with these terms can run here, and load what it will need. */
export async function requireRunnable(driver: Driver, terms: Terms): Promise<void> {
  const { pi, ctx, config, outlet } = driver;
  const { gates } = terms;
  if (config.problem) throw new Error(config.problem);
  requireGatesServed(driver, gates);
  if (openItems(terms).length && !pi.getActiveTools().includes("check_goal"))
    throw new Error("A goal with a checklist needs the check_goal tool, which is not active.");
  usersFilters(ctx.cwd);
  const models = new Set([await sessionModel(ctx)]);
  if (gates.protect.length) await protectCode();
  if (gates.audit) {
    models.add(await reviewerModel(ctx, gates.audit.model));
    await auditCode();
    await reviewerCode();
  }
  for (const { provider, id, cost } of terms.limits.cost ? models : [])
    if (!cost.input && !cost.output)
      outlet.warn(`${provider}/${id} has no prices, so the cost limit cannot count its use.`);
}

/** An option's limit wins over a flag's, and a flag's over a setting's. */
export async function newTerms(
  driver: Driver,
  objective: string,
  options: Options,
  checklist: Item[] = [],
): Promise<Terms> {
  const { defaults, flags } = driver.config;
  const gates = { ...NO_GATES, ...(await gatesFrom(driver, options, NO_GATES)) };
  const flagged = withFlags<Terms>({ objective, checklist, gates, limits: withAmounts({}, defaults) }, flags);
  const terms = { ...flagged, limits: withAmounts(flagged.limits, options.amounts) };
  await requireRunnable(driver, terms);
  return terms;
}

/** The changes that the options of a resume or a `/goal [options]` make. */
export async function changesFor(driver: Driver, terms: Terms, options: Options): Promise<Changes> {
  const gates = await gatesFrom(driver, options, terms.gates);
  const changed = { ...terms, gates: { ...terms.gates, ...gates }, limits: withAmounts(terms.limits, options.amounts) };
  await requireRunnable(driver, withFlags(changed, driver.config.flags));
  return { gates, amounts: options.amounts };
}
