// The default tests gate's limit on the time of a run, with seconds in place of minutes.
import assert from "node:assert/strict";
import { it } from "node:test";
import { judgeLight } from "../../src/gates/tests/light/light.ts";
import { Bench } from "../gates/tests-bench.ts";

const config = { command: "sh run.sh", isTyped: true, files: [], noWorse: true, isLight: true };
const QUICK = "true";
const HANGS = "sleep 600";

async function judge(before, after, limitSeconds) {
  using bench = Bench.create({ "run.sh": "sh ./source.sh; echo 1..1; echo ok 1 - works", "source.sh": before });
  const snapshots = await bench.snapshots();
  const goal = { log: [{ event: { type: "snapshot" }, turn: 0 }], snapshots: [await snapshots.capture()] };
  bench.write({ "source.sh": `${after} # changed` });
  const files = { snapshots, ...(await snapshots.capture()) };
  return await judgeLight({ config, history: [] }, await bench.context({ goal, files }), limitSeconds);
}

it("refuses a change that makes the tests hang", async () => {
  assert.match((await judge(QUICK, HANGS, 15)).refusal, /did not end within 15s, and it did at the start/);
});

it("lets a change through if the tests take too long at the start too", async () => {
  const { refusal, result } = await judge(HANGS, HANGS, 2);
  assert.equal(refusal, undefined);
  assert.match(result.notRun, /takes over 2s. Use --tests/);
});
