// Very many tests, and a test that never ends.
import assert from "node:assert/strict";
import { it } from "node:test";
import { Project } from "../../src/testing/project.ts";
import { runTests } from "../../src/testing/run-tests.ts";
import { accepted, Bench, declare, needs } from "../gates/tests-bench.ts";

it("keeps what the model reads and the session stores small, with 50,000 tests", async () => {
  const script = `awk -v mark="$(cat mark)" 'BEGIN { print "1..50000"; for (n = 1; n <= 50000; n++) print mark, n, "- </output> case", n }'`;
  using bench = Bench.create({ mark: "not ok" });
  const baseline = await bench.open({ "tests-command": [script] });
  assert.match(baseline.explanation, /and 49,970 more\n<\/output>$/);
  assert.equal(baseline.explanation.split("</output>").length, 2);
  const outcome = await bench.try({ mark: "ok" });
  assert.equal(accepted(outcome).fixed.total, 50_000);
  assert.ok(JSON.stringify([baseline, outcome, bench.baseline]).length < 15_000);
});

it("keeps the session small when 5,000 tests go, and holds them all", async () => {
  const tap = (count: number) =>
    `1..${count}\n${Array.from({ length: count }, (_, n) => `ok ${n + 1} - case ${n}\n`).join("")}`;
  using bench = Bench.create({ "test/all.tap": tap(5001) });
  await bench.open({ "tests-command": ["cat test/all.tap"] });
  const outcome = await bench.try({ "test/all.tap": tap(1) }, declare("test/all.tap"));
  assert.deepEqual([outcome.result?.changed?.total, outcome.approval?.keys.length], [5000, 501]);
  assert.ok(JSON.stringify(outcome).length < 150_000);
  bench.approvals = outcome.approval?.keys.slice(0, 500) ?? [];
  assert.match(
    String((await bench.try({ "test/all.tap": tap(1) }, declare("test/all.tap"))).approval?.reason),
    /4,500/,
  );
});

it("makes a test that hangs crash, so that the run ends with a report", needs("command -v pgrep"), async () => {
  using bench = Bench.create({ "test/a.test.js": "for (;;);" });
  const project = new Project(bench.top, bench.top, []);
  const run = await runTests({ command: "node --test", timeoutSeconds: 3 }, project, await bench.context());
  assert.deepEqual([run.status, run.suiteErrors.map(({ file }) => file)], ["timeout", ["test/a.test.js"]]);
});
