// What holds for every goal of this session: pi's settings under `goal`, and over them the --goal-… flags.
import { GATES } from "../../gates/list.ts";
import { mergeGates, OPTIONS } from "../../gates/terms.ts";
import type { Amounts } from "../../goal/limits.ts";
import type { Policy } from "../../goal/run.ts";
import type { Gates } from "../../goal/state.ts";
import { readKeyed } from "../../options/keyed.ts";
import { DEFAULT_PREFERENCES, type Preferences, preferencesIn } from "../../options/preferences.ts";
import { OptionValues } from "../../options/spec.ts";
import { limitsIn, optionsAt } from "../../options/table.ts";

export interface Config extends Policy, Preferences {
  /** As they were written, for the gates that each new goal gets from them. */
  settings: OptionValues;
  flagOptions: OptionValues;
  /** The gates on pi's command line. */
  flagGates: Gates;
  /** A bad flag or setting. No goal starts, because it might lack a gate or limit that the user meant. */
  problem?: string;
}

export const DEFAULT_CONFIG: Config = {
  ...DEFAULT_PREFERENCES,
  flags: { process: Math.round(performance.timeOrigin * 1000), amounts: {}, addTo: (gates) => gates },
  isHeadless: false,
  baselineGates: GATES.filter(({ baseline }) => baseline).map(({ id }) => id),
  settings: new OptionValues(),
  flagOptions: new OptionValues(),
  flagGates: {},
  defaults: {},
};

/** A bad setting is reported when a goal needs it. */
export function withSettings(config: Config, settings: unknown): Config {
  try {
    const given = readKeyed(settings, optionsAt(OPTIONS, "setting"), "The setting goal", "absent");
    return { ...config, ...preferencesIn(given), defaults: limitsIn(given), settings: given };
  } catch (error) {
    return { ...config, problem: (error as Error).message };
  }
}

export function withFlagGates(config: Config, flagGates: Gates, amounts: Amounts): Config {
  return { ...config, flagGates, flags: { ...config.flags, amounts, addTo: (gates) => mergeGates(gates, flagGates) } };
}
