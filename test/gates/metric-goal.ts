// A goal with a metric, kept as the core keeps it: the baseline first, and then one entry of history for each run.
import { metric } from "../../src/gates/metric/gate.ts";
import { OptionValues } from "../../src/options/spec.ts";

export function prepare(options, current = undefined, warn = () => {}) {
  const values = Object.fromEntries(Object.entries(options).map(([name, value]) => [name, [value]]));
  return metric.configure(new OptionValues(values), { current, warn });
}

export async function openGoal(options, shell, { othersPassed = true } = {}) {
  const { config } = await prepare(options);
  const state = { config, history: [] };
  const context = (evidence, othersPassed) => ({
    purpose: evidence === undefined ? "check" : "claim",
    shell,
    files: { number: state.history.length },
    earlier: [othersPassed ? {} : { refusal: "the check failed" }],
  });
  function record(outcome, othersPassed) {
    state.result = JSON.parse(JSON.stringify(outcome.result));
    state.history.push({ result: state.result, snapshot: state.history.length, othersPassed });
    return outcome;
  }
  const { baseline, outcome } = await metric.baseline.take(config, context(undefined, othersPassed));
  state.baseline = baseline;
  return {
    state,
    opening: record(outcome, othersPassed),
    run: async ({ othersPassed = true } = {}) =>
      record(await metric.run(state, context(undefined, othersPassed)), othersPassed),
    claim: async () => record(await metric.run(state, context("It is done.", true)), true),
  };
}
