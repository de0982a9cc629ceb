// The metric gate on scripted noisy values. Its error rates are measured in test/matrix/metric-simulation.test.ts.
import assert from "node:assert/strict";
import { it } from "node:test";
import { openGoal } from "./metric-goal.ts";

/** A goal whose command prints the values of `source.values` in turn. */
async function scripted(options, values) {
  const source = { values, runs: 0 };
  const shell = async () => ({ exitCode: 0, output: String(source.values[source.runs++ % source.values.length]) });
  return { source, goal: await openGoal({ minimize: "bench", ...options }, shell) };
}

it("a steady value is no gain while it lies within a noisy baseline", async () => {
  const { source, goal } = await scripted({}, [100, 140, 80, 120, 60]);
  source.values = [89, 91];
  assert.match((await goal.claim()).refusal, /noise/);
});

it("a noisy count must stay on its target for many runs, and for more after claims that failed", async () => {
  const runsToPass = async (failedClaims) => {
    const { source, goal } = await scripted({ target: "1" }, [3, 1, 4]);
    source.values = [0, 2, 0, 2, 0];
    for (let claim = 0; claim < failedClaims; claim++) assert.match((await goal.claim()).refusal, /noise/);
    Object.assign(source, { values: [1], runs: 0 });
    assert.equal((await goal.claim()).refusal, undefined);
    return source.runs;
  };
  assert.deepEqual([await runsToPass(0), await runsToPass(3)], [20, 25]);
});
