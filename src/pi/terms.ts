// From the options that the user typed to terms that this session can honour.
import { loadGates } from "../gates/judge.ts";
import type { Changes } from "../goal/controls.ts";
import { type Amounts, withAmounts } from "../goal/limits.ts";
import { type Gates, hasGates, type Item, type Limits, NO_GATES, protectedGlobs, type Terms } from "../goal/state.ts";
import type { Options } from "../input/options.ts";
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
    const { takeSnapshot } = await import("../gates/protect.ts");
    return { ...gates, protect: [await takeSnapshot(ctx.cwd, options.protect, config.reportPath)] };
  } catch (error) {
    throw new Error(`${prefix}protect: ${(error as Error).message}.`);
  }
}

/** A glob that the goal already protects keeps its digests, or a restart would bless a changed test. */
export function withFlagGates(gates: Gates, flags: Gates): Gates {
  const known = protectedGlobs(gates);
  return {
    checks: [...new Set([...gates.checks, ...flags.checks])],
    protect: [...gates.protect, ...flags.protect.filter(({ globs }) => globs.some((glob) => !known.includes(glob)))],
    audit: gates.audit?.model ? gates.audit : (flags.audit ?? gates.audit),
  };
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

/** Throw unless a goal with these terms can run here. */
export async function requireRunnable(driver: Driver, gates: Gates, hasCostLimit: boolean): Promise<void> {
  const { ctx, config, outlet } = driver;
  if (config.problem) throw new Error(config.problem);
  requireGatesServed(driver, gates);
  await loadGates(gates);
  const models = new Set([
    await sessionModel(ctx),
    ...(gates.audit ? [await reviewerModel(ctx, gates.audit.model)] : []),
  ]);
  for (const { provider, id, cost } of hasCostLimit ? models : [])
    if (!cost.input && !cost.output)
      outlet.warn(`${provider}/${id} has no prices, so the cost limit cannot count its use.`);
}

export const limitsFor = ({ config }: Driver, amounts: Amounts): Limits =>
  withAmounts({}, { ...config.defaults, ...config.amounts, ...amounts });

export async function newTerms(
  driver: Driver,
  objective: string,
  options: Options,
  checklist: Item[] = [],
): Promise<Terms> {
  const gates = withFlagGates({ ...NO_GATES, ...(await gatesFrom(driver, options, NO_GATES)) }, driver.config.gates);
  const limits = limitsFor(driver, options.amounts);
  await requireRunnable(driver, gates, limits.cost !== undefined);
  return { objective, checklist, gates, limits };
}

/** The changes for a resume or a `/goal [options]`. The first time that this process runs a goal, the flags join in. */
export async function changesFor(driver: Driver, terms: Terms, options: Options, addsFlags: boolean): Promise<Changes> {
  const gates = await gatesFrom(driver, options, terms.gates);
  const named = { ...terms.gates, ...gates };
  const all = addsFlags ? withFlagGates(named, driver.config.gates) : named;
  if (all.checks.length > named.checks.length) gates.checks = all.checks;
  if (all.protect.length > named.protect.length) gates.protect = all.protect;
  if (JSON.stringify(all.audit) !== JSON.stringify(named.audit)) gates.audit = all.audit;
  await requireRunnable(driver, all, Boolean(options.amounts.cost ?? (addsFlags && driver.config.amounts.cost)));
  return { gates, amounts: options.amounts };
}
