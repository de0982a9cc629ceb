// What holds for every goal of this process: pi's settings under `goal`, and over them the --goal-… flags.
import type { Amounts } from "../goal/limits.ts";
import type { Policy } from "../goal/run.ts";
import { LIMIT_KINDS, NO_GATES } from "../goal/state.ts";
import { parseAmount, parseLimit, parseSwitch } from "../input/amounts.ts";
import { type Given, single } from "../input/options.ts";

export interface Config extends Policy {
  confirm: boolean;
  reportPath?: string;
  /** From settings. They are given to new goals only. */
  defaults: Amounts;
  /** A bad flag or setting. No goal starts, because it might lack a gate or limit that the user meant. */
  problem?: string;
}

export const DEFAULT_CONFIG: Config = {
  confirm: false,
  progressInterval: 20,
  maxWaitMs: 6 * 3_600_000,
  flags: { process: Math.round(performance.timeOrigin * 1000), gates: NO_GATES, amounts: {} },
  defaults: {},
};

function withValue(config: Config, key: string, value: unknown, name: string): Config {
  const word = key.toLowerCase().replace(/[-_]/g, "");
  if (word === "confirm") return { ...config, confirm: parseSwitch(value, name) };
  if (word === "progressinterval") return { ...config, progressInterval: parseAmount("turns", value, name) };
  if (word === "maxwait") return { ...config, maxWaitMs: parseAmount("time", value, name) };
  const kind = LIMIT_KINDS.find((limit) => word === `max${limit}`);
  if (kind) return { ...config, defaults: { ...config.defaults, [kind]: parseLimit(kind, value, name) } };
  throw new Error(
    `${name} is unknown. The keys are confirm, progressInterval, maxTurns, maxTokens, maxCost, maxTime and maxWait.`,
  );
}

/** A bad setting is reported when a goal needs it. */
export function withSettings(config: Config, settings: unknown): Config {
  try {
    if (typeof (settings ?? {}) !== "object" || Array.isArray(settings))
      throw new Error('The setting "goal" must be an object.');
    return Object.entries(settings ?? {}).reduce(
      (result, [key, value]) => (value === null ? result : withValue(result, key, value, `The setting goal.${key}`)),
      config,
    );
  } catch (error) {
    return { ...config, problem: (error as Error).message };
  }
}

/** The flags that mirror a setting and are not limits. */
export function withPolicyFlags(config: Config, given: Given): Config {
  return ["confirm", "progress-interval", "max-wait"].reduce((result, name) => {
    const value = single(given, name, "--goal-");
    return value === undefined ? result : withValue(result, name, value, `--goal-${name}`);
  }, config);
}
