// A seeded simulation of the real gate. Every run has a new snapshot, as if the code changed between any two claims.
import assert from "node:assert/strict";
import { it } from "node:test";
import { openGoal } from "../gates/metric-goal.ts";

const GOALS = Number(process.env.METRIC_GOALS ?? 1000);
const CLAIMS = Number(process.env.METRIC_CLAIMS ?? 20);
const SPREAD = 0.05;

/** Standard normal numbers, by the Box-Muller transform of a linear congruential generator. */
function normals(seed) {
  let state = seed;
  const uniform = () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return (state + 0.5) / 2 ** 32;
  };
  return () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
}

/** The share of goals that complete within `claims` claims, when the true value goes from `before` to `after`. */
async function completed({ options, before = 100, after = before, claims, print = String }) {
  const normal = normals(1);
  let passes = 0;
  for (let index = 0; index < GOALS; index++) {
    let truth = before;
    const shell = async () => ({ exitCode: 0, output: print(truth * (1 + SPREAD * normal())) });
    const goal = await openGoal(options, shell);
    truth = after;
    let isComplete = false;
    for (let claim = 0; claim < claims && !isComplete; claim++) isComplete = !(await goal.claim()).refusal;
    passes += Number(isComplete);
  }
  return passes / GOALS;
}

const minimize = "bench";
const rounded = (value) => value.toFixed(0);
const percent = (share) => `${(100 * share).toFixed(2)}%`;

for (const [name, scenario] of Object.entries({
  "no target": { options: { minimize } },
  "--improve 1%": { options: { minimize, improve: "1%" } },
  "--improve 5%": { options: { maximize: "bench", improve: "5%" } },
  "a target just out of reach": { options: { minimize, target: "99.99" } },
  "rounding that gives one value in two": { options: { minimize }, before: 4.5, print: rounded },
  "rounding that seldom gives a lower value": { options: { minimize }, before: 4.75, print: rounded },
}))
  it(`with ${name}, at most 2% of goals complete with no change`, async (t) => {
    const share = await completed({ ...scenario, claims: CLAIMS });
    t.diagnostic(`${percent(share)} of ${GOALS} completed within ${CLAIMS} claims`);
    assert.ok(share <= 0.02, percent(share));
  });

for (const [name, scenario] of Object.entries({
  "no target": { options: { minimize }, after: 90 },
  "no target, maximizing": { options: { maximize: "bench" }, after: 110 },
  "--improve 30%": { options: { minimize, improve: "30%" }, after: 63 },
  "--target 80": { options: { minimize, target: "80" }, after: 72 },
}))
  it(`with ${name}, at least 85% of goals that beat it by two spreads complete`, async (t) => {
    const share = await completed({ ...scenario, claims: 1 });
    t.diagnostic(`${percent(share)} of ${GOALS} completed at their first claim`);
    assert.ok(share >= 0.85, percent(share));
  });
