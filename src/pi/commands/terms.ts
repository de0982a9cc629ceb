import { Checkout } from "../../engine/checkout.ts";
import { configureGates, isNamed, mergeGates, OPTIONS, withDefaults } from "../../gates/configure.ts";
import type { Gate } from "../../gates/gate.ts";
import { listGates } from "../../gates/state.ts";
import { withFlags } from "../../goal/flags.ts";
import { withAmounts } from "../../goal/limits.ts";
import type { ChecklistItem, GoalSpec } from "../../goal/state.ts";
import { applyGateChanges } from "../../goal/state.ts";
import type { SpecChanges } from "../../goal/user-commands.ts";
import { freshAfterIn } from "../../options/preferences.ts";
import { OptionValues } from "../../options/spec.ts";
import { limitsIn } from "../../options/table.ts";
import { openPlan } from "../../plan/checklist.ts";
import type { Config } from "../session/config.ts";
import { type PreflightParts, requireRunnable, setupFor } from "./preflight.ts";

export interface Proposal {
  objective: string;
  given: OptionValues;
  by: "user" | "agent";
  /** The options in the front matter of the goal's files. */
  ofFiles?: OptionValues;
  checklist?: ChecklistItem[];
}

const repeats = (name: string): boolean => OPTIONS[name]?.repeats === true;

/** Options add to a file's gates, and replace the settings'. The agent's can only add. */
function gateOptions(
  { settings, flagOptions }: Config,
  { given, by, ofFiles = new OptionValues() }: Proposal,
): OptionValues {
  const own = given.over(ofFiles, repeats);
  // The flags' gates join later. What they settle, such as the test command, must not be worked out again here.
  const settled = withDefaults(
    own,
    flagOptions.only((name) => !repeats(name)),
    (gate) => isNamed(gate, own),
  );
  const isWanted = (gate: Gate): boolean => isNamed(gate, own) || !isNamed(gate, flagOptions);
  if (by === "user") return withDefaults(settled, settings, isWanted);
  return settled.over(withDefaults(new OptionValues(), settings, isWanted), repeats);
}

/** An option's limit wins over a flag's, a flag's over a file's, and a file's over a setting's. */
export async function newTerms(parts: PreflightParts, proposal: Proposal): Promise<GoalSpec> {
  const config = parts.config.current;
  const { objective, given, by, ofFiles = new OptionValues() } = proposal;
  const limits = withAmounts({}, { ...config.defaults, ...limitsIn(ofFiles) });
  const amounts = limitsIn(given);
  const prepared = await configureGates(gateOptions(config, proposal), {}, await setupFor(parts));
  // The flags' digests are from before the agent could touch a file, so they come before any of its own.
  const gates = applyGateChanges({}, by === "agent" ? mergeGates(config.flagGates, prepared.gates) : prepared.gates);
  const readPlan = async () => openPlan(given.over(ofFiles), parts.cwd, (text) => parts.warnings.now(text));
  const { plan, checklist: tasks = [] } = (await new Checkout(parts).read(readPlan)) ?? {};
  const checklist = proposal.checklist ?? tasks;
  const flagged = withFlags<GoalSpec>({ objective, checklist, gates, plan, limits }, config.flags);
  const freshAfter = freshAfterIn(given.over(config.flagOptions.has("fresh-after") ? config.flagOptions : ofFiles));
  const spec = { ...flagged, limits: withAmounts(flagged.limits, amounts), freshAfter };
  // /make-goal tries the terms out before the agent has drafted its checklist.
  if (freshAfter && !checklist.length && (by === "user" || proposal.checklist))
    parts.warnings.once("--fresh-after acts when an item is checked, and this goal has none. --plan gives it some.");
  await requireRunnable(parts, spec);
  return spec;
}

/** The changes that the options of a resume or a `/goal [options]` make. */
export async function changesFor(parts: PreflightParts, spec: GoalSpec, given: OptionValues): Promise<SpecChanges> {
  const [amounts, freshAfter] = [limitsIn(given), freshAfterIn(given)];
  // What a gate has to say about a change, such as which files already differed, belongs in the log.
  const named = withDefaults(
    given,
    parts.config.current.settings,
    (gate) => isNamed(gate, given) && !listGates(spec.gates).includes(gate),
  );
  const { gates, retake } = await configureGates(named, spec.gates, {
    ...(await setupFor(parts)),
    warn: (text) => parts.warnings.remark(text),
  });
  const changed = { ...spec, gates: { ...spec.gates, ...gates }, limits: withAmounts(spec.limits, amounts) };
  await requireRunnable(parts, withFlags(changed, parts.config.current.flags));
  return {
    gates,
    plan: spec.plan && given.has("plan") ? null : undefined,
    amounts,
    freshAfter,
    retake: retake.length ? retake : undefined,
  };
}
