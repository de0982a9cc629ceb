// A metric in words, tables and a chart.

import { span } from "../../util/markdown.ts";
import { compact, count, oneLine } from "../../util/text.ts";
import { formatQuantity } from "./quantity.ts";
import { computeTarget, summarizeAttempts } from "./statistics.ts";
import type { Attempt, MetricBaseline, MetricConfig, MetricState, Sample } from "./stored.ts";

const BRIEF_ROWS = 20;
const RECEIPT_ROWS = 200;
const WIDGET_COLUMNS = 38;
const BARS = "▁▂▃▄▅▆▇█";

/** More digits of a noisy value would mean nothing, and fewer of an exact one could hide a miss. */
export const formatValue = (value: number, baseline: MetricBaseline | undefined): string =>
  formatQuantity(value, baseline?.unit ?? "", baseline?.sample.spread ? 4 : 10);

export function formatSample({ mean, spread, runs }: Sample, baseline: MetricBaseline): string {
  return formatValue(mean, baseline) + (spread ? ` (mean of ${runs} runs, ± ${formatQuantity(spread, "", 2)})` : "");
}

/** It completes "the value must be …". */
export function describeTarget(config: MetricConfig, baseline: MetricBaseline | undefined): string {
  const bound = config.direction === "minimize" ? "at most" : "at least";
  const side = config.direction === "minimize" ? "below" : "above";
  if (!baseline) {
    if (config.target) return `${bound} ${formatQuantity(config.target.value, config.target.unit, 10)}`;
    return config.improve ? `${config.improve}% ${side} the baseline` : `${side} the baseline`;
  }
  const target = computeTarget(config, baseline);
  if (target === undefined) return `${side} ${formatValue(baseline.sample.mean, baseline)}`;
  // A target that the user typed is not rounded.
  return `${bound} ${config.target ? formatQuantity(target, baseline.unit, 10) : formatValue(target, baseline)}`;
}

/** The latest attempts as a Markdown table. The baseline run and the best attempt are in it however old they are. */
function renderTable({ config, baseline, history }: MetricState, maxRecent: number): string[] {
  const { best } = summarizeAttempts(config, history);
  const rows: string[] = [];
  for (const [index, { result, snapshot, othersPassed }] of history.entries()) {
    const isBaseline = index === 0;
    const isBest = result.sample === best?.sample;
    const isRecent = index >= history.length - maxRecent;
    if (!isBaseline && !isBest && !isRecent) continue;
    const notes: string[] = [];
    if (isBaseline) notes.push("baseline");
    if (isBest) notes.push("best");
    if (!othersPassed) notes.push("another gate failed");
    const value = result.sample ? formatValue(result.sample.mean, baseline) : "no value";
    rows.push(`| ${snapshot ?? "?"} | ${value} | ${notes.join(", ")} |`);
  }
  const omitted = history.length - rows.length;
  const footnote = omitted ? ["", `Not shown: ${count(omitted, "earlier attempt")}.`] : [];
  return ["| Attempt | Value | Note |", "|---|---|---|", ...rows, ...footnote];
}

function describeMetricLine({ config, baseline }: MetricState): string {
  const name = config.name ?? baseline?.name;
  return name ? ` (METRIC ${oneLine(name, 60)})` : "";
}

export function renderBrief(state: MetricState): string[] {
  const { config, baseline, history } = state;
  const condition =
    `The number that ${span(config.command)} prints${describeMetricLine(state)} must be ${describeTarget(config, baseline)}. It is measured for you at each ` +
    "run of the gates, which is an attempt. Nothing is reverted while you work: check_goal {restore: N} goes back to attempt N.";
  if (!history.length) return [condition];
  const table = renderTable(state, BRIEF_ROWS).join("\n");
  return [`${condition} The attempts so far:\n${table}`];
}

export const renderStatus = (state: MetricState): string[] => [
  `${state.config.direction}: ${oneLine(state.config.command)}${describeMetricLine(state)}, to ${describeTarget(state.config, state.baseline)}`,
];

function formatPercentChange(from: number, to: number): string {
  const percent = (100 * (to - from)) / Math.abs(from);
  if (!from || !percent) return "";
  const sign = percent > 0 ? "+" : "";
  return ` (${sign}${formatQuantity(percent, "%", 3)})`;
}

function describeChange({ config, baseline }: MetricState, sample: Sample | null | undefined): string {
  const target = describeTarget(config, baseline);
  if (!baseline || !sample) return `must be ${target}`;
  const format = ({ mean, spread }: Sample): string =>
    formatValue(mean, baseline) + (spread ? ` ± ${formatQuantity(spread, "", 2)}` : "");
  const percent = formatPercentChange(baseline.sample.mean, sample.mean);
  return `went from ${format(baseline.sample)} to ${format(sample)}${percent}, and had to be ${target}`;
}

export const renderCard = (state: MetricState): string[] => [
  `${oneLine(state.config.command)}${describeMetricLine(state)} ${describeChange(state, state.result?.sample)}`,
];

export function renderMarkdown(state: MetricState): { items: string[]; sections?: Record<string, string> } {
  const { config, history } = state;
  const line = state.baseline?.name ? ` (METRIC ${span(state.baseline.name)})` : "";
  const items = [`Metric: ${span(config.command)}${line} ${describeChange(state, history.at(-1)?.result.sample)}`];
  return history.length ? { items, sections: { Attempts: renderTable(state, RECEIPT_ROWS).join("\n") } } : { items };
}

/**
 * A bar for each attempt, or a cross for one that has no value or failed another gate. The scale includes `landmarks`,
 * such as the target, to show how far is left.
 */
function drawChart(attempts: Attempt[], landmarks: number[]): string {
  const values = attempts.map(({ result, othersPassed }) => (othersPassed ? result.sample?.mean : undefined));
  const scale = [...landmarks, ...values.filter((value) => value !== undefined)];
  const low = Math.min(...scale);
  const high = Math.max(...scale);
  const bars = values.map((value) => {
    if (value === undefined) return "×";
    const height = high > low ? (value - low) / (high - low) : 0.5;
    return BARS[Math.round(height * (BARS.length - 1))];
  });
  return bars.join("");
}

/** One line, or two if one would be too wide. */
function renderLegend(landmarks: Map<string, number>): string[] {
  const shorten = (value: number): string => (value >= 1e6 ? compact(value) : formatQuantity(value, "", 4));
  const entries = [...landmarks].map(([name, value]) => `${name} ${shorten(value)}`);
  const line = entries.join(" · ");
  if (line.length <= WIDGET_COLUMNS) return [line];
  return [entries.slice(0, 2).join(" · "), ...entries.slice(2)];
}

export function renderWidget({ config, baseline, history }: MetricState): string[] {
  if (!baseline) return [];
  const { best } = summarizeAttempts(config, history);
  const target = computeTarget(config, baseline);
  const landmarks = new Map([["baseline", baseline.sample.mean]]);
  if (best) landmarks.set("best", best.sample.mean);
  if (target !== undefined) landmarks.set("target", target);

  const lastSample = history.at(-1)?.result.sample;
  const lastValue = lastSample ? formatValue(lastSample.mean, baseline) : "no value";
  const maxBars = Math.max(8, WIDGET_COLUMNS - lastValue.length - 1);
  const chart = drawChart(history.slice(-maxBars), [...landmarks.values()]);
  return [`${chart} ${lastValue}`, ...renderLegend(landmarks)];
}
