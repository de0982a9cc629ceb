// From the options of a metric to its terms.

import { isNone } from "../../options/amounts.ts";
import type { OptionValues } from "../../options/spec.ts";
import type { ConfigureContext, Configured } from "../gate.ts";
import { convert, readQuantity } from "./quantity.ts";
import { DEFAULT_SAMPLES, type MetricTerms } from "./stored.ts";

const DIRECTIONS = ["minimize", "maximize"] as const;
const MOST_SAMPLES = 100;

/** The option's value, unless it is absent or `none`. */
function valueIn(given: OptionValues, name: string): string | undefined {
  const typed = given.one(name);
  return typed === undefined || isNone(typed) ? undefined : typed.trim();
}

function parsed<Value>(given: OptionValues, name: string, like: string, read: (typed: string) => Value | undefined) {
  const typed = valueIn(given, name);
  const value = typed === undefined ? undefined : read(typed);
  if (typed === undefined || value !== undefined) return value;
  throw new Error(`${given.label(name)} takes ${like}, not ${JSON.stringify(typed)}.`);
}

/** A bare 0.3 could mean 30% or 0.3%, and a bare 30 could be in the metric's own unit. */
function readPercent(typed: string): number | undefined {
  const { value = 0, unit = "" } = readQuantity(typed) ?? {};
  return value > 0 && /^(%|percent)$/i.test(unit) ? value : undefined;
}

const readSamples = (typed: string): number | undefined =>
  /^[1-9]\d*$/.test(typed) && Number(typed) <= MOST_SAMPLES ? Number(typed) : undefined;

const readName = (typed: string): string | undefined => /^(?:METRIC +)?([^=\n]+)$/.exec(typed)?.[1];

/** Stored terms have no undefined keys, so terms that mean the same are deep-equal. */
const asStored = (config: MetricTerms): MetricTerms => JSON.parse(JSON.stringify(config));

export function prepareTerms(
  given: OptionValues,
  { current, warn }: ConfigureContext<MetricTerms>,
): Configured<MetricTerms> {
  const { label } = given;
  const [named, second] = DIRECTIONS.filter((name) => valueIn(given, name));
  if (second)
    throw new Error(`${label("minimize")} and ${label("maximize")} cannot be combined. A goal has one metric.`);
  const target = parsed(given, "target", "a number such as 140, 1,000, 0.5, 140ms or 90%", readQuantity);
  const improve = parsed(given, "improve", "a percentage above zero with its sign, such as 30%", readPercent);
  const samples = parsed(given, "samples", `a whole number from 1 to ${MOST_SAMPLES}`, readSamples);
  const name = parsed(given, "metric", "the NAME of a line `METRIC NAME=value`", readName);
  if (target && improve) throw new Error(`${label("target")} and ${label("improve")} cannot be combined.`);

  const isRemoved = !named && DIRECTIONS.some((name) => given.has(name));
  const direction = named ?? current?.direction;
  const command = named ? valueIn(given, named) : current?.command;
  if (isRemoved || !direction || !command) {
    const orphan = ["target", "improve", "samples", "metric"].find((option) => valueIn(given, option));
    if (orphan) throw new Error(`${label(orphan)} needs a command in ${label("minimize")} or ${label("maximize")}.`);
    return { config: null };
  }
  if (direction === "minimize" && improve !== undefined && improve > 100)
    throw new Error(`${label("improve")} cannot be over 100% when minimizing. Twice as fast is 50%.`);

  // A corrected command keeps its target, but a target means nothing in the other direction.
  const setsTarget = target !== undefined || improve !== undefined;
  const kept = !setsTarget && current?.direction === direction ? current : undefined;
  if (!setsTarget && !kept && (current?.target || current?.improve))
    warn(`The target is dropped, because the direction changed. Set one with ${label("target")}.`);
  if (samples === 1)
    warn(
      `With ${label("samples")} 1 the baseline is one run. If that run is cold or slow by chance, the next looks like a gain.`,
    );
  const config = asStored({
    command,
    direction,
    target: given.has("target") ? target : kept?.target,
    improve: given.has("improve") ? improve : kept?.improve,
    name: given.has("metric") ? name : current?.name,
    samples: given.has("samples") ? samples : current?.samples,
  });
  return { config, retakesBaseline: named !== undefined || config.name !== current?.name };
}

/** Of two targets the harder one holds both. */
function harderTarget(own: MetricTerms, added: MetricTerms): MetricTerms["target"] {
  if (!own.target || !added.target) return own.target ?? added.target;
  const value = own.target.unit && added.target.unit ? convert(added.target, own.target.unit) : added.target.value;
  if (value === undefined) throw new Error("The goal already has a target in another unit.");
  return (own.direction === "minimize" ? value < own.target.value : value > own.target.value)
    ? added.target
    : own.target;
}

export function mergeTerms(own: MetricTerms, added: MetricTerms): MetricTerms {
  if (own.command !== added.command || own.direction !== added.direction)
    throw new Error(`A goal has one metric, and this one already has --${own.direction} \`${own.command}\`.`);
  if (own.name && added.name && own.name !== added.name)
    throw new Error(`A goal has one metric, and this one already has --metric ${own.name}.`);
  const target = harderTarget(own, added);
  const improve = Math.max(own.improve ?? 0, added.improve ?? 0) || undefined;
  if (target && improve) throw new Error("The goal cannot have both a --target and an --improve.");
  const samples = (added.samples ?? 0) > (own.samples ?? DEFAULT_SAMPLES) ? added.samples : own.samples;
  return asStored({ ...own, target, improve, samples, name: own.name ?? added.name });
}
