// A metric in words, tables and a chart.

import { span } from "../../util/markdown.ts";
import { compact, count, oneLine } from "../../util/text.ts";
import { summarizeAttempts, targetOf } from "./attempts.ts";
import { formatQuantity } from "./quantity.ts";
import type { Attempt, Baseline, MetricState, MetricTerms, Sample } from "./stored.ts";

const BRIEF_ROWS = 20;
const RECEIPT_ROWS = 200;
const WIDGET_COLUMNS = 38;
const BARS = "▁▂▃▄▅▆▇█";

/** More digits of a noisy value would mean nothing, and fewer of an exact one could hide a miss. */
export const valueText = (value: number, baseline: Baseline | undefined): string =>
  formatQuantity(value, baseline?.unit ?? "", baseline?.sample.spread ? 4 : 10);

export function withSpread({ mean, spread, runs }: Sample, baseline: Baseline): string {
  return valueText(mean, baseline) + (spread ? ` (mean of ${runs} runs, ± ${formatQuantity(spread, "", 2)})` : "");
}

/** It completes "the value must be …". */
export function targetText(config: MetricTerms, baseline: Baseline | undefined): string {
  const [bound, side] = config.direction === "minimize" ? ["at most", "below"] : ["at least", "above"];
  if (config.target && !baseline) return `${bound} ${formatQuantity(config.target.value, config.target.unit, 10)}`;
  if (!baseline) return `${config.improve ? `${config.improve}% ` : ""}${side} the baseline`;
  const target = targetOf(config, baseline);
  if (target === undefined) return `${side} ${valueText(baseline.sample.mean, baseline)}`;
  return `${bound} ${config.target ? formatQuantity(target, baseline.unit, 10) : valueText(target, baseline)}`;
}

/** The latest attempts as a Markdown table, with the opening run and the best however old they are. */
function table({ config, baseline, history }: MetricState, most: number): string[] {
  const { best } = summarizeAttempts(config, history);
  const rows = history.flatMap(({ result: { sample }, snapshot, othersPassed }, index) => {
    const isBest = sample === best?.sample;
    if (index > 0 && !isBest && index < history.length - most) return [];
    const notes = [index === 0 && "baseline", isBest && "best", !othersPassed && "another gate failed"];
    const value = sample ? valueText(sample.mean, baseline) : "no value";
    return [`| ${snapshot ?? "?"} | ${value} | ${notes.filter(Boolean).join(", ")} |`];
  });
  const omitted = history.length - rows.length;
  const footnote = omitted ? ["", `Not shown: ${count(omitted, "earlier attempt")}.`] : [];
  return ["| Attempt | Value | Note |", "|---|---|---|", ...rows, ...footnote];
}

const lineText = ({ config, baseline }: MetricState): string => {
  const name = config.name ?? baseline?.name;
  return name ? ` (METRIC ${oneLine(name, 60)})` : "";
};

export function brief(state: MetricState): string[] {
  const { config, baseline, history } = state;
  const condition =
    `The number that ${span(config.command)} prints${lineText(state)} must be ${targetText(config, baseline)}. It is measured for you at each ` +
    "run of the gates, which is an attempt. Nothing is reverted while you work: check_goal {restore: N} goes back to attempt N.";
  return [history.length ? [`${condition} The attempts so far:`, ...table(state, BRIEF_ROWS)].join("\n") : condition];
}

export const status = (state: MetricState): string[] => [
  `${state.config.direction}: ${oneLine(state.config.command)}${lineText(state)}, to ${targetText(state.config, state.baseline)}`,
];

function changeText({ config, baseline }: MetricState, sample: Sample | null | undefined): string {
  if (!baseline || !sample) return `must be ${targetText(config, baseline)}`;
  const { mean } = baseline.sample;
  const change = (100 * (sample.mean - mean)) / Math.abs(mean);
  const spread = (of: Sample): string =>
    valueText(of.mean, baseline) + (of.spread ? ` ± ${formatQuantity(of.spread, "", 2)}` : "");
  const percent = mean && change ? ` (${change > 0 ? "+" : ""}${formatQuantity(change, "%", 3)})` : "";
  return `went from ${spread(baseline.sample)} to ${spread(sample)}${percent}, and had to be ${targetText(config, baseline)}`;
}

export const card = (state: MetricState): string[] => [
  `${oneLine(state.config.command)}${lineText(state)} ${changeText(state, state.result?.sample)}`,
];

export function markdown(state: MetricState): { items: string[]; sections?: Record<string, string> } {
  const { config, history } = state;
  const line = state.baseline?.name ? ` (METRIC ${span(state.baseline.name)})` : "";
  const items = [`Metric: ${span(config.command)}${line} ${changeText(state, history.at(-1)?.result.sample)}`];
  return history.length ? { items, sections: { Attempts: table(state, RECEIPT_ROWS).join("\n") } } : { items };
}

const countedValue = ({ result, othersPassed }: Attempt): number | undefined =>
  othersPassed ? result.sample?.mean : undefined;

/** One bar an attempt, or a cross for one that does not count. The scale takes in `marks`, to show how far is left. */
function chart(attempts: Attempt[], marks: number[]): string {
  const values = attempts.map(countedValue);
  const scale = [...marks, ...values.filter((value) => value !== undefined)];
  const [low, high] = [Math.min(...scale), Math.max(...scale)];
  const bar = (value: number) =>
    BARS[Math.round((high > low ? (value - low) / (high - low) : 0.5) * (BARS.length - 1))];
  return values.map((value) => (value === undefined ? "×" : bar(value))).join("");
}

export function widget({ config, baseline, history }: MetricState): string[] {
  if (!baseline) return [];
  const marks = {
    baseline: baseline.sample.mean,
    best: summarizeAttempts(config, history).best?.sample.mean,
    target: targetOf(config, baseline),
  };
  const known = Object.entries(marks).filter((mark): mark is [string, number] => mark[1] !== undefined);
  const short = (value: number): string => (value >= 1e6 ? compact(value) : formatQuantity(value, "", 4));
  const legend = known.map(([name, value]) => `${name} ${short(value)}`);
  const last = history.at(-1)?.result.sample;
  const latest = last ? valueText(last.mean, baseline) : "no value";
  const bars = chart(
    history.slice(-Math.max(8, WIDGET_COLUMNS - latest.length - 1)),
    known.map(([, value]) => value),
  );
  const fits = legend.join(" · ").length <= WIDGET_COLUMNS;
  return [`${bars} ${latest}`, ...(fits ? [legend.join(" · ")] : [legend.slice(0, 2).join(" · "), ...legend.slice(2)])];
}
