// What holds for every goal of this session: pi's settings under `goal`, and over them the --goal-… flags.

import { mergeGates, OPTIONS } from "../../gates/configure.ts";
import { GATES } from "../../gates/list.ts";
import type { Amounts } from "../../goal/limits.ts";
import type { Policy } from "../../goal/loop-state.ts";
import type { GateConfigs } from "../../goal/state.ts";
import { readKeyed } from "../../options/keyed.ts";
import { DEFAULT_PREFERENCES, type Preferences, preferencesIn } from "../../options/preferences.ts";
import { OptionValues } from "../../options/spec.ts";
import { limitsIn, optionsAt } from "../../options/table.ts";

export interface Config extends Policy, Preferences {
  /** As they were written, for the gates that each new goal gets from them. */
  settings: OptionValues;
  flagOptions: OptionValues;
  /** The gates on pi's command line. */
  flagGates: GateConfigs;
  /** A bad flag or setting. No goal starts, because it might lack a gate or limit that the user meant. */
  problem?: string;
}

const THIS_PROCESS = Math.round(performance.timeOrigin * 1000);

export class SessionConfig {
  /** The absolute paths of --goal-report. */
  receiptPaths: string[] = [];
  #config: Config;

  /** A bad setting is reported when a goal needs it. */
  constructor(settings: unknown, isHeadless: boolean) {
    this.#config = {
      ...DEFAULT_PREFERENCES,
      flags: { ...DEFAULT_PREFERENCES.flags, process: THIS_PROCESS },
      isHeadless,
      baselineGates: GATES.filter(({ baseline }) => baseline).map(({ id }) => id),
      settings: new OptionValues(),
      flagOptions: new OptionValues(),
      flagGates: {},
    };
    try {
      const given = readKeyed(settings, optionsAt(OPTIONS, "setting"), "The setting goal", "absent");
      this.#config = { ...this.#config, ...preferencesIn(given), defaults: limitsIn(given), settings: given };
    } catch (error) {
      this.reject(error as Error);
    }
  }

  get current(): Readonly<Config> {
    return this.#config;
  }

  takeFlags(given: Pick<Config, "flagOptions" | "flagGates"> & Partial<Preferences>, amounts: Amounts): void {
    const addTo = (gates: GateConfigs): GateConfigs => mergeGates(gates, given.flagGates);
    this.#config = { ...this.#config, ...given, flags: { process: THIS_PROCESS, amounts, addTo } };
  }

  reject({ message }: Error): void {
    this.#config = { ...this.#config, problem: message };
  }
}
