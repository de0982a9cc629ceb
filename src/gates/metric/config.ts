// Turning the metric's options into its config, and joining two configs.

import { isNone } from "../../options/amounts.ts";
import type { OptionValues } from "../../options/spec.ts";
import type { ConfigureContext, Configured } from "../gate.ts";
import { convert, readQuantity } from "./quantity.ts";
import { DEFAULT_SAMPLES, type MetricConfig } from "./stored.ts";

const DIRECTIONS = ["minimize", "maximize"] as const;
const MAX_SAMPLES = 100;

/** The option's value, unless it is absent or `none`. */
function readOption(options: OptionValues, name: string): string | undefined {
  const typed = options.one(name);
  return typed === undefined || isNone(typed) ? undefined : typed.trim();
}

/** It throws if the option is given and `read` cannot read it. `expected` completes "--option takes …". */
function parseOption<Value>(
  options: OptionValues,
  name: string,
  expected: string,
  read: (typed: string) => Value | undefined,
): Value | undefined {
  const typed = readOption(options, name);
  if (typed === undefined) return undefined;
  const value = read(typed);
  if (value === undefined) throw new Error(`${options.label(name)} takes ${expected}, not ${JSON.stringify(typed)}.`);
  return value;
}

/** The sign is required: a bare 0.3 could mean 30% or 0.3%, and a bare 30 could be in the metric's own unit. */
function readPercent(typed: string): number | undefined {
  const { value = 0, unit = "" } = readQuantity(typed) ?? {};
  return value > 0 && /^(%|percent)$/i.test(unit) ? value : undefined;
}

const readSamples = (typed: string): number | undefined =>
  /^[1-9]\d*$/.test(typed) && Number(typed) <= MAX_SAMPLES ? Number(typed) : undefined;

const readName = (typed: string): string | undefined => /^(?:METRIC +)?([^=\n]+)$/.exec(typed)?.[1];

/** A stored config has no undefined keys, so that two which mean the same are deep-equal. */
const dropUndefined = (config: MetricConfig): MetricConfig => JSON.parse(JSON.stringify(config));

/** Only what these options say. A key is undefined if its option is absent or `none`. */
function parseOptions(options: OptionValues): Partial<MetricConfig> {
  const { label } = options;
  const [direction, secondDirection] = DIRECTIONS.filter((name) => readOption(options, name));
  if (secondDirection)
    throw new Error(`${label("minimize")} and ${label("maximize")} cannot be combined. A goal has one metric.`);
  const target = parseOption(options, "target", "a number such as 140, 1,000, 0.5, 140ms or 90%", readQuantity);
  const improve = parseOption(options, "improve", "a percentage above zero with its sign, such as 30%", readPercent);
  const samples = parseOption(options, "samples", `a whole number from 1 to ${MAX_SAMPLES}`, readSamples);
  const name = parseOption(options, "metric", "the NAME of a line `METRIC NAME=value`", readName);
  if (target && improve) throw new Error(`${label("target")} and ${label("improve")} cannot be combined.`);
  const command = direction ? readOption(options, direction) : undefined;
  return { command, direction, target, improve, samples, name };
}

function refuseOptionsThatNeedCommand(options: OptionValues): void {
  const { label } = options;
  const name = ["target", "improve", "samples", "metric"].find((option) => readOption(options, option));
  if (name) throw new Error(`${label(name)} needs a command in ${label("minimize")} or ${label("maximize")}.`);
}

/** What the options do not mention is kept from the goal's current config. */
export function configureMetric(
  options: OptionValues,
  { current, warn }: ConfigureContext<MetricConfig>,
): Configured<MetricConfig> {
  const { label } = options;
  const typed = parseOptions(options);
  const direction = typed.direction ?? current?.direction;
  const command = typed.command ?? current?.command;
  const isRemoved = !typed.direction && DIRECTIONS.some((name) => options.has(name));
  if (isRemoved || !direction || !command) {
    refuseOptionsThatNeedCommand(options);
    return { config: null };
  }
  if (direction === "minimize" && typed.improve !== undefined && typed.improve > 100)
    throw new Error(`${label("improve")} cannot be over 100% when minimizing. Twice as fast is 50%.`);

  // A corrected command keeps its target, but a target means nothing in the other direction.
  const setsTarget = typed.target !== undefined || typed.improve !== undefined;
  const kept = !setsTarget && current?.direction === direction ? current : undefined;
  if (!setsTarget && !kept && (current?.target || current?.improve))
    warn(`The target is dropped, because the direction changed. Set one with ${label("target")}.`);
  if (typed.samples === 1)
    warn(
      `With ${label("samples")} 1 the baseline is one run. If that run is cold or slow by chance, the next looks like a gain.`,
    );
  const config = dropUndefined({
    command,
    direction,
    target: options.has("target") ? typed.target : kept?.target,
    improve: options.has("improve") ? typed.improve : kept?.improve,
    name: options.has("metric") ? typed.name : current?.name,
    samples: options.has("samples") ? typed.samples : current?.samples,
  });
  return { config, retakesBaseline: typed.direction !== undefined || config.name !== current?.name };
}

/** A value that meets the harder of two targets meets both. */
function chooseHarderTarget(own: MetricConfig, added: MetricConfig): MetricConfig["target"] {
  if (!own.target || !added.target) return own.target ?? added.target;
  const value = own.target.unit && added.target.unit ? convert(added.target, own.target.unit) : added.target.value;
  if (value === undefined) throw new Error("The goal already has a target in another unit.");
  const isAddedHarder = own.direction === "minimize" ? value < own.target.value : value > own.target.value;
  return isAddedHarder ? added.target : own.target;
}

export function mergeConfigs(own: MetricConfig, added: MetricConfig): MetricConfig {
  if (own.command !== added.command || own.direction !== added.direction)
    throw new Error(`A goal has one metric, and this one already has --${own.direction} \`${own.command}\`.`);
  if (own.name && added.name && own.name !== added.name)
    throw new Error(`A goal has one metric, and this one already has --metric ${own.name}.`);
  const target = chooseHarderTarget(own, added);
  const improve = Math.max(own.improve ?? 0, added.improve ?? 0) || undefined;
  if (target && improve) throw new Error("The goal cannot have both a --target and an --improve.");
  const samples = (added.samples ?? 0) > (own.samples ?? DEFAULT_SAMPLES) ? added.samples : own.samples;
  return dropUndefined({ ...own, target, improve, samples, name: own.name ?? added.name });
}
